// Flame graphs, outermost frame on top. page/flames.h describes their data.
const ROW_HEIGHT = 18;
const LEAST_DRAWN_SHARE = 1 / 1000;
const NARROW_FRAMES = '(too narrow to keep)';
const FLAME_HINT = 'Click a box, or use the arrow keys and Enter, to zoom. Escape zooms out.';

function readViews() {
  const names = [];
  return data.flames.flatMap(flame => {
    const boxes = flame.boxes.map(([, name, newNs, baseNs = 0]) =>
      ({name: typeof name === 'string' ? names[names.push(name) - 1] : names[name], newNs, baseNs, children: []}));
    flame.boxes.forEach(([parent], i) => i && boxes[parent].children.push(boxes[i]));
    return flame.views.map(view => ({...view, root: boxes[view.box], blocked: flame.blocked, errorNs: flame.error_ns}));
  });
}
const flameViews = readViews();

// The stacks beneath `parents`, each with the time in which it went no deeper.
function stacksUnder(parents, above = []) {
  return parents.flatMap(box => {
    const names = [...above, box.name];
    // A comparison's means are rounded, so children can exceed their parent a little.
    const own = side => Math.max(0, box[side] - sum(box.children.map(child => child[side])));
    const stack = {names, newNs: own('newNs'), baseNs: own('baseNs')};
    return [...stack.newNs + stack.baseNs ? [stack] : [], ...stacksUnder(box.children, names)];
  });
}

const timesOf = stacks => ({newNs: sum(stacks.map(stack => stack.newNs)), baseNs: sum(stacks.map(stack => stack.baseNs))});
const widthOf = node => node.newNs + node.baseNs;

function treeOf(stacks, isInverted) {
  const root = {name: 'all', ...timesOf(stacks), children: new Map()};
  for (const {names, newNs, baseNs} of stacks) {
    let node = root;
    for (const name of isInverted ? [...names].reverse() : names) {
      if (!node.children.has(name)) node.children.set(name, {name, newNs: 0, baseNs: 0, parent: node, children: new Map()});
      node = node.children.get(name);
      node.newNs += newNs;
      node.baseNs += baseNs;
    }
  }
  return root;
}

// The rows of {node, left, width} that show `focus` at full width, beneath its callers.
function layOut(focus) {
  const rows = [];
  for (let node = focus.parent; node; node = node.parent) rows.unshift([{node, left: 0, width: 100}]);
  const descend = (node, left, depth) => {
    if (widthOf(node) < widthOf(focus) * LEAST_DRAWN_SHARE) return;
    rows[depth] = rows[depth] || [];
    rows[depth].push({node, left, width: 100 * widthOf(node) / widthOf(focus)});
    for (const child of [...node.children.values()].sort((a, b) => widthOf(b) - widthOf(a))) {
      descend(child, left, depth + 1);
      left += 100 * widthOf(child) / widthOf(focus);
    }
  };
  descend(focus, 0, rows.length);
  return rows;
}

const matcherOf = query => name => Boolean(query) && name !== NARROW_FRAMES && name.toLowerCase().includes(query.toLowerCase());

// A stack counts once, however many of its frames match.
function matchesText(stacks, query, figuresOf) {
  if (!query) return '';
  const matches = matcherOf(query), all = timesOf(stacks);
  const found = stacks.filter(stack => stack.names.some(matches));
  const unseen = stacks.filter(stack => stack.names.includes(NARROW_FRAMES) && !stack.names.some(matches));
  return (found.length ? `Matched: ${figuresOf(timesOf(found), all)}.` : 'No match.') +
      (unseen.length ? ` Too narrow to search: ${figuresOf(timesOf(unseen), all)}.` : '');
}

const isOfProcess = view => 'pid' in view;

// An interpreter's start alone can fill the graph's window.
function showWidestMatch(graph) {
  const [widest] = [...graph.querySelectorAll('.match')].sort((a, b) => b.offsetWidth - a.offsetWidth);
  if (widest) graph.parentNode.scrollTop = widest.offsetTop - graph.parentNode.clientHeight / 2;
}

