// The charts. A point carries its tooltip as a function that makes a node, since
// ECharts would take a string for markup.

// Past this many points, names are left to the tooltips.
const maxLabels = 150;
// A case that moves fewer bytes shows only latency, and would squeeze the others into a corner.
const leastBytes = 1000;

class Chart {
  constructor(root) {
    Object.assign(this, { root, plot: echarts.init($('.chart', root)) });
    this.plot.on('click', point => point.data?.click?.());
    new ResizeObserver(() => this.plot.resize()).observe($('.chart', root));
  }

  // draw shows series, whose named ones are in the legend, or else only the captions.
  draw({ x, y, series = [], captions }) {
    const text = { color: theme.faint, fontSize: 11 };
    const axis = ({ format, label, ...rest } = {}) => ({
      nameLocation: 'middle', nameGap: 26, nameTextStyle: text,
      axisLine: { onZero: false, lineStyle: { color: theme.line } }, axisTick: { show: false }, splitLine: { lineStyle: { color: theme.line, opacity: 0.6 } },
      axisLabel: { ...text, hideOverlap: true, formatter: format, ...label }, ...rest,
    });
    series = series.filter(s => s.data.length);
    this.plot.setOption(!series.length ? {} : {
      animation: false,
      textStyle: { fontFamily: 'system-ui, sans-serif' },
      grid: { left: 8, right: 20, top: 32, bottom: 4, outerBounds: { left: 0, right: 0, top: 0, bottom: 0 } },
      legend: { top: 2, right: 0, itemWidth: 10, itemHeight: 10, textStyle: text, inactiveColor: theme.line, data: series.filter(s => s.name && s.type === 'scatter').map(s => s.name) },
      tooltip: { confine: true, transitionDuration: 0, backgroundColor: theme.card, borderColor: theme.line, padding: [6, 10], formatter: point => point.data?.tip?.() ?? '' },
      xAxis: axis(x), yAxis: axis(y), series,
    }, true);
    $('.caption', this.root).replaceChildren(...captions.filter(Boolean).map(line => (line instanceof Node ? line : element('p', {}, line))));
  }
}

const dots = (name, color, hollow, data, more) => ({
  type: 'scatter', name, data, symbolSize: data.length > maxLabels ? 5 : 9, z: 3, progressive: 0, clip: false,
  itemStyle: hollow ? { color: theme.card, borderColor: color, borderWidth: 1.5, opacity: 1 } : { color, opacity: 0.85 },
  label: { position: 'right', color: theme.text, fontSize: 10, formatter: point => shorten(point.data.text ?? '', 28) },
  labelLayout: { hideOverlap: true }, ...more,
});

// strokes draws paths, each a list of points, as one series.
const strokes = (paths, lineStyle, more) => ({
  type: 'line', silent: true, symbol: 'none', z: 2, lineStyle: { width: 1, ...lineStyle },
  data: paths.filter(path => path.length > 1).flatMap(path => [...path, [null, null]]), ...more,
});

const rule = (value, text, position, color) => ({ yAxis: value, lineStyle: { color, type: 'dashed' }, label: { position, color, fontSize: 11, formatter: () => text } });
const rules = data => ({ silent: true, symbol: 'none', precision: 12, data });
const least = values => values.reduce((a, b) => Math.min(a, b), Infinity);
const most = values => values.reduce((a, b) => Math.max(a, b), -Infinity);

// A ScopeChart shows the cases of one scope at a time that pass the filter.
class ScopeChart extends Chart {
  constructor(root, report, choose, scopes) {
    super(root);
    Object.assign(this, { report, choose, scopes, menu: $('select', root) });
    root.hidden = !scopes.length;
    this.menu.append(...scopes.map(scope => element('option', {}, scope.name)));
    this.menu.disabled = scopes.length < 2;
    this.menu.onchange = () => this.filter(this.matches);
  }

  filter(matches) {
    this.matches = matches;
    const scope = this.scopes[this.menu.selectedIndex];
    if (scope) this.draw(this.describe(scope, n => matches(this.report.cases[n].subject)));
  }

  isBase(c) { return this.report.sides[c.side] === 'base'; }
  seriesName(c, name) { return `${this.report.sides[c.side]} ${name}`.trim(); }

  // paths returns the parts of a scope's sweeps that have points.
  paths(scope, points) { return (scope.sweeps ?? []).map(sweep => sweep.filter(n => points.has(n)).map(n => points.get(n).value)); }

