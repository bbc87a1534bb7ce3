// The report's page, top to bottom.
const nameColumn = ['name', row => row.name];
const numberColumn = (title, field, format) => [title, row => row[field], format];
const splitColumns = total => data.has_sched ? [
  ['running', row => row.time_ns.running, time],
  ['split', row => row.time_ns.running / (row[total] || 1), (_, row) => splitBar(row.time_ns)],
] : [];
const percentileColumns = (prefix = '') => ['p50', 'p99', 'max'].map(point => numberColumn(point, `${prefix}${point}_ns`, time));
const busiestFirst = rows => rows.sort((a, b) => b.time_ns.running + b.time_ns.runnable - a.time_ns.running - a.time_ns.runnable);
const traffic = direction => phase => sum(Object.values(phase.net).map(device => device[direction]));
const measuredPercent = (number, row) => row.has_metrics ? percent(number) : '–';
const timeSoFar = (ns, row) => time(ns) + (row.unfinished ? '+' : '');
const offset = ns => `${((ns - data.start_ns) / 1e9).toFixed(6)} s`;
const credits = (list, most) => list.slice(0, most).map(who => `${who.name}${who.tid ? ' ' + who.tid : ''}: ${time(who.wait_ns)}`).join(', ');

const isMerged = data.hosts.length > 1;
const hostColumn = isMerged ? [['host', row => row.host || '']] : [];
const usageColumns = [
  numberColumn('duration', 'duration_ns', timeSoFar), numberColumn('CPU', 'cpu_percent', measuredPercent),
  numberColumn('memory', 'memory_used_bytes', size), numberColumn('disk read', 'disk_read_bytes', size),
  numberColumn('written', 'disk_write_bytes', size), numberColumn('util', 'disk_util_percent', measuredPercent),
  ['net in', traffic('rx_bytes'), size], ['net out', traffic('tx_bytes'), size],
  numberColumn('faults', 'minor_faults', count), numberColumn('major', 'major_faults', count),
  ...splitColumns('thread_ns').slice(1),
];

function drawSummary() {
  drawWarnings();
  main.append(
      element('h1', {}, `${time(data.duration_ns)} on ${isMerged ? `${data.hosts.length} hosts` : data.host}${data.only_phase ? ` in the phase ${data.only_phase}` : ''}`),
      element('div', {class: 'dim'}, data.kernel ? `Linux ${data.kernel}, ${data.cpus} CPUs. weft record ${data.options.slice(0, 300)}` : ''));
  drawAnswer(data.path_text + data.function_text);
  if (!data.has_sched) return;
  const busy = Object.fromEntries(Object.entries(data.time_ns).map(([part, ns]) => [part, ns - data.aside_ns[part]]));
  const aside = sum(Object.values(data.aside_ns));
  main.append(splitBar(busy), element('div', {},
      ...partsOf(busy).map(part => key(`${PARTS[part][0]} ${shareOf(busy, part)}`, PARTS[part][1])),
      element('span', {class: 'dim'}, aside ? `besides ${time(aside)} idle or parked` : '')));
}

function drawWaits() {
  const slowTime = row => row.idle ? 0 : row.total_ns - row.parked_ns;
  const threadOf = new Map(data.stuck.map(row => [row.tid, `${row.name} ${row.tid}`]));
  main.append(...data.deadlocks.map(ring => element('p', {class: 'warning'},
      `Deadlock: ${[...ring, ring[0]].map(tid => threadOf.get(tid) || tid).join(' waits for ')}.`)));
  table('Waits', data.waits.sort((a, b) => slowTime(b) - slowTime(a)), [
    ['kind', row => row.kind + (row.idle ? ', idle' : '')], ['for', row => row.name], ...hostColumn,
    numberColumn('count', 'count', count), numberColumn('total', 'total_ns', time), numberColumn('parked', 'parked_ns', time),
    numberColumn('p99', 'p99_ns', time), numberColumn('max', 'max_ns', time),
    ['waited most', row => credits(row.threads, 1)], ['ended most by', row => credits(row.ended_by, 1)],
  ], data.row_counts.waits);
  table('Still stuck at the end', data.stuck, [
    ['thread', row => `${row.name} ${row.tid}`], ...hostColumn, numberColumn('from the start', 'since_ns', offset),
    ['kind', row => row.kind + (row.idle ? ', idle' : '')], ['for', row => row.resource],
    ['held by', row => row.holder_tid ? `${row.holder || '(not in trace)'} ${row.holder_tid}` : ''],
  ], data.row_counts.stuck);
}

