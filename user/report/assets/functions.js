// The tables of functions, for the report and for `weft why`.
const heldTime = row => row.own_blocked_ns - row.own_idle_ns;
const blamedTime = row => row.users_code && !['child', 'join'].includes(row.blocked_for) ? heldTime(row) : 0;
const usersFirst = (a, b) => blamedTime(b) - blamedTime(a) || heldTime(b) - heldTime(a);

// With those that only call others, which a sort by "with callees" brings up.
function drawHottestFunctions() {
  table('Hottest functions', data.functions.filter(row => row.own_ns || (row.total_ns && row.users_code)), [
    functionColumn, textColumn('where', row => placeOf(row)), timeColumn('own', 'own_ns'),
    figureColumn('share', row => 100 * row.own_ns / data.sampled_ns, percent), timeColumn('with callees', 'total_ns'),
    optional(textColumn('mostly in', 'mostly_in')),
  ]);
}

function drawBlockedFunctions() {
  table('Where threads blocked', data.functions.filter(row => row.own_blocked_ns).sort(usersFirst), [
    functionColumn, textColumn('where', row => placeOf(row, row.blocked_line)), timeColumn('blocked', heldTime),
    optional(timeColumn('idle or parked', 'own_idle_ns')), optional(textColumn('mostly for', 'blocked_for')),
  ]);
  if (data.row_counts.functions > data.functions.length) {
    put(note(`These tables draw on ${count(data.functions.length)} of ${count(data.row_counts.functions)} functions; --json has them all.`));
  }
}
