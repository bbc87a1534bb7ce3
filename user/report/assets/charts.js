// Charts on one time axis, which zoom together. dygraphs draws them. It treats labels as HTML, so
// it is given only numbers.
/* global Dygraph */
const LINE_COLOURS = ['#3b7dd8', '#e0453a', '#f09a2c', '#8a5cd0', '#2e9e5b', '#35b0b8', '#8b8177', '#d4569c'];
const LEAST_WINDOW_NS = 1000;
const CURSOR_STOPS = 100;
// Of a time. Without room for half of it past the plot's end, dygraphs moves the last one off its tick.
const LABEL_WIDTH = 80;
// The y axis reaches at least to `top`.
const CHART_UNITS = {
  '%': {show: percent, top: 100},
  'B': {show: value => scaled(value, SIZE_UNITS), top: 1024, isBinary: true},
  'B/s': {show: value => `${scaled(value, SIZE_UNITS)}/s`, top: 1024, isBinary: true},
  '/s': {show: value => scaled(value, RATE_UNITS), top: 10},
  '': {show: value => fixed(value, 1), top: 1},
};

// What the charts share: the range in view, and the step under the cursor. Times are from the trace's start.
function timeView(startNs, endNs, stepNs) {
  const listeners = {zoom: [], cursor: []};
  const view = {startNs, endNs, stepNs, from: startNs, to: endNs, cursor: null, mark: null};
  view.on = (kind, listener) => listeners[kind].push(listener);
  view.stepAt = ns => Math.floor((ns - startNs) / stepNs);
  view.stepsInView = () => [view.stepAt(view.from), Math.ceil((view.to - startNs) / stepNs) - 1];
  view.point = step => {
    view.cursor = step;
    listeners.cursor.forEach(listener => listener());
  };
  // `mark` is whatever the range was chosen for.
  view.zoom = (from, to, mark = null) => {
    const width = Math.min(Math.max(to - from, LEAST_WINDOW_NS), endNs - startNs);
    view.from = Math.max(startNs, Math.min(from, endNs - width));
    view.to = view.from + width;
    view.mark = mark;
    listeners.zoom.forEach(listener => listener());
    view.point(null);
  };
  view.zoomOut = () => view.zoom(startNs, endNs);
  view.scale = factor => {
    const middle = view.cursor === null ? (view.from + view.to) / 2 : startNs + (view.cursor + 0.5) * stepNs;
    const half = factor * (view.to - view.from) / 2;
    view.zoom(middle - half, middle + half);
  };
  view.pan = direction => {
    const shift = direction * (view.to - view.from) / 2;
    view.zoom(view.from + shift, view.to + shift);
  };
  return view;
}

function moveCursor(view, direction) {
  const [first, last] = view.stepsInView(), stride = Math.ceil((last - first + 1) / CURSOR_STOPS);
  const entry = direction > 0 ? first : last;
  view.point(view.cursor === null ? entry : Math.max(first, Math.min(last, view.cursor + direction * stride)));
}

// `extras` are further controls, which come first.
function drawTimeControls(view, ...extras) {
  const status = element('output', {class: 'range dim'});
  const describe = () => {
    const at = view.startNs + view.cursor * view.stepNs;
    status.textContent = view.cursor === null ? `${seconds(view.from)} to ${seconds(view.to)}` : `at ${seconds(at)}, for ${time(view.stepNs)}`;
  };
  view.on('cursor', describe);
  describe();
  onEscape(currentSection, view.zoomOut);
  return currentSection.appendChild(element('div', {class: 'time-controls'}, element('div', {class: 'controls'}, ...extras,
      button('Zoom in', () => view.scale(1 / 2)), button('Zoom out', () => view.scale(2)),
      button('Earlier', () => view.pan(-1)), button('Later', () => view.pan(1)), button('Show all', view.zoomOut), status)));
}

