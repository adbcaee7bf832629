const PAGE_ROWS = 15;
const byName = new Intl.Collator('en', { numeric: true }).compare;

/**
 * A table that pages, and sorts by any column in both directions. A column has a `title`, the `value` of a row by which
 * it sorts, and the row's `cell`. One of `text` is aligned left, and it and one that is `rising` sort upwards first.
 */
class Table {
  constructor(place, title, rows, columns, sorted, pageRows = PAGE_ROWS) {
    Object.assign(this, { rows, columns, pageRows, body: element('tbody'), status: element('output'), isChosen: () => false });
    this.heads = columns.map(column => element('th', { className: column.text ? 'text' : '' }, column.value ? link(column.title, () => this.sort(column)) : ''));
    this.previous = element('button', { onclick: () => this.turnTo(this.page - 1) }, 'Previous');
    this.next = element('button', { onclick: () => this.turnTo(this.page + 1) }, 'Next');
    place.replaceChildren(element('h2', {}, title),
      element('div', { className: 'scrolls' }, element('table', { className: 'data' }, element('thead', {}, element('tr', {}, ...this.heads)), this.body)),
      element('div', { className: 'bar pager', hidden: rows.length <= pageRows }, this.status, this.previous, this.next));
    this.sort(sorted);
  }

  static time(title, value) {
    return { title, value, cell: row => duration(value(row)) };
  }

  static number(title, value) {
    return { title, value, cell: row => count(value(row)) };
  }

  static moment(title, value) {
    return { title, value, rising: true, cell: row => instant(value(row)) };
  }

  sort(column) {
    this.ascending = column === this.sorted ? !this.ascending : Boolean(column.text || column.rising);
    this.sorted = column;
    const values = this.rows.map(column.value), sign = this.ascending ? 1 : -1, compare = typeof values[0] === 'string' ? byName : (a, b) => a - b;
    this.order = [...values.keys()].sort((a, b) => sign * compare(values[a], values[b]));
    this.heads.forEach((head, i) => head.ariaSort = this.columns[i] !== column ? null : this.ascending ? 'ascending' : 'descending');
    this.turnTo(0);
  }

  turnTo(page) {
    const first = page * this.pageRows;
    this.page = page;
    this.shown = this.order.slice(first, first + this.pageRows).map(i => this.rows[i]);
    this.body.replaceChildren(...this.shown.map(row => element('tr', {},
      ...this.columns.map(column => element('td', { className: column.text ? 'text' : '' }, ...[column.cell(row)].flat())))));
    this.status.textContent = `${count(first + 1)} to ${count(first + this.shown.length)} of ${count(this.rows.length)}`;
    this.previous.disabled = page === 0;
    this.next.disabled = first + this.pageRows >= this.rows.length;
    this.markChosen();
  }

  /** Marks the row for which the test holds, and turns to its page. */
  choose(isChosen) {
    this.isChosen = isChosen;
    const page = Math.floor(this.order.findIndex(i => isChosen(this.rows[i])) / this.pageRows);
    if (page >= 0 && page !== this.page) this.turnTo(page);
    else this.markChosen();
  }

  markChosen() {
    this.shown.forEach((row, i) => this.body.rows[i].classList.toggle('chosen', this.isChosen(row)));
  }
}
