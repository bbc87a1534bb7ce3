// The page of `weft why`: the answer, and each path as a waterfall with a row for each thread.
const WATERFALL_ROWS = 40;
const isMerged = data.row_counts.hosts > 1;
const hostColumn = isMerged ? [['host', row => row.host]] : [];
const timeColumn = (title, field) => [title, row => row[field], time];
const pathColumns = [timeColumn('on the path', 'path_ns'), ['share', row => 100 * row.path_ns / data.total_ns, percent]];
const threadName = segment => segment.tid ? `${segment.thread} ${segment.tid}${isMerged ? ` on ${segment.host}` : ''}` : '(no traced thread)';
const rankName = row => row.rank === null ? row.host : `rank ${row.rank}${isMerged ? ` on ${row.host}` : ''}`;
const orUnknown = format => value => value === null ? 'unknown' : format(value);

function tipOf(segment) {
  return [
    `${threadName(segment)}: ${PARTS[segment.part][0]}, ${time(segment.duration_ns)}`,
    segment.resource && `${segment.kind} ${segment.resource}`,
    segment.timed_out && 'until a timeout',
    segment.lock && `while another waited for ${segment.lock}`,
    segment.ended_by && `ended by ${threadName(segment.ended_by)}`,
  ].filter(Boolean).join('\n');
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
  const bar = segment => onHover(element('span', {
    style: `left:${share(segment.start_ns - subject.start_ns)};width:${share(segment.duration_ns)};background:${PARTS[segment.part][1]}`,
  }, segment.duration_ns > subject.duration_ns / 12 ? segment.resource || '' : ''), () => tipOf(segment));
  const rows = [...rowsOf(subject.path)].flatMap(([name, segments]) => [
    element('div', {class: 'left', title: name}, name),
    element('div', {class: 'lane'}, ...segments.map(bar)),
    element('div', {class: 'dim'}, time(sum(segments.map(segment => segment.duration_ns)))),
  ]);
  const ticks = [0, 1, 2, 3, 4].map(quarter => element('span', {}, quarter ? time(subject.duration_ns * quarter / 4) : '0'));
  heading(subject.name, `${time(subject.duration_ns)}, from ${((subject.start_ns - data.start_ns) / 1e9).toFixed(6)} s` +
      (subject.grid_ns ? `; sampled every ${time(subject.grid_ns)}` : ''));
  main.append(element('div', {class: 'waterfall'}, ...rows, element('div'), element('div', {class: 'ticks dim'}, ...ticks)));
}

function drawParallelism() {
  if (!data.parallelism.length) return;
  const most = Math.max(1, ...data.parallelism.map(point => point.commands));
  heading('Parallelism', `commands running, up to ${most.toFixed(1)}`);
  main.append(element('div', {class: 'columns'}, ...data.parallelism.map(point => onHover(
      element('span', {style: `height:${100 * point.commands / most}%`}),
      () => `${time(point.start_ns - data.start_ns)}: ${point.commands.toFixed(1)} commands, ${point.cpus.toFixed(1)} CPUs in use`))));
}

drawAnswer(data.summary);
drawWarnings();
main.append(...data.notes.map(text => element('p', {class: 'dim note'}, `Note: ${text}`)));
main.append(splitBar(data.time_ns), element('div', {},
    ...partsOf(data.time_ns).map(part => key(`${PARTS[part][0]} ${shareOf(data.time_ns, part)}`, PARTS[part][1]))));
data.subjects.forEach(drawWaterfall);
if (data.row_counts.subjects > data.subjects.length) {
  main.append(element('p', {class: 'dim'}, `These are the longest ${data.subjects.length} of ${count(data.row_counts.subjects)}. The tables add up all of them.`));
}
drawParallelism();
table('The build\'s commands', data.commands, [
  ['began at', row => row.start_ns - data.start_ns, time], ...pathColumns, ['target', row => row.target || ''], ['command', row => row.cmdline],
], data.row_counts.commands);
table('Ranks', data.stragglers.flatMap(shared => shared.ranks.map(rank => ({...shared, ...rank}))), [
  ['in', row => row.name], ['rank', rankName], ['rounds', row => row.rounds, count], ['came last', row => row.came_last, count],
  timeColumn('others waited', 'others_waited_ns'),
]);
table('Spark stages, and the slowest task of each', data.stages, [
  ['stage', row => row.stage, String], ['tasks', row => row.tasks, count], timeColumn('median', 'median_ns'), timeColumn('max', 'max_ns'),
  ['task', row => row.task, String], ['executor', row => row.executor], ['GC', row => row.gc_ns, orUnknown(time)],
  ['shuffle fetch', row => row.shuffle_fetch_wait_ns, orUnknown(time)], ['shuffle write', row => row.shuffle_write_ns, orUnknown(time)],
  ['shuffle read', row => row.shuffle_read_bytes, orUnknown(size)],
]);
table('Threads', data.threads, [
  ['name', row => row.name], ['tid', row => row.tid, String], ...hostColumn, ...pathColumns,
  ['split', row => row.time_ns.running / row.path_ns, (_, row) => splitBar(row.time_ns)],
], data.row_counts.threads);
table('Processes', data.processes, [
  ['command line', row => row.cmdline], ['pid', row => row.pid, String], ...hostColumn, ...pathColumns,
], data.row_counts.processes);
table('Resources', data.resources, [
  ['kind', row => row.kind], ['name', row => row.name], ...hostColumn, ...pathColumns, timeColumn('in its holder', 'held_ns'),
], data.row_counts.resources);
drawFunctions();
table('Where the wakers of long waits were', data.wakers, [
  ['waiter', threadName], ['for', row => row.kind || ''], ['name', row => row.resource || ''], ['count', row => row.count, count],
  timeColumn('waited', 'wait_ns'), ['waker', row => threadName(row.waker)], ['function', row => row.waker.qualified_name || row.waker.function],
  ['where', row => placeOf(row.waker)],
], data.row_counts.wakers);
