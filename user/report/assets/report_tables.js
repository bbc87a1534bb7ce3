// The report's tables, with the titles and columns that the text has.
const isMerged = data.hosts.length > 1;
const hostColumn = hostColumns(isMerged);
const nameColumn = textColumn('name', 'name');
const countOf = list => ({total: data.row_counts[list]});
const timeSplit = (title, field) => [timeColumn(title, field), ...splitColumns()];
const percentileColumns = (prefix = '') => ['p50', 'p99', 'max'].map(point => timeColumn(point, `${prefix}${point}_ns`));
const offsetColumn = (title, field) => figureColumn(title, row => row[field] - data.start_ns,
    (ns, row) => seconds(Math.max(ns, 0)) + (row.began_earlier ? ' or earlier' : ''));
const taskOf = (name, tid) => tid ? `${name} ${tid}` : name;
const kindColumn = textColumn('kind', row => row.kind + (row.idle ? ', idle' : ''));

// Sorted by the first one's time.
const creditsColumn = (title, field, most) => ({
  ...figureColumn(title, row => row[field][0]?.wait_ns || 0,
      (_, row) => row[field].slice(0, most).map(who => `${taskOf(who.label, who.tid)}, ${time(who.wait_ns)}`).join('; ') || NOTHING),
  isLeft: true,
});

// Without scheduling events no time can be split, and the text has no such table.
function splitTable(title, rows, columns, options) {
  if (data.has_sched) table(title, rows, columns, options);
}

function usageColumns(rows) {
  const traffic = direction => row => sum(Object.values(row.net).map(device => device[direction]));
  const ifMeasured = column => ({...column, value: row => row.has_metrics ? column.value(row) : null});
  const readings = [
    figureColumn('CPU', 'cpu_percent', wholePercent), sizeColumn('memory', 'memory_used_bytes'),
    sizeColumn('disk read', 'disk_read_bytes'), sizeColumn('written', 'disk_write_bytes'),
    figureColumn('util', 'disk_util_percent', wholePercent), sizeColumn('net in', traffic('rx_bytes')),
    sizeColumn('net out', traffic('tx_bytes')), countColumn('faults', 'minor_faults'), countColumn('major', 'major_faults'),
  ];
  return [figureColumn('duration', 'duration_ns', timeSoFar), ...rows.some(row => row.has_metrics) ? readings.map(ifMeasured) : []];
}

function drawWaits() {
  const slowTime = row => row.idle ? 0 : row.total_ns - row.parked_ns;
  table('Waits', [...data.waits].sort((a, b) => slowTime(b) - slowTime(a)), [
    textColumn('for', 'name'), kindColumn, ...hostColumn, countColumn('count', 'count'), timeColumn('total', 'total_ns'),
    optional(timeColumn('parked', 'parked_ns')), timeColumn('p99', 'p99_ns'), timeColumn('max', 'max_ns'),
    creditsColumn('waited most', 'threads', 1), creditsColumn('ended most by', 'ended_by', 1),
  ], {...countOf('waits'), classOf: row => row.idle ? 'dim' : ''});
  table('Still stuck at the end', data.stuck, [
    textColumn('thread', row => taskOf(row.label, row.tid)), ...hostColumn, offsetColumn('since', 'since_ns'), kindColumn,
    textColumn('for', 'resource'), optional(textColumn('held by', row => row.holder_tid && taskOf(row.holder_label || '(not in trace)', row.holder_tid))),
  ], {...countOf('stuck'), classOf: row => row.idle ? 'dim' : ''});
}

function drawPhaseFunctions() {
  const MOST = 3;
  const mainOnes = ({name: phase, functions}) => [
    ...functions.filter(row => row.own_ns).slice(0, MOST).map(row => ({...row, phase, state: 'running', ns: row.own_ns})),
    ...functions.filter(heldTime).sort(usersFirst).slice(0, MOST).map(
        row => ({...row, phase, state: 'blocked', ns: heldTime(row), line: row.blocked_line})),
  ];
  table('The phases\' main functions', data.phase_totals.filter(phase => phase.functions && !data.only_phase).flatMap(mainOnes), [
    textColumn('phase', 'phase'), textColumn('state', 'state'), functionColumn, textColumn('where', row => placeOf(row)), timeColumn('own', 'ns'),
  ]);
}

function drawPhases() {
  if (isMerged) {
    table('Phases over all hosts', data.phase_totals, [
      nameColumn, textColumn('slowest host', 'slowest_host'), timeColumn('fastest', 'fastest_ns'), ...usageColumns(data.phase_totals),
    ], countOf('phase_totals'));
  }
  table('Phases', data.phases, [textColumn('name', phaseTitle, phaseLink), ...hostColumn, ...usageColumns(data.phases)], {total: data.phase_count});
  splitTable('Where the phases\' time went', data.phase_totals,
      [nameColumn, countColumn('count', 'count'), ...timeSplit('thread time', 'thread_ns')], countOf('phase_totals'));
  drawPhaseFunctions();
}

