// Flame graphs, outermost frame on top. A click zooms in on a box, or back out to one above it.
const ROW_HEIGHT = 18;

function drawFlame(title, boxes, hue) {
  if (boxes.length < 2) return;
  const nodes = boxes.map(([, name, ns]) => ({name, ns, children: []}));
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
      const shift = sum([...node.name].map(letter => letter.codePointAt(0))) % 30;
      const box = element('div', {style: `left:${left}%;width:${width}%;top:${row * ROW_HEIGHT}px;` +
          `background:hsl(${hue + shift} 75% 72%)`}, node.name);
      box.addEventListener('click', () => zoomTo(node));
      drawn.push(onHover(box, () => `${node.name}\n${time(node.ns)}, ${percent(100 * node.ns / nodes[0].ns)}`));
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
  heading(title, 'click to zoom');
  main.append(graph);
}