// Null if nothing was read in the range.
function peakOf(line, view) {
  const [first, last] = view.stepsInView();
  const values = line.values.slice(first, last + 1).filter(value => value !== null);
  return values.length ? Math.max(...values) : null;
}

function chartKey(line, colour, view) {
  const figure = element('span', {class: 'figure'}), {show} = CHART_UNITS[line.unit];
  const describe = () => {
    figure.textContent = view.cursor === null ? orUnknown(peakOf(line, view), peak => `peak ${show(peak)}`) :
        orUnknown(line.values[view.cursor] ?? null, show);
  };
  view.on('cursor', describe);
  describe();
  return key(colour, `${line.device || ''} ${line.name} `.trimStart(), figure);
}

function tickLabel(ns, view) {
  const [factor, suffix] = unitFor(view.to, TIME_UNITS);
  return ns ? Number((ns / factor).toPrecision(12)) + suffix : '0';
}

function graphOptions(lines, view, underlay) {
  const unit = CHART_UNITS[lines[0].unit];
  return {
    labels: ['time', ...lines.map((_, i) => String(i))], colors: lines.map((_, i) => LINE_COLOURS[i % LINE_COLOURS.length]),
    legend: 'never', stepPlot: true, strokeWidth: 1.4, rightGap: LABEL_WIDTH / 2, gridLineColor: '#8c96a8', axisLineColor: '#8c96a8',
    axisLabelFontSize: 11, underlayCallback: underlay,
    // Without the library's touch gestures, which would take over the page's scrolling.
    interactionModel: {mousedown: Dygraph.defaultInteractionModel.mousedown, willDestroyContextMyself: true},
    axes: {
      x: {axisLabelFormatter: ns => tickLabel(ns, view), axisLabelWidth: LABEL_WIDTH, pixelsPerLabel: 90, drawGrid: false},
      y: {axisLabelFormatter: unit.show, axisLabelWidth: 74, pixelsPerLabel: 22, labelsKMG2: Boolean(unit.isBinary)},
    },
    highlightCallback: (event, ns, points, step) => view.point(step),
    unhighlightCallback: () => view.point(null),
    // A drag has moved this chart alone.
    drawCallback: graph => {
      const [from, to] = graph.xAxisRange();
      if (from !== view.from || to !== view.to) view.zoom(from, to);
    },
  };
}

// `underlay` may draw behind the lines.
function drawChart(title, lines, view, underlay = null) {
  const plot = element('div', {'class': 'chart', 'tabindex': 0, 'role': 'img', 'aria-label': title});
  const ranges = () => ({
    dateWindow: [view.from, view.to],
    valueRange: [0, 1.05 * Math.max(CHART_UNITS[lines[0].unit].top, ...lines.map(line => peakOf(line, view)))],
  });
  // One more row gives the last step its end.
  const rows = [...lines[0].values, null].map((_, step) => [view.startNs + step * view.stepNs, ...lines.map(line => line.values[step] ?? null)]);
  const options = graphOptions(lines, view, underlay);
  put(element('h3', {class: 'legend'}, title, ' ', ...lines.map((line, i) => chartKey(line, options.colors[i], view))), plot);

  const graph = new Dygraph(plot, rows, {...options, ...ranges()});
  const sideways = direction => event => event.shiftKey ? view.pan(direction) : moveCursor(view, direction);
  view.on('zoom', () => graph.updateOptions(ranges()));
  view.on('cursor', () => graph.setSelection(view.cursor ?? false));
  listen(plot, 'dblclick', view.zoomOut);
  listen(plot, 'blur', () => view.point(null));
  onKeys(plot, {
    'ArrowLeft': sideways(-1), 'ArrowRight': sideways(1),
    '+': () => view.scale(1 / 2), '=': () => view.scale(1 / 2), '-': () => view.scale(2),
  });
}

const CHART_HINT = 'Drag to zoom. On a chart, the arrow keys read values, + and - zoom, and Escape shows all.';
