// Rows of boxes that are one stop for Tab, and are walked with the arrow keys. A line beneath them
// describes the box that has the pointer or the focus.

// The box of that row which lies most nearly over or under `box`, and of several the first.
function boxFacing(box, row) {
  const {left, right} = box.node.getBoundingClientRect();
  const distances = row.map(other => {
    const edges = other.node.getBoundingClientRect();
    return Math.max(0, edges.left - right + 1, left - edges.right + 1);
  });
  return row[distances.indexOf(Math.min(...distances))];
}

// A box is {node, text}, with a function `choose` if it can be chosen.
function boxWalker(container, hint) {
  const readout = element('p', {class: 'readout'}, hint);
  const boxes = new Map();
  let rows = [], current = null;

  function makeCurrent(box) {
    if (current) current.node.tabIndex = -1;
    current = box;
    if (box) box.node.tabIndex = 0;
  }
  const describe = node => { readout.textContent = boxes.has(node) ? boxes.get(node).text : hint; };
  const moveTo = box => box?.node.focus();
  const along = step => () => moveTo(rows[current.row][current.place + step]);
  const across = step => () => moveTo(boxFacing(current, rows[current.row + step] || []));
  const choose = () => current.choose?.();

  onKeys(container, {
    'ArrowLeft': along(-1), 'ArrowRight': along(1), 'ArrowUp': across(-1), 'ArrowDown': across(1), 'Enter': choose, ' ': choose,
  });
  listen(container, 'focusin', ({target}) => {
    makeCurrent(boxes.get(target) || current);
    describe(target);
  });
  listen(container, 'focusout', () => describe(null));
  listen(container, 'mousemove', ({target}) => describe(target));
  listen(container, 'mouseleave', () => describe(document.activeElement));
  listen(container, 'click', ({target}) => boxes.get(target)?.choose?.());

  // `draw` puts the nodes in the container. The focus, if it was there, goes to the box that `isFirst`.
  function show(newRows, draw) {
    const hadFocus = container.contains(document.activeElement);
    boxes.clear();
    rows = newRows.filter(row => row.length);
    rows.forEach((row, rowIndex) => row.forEach((box, place) => {
      boxes.set(box.node, Object.assign(box, {row: rowIndex, place}));
      box.node.tabIndex = -1;
      box.node.setAttribute('role', box.choose ? 'button' : 'img');
      box.node.setAttribute('aria-label', box.text);
    }));
    draw();
    makeCurrent(rows.flat().find(box => box.isFirst) || rows.flat()[0]);
    describe(null);
    if (hadFocus) moveTo(current);
  }
  return {readout, show};
}
