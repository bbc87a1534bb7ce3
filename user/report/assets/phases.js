// The report's timeline: phases in lanes, outer above inner, over the node's charts.
const MAX_LANES = 6;
const reportView = timeView(0, data.timeline_ns, data.step_ns);

const phaseTitle = phase => phase.name + (phase.index ? ` #${phase.index + 1}` : '');
const beginOf = phase => phase.start_ns - data.start_ns;
const endOf = phase => beginOf(phase) + phase.duration_ns;
const isMarked = phase => phase.name !== '(whole recording)';
const placedTitle = phase => phaseTitle(phase) + (data.hosts.length > 1 ? ` on ${phase.host}` : '');
const zoomToPhase = phase => reportView.zoom(beginOf(phase), endOf(phase), phase);
const markedPhases = data.phases.filter(isMarked).sort((a, b) => a.start_ns - b.start_ns || b.duration_ns - a.duration_ns);
const isOnSlowestHost = phase => data.phase_totals.every(total => total.name !== phase.name || total.slowest_host === phase.host);

// Each takes the first lane that is free, which puts it beneath those that hold it.
function lanesOf(phases) {
  const lanes = [];
  for (const phase of phases) {
    const lane = lanes.find(taken => endOf(taken[taken.length - 1]) <= beginOf(phase));
    if (lane) lane.push(phase);
    else lanes.push([phase]);
  }
  return lanes;
}

const allLanes = lanesOf(markedPhases.filter(isOnSlowestHost));
const phaseLanes = allLanes.slice(0, MAX_LANES);
const isInView = phase => endOf(phase) >= reportView.from && beginOf(phase) <= reportView.to;

function phaseBox(phase) {
  const {from, to, mark} = reportView;
  const place = ns => 100 * (Math.max(from, Math.min(to, ns)) - from) / (to - from);
  const left = place(beginOf(phase)), width = place(endOf(phase)) - left;
  const node = element('span', {
    'class': phase.unfinished ? 'phase unfinished' : 'phase', 'style': `left:${left}%;width:${width}%`, 'aria-pressed': phase === mark,
  }, phaseTitle(phase) + (phase.unfinished ? ' (unfinished)' : ''));
  const text = `${placedTitle(phase)}: ${timeSoFar(phase.duration_ns, phase)}, from ${seconds(beginOf(phase))}`;
  return {node, text, choose: () => zoomToPhase(phase)};
}

function phaseStrip() {
  const strip = element('div', {'class': 'phases', 'role': 'group', 'aria-label': 'Phases in time'});
  const walker = boxWalker(strip, 'Choose a phase to zoom to it.');
  let lastChosen = null;
  const draw = () => {
    lastChosen = reportView.mark || lastChosen;
    const rows = phaseLanes.map(lane => lane.filter(isInView).map(phase => ({...phaseBox(phase), isFirst: phase === lastChosen})));
    walker.show(rows, () => strip.replaceChildren(...rows.map(row => element('div', {class: 'lane'}, ...row.map(box => box.node)))));
  };
  reportView.on('zoom', draw);
  draw();
  return [strip, walker.readout];
}

function phaseChooser() {
  const chooser = element('select', {}, element('option', {value: -1}, '(none)'),
      ...markedPhases.map((phase, i) => element('option', {value: i}, placedTitle(phase))));
  reportView.on('zoom', () => { chooser.value = markedPhases.indexOf(reportView.mark); });
  listen(chooser, 'change', () => chooser.selectedIndex ? zoomToPhase(markedPhases[chooser.value]) : reportView.zoomOut());
  return labelled('Zoom to the phase', chooser);
}

// Inner phases lie over outer ones, and so come out darker.
function shadePhases(canvas, area, graph) {
  canvas.fillStyle = '#8c96a81c';
  for (const phase of phaseLanes.flat().filter(isInView)) {
    const left = Math.max(area.x, graph.toDomXCoord(beginOf(phase)));
    const right = Math.min(area.x + area.w, graph.toDomXCoord(endOf(phase)));
    canvas.fillRect(left, area.y, Math.max(right - left - 2, 1), area.h);
  }
}

// For the table of phases.
function phaseLink(title, phase) {
  if (!isMarked(phase) || !data.timeline_ns) return title;
  return button(title, () => {
    zoomToPhase(phase);
    document.querySelector('.time-controls select').focus({preventScroll: true});
    document.getElementById('timeline').scrollIntoView();
  }, {class: 'link'});
}

function drawTimeline() {
  const charts = data.charts.filter(chart => chart.lines.length);
  const empty = data.charts.filter(chart => !chart.lines.length).map(chart => chart.title);
  if (!data.timeline_ns || !(charts.length || markedPhases.length)) return;
  if (charts.length) put(note(CHART_HINT));
  if (markedPhases.length) drawTimeControls(reportView, phaseChooser()).append(...phaseStrip());
  else drawTimeControls(reportView);
  charts.forEach(chart => drawChart(chart.title, chart.lines, reportView, shadePhases));
  if (!charts.length) put(note('The node was not measured, so there are no charts.'));
  else if (empty.length) put(note(`Idle or not measured: ${empty.join(', ')}.`));
  if (charts.length && data.hosts.length > 1) put(note('Each line is the mean of the hosts, or for memory the highest.'));
  if (markedPhases.length && data.hosts.length > 1) put(note('Each phase is drawn as it ran on its slowest host.'));
  if (allLanes.length > MAX_LANES) put(note(`Not drawn, for overlapping too many others: ${plural(allLanes.slice(MAX_LANES).flat().length, 'phase')}.`));
}
