// The comparison's page.
const threadTime = side => sum(Object.values(side.time_ns));
const withSpread = side => time(side.median_ns) + (side.spread_ns === null ? '' : ` ± ${percent(100 * side.spread_ns / (side.median_ns || 1))}`);
const signed = number => number === null ? '–' : `${number > 0 ? '+' : ''}${number.toFixed(1)}%`;

function bothBars(_, row) {
  const whole = Math.max(threadTime(row.base), threadTime(row.new));
  return element('div', {style: 'display:grid;gap:2px'}, splitBar(row.base.time_ns, whole), splitBar(row.new.time_ns, whole));
}

function findingColumns(prefix, changeTitle, verdictTitle) {
  const change = row => row[`${prefix}change_percent`];
  const verdict = row => row[`${prefix}too_noisy`] ? `noise hides ${Math.ceil(row[`${prefix}detectable_percent`])}%` : row[`${prefix}verdict`];
  const coloured = (_, row) => element('span', {'data-verdict': row[`${prefix}verdict`]}, signed(change(row)));
  return [[changeTitle, row => change(row) || 0, coloured], [verdictTitle, verdict]];
}

function changeColumns(rows) {
  const hasCpuTime = rows.some(row => row.cpu_verdict !== 'unknown');
  return [
    ['name', row => row.name],
    ['base', row => row.base.median_ns, (_, row) => withSpread(row.base)],
    ['new', row => row.new.median_ns, (_, row) => withSpread(row.new)],
    ...findingColumns('', 'change', 'verdict'),
    ...hasCpuTime ? [
      ...findingColumns('cpu_', 'CPU', 'CPU verdict'),
      ['explained by', row => [row.cause, row.second_cause].filter(Boolean).map(part => PARTS[part][0]).join(', ')],
      ['thread time: base above new', row => threadTime(row.new), bothBars],
    ] : [],
  ];
}

const FIGURES = {own: 'own CPU', total: 'CPU with callees', blocked: 'blocked'};
const changedOnCpu = new Set(data.functions
    .filter(row => [row.own_verdict, row.total_verdict].some(verdict => verdict !== 'no change'))
    .map(row => row.name));
const largestChange = Math.max(1, ...data.stacks.map(([, , newNs, baseNs]) => Math.abs(newNs - baseNs)));

// A box that only differs stays pale. It gets its full colour if its function changed beyond the noise.
function differenceLook({name, newNs, baseNs}) {
  const strength = Math.sqrt(Math.abs(newNs - baseNs) / largestChange) * (changedOnCpu.has(name) ? 1 : 0.25);
  return [
    `hsl(${newNs > baseNs ? 4 : 215} ${Math.min(85, 250 * strength)}% ${90 - 24 * strength}%)`,
    `base ${time(baseNs)}, new ${time(newNs)}${baseNs ? `, ${signed(100 * (newNs - baseNs) / baseNs)}` : ''}`,
  ];
}

const noiseNote = data.base_runs === 1 || data.new_runs === 1 ?
    'With one run on a side the noise is unknown; give several to tell.' : 'Times are medians, with their spread.';
const slowestHostColumn = data.host_phases.length ? [['slowest host', row => row.new.slowest_host || '']] : [];

drawWarnings();
main.append(
    element('h1', {class: 'sentences'}, data.summary),
    element('p', {class: 'dim'}, `${data.base_runs} base against ${data.new_runs} new. ${noiseNote}`),
    element('div', {}, ...Object.values(PARTS).map(([label, colour]) => key(label, colour))));
table('Where the critical path changed', data.phases.flatMap(phase => phase.path.map(item => ({...item, phase: phase.name}))), [
  ['in', row => row.phase], ['on the path', row => row.name], ['base', row => row.base_ns, time], ['new', row => row.new_ns, time],
]);
table('Phases', data.phases, [...changeColumns(data.phases), ...slowestHostColumn], data.row_counts.phases);
table('Phases by host', data.host_phases, [['host', row => row.host], ...changeColumns(data.host_phases)], data.row_counts.host_phases);
table('Spans', data.spans, changeColumns(data.spans), data.row_counts.spans);
table('Functions', data.functions, [
  ['function', row => row.qualified_name || row.name], ['where', row => placeOf(row)], ['time', row => FIGURES[row.time]],
  ['base', row => row.base_ns, time], ['new', row => row.new_ns, time], ...findingColumns('', 'change', 'verdict'),
], data.row_counts.functions);
drawFlame('Change on the CPU', 'red grew and blue shrank; widths are the mean of both sides; ', data.stacks, differenceLook);
table('What differs', data.differences, [['setting', row => row.name], ['base', row => row.base], ['new', row => row.new]]);
drawNotes();
