// The charts of throughput and of dense against sparse.

// A case that moves fewer bytes shows only latency, and would squeeze the others into a corner.
const leastBytes = 1000;

// A ScopeChart shows the cases of one scope at a time that pass the filter.
class ScopeChart extends Chart {
  constructor(root, report, choose, scopes) {
    super(root);
    Object.assign(this, { report, choose, scopes, menu: $('select', root) });
    root.hidden = !scopes.length;
    this.menu.append(...scopes.map(scope => element('option', {}, scope.name)));
    this.menu.disabled = scopes.length < 2;
    this.menu.onchange = () => this.redraw();
  }

  filter(matches) {
    this.matches = matches;
    this.redraw();
  }

  redraw() {
    const scope = this.scopes[this.menu.selectedIndex];
    const shown = c => this.matches(scope.name, c.subject, c.mode, c.summary.faster);
    if (scope) this.draw(this.describe(scope, n => shown(this.report.cases[n])));
  }

  isBase(c) { return this.report.sides[c.side] === 'base'; }
  seriesName(c, name) { return `${this.report.sides[c.side]} ${name}`.trim(); }

  // links returns lines along the sweeps, and dotted ones between a few other inputs of a workload.
  links(scope, points) {
    const { cases } = this.report;
    const swept = new Set(scope.sweeps?.flat());
    const others = Map.groupBy([...points.keys()].filter(n => !swept.has(n)), n => this.seriesName(cases[n], cases[n].mode + cases[n].workload));
    const path = numbers => numbers.filter(n => points.has(n)).map(n => points.get(n).value);
    return [
      strokes((scope.sweeps ?? []).map(path), { color: theme.faint, opacity: points.size > 1000 ? 0.12 : 0.45 }),
      strokes([...others.values()].filter(numbers => numbers.length <= 4).map(numbers => path(numbers).sort((a, b) => a[0] - b[0])), { color: theme.faint, opacity: 0.4, type: 'dotted' }),
    ];
  }

  // label names each workload at its rightmost point, on a side where there is room, if any.
  label(points, x, y) {
    const last = new Map();
    for (const point of points) {
      if (!(last.get(point.text)?.value[0] >= point.value[0])) last.set(point.text, point);
    }
    if (last.size > maxLabels) return;
    const [width, height] = [this.plot.getWidth() - y.width - margins.right, this.plot.getHeight() - margins.top - margins.bottom];
    const [min, max] = x.data ? [-0.5, x.data.length - 0.5] : [x.min, x.max];
    const pixel = ({ value }) => [width * (value[0] - min) / (max - min), height * (y.max - value[1]) / (y.max - y.min)];
    // A box is a centre, a width and a height.
    const taken = points.length > 4 * maxLabels ? [] : points.map(point => [...pixel(point), 8, 8]);
    const isFree = box => box[0] + box[2] / 2 < width + margins.right && box[0] > box[2] / 2 && box[1] < height + 2 &&
      taken.every(other => [0, 1].some(i => 2 * Math.abs(box[i] - other[i]) >= box[i + 2] + other[i + 2]));
    const ruler = Object.assign(element('canvas').getContext('2d'), { font: '10px system-ui, sans-serif' });
    for (const point of last.values()) {
      const [[left, top], size] = [pixel(point), ruler.measureText(abridge(point.text, 28)).width];
      const sides = { right: [size / 2 + 7, 0], top: [0, -12], bottom: [0, 12], left: [-size / 2 - 7, 0] };
      const [position, box] = Object.entries(sides).map(([side, [dx, dy]]) => [side, [left + dx, top + dy, size, 10]]).find(([, box]) => isFree(box)) ?? [];
      if (!box) continue;
      taken.push(box);
      point.label = { show: true, position };
    }
  }
}

