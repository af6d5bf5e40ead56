// The events of a timeline, and how they are drawn. Spans are found by bisection, so
// the time to draw them follows the pixels and not the events.

const laneHeight = 17;
const counterHeight = 27;
const groupHeight = 18;
const rulerHeight = 18;
const gutter = 160; // the width of the names

// An EventReader reads what appendEvents in timeline.go wrote.
class EventReader {
  constructor(buffer) { Object.assign(this, { bytes: new Uint8Array(buffer), view: new DataView(buffer), at: 0 }); }

  number() {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = this.bytes[this.at++];
      value += (byte & 127) * scale;
      if (!(byte & 128)) return value;
    }
  }

  lane() {
    const n = this.number();
    const [start, end, kind, count] = [new Float64Array(n), new Float64Array(n), new Uint32Array(n), new Uint32Array(n)];
    for (let i = 0, last = 0; i < n; i++) {
      start[i] = last + this.number();
      end[i] = last = start[i] + this.number();
      kind[i] = this.number();
      count[i] = this.number();
    }
    return { start, end, kind, count };
  }

  readings() {
    const n = this.number();
    const [time, value] = [new Float64Array(n), new Float64Array(n)];
    let [low, high] = [0, 0];
    for (let i = 0, last = 0; i < n; i++, this.at += 8) {
      time[i] = last += this.number();
      value[i] = this.view.getFloat64(this.at, true);
      low = Math.min(low, value[i]);
      high = Math.max(high, value[i]);
    }
    return { time, value, low, high };
  }
}

// decodeTimeline returns a timeline's rows from top to bottom: a group's name, a lane of spans, or a counter.
function decodeTimeline(timeline, reader) {
  const rows = [];
  let [top, length] = [rulerHeight, 1];
  const add = (row, height) => {
    rows.push({ ...row, top, height });
    top += height;
  };
  for (const group of timeline.groups) {
    if (timeline.groups.length > 1) add({ name: group.name, heading: true, first: true }, groupHeight);
    for (const track of group.tracks) {
      for (let depth = 0, n = reader.number(); depth < n; depth++) {
        const lane = reader.lane();
        length = Math.max(length, lane.end.at(-1) ?? 0);
        add({ name: track.name, first: !depth, stream: track.stream, lane, group }, laneHeight);
      }
      const readings = reader.readings();
      length = Math.max(length, readings.time.at(-1) ?? 0);
      if (track.counter) add({ name: track.name, first: true, unit: track.unit ?? '', readings }, counterHeight);
    }
  }
  return { rows, height: top, length };
}

