// The page of `weft why`: the answer, and each path as a waterfall with a row for each thread.
const WATERFALL_ROWS = 40;
const isMerged = data.row_counts.hosts > 1;
const hostColumn = hostColumns(isMerged);
const countOf = list => ({total: data.row_counts[list]});
const pathColumns = [timeColumn('on the path', 'path_ns'), figureColumn('share', row => 100 * row.path_ns / data.total_ns, percent)];
const threadName = segment => segment.tid ? `${segment.label} ${segment.tid}${isMerged ? ` on ${segment.host}` : ''}` : '(no traced thread)';
const rankName = row => row.rank === null ? row.host : `rank ${row.rank}${isMerged ? ` on ${row.host}` : ''}`;

function segmentText(segment) {
  return [
    `${threadName(segment)}: ${PARTS[segment.part][0]} ${time(segment.duration_ns)}, from ${seconds(segment.start_ns - data.start_ns)}`,
    segment.resource && `${segment.kind} ${segment.resource}`,
    segment.timed_out && 'until a timeout',
    segment.lock && `while another waited for ${segment.lock}`,
    segment.ended_by && `ended by ${threadName(segment.ended_by)}`,
  ].filter(Boolean).join('; ');
}

// In the order in which the path first comes to them. The lightest share one row.
function rowsOf(path) {
  const totals = new Map();
  for (const segment of path) totals.set(threadName(segment), (totals.get(threadName(segment)) || 0) + segment.duration_ns);
  const kept = new Set([...totals.keys()].sort((a, b) => totals.get(b) - totals.get(a)).slice(0, WATERFALL_ROWS));
  const rows = new Map();
  for (const segment of path) {
    const name = kept.has(threadName(segment)) ? threadName(segment) : `${totals.size - kept.size} other threads`;
    if (!rows.has(name)) rows.set(name, []);
    rows.get(name).push(segment);
  }
  return rows;
}

function drawWaterfall(subject) {
  const share = ns => `${100 * ns / subject.duration_ns}%`;
  const boxOf = segment => ({
    node: element('span', {
      style: `left:${share(segment.start_ns - subject.start_ns)};width:${share(segment.duration_ns)};background:${PARTS[segment.part][1]}`,
    }, segment.duration_ns > subject.duration_ns / 12 ? segment.resource || '' : ''),
    text: segmentText(segment),
  });
  const rows = [...rowsOf(subject.path)].map(([name, segments]) => ({name, segments, boxes: segments.map(boxOf)}));
  const ticks = [0, 1, 2, 3, 4].map(quarter => element('span', {}, quarter ? time(subject.duration_ns * quarter / 4) : '0'));
  const waterfall = element('div', {'class': 'waterfall', 'role': 'group', 'aria-label': subject.name});
  const walker = boxWalker(waterfall, 'Point at a bar, or use the arrow keys, to read it.');
  walker.show(rows.map(row => row.boxes), () => waterfall.append(...rows.flatMap(({name, segments, boxes}) => [
    element('div', {}, name),
    element('div', {class: 'lane'}, ...boxes.map(box => box.node)),
    element('div', {class: 'dim'}, time(sum(segments.map(segment => segment.duration_ns)))),
  ]), element('div'), element('div', {class: 'ticks dim'}, ...ticks)));
  put(element('h3', {}, subject.name, ' ', element('small', {},
      `${timeSoFar(subject.duration_ns, subject)}, from ${seconds(subject.start_ns - data.start_ns)}` +
      (subject.grid_ns ? `; sampled every ${time(subject.grid_ns)}` : ''))), element('div', {}, waterfall, walker.readout));
}

function drawPaths() {
  drawSplit(data.time_ns);
  data.subjects.forEach(drawWaterfall);
  if (data.row_counts.subjects > data.subjects.length) {
    put(note(`These are the longest ${data.subjects.length} of ${count(data.row_counts.subjects)}. The tables add up all of them.`));
  }
}

function drawParallelism() {
  const points = data.parallelism;
  if (points.length < 2) return;
  const startNs = points[0].start_ns - data.start_ns;
  const stepNs = (points[points.length - 1].start_ns - points[0].start_ns) / (points.length - 1);
  const view = timeView(startNs, startNs + points.length * stepNs, stepNs);
  const lineOf = (name, field) => ({name, unit: '', values: points.map(point => point[field])});
  put(note(CHART_HINT));
  drawTimeControls(view);
  drawChart('Parallelism', [lineOf('commands', 'commands'), lineOf('CPUs in use', 'cpus')], view);
}

function drawBuild() {
  table('The build\'s commands', data.commands, [
    textColumn('target', row => row.target || row.label), timeColumn('began at', row => row.start_ns - data.start_ns),
    ...pathColumns, commandColumn,
  ], countOf('commands'));
  drawParallelism();
}

function drawStragglers() {
  table('Ranks', data.stragglers.flatMap(shared => shared.ranks.map(rank => ({...shared, ...rank}))), [
    textColumn('rank', rankName), textColumn('in', 'name'), countColumn('rounds', 'rounds'), countColumn('came last', 'came_last'),
    timeColumn('others waited', 'others_waited_ns'),
  ]);
  table('Spark stages, and the slowest task of each', data.stages, [
    idColumn('stage'), countColumn('tasks', 'tasks'), timeColumn('median', 'median_ns'), timeColumn('max', 'max_ns'),
    idColumn('task'), textColumn('executor', 'executor'), timeColumn('GC', 'gc_ns'), timeColumn('shuffle fetch', 'shuffle_fetch_wait_ns'),
    timeColumn('shuffle write', 'shuffle_write_ns'), sizeColumn('shuffle read', 'shuffle_read_bytes'),
  ]);
}

function drawWaits() {
  table('Resources', data.resources, [
    textColumn('name', 'label'), textColumn('kind', 'kind'), ...hostColumn, ...pathColumns, optional(timeColumn('in its holder', 'held_ns')),
  ], countOf('resources'));
  table('Where the wakers of long waits were', data.wakers, [
    textColumn('waiter', threadName), textColumn('for', 'kind'), textColumn('name', 'resource'), countColumn('count', 'count'),
    timeColumn('waited', 'wait_ns'), textColumn('waker', row => threadName(row.waker)),
    textColumn('function', row => row.waker.qualified_name || row.waker.function), textColumn('where', row => placeOf(row.waker)),
  ], countOf('wakers'));
}

function drawThreads() {
  table('Threads', data.threads, [textColumn('thread', 'label'), idColumn('tid'), ...hostColumn, ...pathColumns, ...splitColumns()], countOf('threads'));
  table('Processes', data.processes, [textColumn('process', 'label'), idColumn('pid'), ...hostColumn, ...pathColumns, commandColumn], countOf('processes'));
}

const [leadingLine, ...otherLines] = data.summary.split('\n');
drawVerdict(leadingLine);
drawLines(otherLines.join('\n'));
put(...data.notes.map(text => note(`Note: ${text}`)));
section('Critical path', drawPaths);
section('Build', drawBuild);
section('Stragglers', drawStragglers);
section('Waits', drawWaits);
section('Functions', () => {
  drawHottestFunctions();
  drawBlockedFunctions();
});
section('Threads', drawThreads);
