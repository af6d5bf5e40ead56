// A timeline that can be zoomed, panned, pointed at, and sent to a place.

const samplesInView = 3;
const leastView = 20; // nanoseconds

class Timeline {
  constructor(title, data, reader) {
    Object.assign(this, decodeTimeline(data, reader), { kinds: data.kinds });
    this.tops = this.rows.map(row => row.top);
    this.canvas = element('canvas', { tabIndex: 0, ariaLabel: title });
    this.scroller = element('div', { className: 'tracks' }, element('div', { style: `height: ${this.height}px` }, this.canvas));
    const button = (text, title, onclick) => element('button', { title, onclick }, text);
    this.root = element('div', { className: 'timeline' },
      element('div', { className: 'bar' }, element('h2', {}, title),
        element('span', { className: 'hint' }, 'Click a row of a table to go there. Scroll to zoom, drag to pan, double-click a span to fit it.'),
        button('+', 'Zoom in', () => this.zoom(0.4)), button('−', 'Zoom out', () => this.zoom(2.5)), button('All', 'Show the whole trace', () => this.show(0, this.length))),
      this.scroller,
      element('div', { className: 'caption' }, ...(data.notes ?? []).map(note => element('p', {}, note))));
    this.listen();
  }

  listen() {
    const { canvas, scroller } = this;
    new ResizeObserver(() => this.draw()).observe(scroller);
    scroller.onscroll = () => this.draw();
    canvas.addEventListener('wheel', event => {
      if (event.offsetX < gutter) return; // over the names, it scrolls
      event.preventDefault();
      const pixels = event.deltaMode ? 30 : 1;
      if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.pan(event.deltaX * pixels);
      else this.zoom(Math.exp(event.deltaY * pixels / 250), this.painter.time(event.offsetX));
    }, { passive: false });
    let held;
    canvas.onpointerdown = event => {
      held = event;
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onlostpointercapture = () => (held = undefined);
    canvas.onpointerleave = () => ($('#tip').hidden = true);
    canvas.onpointermove = event => {
      if (!held) return this.point(event);
      this.pan(held.clientX - event.clientX);
      scroller.scrollTop += held.clientY - event.clientY;
      held = event;
    };
    canvas.ondblclick = event => {
      const { row, index } = this.at(event);
      if (row?.lane) this.fit(row.lane.start[index], row.lane.end[index]);
    };
    canvas.onkeydown = event => {
      const act = { '+': () => this.zoom(0.5), '-': () => this.zoom(2), ArrowLeft: () => this.pan(-100), ArrowRight: () => this.pan(100) }[event.key];
      if (!event.ctrlKey && !event.metaKey) act?.();
    };
  }

  show(from, to) {
    const width = Math.min(Math.max(to - from, leastView), this.length);
    from = Math.min(Math.max(from, 0), this.length - width);
    this.view = { from, to: from + width };
    $('#tip').hidden = true;
    this.draw();
  }

  fit(from, to) { this.show(from - 0.03 * (to - from), to + 0.03 * (to - from)); }

  zoom(factor, around = (this.view.from + this.view.to) / 2) {
    const { from, to } = this.view;
    factor = Math.max(factor, leastView / (to - from));
    this.show(around - (around - from) * factor, around + (to - around) * factor);
  }

  pan(pixels) { this.show(this.view.from + pixels / this.painter.scale, this.view.to + pixels / this.painter.scale); }

  draw() {
    const { canvas, scroller: { clientWidth: width, clientHeight: height, scrollTop } } = this;
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    canvas.style.height = height + 'px';
    const context = canvas.getContext('2d');
    context.scale(devicePixelRatio, devicePixelRatio);
    this.painter = new Painter(context, Math.max(width, gutter + 1), this.view, this.kinds);
    for (const row of this.rows.slice(Math.max(firstFrom(this.tops, scrollTop) - 1, 0), firstFrom(this.tops, scrollTop + height))) {
      this.painter.row(row, row.top - scrollTop);
    }
    this.painter.ruler(height);
    // For whoever cannot see the canvas.
    canvas.textContent = `From ${Math.round(this.view.from)} to ${Math.round(this.view.to)} ns`;
  }

  // at returns the row under the pointer and the index of its span or reading there, if any.
  at({ offsetX: x, offsetY: y }) {
    const row = this.rows[firstFrom(this.tops, y + this.scroller.scrollTop + 0.5) - 1];
    if (!row || y < rulerHeight) return {};
    if (x < gutter) return { name: row.name };
    const [time, slack] = [this.painter.time(x), 2 / this.painter.scale];
    if (row.readings) {
      const index = firstFrom(row.readings.time, time + slack) - 1;
      return index >= 0 && time - slack <= row.readings.time.at(-1) ? { row, index } : {};
    }
    if (!row.lane) return {};
    // A span too thin to hit is taken from beside the pointer.
    const next = firstFrom(row.lane.end, time);
    const index = row.lane.start[next] <= time + slack ? next : row.lane.end[next - 1] >= time - slack ? next - 1 : -1;
    return index < 0 ? {} : { row, index };
  }

  describe({ row, index, name }) {
    if (!row) return name && tooltip(name, []);
    const seconds = ns => `${(ns / 1e9).toFixed(9)}s`;
    if (row.readings) return tooltip(row.name, [['value', `${plain(row.readings.value[index])} ${row.unit}`], ['read at', seconds(row.readings.time[index])]]);
    const { start, end, kind, count } = row.lane;
    const { name: region, args = [] } = this.kinds[kind[index]];
    const pairs = [['duration', duration(end[index] - start[index])], ['start', seconds(start[index])]];
    if (count[index] > 1) return tooltip(`${plain(count[index])} spans, drawn as one`, [...pairs, ['the first', region]]);
    for (let i = 0; i < args.length; i += 2) pairs.push([args[i], args[i + 1]]);
    return tooltip(region, pairs);
  }

  point(event) {
    const [tip, content] = [$('#tip'), this.describe(this.at(event))];
    tip.hidden = !content;
    if (!content) return;
    tip.replaceChildren(content);
    tip.style.left = tip.style.top = 0; // so that it has its full size
    const place = (at, size, room) => Math.max(at + 14 + size < room ? at + 14 : at - 14 - size, 0) + 'px';
    Object.assign(tip.style, { left: place(event.clientX, tip.offsetWidth, innerWidth), top: place(event.clientY, tip.offsetHeight, innerHeight) });
  }

  // samples returns the place of the first few samples of the round that begins at the given time.
  samples(time) {
    // Other workers may be busy then, but only this one begins a span.
    const found = this.rows.filter(row => row.lane && !row.stream).map(row => ({ row, index: firstFrom(row.lane.start, time + 0.5) - 1 }))
      .filter(({ row, index }) => row.lane.end[index] > time);
    const { row, index } = found.findLast(({ row, index }) => row.lane.start[index] === time && !this.kinds[row.lane.kind[index]].frame) ?? found.at(-1) ?? {};
    if (!row) return undefined;
    const { start, end, kind } = row.lane;
    let last = index;
    while (last + 1 < index + samplesInView && kind[last + 1] === kind[index]) last++;
    return { row, from: start[index], to: end[last] };
  }

  // longest returns the place of the longest span of a region, or else of spans drawn as one that begin with it.
  longest(name) {
    const wanted = this.kinds.map(kind => kind.name === name);
    let [best, record] = [undefined, -2];
    for (const row of this.rows.filter(row => row.lane)) {
      const { start, end, kind, count } = row.lane;
      for (let i = 0; i < start.length; i++) {
        const time = count[i] > 1 ? -1 : end[i] - start[i];
        if (wanted[kind[i]] && time > record) [best, record] = [{ row, from: start[i], to: end[i] }, time];
      }
    }
    return best;
  }

  // go shows a place, at least width nanoseconds of it, with as much of its process as fits.
  go({ row, from, to }, width = 0) {
    const first = this.rows.find(other => other.group === row.group);
    this.scroller.scrollTop = Math.max(first.top - rulerHeight - groupHeight, row.top + 3 * laneHeight - this.scroller.clientHeight);
    this.fit(from, Math.max(to, from + width));
  }
}
