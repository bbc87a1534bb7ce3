// Flame graphs, outermost frame on top. A click zooms in on a box, or back out to one above it.
const ROW_HEIGHT = 18;

// `look` gives a node's colour, and the figures for its tip.
function drawFlame(title, note, boxes, look) {
  if (boxes.length < 2) return;
  const nodes = boxes.map(([, name, newNs, baseNs = 0]) => ({name, newNs, baseNs, ns: newNs + baseNs, children: []}));
  nodes.forEach((node, i) => {
    if (!i) return;
    node.parent = nodes[boxes[i][0]];
    node.parent.children.push(node);
  });
  const graph = element('div', {class: 'flame'});

  function zoomTo(focus) {
    const drawn = [];
    let rows = 0;
    const place = (node, left, width, row) => {
      const [colour, figures] = look(node, nodes[0]);
      const box = element('div', {style: `left:${left}%;width:${width}%;top:${row * ROW_HEIGHT}px;background:${colour}`}, node.name);
      box.addEventListener('click', () => zoomTo(node));
      drawn.push(onHover(box, () => `${node.name}\n${figures}`));
      rows = Math.max(rows, row + 1);
    };
    const descend = (node, left, row) => {
      if (node.ns < focus.ns / 1000) return;
      place(node, left, 100 * node.ns / focus.ns, row);
      for (const child of node.children.sort((a, b) => b.ns - a.ns)) {
        descend(child, left, row + 1);
        left += 100 * child.ns / focus.ns;
      }
    };
    const above = [];
    for (let node = focus.parent; node; node = node.parent) above.unshift(node);
    above.forEach((node, row) => place(node, 0, 100, row));
    descend(focus, 0, above.length);
    graph.style.height = `${rows * ROW_HEIGHT}px`;
    graph.replaceChildren(...drawn);
  }

  zoomTo(nodes[0]);
  heading(title, `${note}click to zoom`);
  main.append(graph);
}