function drawPhaseFunctions() {
  const MOST = 3;
  const mainOnes = ({name, functions}) => [...new Set([
    ...functions.filter(row => row.own_ns).slice(0, MOST), ...functions.filter(heldTime).sort(usersFirst).slice(0, MOST),
  ])].map(row => ({...row, phase: name}));
  table('The phases\' main functions', data.phase_totals.filter(phase => phase.functions && !data.only_phase).flatMap(mainOnes), [
    ['phase', row => row.phase], ['function', row => row.qualified_name || row.name], ['where', row => placeOf(row, row.line || row.blocked_line)],
    numberColumn('own', 'own_ns', time), ['blocked', heldTime, time],
  ]);
}

const flameLook = hue => (node, root) => [
  `hsl(${hue + sum([...node.name].map(letter => letter.codePointAt(0))) % 30} 75% 72%)`,
  `${time(node.ns)}, ${percent(100 * node.ns / root.ns)}`,
];

drawSummary();
if (isMerged) {
  table('Hosts', data.hosts, [nameColumn, ...usageColumns]);
  table('Phases over all hosts', data.phase_totals, [nameColumn, ['slowest host', row => row.slowest_host], ...usageColumns],
      data.row_counts.phase_totals);
}
table('Phases', data.phases, [
  ['name', row => row.name + (row.index ? ` #${row.index + 1}` : '')], ...hostColumn, ...usageColumns,
], data.phase_count);
drawFunctions();
drawPhaseFunctions();
drawCharts();
drawWaits();
table('Commands', data.commands, [
  nameColumn, numberColumn('processes', 'count', count), numberColumn('thread time', 'thread_ns', time), ...splitColumns('thread_ns'),
], data.row_counts.commands);
table('Processes', busiestFirst(data.processes), [
  ['command line', row => row.cmdline], ...hostColumn, numberColumn('pid', 'pid', String), numberColumn('wall', 'wall_ns', time),
  numberColumn('thread time', 'thread_ns', time), ...splitColumns('thread_ns'),
], data.process_count);
table('Threads', busiestFirst(data.threads), [
  nameColumn, ...hostColumn, numberColumn('tid', 'tid', String), numberColumn('wall', 'wall_ns', time), ...splitColumns('wall_ns'),
  ['kept waiting by', row => credits(row.woken_by, 2)],
], data.thread_count);
table('Spans', data.spans, [
  nameColumn, numberColumn('count', 'count', count), numberColumn('unfinished', 'unfinished', count),
  numberColumn('total', 'total_ns', time), ...percentileColumns(), ...splitColumns('total_ns'),
], data.row_counts.spans);
table('Operations', data.operations, [
  nameColumn, numberColumn('count', 'count', count), numberColumn('unfinished', 'unfinished', count),
  numberColumn('input wait', 'input_wait_ns', time), ...percentileColumns('input_'),
  numberColumn('output', 'output_wait_ns', time), ...percentileColumns('output_'),
], data.row_counts.operations);
table('Syscalls', data.syscalls, [
  nameColumn, numberColumn('count', 'count', count), numberColumn('errors', 'errors', count),
  numberColumn('total', 'total_ns', time), ...percentileColumns(),
], data.row_counts.syscalls);
table('Waits for a CPU', data.run_queue.count ? [data.run_queue] : [], [
  numberColumn('count', 'count', count), numberColumn('total', 'total_ns', time), ...percentileColumns(),
]);
table('Slowest', Object.values(data.slowest).flat(), [
  ['what', row => row.name === null ? '(wait for a CPU)' : row.name], numberColumn('took', 'duration_ns', timeSoFar),
  ['thread', row => `${row.thread} ${row.tid}`], ...hostColumn, numberColumn('from the start', 'start_ns', offset),
]);
drawFlame('On the CPU', '', data.running_stacks, flameLook(10));
drawFlame('Blocked', '', data.blocked_stacks, flameLook(195));
drawNotes();
