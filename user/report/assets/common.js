// What both pages use. Text from a trace only ever becomes a text node.
'use strict';
const data = JSON.parse(document.getElementById('data').textContent);
const main = document.querySelector('main');

const PARTS = {
  running: ['running', '#2e9e5b'], runnable: ['waiting for a CPU', '#e0453a'],
  input: ['waiting for input', '#3b7dd8'], output: ['waiting for output', '#8a5cd0'],
  lock: ['waiting for a lock', '#f09a2c'], child: ['waiting for a child', '#35b0b8'],
  sleep: ['sleeping', '#a9b2c1'], other: ['other', '#6b6259'],
};

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const element = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

function scaled(value, step, units) {
  let unit = 0;
  for (; Math.abs(value) >= step && unit < units.length - 1; unit++) value /= step;
  return `${Number(value.toPrecision(3))}${units[unit]}`;
}
const time = ns => ns ? scaled(ns, 1000, [' ns', ' µs', ' ms', ' s']) : '–';
const size = bytes => bytes ? scaled(bytes, 1024, [' B', ' KiB', ' MiB', ' GiB', ' TiB']) : '–';
const count = number => number ? number.toLocaleString('en') : '–';
const percent = number => `${number.toFixed(number < 10 ? 1 : 0)}%`;
const baseName = path => path.slice(path.lastIndexOf('/') + 1);
const placeOf = (row, line = row.line) => row.file ? baseName(row.file) + (line ? `:${line}` : '') : baseName(row.module);
const sum = numbers => numbers.reduce((total, number) => total + number, 0);

const tip = document.body.appendChild(element('div', {id: 'tip', hidden: ''}));

function onHover(node, describe) {
  node.addEventListener('mousemove', event => {
    tip.textContent = describe(event);
    tip.hidden = false;
    tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20)}px`;
    tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 4)}px`;
  });
  node.addEventListener('mouseleave', () => { tip.hidden = true; });
  return node;
}

const key = (label, colour) => element('span', {class: 'key'}, element('i', {style: `background:${colour}`}), label);
const partsOf = split => Object.keys(PARTS).filter(part => split[part]);
const shareOf = (split, part) => percent(100 * split[part] / sum(Object.values(split)));

// With `whole`, the bar is drawn to that scale; otherwise it fills its place.
function splitBar(split, whole = sum(Object.values(split))) {
  const pieces = partsOf(split).map(
      part => element('span', {style: `width:${100 * split[part] / whole}%;background:${PARTS[part][1]}`}));
  return onHover(element('div', {class: 'bar'}, ...pieces),
      () => partsOf(split).map(part => `${PARTS[part][0]}: ${time(split[part])}, ${shareOf(split, part)}`).join('\n'));
}

function heading(title, note = '') {
  main.append(element('h2', {}, title, ' ', element('small', {}, note)));
}

function drawAnswer(lines) {
  if (lines) main.append(element('pre', {class: 'answer'}, lines));
}

function drawWarnings() {
  main.append(...data.warnings.map(text => element('p', {class: 'warning'}, text)));
}

function drawNotes() {
  if (data.retimed) main.append(element('p', {class: 'dim note'}, `Events given a later time, for arriving late: ${count(data.retimed)}.`));
}

// A column is [heading, what to sort by, how to show that]. One with no format is text.
function table(title, rows, columns, total = rows.length) {
  if (!rows.length) return;
  const body = element('tbody');
  const alignment = format => ({class: format ? '' : 'left'});
  const draw = () => body.replaceChildren(...rows.map(row => element('tr', {}, ...columns.map(([, value, format]) =>
    element('td', format ? {} : {class: 'left', title: value(row)}, format ? format(value(row), row) : value(row))))));
  const headings = columns.map(([name, value, format]) => {
    const cell = element('th', {...alignment(format), tabindex: 0}, name);
    const sort = () => {
      const descending = cell.hasAttribute('aria-sort') ? cell.getAttribute('aria-sort') === 'ascending' : Boolean(format);
      headings.forEach(other => other.removeAttribute('aria-sort'));
      cell.setAttribute('aria-sort', descending ? 'descending' : 'ascending');
      rows.sort((a, b) => ((value(a) > value(b)) - (value(a) < value(b))) * (descending ? -1 : 1));
      draw();
    };
    cell.addEventListener('click', sort);
    cell.addEventListener('keydown', event => event.key === 'Enter' && sort());
    return cell;
  });
  draw();
  heading(title, total > rows.length ? `${rows.length} of ${count(total)}; --json has the other ${count(total - rows.length)}` : '');
  main.append(element('div', {class: 'scroll'}, element('table', {}, element('thead', {}, element('tr', {}, ...headings)), body)));
}
