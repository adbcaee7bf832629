/**
 * The lines at which goroutines waited. A blocked span's `other` is its place in `model.sites`. A site has a `line`, which
 * is an empty text for waits that were not sampled, and the `shares` in which Waits.java gives its time to lines.
 */
class Lines {
  constructor(model) {
    this.model = model;
    this.any = model.sites.some(site => model.texts[site.line]);
  }

  site(span) {
    return this.model.state[span] >= FIRST_REASON ? this.model.sites[this.model.other[span]] : undefined;
  }

  /** Returns the line of a span's wait, or ''. */
  of(span) {
    return this.model.texts[this.site(span)?.line] ?? '';
  }

  /** Returns the lines at which a goroutine is known to have waited. */
  in(goroutine) {
    return [...new Set(this.model.spans(goroutine).map(span => this.of(span)))].filter(Boolean);
  }

  /**
   * Returns the goroutines' blocked time, longest first, in rows of a `line` and a `state`. `nanos` and `count` are
   * `estimated` if they include a share of waits without a line. `longest` is the longest span known to be there, or -1.
   */
  times(goroutines) {
    const model = this.model, length = span => span < 0 ? -1 : model.end(span) - model.time[span];
    const bySite = new Map(), rows = new Map();
    for (const goroutine of goroutines) {
      for (let span = model.first[goroutine]; span >= 0; span = model.next[span]) {
        const site = this.site(span);
        if (!site) continue;
        if (!bySite.has(site)) bySite.set(site, { nanos: 0, count: 0, longest: span });
        const total = bySite.get(site);
        total.nanos += length(span);
        total.count++;
        if (length(span) > length(total.longest)) total.longest = span;
      }
    }
    for (const [site, { nanos, count, longest }] of bySite) {
      for (const [line, share] of site.shares) {
        const state = model.state[longest], key = state + ' ' + line;
        if (!rows.has(key)) rows.set(key, { line: model.texts[line], state, nanos: 0, count: 0, estimated: false, longest: -1 });
        const row = rows.get(key);
        row.nanos += share * nanos;
        row.count += share * count;
        if (line !== site.line) row.estimated = true;
        else if (length(longest) > length(row.longest)) row.longest = longest;
      }
    }
    for (const row of rows.values()) row.count = Math.round(row.count);
    return [...rows.values()].sort((a, b) => b.nanos - a.nanos);
  }
}