// spaced returns those of the sorted values from min to max that keep a distance from the one before.
function spaced(values, min, max, distance) {
  const kept = [];
  for (const value of values) {
    if (value >= min && value <= max && !(Math.abs(value - kept.at(-1)) < distance)) kept.push(value);
  }
  return kept;
}

// decades returns the logarithms of each of the steps times every power of ten.
const decades = steps => Array.from({ length: 20 }, (_, power) => steps.map(step => power + Math.log10(step))).flat();

class ThroughputChart extends ScopeChart {
  constructor(report, choose) {
    super($('#throughput'), report, choose, report.scopes.filter(scope => scope.cases.some(n => report.cases[n].summary.bytes_per_s)));
  }

  describe(scope, shown) {
    const { cases, sides } = this.report;
    const all = scope.cases.filter(n => cases[n].summary.bytes_per_s && shown(n));
    if (!all.length) return { captions: ['No case matches the filter.'] };
    const large = all.filter(n => cases[n].bytes >= leastBytes);
    const points = new Map((large.length ? large : all).map(n => [n, this.point(n)]));
    const series = [...Map.groupBy(points.keys(), n => this.seriesName(cases[n], cases[n].mode))].map(([name, numbers]) => {
      const c = cases[numbers[0]];
      return dots(name, theme[c.mode] ?? theme.dense, this.isBase(c), numbers.map(n => points.get(n)), c.mode === 'sparse' && { symbol: 'diamond' });
    });
    // Rates are often close, so each is named in another corner of its line.
    const places = ['insideStartTop', 'insideStartBottom', 'insideEndTop', 'insideEndBottom'];
    const ceilings = (scope.ceilings ?? []).toSorted((a, b) => b.rate - a.rate).map(({ rate, side }, i) =>
      rule(rate / 1e9, `${sides[side]} copy rate ${gigabytes(rate)}`.trim(), places[i], theme.text));
    const sizes = [...points.values()].map(point => point.value[0]);
    const top = most([...ceilings.map(c => c.yAxis), ...[...points.values()].map(point => point.value[1])]);
    const [min, max] = [least(sizes) - 0.1, most(sizes) + 0.15 + 0.14 * (most(sizes) - least(sizes))];
    const ticks = spaced(decades(max - min > 2.5 ? [1] : max - min > 0.8 ? [1, 2, 5] : [1, 1.5, 2, 3, 4, 5, 7]), min, max, 0);
    const x = { type: 'value', min, max, ticks, name: 'compulsory bytes', format: log => withoutZeros(byteCount(10 ** log)) };
    const y = { type: 'value', width: 58, min: 0, max: top * 1.08, name: 'GB/s', nameGap: 44, label: { showMaxLabel: false } };
    this.label([...points.values()], x, y);
    return {
      x, y,
      series: [...series, ...this.links(scope, points), { type: 'line', data: [[min, null]], markLine: rules(ceilings) }],
      captions: [
        'Bytes over wall time; a line joins a workload’s inputs. ' + (ceilings.length ? 'What fits in the cache can pass the copy rate. ' : '') +
        (points.size < all.length ? 'Cases under 1 kB are left out; filter for them.' : ''),
      ],
    };
  }

  point(n) {
    const c = this.report.cases[n];
    const s = c.summary;
    return {
      value: [Math.log10(c.bytes), s.bytes_per_s / 1e9], text: c.workload, click: () => this.choose(n),
      tip: () => tooltip(`${c.subject}, ${this.seriesName(c, c.mode)}`, [
        ['throughput', gigabytes(s.bytes_per_s)], ['of the copy rate', s.share_of_copy && scaled(100 * s.share_of_copy, ['%'])],
        ['compulsory bytes', byteCount(c.bytes)], ['wall time', duration(s.wall_ns)], ['on GPU', s.timer && duration(s.device_ns)],
        ['energy of a run', s.energy && `${scaled(s.energy.joules * 1e9, ['nJ', 'µJ', 'mJ', 'J'])} ±${Math.ceil(100 * s.energy.uncertainty)}%`],
      ]),
    };
  }
}

