/** The style sheet's colors, for what is drawn on a canvas. The reader's choice is kept in the browser, not in the address. */
class Theme {
  constructor() {
    const menu = $('theme');
    menu.value = this.stored(store => store.getItem('treadle-theme'));
    if (menu.selectedIndex < 0) menu.selectedIndex = 0;
    menu.onchange = () => {
      this.stored(store => store.setItem('treadle-theme', menu.value));
      this.apply();
    };
    matchMedia('(prefers-color-scheme: dark)').onchange = () => this.apply();
    this.apply();
  }

  /** A browser may refuse storage to a local file. The choice then lasts until the page is closed. */
  stored(use) {
    try {
      return use(localStorage);
    } catch {
      return null;
    }
  }

  apply() {
    document.documentElement.style.colorScheme = $('theme').value;
    const probe = document.body.appendChild(element('span'));
    for (const name of ['ink', 'faint', 'line', 'paper', 'wash', 'chosen', 'accent', 'wake', 'steal', 'hand-off']) {
      probe.style.color = `var(--${name})`;
      this[name] = getComputedStyle(probe).color;
    }
    probe.remove();
    this.onChange?.();
  }
}

const theme = new Theme();
