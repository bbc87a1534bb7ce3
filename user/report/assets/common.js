// The frame of every page. Text from a trace only ever becomes a text node.
const data = JSON.parse(document.getElementById('data').textContent);
const main = document.querySelector('main');

const PARTS = {
  running: ['running', '#2e9e5b'], runnable: ['waiting for a CPU', '#e0453a'],
  input: ['waiting for input', '#3b7dd8'], output: ['waiting for output', '#8a5cd0'],
  lock: ['waiting for a lock', '#f09a2c'], child: ['waiting for a child', '#35b0b8'],
  sleep: ['sleeping', '#a9b2c1'], other: ['other', '#8b8177'],
};

function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function listen(node, kind, act) {
  node.addEventListener(kind, act);
  return node;
}

const button = (label, act, attributes = {}) => listen(element('button', {type: 'button', ...attributes}, label), 'click', act);
const labelled = (label, control) => element('label', {}, label, ' ', control);
const checkbox = (label, act) => element('label', {},
    listen(element('input', {type: 'checkbox'}), 'change', event => act(event.target.checked)), ' ', label);

// `actions` has a function for each key. Keys held with Ctrl or Alt stay the browser's.
function onKeys(node, actions) {
  return listen(node, 'keydown', event => {
    if (!(event.key in actions) || event.ctrlKey || event.altKey || event.metaKey) return;
    event.preventDefault();
    actions[event.key](event);
  });
}

// Escape zooms out of what has the focus, or else out of everything.
const zoomables = [];
const onEscape = (node, zoomOut) => zoomables.push({node, zoomOut});
listen(document, 'keydown', event => {
  if (event.key !== 'Escape') return;
  const focused = zoomables.filter(({node}) => node.contains(event.target));
  (focused.length ? focused : zoomables).forEach(({zoomOut}) => zoomOut());
});

const links = element('nav', {'aria-label': 'Sections'});
main.before(links);
let currentSection = main;
const put = (...nodes) => currentSection.append(...nodes);

// A section in which `draw` puts nothing is left out, and so is its link.
function section(title, draw, linkTitle = title) {
  const id = linkTitle.toLowerCase().replace(/\W+/g, '-');
  currentSection = main.appendChild(element('section', {id, 'aria-label': title}, element('h2', {}, title)));
  draw();
  if (currentSection.children.length > 1) links.append(element('a', {href: `#${id}`}, linkTitle));
  else currentSection.remove();
  currentSection = main;
}

function heading(title, remark = '') {
  const above = currentSection.lastElementChild;
  const repeatsSection = above.tagName === 'H2' && above.textContent === title;
  if (!repeatsSection) put(element('h3', {}, title));
  if (remark) currentSection.lastElementChild.append(' ', element('small', {}, remark));
}

const note = text => element('p', {class: 'dim note'}, text);
const warning = text => element('p', {class: 'warning'}, text);

// What follows the first sentence is set smaller.
function drawVerdict(text) {
  const [first, ...rest] = text.split(/(?<=\.) /);
  put(...data.warnings.map(warning), element('h1', {id: 'verdict'}, first, ...rest.length ? [' ', element('small', {}, rest.join(' '))] : []));
  links.append(element('a', {href: '#verdict'}, 'Verdict'));
}

function drawLines(lines) {
  if (lines) put(element('pre', {class: 'answer'}, ...lines.split(/(?<=\n)/).map(line => element('span', {}, line))));
}

function drawRetimed() {
  if (data.retimed) put(note(`Events given a later time, for arriving late: ${count(data.retimed)}.`));
}

const swatch = colour => element('i', {class: 'swatch', style: `background:${colour}`});
const key = (colour, ...label) => element('span', {class: 'key'}, swatch(colour), ...label);
const totalOf = split => sum(Object.values(split));
const partsOf = split => Object.keys(PARTS).filter(part => split[part]);
const shareOf = (split, part) => split[part] ? 100 * split[part] / totalOf(split) : 0;

// With `whole`, the bar is drawn to that scale; otherwise it fills its place.
function splitBar(split, whole = totalOf(split)) {
  return element('div', {'class': 'bar', 'aria-hidden': true}, ...partsOf(split).map(
      part => element('span', {style: `width:${100 * split[part] / whole}%;background:${PARTS[part][1]}`})));
}

function drawSplit(split) {
  if (!totalOf(split)) return;
  put(element('div', {class: 'split'}, splitBar(split), ...partsOf(split).map(
      part => key(PARTS[part][1], `${PARTS[part][0]} ${time(split[part])} (${percent(shareOf(split, part))})`))));
}