// firstFrom returns the index of the first element of a sorted array that is at least value.
function firstFrom(array, value, low = 0) {
  for (let high = array.length; low < high;) {
    const middle = (low + high) >>> 1;
    if (array[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

function quantity(value, unit) {
  if (unit === 'mW') return scaled(value / 1000, [' W']);
  if (unit === 'bytes') return byteCount(value);
  if (unit === 'mask') return '0x' + value.toString(16);
  return `${Math.abs(value) < 1e6 ? plain(+value.toPrecision(6)) : scaled(value, ['', 'k', 'M', 'G', 'T', 'P'])} ${unit.replace('degrees ', '°').replace(/^(#|processes)$/, '')}`.trim();
}

// A Painter draws one frame, which shows the times from view.from to view.to.
class Painter {
  constructor(context, width, view, kinds) {
    Object.assign(this, { context, width, view, kinds, scale: (width - gutter) / (view.to - view.from) });
    context.font = '11px system-ui, sans-serif';
    context.textBaseline = 'middle';
  }

  x(time) { return Math.min(Math.max(gutter + (time - this.view.from) * this.scale, gutter), this.width); }
  time(x) { return this.view.from + (x - gutter) / this.scale; }

  box(color, x, y, width, height) {
    this.context.fillStyle = color;
    this.context.fillRect(x, y, width, height);
  }

  text(color, whole, x, y, room, cut = shorten) {
    let text = whole;
    for (let width; text.length > 1 && (width = this.context.measureText(text).width) > room;) {
      text = cut(whole, Math.max(Math.floor(text.length * room / width), 1));
    }
    this.context.fillStyle = color;
    this.context.fillText(text, x, y);
  }

  // ruler labels ticks by their distance from a round time, which stands in the corner.
  ruler(height) {
    const rough = 110 / this.scale;
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = Math.max([1, 2, 5, 10].find(n => n * power >= rough) * power, 1);
    const round = 10 ** Math.ceil(Math.log10(this.view.to - this.view.from));
    const origin = Math.floor(Math.max(this.view.from, 0) / round) * round;
    this.box(theme.card, 0, 0, this.width, rulerHeight);
    if (origin) this.text(theme.faint, `${plain(origin / 1e9)}s +`, 0, rulerHeight / 2, gutter);
    for (let time = Math.ceil(Math.max(this.view.from, 0) / step) * step; time < this.view.to; time += step) {
      this.context.globalAlpha = 0.25;
      this.box(theme.faint, Math.round(this.x(time)), 3, 1, height);
      this.context.globalAlpha = 1;
      // At the edge, 120ms would read as 12.
      const [label, x] = [time === origin ? '0' : withoutZeros(duration(time - origin)), this.x(time) + 4];
      if (x + this.context.measureText(label).width <= this.width) this.text(theme.faint, label, x, rulerHeight / 2, Infinity);
    }
  }

  row(row, y) {
    if (row.heading) this.box(theme.hover, 0, y, this.width, row.height);
    if (row.first) {
      this.box(theme.line, 0, y, this.width, 1);
      this.text(theme.text, row.name, 0, y + (row.readings ? 8 : row.height / 2 + 1), (row.heading ? this.width : gutter) - 6, abridge);
    }
    if (row.lane) this.lane(row.lane, y + 1);
    if (row.readings) this.counter(row, y + 2, row.height - 2);
  }

  color(kind) {
    if (kind.frame) return theme.frame;
    kind.hue ??= [...kind.name].reduce((hash, c) => (hash * 31 + c.codePointAt(0)) % 1000003, 7) % 360;
    return `hsl(${kind.hue} 55% ${theme['span-light']})`;
  }

  lane({ start, end, kind, count }, y) {
    for (let i = firstFrom(end, this.view.from); i < start.length && start[i] < this.view.to;) {
      const [left, right, k] = [this.x(start[i]), this.x(end[i]), this.kinds[kind[i]]];
      const width = right - left;
      this.box(this.color(k), width < 1 ? Math.floor(left) : left, y, width > 3 ? width - 1 : Math.max(width, 1), laneHeight - 1);
      if (width > 28) this.text(theme.text, count[i] > 1 ? `${plain(count[i])} spans` : k.label ?? k.name, left + 4, y + laneHeight / 2, width - 9);
      // One span stands for all that end in its pixel.
      i = firstFrom(end, width < 1 ? this.time(Math.floor(left) + 1) : 0, i + 1);
    }
  }

  // counter holds each reading until the next, and gives each pixel the highest of its own.
  counter({ readings: { time, value, low, high }, unit }, y, height) {
    let i = Math.max(firstFrom(time, this.view.from) - 1, 0);
    const [first, last] = [Math.floor(this.x(time[0])), this.x(time.at(-1))];
    if (time[0] > this.view.to || time.at(-1) < this.view.from) return;
    const outline = new Path2D();
    let [lowest, highest] = [value[i], value[i]];
    for (let x = first; x <= last; x++) {
      let peak = value[i];
      for (const end = this.time(x + 1); i + 1 < time.length && time[i + 1] < end;) {
        peak = Math.max(peak, value[++i]);
        lowest = Math.min(lowest, value[i]);
      }
      highest = Math.max(highest, peak);
      const level = y + height - 1 - (height - 2) * (peak - low) / (high - low || 1);
      outline.lineTo(x, level);
      outline.lineTo(x + 1, level);
    }
    const { context } = this;
    context.strokeStyle = context.fillStyle = theme.counter;
    context.stroke(outline);
    outline.lineTo(Math.floor(last) + 1, y + height);
    outline.lineTo(first, y + height);
    context.globalAlpha = 0.14;
    context.fill(outline);
    context.globalAlpha = 1;
    const range = [...new Set([quantity(lowest, unit), quantity(highest, unit)])].join(' to ');
    this.text(theme.counter, range, 0, y + height - 6, gutter - 6);
  }
}