class ModesChart extends ScopeChart {
  constructor(report, choose) {
    super($('#modes'), report, choose, report.scopes.filter(scope => scope.pairs));
  }

  describe(scope, shown) {
    const { cases } = this.report;
    const pairs = scope.pairs.filter(pair => shown(pair.dense) || shown(pair.sparse));
    if (!pairs.length) return { captions: ['No case that uses an id map matches the filter.'] };
    const points = new Map(pairs.map(pair => [pair.dense, this.point(pair)]));
    const verdict = ({ ratio, faster }) => (ratio ? `${faster} faster` : faster === 'few rounds' ? 'too few rounds' : 'no gap shown');
    const series = [...Map.groupBy(points.keys(), n => this.seriesName(cases[n], verdict(cases[n].summary)))].map(([name, numbers]) => {
      const c = cases[numbers[0]];
      return dots(name, theme[c.summary.faster] ?? theme.faint, this.isBase(c), numbers.map(n => points.get(n)));
    });
    const crossovers = (scope.crossovers ?? []).filter(x => points.has(x.from) && points.has(x.to));
    const logs = [0, ...pairs.map(pair => Math.log10(pair.ratio))];
    const margin = Math.max(0.12 * (most(logs) - least(logs)), 0.01);
    const [min, max] = [least(logs) - margin, most(logs) + margin];
    const steps = [...[1, 1.02, 1.05, 1.1, 1.15, 1.2, 1.3, 1.5].map(Math.log10), ...decades([2, 3, 5, 10])];
    const ticks = [...spaced(steps.map(log => -log), min, 0, (max - min) / 9).slice(1).reverse(), ...spaced(steps, 0, max, (max - min) / 9)];
    // Where there is room, every input is named, in two lines at most.
    const room = (this.plot.getWidth() - 110) / scope.inputs.length;
    const [label, letters] = room < 55 ? [{}, 24] : [{ interval: 0, hideOverlap: false, width: room - 4, overflow: 'break', lineHeight: 12 }, Math.floor(room / 3.7)];
    const x = { type: 'category', data: scope.inputs, splitLine: { show: false }, format: name => abridge(name, letters), label };
    const y = { type: 'value', width: 84, min, max, ticks, format: log => (log ? `${log > 0 ? 'dense' : 'sparse'} ${withoutZeros(scaled(10 ** Math.abs(log), ['x']))}` : 'equal') };
    this.label([...points.values()], x, y);
    const elsewhere = this.scopes.some(other => other !== scope && other.crossovers) ? ' The menu has cases that do.' : '';
    return {
      x, y,
      series: [
        ...series,
        ...this.links(scope, points),
        strokes(crossovers.map(x => [points.get(x.from).value, points.get(x.to).value]), { color: theme.text, width: 2.5 }),
        { type: 'line', data: [[0, null]], markLine: rules([rule(0, '', 'start', theme.text)]) },
      ],
      captions: [
        ...crossovers.map(x => element('p', { className: 'finding' }, this.seriesName(cases[x.from], x.text))),
        (crossovers.length ? 'A bold line holds a crossover.' : `These rounds show no crossover along a size or density.${elsewhere}`) + ' Operations that build no id map are left out.',
      ],
    };
  }

  point({ dense, sparse, input, ratio }) {
    const [c, other] = [this.report.cases[dense], this.report.cases[sparse]];
    const s = c.summary;
    return {
      value: [input, Math.log10(ratio)], text: c.workload, click: () => this.choose(dense),
      tip: () => tooltip(this.seriesName(c, c.subject), [
        ['dense', duration(s.wall_ns)], ['sparse', duration(other.summary.wall_ns)], ['faster', s.ratio ? `${s.faster} ${scaled(s.ratio, ['x'])}` : s.faster],
      ]),
    };
  }
}
