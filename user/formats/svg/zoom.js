// A click zooms in on a box, or back out to one above it. Without scripts the graph is still whole.
'use strict';
const boxes = [...document.querySelectorAll('svg svg')].map(node => ({
  node, left: parseFloat(node.getAttribute('x')), width: parseFloat(node.getAttribute('width')),
}));

function zoomTo(focus) {
  for (const {node, left, width} of boxes) {
    const from = Math.max(left, focus.left), to = Math.min(left + width, focus.left + focus.width);
    // The edges are rounded, so neighbours can overlap by a hair.
    const isShown = to - from > Math.min(width, focus.width) / 2;
    node.style.display = isShown ? '' : 'none';
    if (!isShown) continue;
    node.setAttribute('x', `${100 * (from - focus.left) / focus.width}%`);
    node.setAttribute('width', `${100 * (to - from) / focus.width}%`);
  }
}

for (const box of boxes) box.node.addEventListener('click', () => zoomTo(box));
document.documentElement.setAttribute('width', '100%');
document.getElementById('hint').textContent = 'Click a box to zoom';
