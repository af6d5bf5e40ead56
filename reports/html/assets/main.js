// Puts the page together.

// In a lower window, the timeline stays at the end of the page until it is asked for.
const roomyHeight = 860;

// dock pins the rounds and the timeline to the bottom of the window, or lets them go.
function dock(on) {
  const docked = $('#details').classList.toggle('docked', on);
  document.documentElement.style.scrollPaddingBottom = docked ? `${$('#details').offsetHeight}px` : '';
}

function openTimelines(report, events) {
  const reader = new EventReader(events);
  return report.timelines.map((data, i) => {
    const side = report.sides[i];
    const title = side ? `Timeline of the ${side}` : 'Timeline';
    const timeline = data && new Timeline(title, data, reader);
    $('#timelines').append(timeline?.root ?? element('div', {}, element('div', { className: 'bar' }, element('h2', {}, title)),
      element('p', { className: 'faint' }, 'There is none, because a results file holds no events. A report from the folder of the run has one.')));
    return timeline;
  });
}

// typicalRound returns the round that is nearest to the case's median.
function typicalRound(c) {
  const distance = round => Math.abs(round.wall_ns - c.summary.wall_ns);
  return c.rounds.reduce((best, round) => (distance(round) < distance(best) ? round : best));
}

async function main() {
  const [content, events] = await Promise.all([unpack($('#content')), unpack($('#events'))]);
  const report = JSON.parse(new TextDecoder().decode(content));
  const { cases, sides } = report;
  const setDark = on => {
    document.documentElement.classList.toggle('dark', on);
    readTheme();
  };
  const prefersDark = matchMedia('(prefers-color-scheme: dark)');
  setDark(prefersDark.matches);
  $('#charts').hidden = $('#rounds').hidden = !cases.length;
  $('#timelines').className = sides.length > 1 ? 'two' : cases.length ? '' : 'alone';
  const timelines = openTimelines(report, events);
  // A base and a head start at one scale.
  const length = most(timelines.map(timeline => timeline?.length ?? 0));
  timelines.forEach(timeline => timeline && Object.assign(timeline, { length, view: { from: 0, to: length } }));

  // jump takes pairs of a case and a round. A base and a head get one scale.
  const jump = pairs => {
    const places = pairs.map(([c, round]) => [timelines[c.side], timelines[c.side]?.samples(round.at_ns)]).filter(([, place]) => place);
    const width = most(places.map(([, place]) => place.to - place.from));
    for (const [timeline, place] of places) timeline.go(place, width);
  };
  const rounds = cases.length ? new RoundsChart(report, (c, round) => jump([[c, round]])) : undefined;
  const showRow = (row, mode) => {
    const chosen = row.cases.map(n => cases[n]);
    dock(true);
    rounds.show(chosen);
    jump((sides.length > 1 ? chosen : [chosen.find(c => c.mode === mode) ?? chosen[0]]).map(c => [c, typicalRound(c)]));
  };
  const tables = new Tables(report.parts ?? [], (row, mode) => {
    if (row.cases) return showRow(row, mode);
    const place = timelines[0]?.longest(row.cells[0]);
    dock(true);
    if (place) timelines[0].go(place);
  });
  const choose = n => showRow(tables.mark(n) ?? { cases: [n] }, cases[n].mode);
  const charts = [new ThroughputChart(report, choose), new ModesChart(report, choose)];

  const filter = () => [tables, ...charts].forEach(part => part.filter(matcher($('#filter').value)));
  const retheme = dark => {
    setDark(dark);
    [...charts, rounds].forEach(chart => chart?.redraw());
    timelines.forEach(timeline => timeline?.draw());
  };
  $('#filter').oninput = filter;
  $('#theme').onclick = () => retheme(!document.documentElement.classList.contains('dark'));
  prefersDark.onchange = () => retheme(prefersDark.matches);
  $('#show-details').onclick = () => dock();
  $('#undock').onclick = () => dock(false);
  addEventListener('keydown', event => event.key === 'Escape' && dock(false));

  filter();
  rounds?.show((tables.parts.flatMap(part => part.rows ?? []).find(row => row.cases)?.cases ?? [0]).map(n => cases[n]));
  $('#details').hidden = !cases.length && !timelines.some(Boolean);
  dock(timelines.some(Boolean) && (!cases.length || innerHeight >= roomyHeight));
  timelines.forEach(timeline => timeline?.draw());
}

main().catch(error => {
  Object.assign($('#failure'), { hidden: false, textContent: `This browser cannot show the report: ${error}` });
  console.error(error);
}).finally(() => (document.body.dataset.ready = true));