  // label names the rightmost point of each workload, so that a name is not repeated.
  label(points) {
    const last = new Map();
    for (const point of points) {
      if (!(last.get(point.text)?.value[0] > point.value[0])) last.set(point.text, point);
    }
    if (last.size <= maxLabels) last.forEach(point => (point.label = { show: true }));
  }
}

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
    this.label([...points.values()]);
    const series = [...Map.groupBy(points.keys(), n => this.seriesName(cases[n], cases[n].mode))].map(([name, numbers]) => {
      const c = cases[numbers[0]];
      return dots(name, theme[c.mode] ?? theme.dense, this.isBase(c), numbers.map(n => points.get(n)), { symbol: c.mode === 'sparse' ? 'diamond' : 'circle' });
    });
    const ceilings = scope.ceilings.flatMap((rate, side) =>
      rate ? [rule(rate / 1e9, `${sides[side]} copy rate ${gigabytes(rate)}`.trim(), side ? 'insideEndTop' : 'insideStartTop', theme.text)] : []);
    const sizes = [...points.values()].map(point => point.value[0]);
    const top = most([...ceilings.map(c => c.yAxis), ...[...points.values()].map(point => point.value[1])]);
    const [min, max] = [least(sizes) / 1.3, most(sizes) * 1.3 * (most(sizes) / least(sizes)) ** 0.15];
    return {
      x: { type: 'log', min, max, name: 'compulsory bytes', format: n => withoutZeros(byteCount(n)) },
      y: { type: 'value', max: top * 1.08, name: 'GB/s', nameGap: 42, label: { showMaxLabel: false } },
      series: [...series, strokes(this.paths(scope, points), { color: theme.faint, opacity: 0.4 }), { type: 'line', data: [[min, null]], markLine: rules(ceilings) }],
      captions: [
        'Compulsory bytes over wall time. ' + (ceilings.length ? 'Operands that fit in the cache can pass the copy rate. ' : '') +
        (points.size < all.length ? `${all.length - points.size} cases under 1 kB are left out; filter for them.` : ''),
      ],
    };
  }

  point(n) {
    const c = this.report.cases[n];
    const s = c.summary;
    return {
      value: [c.bytes, s.bytes_per_s / 1e9], text: c.workload, click: () => this.choose(n),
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
    const pairs = scope.pairs.filter(pair => shown(pair.dense));
    if (!pairs.length) return { captions: ['No case that uses an id map matches the filter.'] };
    const points = new Map(pairs.map(pair => [pair.dense, this.point(pair)]));
    this.label([...points.values()]);
    const verdict = n => (cases[n].summary.ratio ? `${cases[n].summary.faster} faster` : 'no gap shown');
    const series = [...Map.groupBy(points.keys(), n => this.seriesName(cases[n], verdict(n)))].map(([name, numbers]) => {
      const c = cases[numbers[0]];
      return dots(name, theme[c.summary.faster] ?? theme.faint, this.isBase(c), numbers.map(n => points.get(n)));
    });
    const crossovers = (scope.crossovers ?? []).filter(x => points.has(x.from) && points.has(x.to));
    const logs = pairs.map(pair => Math.log2(pair.ratio));
    const margin = Math.max(0.12 * (most([0, ...logs]) - least([0, ...logs])), 0.03);
    const times = log => withoutZeros(scaled(2 ** Math.abs(log), ['x']));
    return {
      x: { type: 'category', data: scope.inputs, format: name => shorten(name, 48), label: scope.inputs.length > 6 ? {} : { interval: 0, width: 84, overflow: 'break' } },
      y: {
        type: 'value', min: least([0, ...logs]) - margin, max: most([0, ...logs]) + margin, label: { showMinLabel: false, showMaxLabel: false },
        format: log => (Math.abs(log) < 1e-9 ? 'equal' : `${log > 0 ? 'dense' : 'sparse'} ${times(log)}`),
      },
      series: [
        ...series,
        strokes(this.paths(scope, points), { color: theme.faint, opacity: 0.5 }),
        strokes(crossovers.map(x => [points.get(x.from).value, points.get(x.to).value]), { color: theme.text, width: 2.5 }),
        { type: 'line', data: [[0, null]], markLine: rules([rule(0, '', 'start', theme.text)]) },
      ],
      captions: [
        ...crossovers.map(x => element('p', { className: 'finding' }, this.seriesName(cases[x.from], x.text))),
        crossovers.length ? 'A bold line holds a crossover. Operations that build no id map are left out.'
          : 'The rounds show no crossover along one size or density. Operations that build no id map are left out.',
      ],
    };
  }

  point({ dense, sparse, input, ratio }) {
    const [c, other] = [this.report.cases[dense], this.report.cases[sparse]];
    const s = c.summary;
    return {
      value: [input, Math.log2(ratio)], text: c.workload, click: () => this.choose(dense),
      tip: () => tooltip(this.seriesName(c, c.subject), [
        ['dense', duration(s.wall_ns)], ['sparse', duration(other.summary.wall_ns)], ['faster', s.ratio ? `${s.faster} ${scaled(s.ratio, ['x'])}` : s.faster],
      ]),
    };
  }
}

