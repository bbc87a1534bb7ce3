// The comparison's page.
const signed = number => `${number > 0 ? '+' : ''}${percent(number)}`;
const signedTime = ns => `${ns < 0 ? '-' : '+'}${time(Math.abs(ns))}`;
const DIRECTIONS = {'1': 'slower', '-1': 'faster', '0': ''};
const coloured = (text, direction) => element('span', {'data-verdict': DIRECTIONS[direction]}, text);
const byDirection = list => ({total: data.row_counts[list], classOf: row => DIRECTIONS[row.direction]});

function sideColumn(side) {
  return figureColumn(side, row => row[side].median_ns,
      (ns, row) => time(ns) + (ns && row[side].spread_ns !== null ? ` ± ${percent(100 * row[side].spread_ns / ns)}` : ''));
}

function findingColumns(prefix, changeTitle, verdictTitle) {
  const verdict = row => row[`${prefix}too_noisy`] ? `noise hides ${Math.ceil(row[`${prefix}detectable_percent`])}%` : row[`${prefix}verdict`];
  const show = (change, row) => coloured(signed(change), row[`${prefix}direction`]);
  return [{...figureColumn(changeTitle, `${prefix}change_percent`, show), unknown: NOTHING}, textColumn(verdictTitle, verdict)];
}

const growthOf = (row, part) => row.new.time_ns[part] - row.base.time_ns[part];
const causesOf = row => [row.cause, row.second_cause].filter(Boolean).map(part => `${PARTS[part][0]} ${signedTime(growthOf(row, part))}`);
const hasCpuTime = row => row.cpu_verdict !== 'unknown';

function bothBars(_, row) {
  const whole = Math.max(totalOf(row.base.time_ns), totalOf(row.new.time_ns));
  return element('div', {class: 'both'}, splitBar(row.base.time_ns, whole), splitBar(row.new.time_ns, whole));
}

function partColumn(part) {
  const isUsed = row => row.base.time_ns[part] || row.new.time_ns[part];
  const show = (_, row) => isUsed(row) ? `${time(row.base.time_ns[part])} → ${time(row.new.time_ns[part])}` : NOTHING;
  return optional({...figureColumn(part, row => growthOf(row, part), show), colour: PARTS[part][1]});
}

function drawChanges(title, list, nameColumns, ...lastColumns) {
  const rows = data[list];
  table(title, rows, [
    ...nameColumns, sideColumn('base'), sideColumn('new'), ...findingColumns('', 'change', 'verdict'),
    ...rows.some(hasCpuTime) ? findingColumns('cpu_', 'CPU', 'CPU verdict') : [],
    optional(textColumn('explained by, over all threads', row => causesOf(row).join(', '))), ...lastColumns,
  ], byDirection(list));
  table(`${title}: thread time, base and new`, rows.filter(hasCpuTime), [
    ...nameColumns, figureColumn('base above new', row => totalOf(row.new.time_ns), bothBars), ...Object.keys(PARTS).map(partColumn),
  ]);
}

const changedOnCpu = new Set(data.functions
    .filter(row => [row.own_verdict, row.total_verdict].some(verdict => verdict !== 'no change'))
    .map(row => row.name));
const largestChange = Math.max(1, ...data.flames.flatMap(flame => flame.boxes).map(([, , newNs, baseNs = 0]) => Math.abs(newNs - baseNs)));

const differenceLook = {
  // A box that only differs stays pale. It gets its full colour if its function changed beyond the noise.
  colourOf({name, newNs, baseNs}) {
    const strength = Math.sqrt(Math.min(1, Math.abs(newNs - baseNs) / largestChange)) * (changedOnCpu.has(name) ? 1 : 0.25);
    return `hsl(${newNs > baseNs ? 4 : 215} ${Math.min(85, 250 * strength)}% ${90 - 24 * strength}%)`;
  },
  figuresOf: ({newNs, baseNs}) => `base ${time(baseNs)}, new ${time(newNs)}${baseNs ? `, ${signed(100 * (newNs - baseNs) / baseNs)}` : ''}`,
};

function drawFunctions() {
  const FIGURES = {own: 'own CPU', total: 'CPU with callees', blocked: 'blocked'};
  table('Functions', data.functions, [
    functionColumn, textColumn('where', row => placeOf(row)), textColumn('time', row => FIGURES[row.time]),
    timeColumn('base', 'base_ns'), timeColumn('new', 'new_ns'), ...findingColumns('', 'change', 'verdict'),
  ], byDirection('functions'));
  drawFlame('Change on the CPU', 'red grew and blue shrank; widths are the mean of both sides', flameViews, differenceLook);
}

const nameColumn = textColumn('name', 'name');
const noiseNote = data.base_runs === 1 || data.new_runs === 1 ?
    'With one run on a side the noise is unknown; give several to tell.' : 'Times are medians, with their spread.';

drawVerdict(data.summary);
put(element('p', {class: 'dim facts'}, `${plural(data.base_runs, 'base run')} against ${data.new_runs} new. ${noiseNote}`));
section('Critical path', () => table('Where the critical path changed', data.phases.flatMap(
    phase => phase.path.map(item => ({...item, phase: phase.name}))), [
  {...textColumn('on the path', 'name'), isWide: true}, textColumn('in', 'phase'), timeColumn('base', 'base_ns'), timeColumn('new', 'new_ns'),
  figureColumn('change', row => row.new_ns - row.base_ns, ns => coloured(signedTime(ns), Math.sign(ns))),
]));
section('Phases', () => {
  drawChanges('Phases', 'phases', [nameColumn], ...data.host_phases.length ? [textColumn('slowest host', row => row.new.slowest_host)] : []);
  drawChanges('Phases by host', 'host_phases', [nameColumn, ...hostColumns(true)]);
});
section('Functions', drawFunctions);
section('Spans', () => drawChanges('Spans', 'spans', [nameColumn]));
section('What differs', () => table('What differs', data.differences, [
  textColumn('setting', 'name'), textColumn('base', 'base'), textColumn('new', 'new'),
]));
drawRetimed();
