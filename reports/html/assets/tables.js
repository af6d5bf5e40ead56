// The report's text and tables, a few hundred rows at a time.

const rowsAtOnce = 400;

// Verdicts are coloured by their words.
const tones = [
  [/^dense( \S+x)?$/, 'dense'],
  [/^sparse( \S+x)?$/, 'sparse'],
  [/^(slower|wrong|failed|missing)$|^(SLOWER|WRONG|FAILED|PARTIAL|IDENTICAL|Problem:|!)|gave a wrong result|^Of .* failed\.$/, 'bad'],
  [/^faster$/, 'good'],
  [/^(no map|unclear|few rounds|skipped|not run|same|inconclusive|-)$/, 'faint'],
];
const tone = text => tones.find(([pattern]) => pattern.test(text))?.[1] ?? '';
const paragraph = text => element('p', { className: tone(text) }, text);

// A column under one of these headers starts the figures of one case.
const opensCase = header => ['dense', 'sparse', 'base', 'head'].includes(header);

class Tables {
  // choose is called with a row and the header of the case that was clicked.
  constructor(parts, choose) {
    Object.assign(this, { parts, choose, limit: rowsAtOnce, matches: matcher('') });
    if (parts.length && !parts[0].rows) {
      const { title, lines = [] } = parts.shift();
      $('#lead').append(element('h2', { className: tone(title) }, title), ...lines.map(paragraph));
    }
    $('#more').onclick = () => {
      this.limit *= 4;
      this.draw();
    };
  }

  filter(matches) {
    Object.assign(this, { matches, limit: rowsAtOnce });
    this.draw();
  }

  draw() {
    const cards = document.createDocumentFragment();
    let room = this.limit;
    let left = 0;
    const take = items => {
      const taken = items.slice(0, Math.max(room, 0));
      room -= taken.length;
      left += items.length - taken.length;
      return taken;
    };
    for (const part of this.parts) {
      const rows = take((part.rows ?? []).filter(row => this.matches(part.title, ...row.cells)));
      // Notes explain every table, so the first are always shown.
      const notes = part.lines ?? [];
      const lines = part.rows ? notes : [...notes.slice(0, 20), ...take(notes.slice(20))];
      if (part.rows && !rows.length) continue;
      const card = element('section', { className: 'card' }, element('h2', {}, part.title));
      for (const line of lines) card.append(paragraph(line));
      if (rows.length) card.append(element('div', { className: 'scroll' }, this.table(part, rows)));
      cards.append(card);
    }
    $('#parts').replaceChildren(cards);
    Object.assign($('#more'), { hidden: !left, textContent: `Show more (${plain(left)} left)` });
  }

  table(part, rows) {
    const cell = (tag, text, i, colour) =>
      element(tag, { className: `${part.text[i] ? 'text' : ''} ${opensCase(part.header[i]) ? 'opens' : ''} ${colour}` }, text);
    const head = element('tr', {}, ...part.header.map((text, i) => cell('th', text, i, opensCase(text) ? tone(text) : '')));
    const body = element('tbody');
    for (const row of rows) {
      // A name is no verdict, whatever it says.
      const tr = element('tr', {}, ...row.cells.map((text, i) => cell('td', text, i, !part.text[i] || part.header[i] === 'verdict' ? tone(text) : '')));
      if (row.cases || part.header[0] === 'region') this.link(tr, row, part);
      body.append(tr);
    }
    return element('table', {}, element('thead', {}, head), body);
  }

  link(tr, row, part) {
    tr.tabIndex = 0;
    tr.classList.toggle('chosen', row === this.chosen);
    tr.onclick = event => {
      $('tr.chosen')?.classList.remove('chosen');
      tr.classList.add('chosen');
      this.chosen = row;
      this.choose(row, part.header.slice(0, (event.target.closest('td')?.cellIndex ?? 0) + 1).findLast(opensCase));
      tr.scrollIntoView({ block: 'nearest' });
    };
    tr.onkeydown = event => {
      const next = { Enter: tr, ArrowDown: tr.nextElementSibling, ArrowUp: tr.previousElementSibling }[event.key];
      if (!next) return;
      event.preventDefault();
      next.focus();
      next.click();
    };
  }

  // mark highlights the first row of a case that was chosen elsewhere, and returns that row.
  mark(number) {
    this.chosen = this.parts.flatMap(part => part.rows ?? []).find(row => row.cases?.includes(number));
    this.draw();
    return this.chosen;
  }
}
