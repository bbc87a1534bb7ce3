// The tables of functions, for the report and for `weft why`.
const heldTime = row => row.own_blocked_ns - row.own_idle_ns;
const blamedTime = row => row.users_code && !['child', 'join'].includes(row.blocked_for) ? heldTime(row) : 0;
const usersFirst = (a, b) => blamedTime(b) - blamedTime(a) || heldTime(b) - heldTime(a);

function drawFunctions() {
  table('Hottest functions', data.functions.filter(row => row.own_ns), [
    ['function', row => row.qualified_name || row.name], ['where', row => placeOf(row)], ['own', row => row.own_ns, time],
    ['share', row => 100 * row.own_ns / data.sampled_ns, percent], ['with callees', row => row.total_ns, time],
    ['mostly in', row => row.mostly_in || ''],
  ]);
  table('Where threads blocked', data.functions.filter(row => row.own_blocked_ns).sort(usersFirst), [
    ['function', row => row.qualified_name || row.name], ['where', row => placeOf(row, row.blocked_line)], ['blocked', heldTime, time],
    ['idle or parked', row => row.own_idle_ns, time], ['mostly for', row => row.blocked_for || ''],
  ]);
}