function drawHosts() {
  if (!isMerged) return;
  table('Hosts', data.hosts, [
    nameColumn, ...usageColumns(data.hosts), figureColumn('CPUs', row => row.cpus || null, count), textColumn('kernel', 'kernel', text => text || 'unknown'),
  ]);
  splitTable('Where the hosts\' time went', data.hosts, [nameColumn, countColumn('threads', 'thread_count'), ...timeSplit('thread time', 'thread_ns')]);
}

function drawTasks() {
  const activity = row => row.time_ns.running + row.time_ns.runnable;
  const busiestFirst = rows => [...rows].sort((a, b) => activity(b) - activity(a));
  splitTable('Commands', data.commands, [nameColumn, countColumn('processes', 'count'), ...timeSplit('thread time', 'thread_ns')], countOf('commands'));
  table('Processes', busiestFirst(data.processes), [
    textColumn('process', 'label'), ...hostColumn, idColumn('pid'), timeColumn('wall', 'wall_ns'),
    ...data.has_sched ? timeSplit('thread time', 'thread_ns') : [], commandColumn,
  ], {total: data.process_count});
  table('Threads', busiestFirst(data.threads), [
    textColumn('thread', 'label'), ...hostColumn, idColumn('tid'), timeColumn('wall', 'wall_ns'),
    ...data.has_sched ? [...splitColumns(), creditsColumn('kept waiting by', 'woken_by', 2)] : [],
  ], {total: data.thread_count});
}

function drawCalls() {
  const counts = [nameColumn, countColumn('count', 'count'), optional(countColumn('unfinished', 'unfinished'))];
  const total = figureColumn('total', 'total_ns', (ns, row) => time(ns) + (ns && row.unfinished ? '+' : ''));
  const slowName = row => row.name ?? (row.throttled ? '(CPU quota)' : '(wait for a CPU)');
  table('Spans', data.spans, [...counts, total, ...percentileColumns(), ...data.has_sched ? splitColumns() : []], countOf('spans'));
  table('Operations', data.operations, [
    ...counts, timeColumn('input wait', 'input_wait_ns'), ...percentileColumns('input_'),
    timeColumn('output', 'output_wait_ns'), ...percentileColumns('output_'),
  ], countOf('operations'));
  table('Syscalls', data.syscalls, [...counts, countColumn('errors', 'errors'), total, ...percentileColumns()], countOf('syscalls'));
  table('Waits for a CPU', data.run_queue.count ? [data.run_queue] : [], [countColumn('count', 'count'), total, ...percentileColumns()]);
  table('Slowest of each kind', Object.values(data.slowest).flat(), [
    textColumn('what', slowName), figureColumn('took', 'duration_ns', timeSoFar), textColumn('thread', row => taskOf(row.label, row.tid)),
    ...hostColumn, offsetColumn('from the start', 'start_ns'), optional(textColumn('arguments', 'args_text')),
  ]);
}

function drawTransfers() {
  const columns = [
    textColumn('name', row => row.folded_rows ? `(up to ${count(row.folded_rows)} more)` : row.name), ...hostColumn,
    countColumn('reads', 'reads'), sizeColumn('read', 'read_bytes'), countColumn('writes', 'writes'), sizeColumn('written', 'written_bytes'),
    figureColumn('time', 'total_ns', (ns, row) => time(ns) + (row.may_be_partial ? '+' : '')),
  ];
  table('Files', data.files || [], columns);
  table('Peers', data.peers || [], columns);
}

function drawKernelEvents() {
  const orUnnamed = name => name || '(unknown)';
  table('Disk requests', data.disks, [
    textColumn('disk', 'name', orUnnamed), ...hostColumn, countColumn('requests', 'requests'), countColumn('failed', 'failed'),
    sizeColumn('read', 'read_bytes'), sizeColumn('written', 'written_bytes'), timeColumn('queued', 'queue_ns'), timeColumn('p99', 'queue_p99_ns'),
    timeColumn('in service', 'service_ns'), timeColumn('p99', 'service_p99_ns'),
    textColumn('most from', row => taskOf(row.main_owner?.label, row.main_owner?.tid)),
  ], countOf('disks'));
  table('Stalls for memory', data.reclaim, [
    textColumn('kind', 'kind'), ...hostColumn, textColumn('thread', row => taskOf(row.label, row.tid)), countColumn('count', 'count'),
    timeColumn('total', 'total_ns'), timeColumn('max', 'max_ns'), countColumn('pages freed', 'pages'),
  ], countOf('reclaim'));
  table('TCP connections', data.connections, [
    textColumn('peer', 'peer', orUnnamed), ...hostColumn,
    ...['opened', 'accepted', 'found', 'failed', 'closed', 'retransmits'].map(field => countColumn(field, field)),
  ], countOf('connections'));
}
