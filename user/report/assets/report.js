// The report's page, top to bottom: from the answer to the sums.
const paths = data.paths.map((path, i) => ({...path, ...data.path_sentences[i]}));
const firstLine = text => text.split('\n')[0].replace(/:$/, '.');

function verdict() {
  if (data.deadlock_text) return firstLine(data.deadlock_text);
  if (paths.length) return paths[0].finding ? `${paths[0].took}: ${paths[0].finding}` : paths[0].took;
  return (data.sums_text || data.size_text).trim().replaceAll('\n', ' ');
}

function drawOpening() {
  const [host] = data.hosts, isLinux = !isMerged && host.kernel;
  const facts = [
    verdict() !== data.size_text.trim() && data.size_text.trim(), data.trigger,
    isLinux && `Linux ${host.kernel}.`, data.options && `weft record ${data.options.slice(0, 300)}`,
  ];
  drawVerdict(verdict());
  put(element('p', {class: 'dim facts'}, facts.filter(Boolean).join(' ')));
  drawLines(data.deadlock_text);
}

function drawPaths() {
  const phasePaths = paths.filter(path => path.subject === 'phase' && paths.length > 1);
  if (!paths.length) return;
  heading('Critical path', 'what had to finish, thread by thread, before the end could come');
  drawLines(`${paths[0].took}. ${paths[0].count > 1 ? 'Their critical paths' : 'Its critical path'}:\n${paths[0].chain_text}`);
  drawSplit(paths[0].time_ns);
  table('The most on each phase\'s critical path', phasePaths, [
    textColumn('phase', 'name'), countColumn('count', 'count'), figureColumn('took', 'total_ns', (ns, row) => time(ns) + (row.partial ? '+' : '')),
    {...textColumn('the most', 'finding'), isWide: true},
  ]);
  if (data.row_counts.phase_paths) put(note(`weft why --phase NAME has the paths of ${plural(data.row_counts.phase_paths, 'more phase')}.`));
}

const flameLook = hue => ({
  colourOf: ({name}) => name === NARROW_FRAMES ? '#c9ced6' : `hsl(${hue + sum([...name].map(letter => letter.codePointAt(0))) % 30} 75% 72%)`,
  figuresOf: ({newNs}, all) => `${time(newNs)}, ${percent(100 * newNs / all.newNs)}`,
});

function drawFunctions() {
  drawFlame('On the CPU', 'callers above what they call; width is time', flameViews.filter(view => !view.blocked), flameLook(10));
  drawHottestFunctions();
  drawFlame('Blocked', 'idle threads too', flameViews.filter(view => view.blocked), flameLook(195));
  drawBlockedFunctions();
}

function drawThreads() {
  const busy = Object.fromEntries(Object.entries(data.time_ns).map(([part, ns]) => [part, ns - data.aside_ns[part]]));
  const aside = totalOf(data.aside_ns);
  if (data.has_sched) heading('All threads', `on the path or not${aside ? `, besides ${time(aside)} idle or parked` : ''}`);
  if (paths.length || data.deadlock_text) drawLines(data.sums_text);
  if (data.has_sched) drawSplit(busy);
  if (data.throttled_ns) put(note(`Of the waiting for a CPU, ${time(data.throttled_ns)} was throttling by a quota.`));
  drawTasks();
}

drawOpening();
section('Critical path', drawPaths);
section('Waits', drawWaits);
section('Functions', drawFunctions);
section('Phases', drawPhases);
section('Timeline', drawTimeline);
section('Hosts', drawHosts);
section('Threads', drawThreads);
section('Spans and syscalls', drawCalls, 'Calls');
section('Files and network', () => {
  drawTransfers();
  drawKernelEvents();
}, 'I/O');
drawRetimed();