// A RoundsChart shows the cases of one row: for each round its median, quartiles and range.
class RoundsChart extends Chart {
  // jump is called with a case and one of its rounds.
  constructor(report, jump) {
    super($('#rounds'));
    Object.assign(this, { report, jump });
  }

  show(cases = this.cases) {
    this.cases = cases;
    const title = cases[0].subject + (this.report.sides.length > 1 ? `, ${cases[0].mode}` : '');
    Object.assign($('h2', this.root), { textContent: title, title });
    const rounds = cases.flatMap(c => c.rounds);
    const count = most(cases.map(c => c.rounds.length));
    // One slow sample would flatten every box, so the axis follows the quartiles.
    const quartiles = rounds.map(r => r.quartiles_ns ?? Array(5).fill(r.wall_ns));
    const [low, high] = [least(quartiles.map(q => q[1])), most(quartiles.map(q => q[3]))];
    const margin = Math.max(0.6 * (high - low), 0.01 * high, 0.01);
    const kernels = cases.at(-1).kernels ?? [];
    this.draw({
      x: { type: 'value', min: 0.5, max: count + 0.5, minInterval: 1, name: 'round', nameGap: 20, splitLine: { show: false }, format: n => (Number.isInteger(n) ? n : '') },
      y: { type: 'value', min: Math.max(low - margin, 0), max: high + margin, splitNumber: 4, format: ns => duration(ns), label: { showMinLabel: false, showMaxLabel: false } },
      series: cases.flatMap((c, i) => this.series(c, (i - (cases.length - 1) / 2) * 0.3, Math.max(Math.min(60 / count, 10), 1))),
      captions: [
        (rounds.some(r => r.quartiles_ns) ? 'Median, quartiles and range of the samples.' : 'Median of the samples.') + (rounds.some(r => r.disturbed) ? ' Red: disturbed.' : ''),
        ...cases.filter(c => c.summary.throttled_ns).map(c => `${this.name(c)}: clocks held down for ${duration(c.summary.throttled_ns)} while sampled`),
        ...kernels.map(k => element('p', { title: k.name }, `${shorten(k.name, 30)}: ${k.registers} registers, ${plain(k.shared_bytes)} B shared`)),
      ],
    });
  }

  name(c) { return this.report.sides[c.side] || c.mode || 'wall time'; }

  series(c, offset, width) {
    const name = this.name(c);
    const color = name === 'base' ? theme.faint : theme[c.mode] ?? theme.dense;
    const bars = (from, to) => c.rounds.map((r, i) => (r.quartiles_ns ? [from, to].map(q => [i + 1 + offset, r.quartiles_ns[q]]) : []));
    const medians = c.rounds.map((r, i) => ({
      value: [i + 1 + offset, r.wall_ns], click: () => this.jump(c, r), ...(r.disturbed && { itemStyle: { color: theme.bad } }),
      tip: () => tooltip(`${name}, round ${i + 1}`, [
        ['median', duration(r.wall_ns)], ['quartiles', r.quartiles_ns && `${duration(r.quartiles_ns[1])} to ${duration(r.quartiles_ns[3])}`],
        ['range', r.quartiles_ns && `${duration(r.quartiles_ns[0])} to ${duration(r.quartiles_ns[4])}`], ['samples', plain(r.samples)],
        ['on GPU', r.device_ns && duration(r.device_ns)], ['lowest SM clock', r.clock_mhz && `${r.clock_mhz} MHz`], ['disturbed', r.disturbed],
      ]),
    }));
    return [dots(name, color, false, medians, { symbolSize: Math.max(width - 2, 4) }), strokes(bars(0, 4), { color, opacity: 0.6 }, { name }), strokes(bars(1, 3), { color, width, opacity: 0.35 }, { name })];
  }
}
