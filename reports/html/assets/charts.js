// The charts. A point carries its tooltip as a function that makes a node, since
// ECharts would take a string for markup.

// Past this many points, names are left to the tooltips.
const maxLabels = 150;
const margins = { right: 12, top: 28, bottom: 42 };

class Chart {
  constructor(root) {
    Object.assign(this, { root, plot: echarts.init($('.chart', root)) });
    this.plot.on('click', point => point.data?.click?.());
    new ResizeObserver(() => {
      if (this.plot.getWidth() === $('.chart', root).clientWidth) return;
      this.plot.resize();
      this.redraw();
    }).observe($('.chart', root));
  }

  // draw shows series, whose named ones are in the legend, or else only the captions.
  draw({ x, y, series = [], captions }) {
    const text = { color: theme.faint, fontSize: 11 };
    const axis = ({ format, label, ticks, width, ...rest }) => ({
      nameLocation: 'middle', nameGap: 26, nameTextStyle: text,
      axisLine: { onZero: false, lineStyle: { color: theme.line } }, axisTick: { show: false, customValues: ticks }, splitLine: { lineStyle: { color: theme.line, opacity: 0.6 } },
      axisLabel: { ...text, hideOverlap: true, formatter: format, customValues: ticks, ...label }, ...rest,
    });
    series = series.filter(s => s.data.length);
    this.plot.setOption(!series.length ? {} : {
      animation: false,
      textStyle: { fontFamily: 'system-ui, sans-serif' },
      grid: { ...margins, left: y.width },
      legend: { top: 2, right: 0, itemWidth: 10, itemHeight: 10, textStyle: text, inactiveColor: theme.line, data: series.filter(s => s.name && s.type === 'scatter').map(s => s.name) },
      tooltip: { confine: true, transitionDuration: 0, backgroundColor: theme.card, borderColor: theme.line, padding: [6, 10], formatter: point => point.data?.tip?.() ?? '' },
      xAxis: axis(x), yAxis: axis(y), series,
    }, true);
    $('.caption', this.root).replaceChildren(...captions.filter(Boolean).map(line => (line instanceof Node ? line : element('p', {}, line))));
  }
}

const dots = (name, color, hollow, data, more) => ({
  type: 'scatter', name, data, symbolSize: (data.length > maxLabels ? 5 : 9) + (hollow ? 3 : 0), z: hollow ? 2 : 3, progressive: 0, clip: false,
  itemStyle: hollow ? { color: 'transparent', borderColor: color, borderWidth: 1.5, opacity: 1 } : { color, opacity: data.length > maxLabels ? 0.6 : 1 },
  label: { color: theme.text, fontSize: 10, distance: 2, formatter: point => abridge(point.data.text, 28) }, ...more,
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

// A RoundsChart shows the cases of one row: for each round its median, quartiles and range.
class RoundsChart extends Chart {
  // jump is called with a case and one of its rounds.
  constructor(report, jump) {
    super($('#rounds'));
    Object.assign(this, { report, jump });
  }

  show(cases) {
    this.cases = cases;
    this.redraw();
  }

  redraw() {
    const { cases } = this;
    const title = cases[0].subject + (this.report.sides.length > 1 ? `, ${cases[0].mode}` : '');
    Object.assign($('h2', this.root), { textContent: title, title });
    const rounds = cases.flatMap(c => c.rounds);
    const count = most(cases.map(c => c.rounds.length));
    // One slow sample would flatten every box, so the axis follows the quartiles, unless they too are far out.
    const quartiles = rounds.map(r => r.quartiles_ns ?? Array(5).fill(r.wall_ns));
    const upper = q => Math.min(q[3], 2 * q[2]);
    const [low, high] = [least(quartiles.map(q => q[1])), most(quartiles.map(upper))];
    const margin = Math.max(0.15 * (high - low), most(quartiles.map(q => upper(q) - q[1])), 0.01 * high, 0.01);
    this.draw({
      x: { type: 'value', min: 0.5, max: count + 0.5, minInterval: 1, name: 'round', splitLine: { show: false }, format: n => (Number.isInteger(n) ? n : '') },
      y: {
        type: 'value', width: 56, min: Math.max(low - margin, 0), max: high + margin, splitNumber: 4,
        minInterval: 10 ** Math.floor(Math.log10(high + margin) - 2), format: ns => duration(ns), label: { showMinLabel: false, showMaxLabel: false },
      },
      series: cases.flatMap((c, i) => this.series(c, (i - (cases.length - 1) / 2) * 0.3, Math.max(Math.min(60 / count, 10), 1))),
      captions: [
        (rounds.some(r => r.quartiles_ns) ? 'Median, quartiles and range of the samples.' : 'Median of the samples.') + (rounds.some(r => r.disturbed) ? ' Red: disturbed.' : ''),
        ...cases.filter(c => c.summary.throttled_ns).map(c => `${this.name(c)}: clocks held down for ${duration(c.summary.throttled_ns)} while sampled`),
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