function processTitle({host, pid, root}) {
  const program = root.children[0]?.name;
  const row = data.processes.find(process => process.pid === pid && process.host === host && process.name === program);
  return `${row?.label || program || ''} ${pid}${data.hosts.length > 1 ? ` on ${host}` : ''}`;
}

// Within one phase or the whole: everything, each program, and each process that has a view.
function processChoices(views) {
  const whole = views.find(view => !isOfProcess(view));
  const programs = whole.root.children.filter(box => box.name !== NARROW_FRAMES).sort((a, b) => b.newNs - a.newNs);
  return [
    {title: '(all)', view: whole, boxes: whole.root.children},
    ...programs.map(box => ({title: `every ${box.name}`, view: whole, boxes: [box]})),
    ...views.filter(isOfProcess).map(view => ({title: processTitle(view), view, boxes: view.root.children})),
  ];
}

const optionsOf = titles => titles.map(title => element('option', {}, title));

// Calls `show` with the first choice, and with each later one.
function viewChoosers(views, show) {
  const phases = [undefined, ...views.filter(view => 'phase' in view && !isOfProcess(view)).map(view => view.phase)];
  const phase = element('select', {}, ...optionsOf(['(all)', ...phases.slice(1)])), process = element('select');
  let choices = [];
  const showProcess = () => show(choices[process.selectedIndex]);
  const showPhase = () => {
    const title = choices[process.selectedIndex]?.title;
    choices = processChoices(views.filter(view => view.phase === phases[phase.selectedIndex]));
    process.replaceChildren(...optionsOf(choices.map(choice => choice.title)));
    process.selectedIndex = Math.max(0, choices.findIndex(choice => choice.title === title));
    showProcess();
  };
  listen(phase, 'change', showPhase);
  listen(process, 'change', showProcess);
  showPhase();
  return [...phases.length > 1 ? [labelled('Phase', phase)] : [], ...views.length > 1 ? [labelled('Process', process)] : []];
}

// `look` has `colourOf(node, root)`, and `figuresOf(times, times of all)`.
function drawFlame(title, remark, views, look) {
  if (!views.length) return;
  const graph = element('div', {'class': 'flame', 'role': 'group', 'aria-label': title}), walker = boxWalker(graph, FLAME_HINT);
  const search = element('input', {type: 'search', placeholder: 'part of a name'});
  const total = element('output', {class: 'matches'}), caveat = element('p', {class: 'dim'});
  let stacks, root, focus, isInverted = false;

  function zoomTo(node) {
    const matches = matcherOf(search.value);
    focus = node;
    const rows = layOut(focus).map((row, depth) => row.map(({node: each, left, width}) => ({
      node: element('div', {
        class: each.parent && matches(each.name) ? 'match' : '',
        style: `left:${left}%;width:${width}%;top:${depth * ROW_HEIGHT}px;background:${look.colourOf(each, root)}`,
      }, each.name),
      text: `${each.name}: ${look.figuresOf(each, root)}`, choose: () => zoomTo(each), isFirst: each === focus,
    })));
    graph.style.height = `${rows.length * ROW_HEIGHT}px`;
    walker.show(rows, () => graph.replaceChildren(...rows.flat().map(box => box.node)));
    total.textContent = matchesText(stacks, search.value, look.figuresOf);
  }
  function rebuild() {
    root = treeOf(stacks, isInverted);
    zoomTo(root);
  }
  const choosers = viewChoosers(views, ({view, boxes}) => {
    stacks = stacksUnder(boxes);
    caveat.textContent = view.errorNs ? `There were too many stacks to keep, so a box may lack up to ${time(view.errorNs)}.` : '';
    rebuild();
  });
  const inverter = checkbox('Inverted', isOn => {
    isInverted = isOn;
    rebuild();
  });
  listen(search, 'input', () => {
    zoomTo(focus);
    showWidestMatch(graph);
  });
  const controls = element('div', {class: 'controls'}, ...choosers, inverter, button('Show all', () => zoomTo(root)), labelled('Search', search), total);
  const whole = element('div', {class: 'flame-graph'}, controls,
      element('div', {}, element('div', {class: 'flame-window'}, graph), walker.readout), caveat);
  onEscape(whole, () => zoomTo(root));
  heading(title, remark);
  put(whole);
}
