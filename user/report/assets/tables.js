// Sortable tables. A column has a `title`, the `value` that sorts a row, and a way to `show` that.
const SHORT_TEXT = 140;
const ROWS_IN_VIEW = 10;
// Anything less would show as 0%.
const LEAST_SHOWN_PERCENT = 0.5;

const getterOf = field => typeof field === 'function' ? field : row => row[field];
const figureColumn = (title, field, show) => ({title, value: getterOf(field), show});
const timeColumn = (title, field) => figureColumn(title, field, time);
const sizeColumn = (title, field) => figureColumn(title, field, size);
const countColumn = (title, field) => figureColumn(title, field, count);
const idColumn = field => figureColumn(field, field, String);
const textColumn = (title, field, show = text => text) =>
  ({title, value: row => getterOf(field)(row) || '', show, isText: true, isLeft: true});

// Left out if no row has anything in it.
const optional = column => ({...column, isOptional: true});
const commandColumn = optional({...textColumn('command line', 'cmdline'), isShortened: true, isWide: true});
const hostColumns = isShown => isShown ? [textColumn('host', 'host')] : [];

function splitColumns() {
  const shownShare = (row, part) => shareOf(row.time_ns, part) >= LEAST_SHOWN_PERCENT ? shareOf(row.time_ns, part) : 0;
  return [
    figureColumn('split', row => shareOf(row.time_ns, 'running'), (_, row) => splitBar(row.time_ns)),
    ...Object.keys(PARTS).map(part => optional({
      ...figureColumn(part, row => shownShare(row, part), share => share ? wholePercent(share) : NOTHING), colour: PARTS[part][1],
    })),
  ];
}

const textOrder = new Intl.Collator('en', {numeric: true});

// What is unknown comes last either way.
function rowOrder({value, isText}, isDescending) {
  return (first, second) => {
    const a = value(first), b = value(second);
    if (a === null || b === null) return (a === null) - (b === null);
    return (isText ? textOrder.compare(a, b) : a - b) * (isDescending ? -1 : 1);
  };
}

const isCut = (column, row) => column.isShortened && [...column.value(row)].length > SHORT_TEXT;

const shownIn = ({value, show, unknown = 'unknown'}, row) => value(row) === null ? unknown : show(value(row), row);

function cellOf(column, row, showsAll) {
  const shown = isCut(column, row) && !showsAll ? `${[...column.value(row)].slice(0, SHORT_TEXT).join('')}…` :
      shownIn(column, row);
  if (!column.isLeft) return element('td', {}, shown);
  const text = element('div', {class: column.isWide ? 'text wide' : 'text'}, shown);
  text.style.setProperty('--length', `${text.textContent.length + 1}ch`);
  return element('td', {class: 'left'}, text);
}

function headingCells(columns, sortRows) {
  const cells = columns.map(column => {
    const label = element('button', {type: 'button'}, column.colour ? swatch(column.colour) : '', column.title);
    return listen(element('th', {scope: 'col', class: column.isLeft ? 'left' : ''}, label), 'click', ({currentTarget: cell}) => {
      const isDescending = cell.hasAttribute('aria-sort') ? cell.getAttribute('aria-sort') === 'ascending' : !column.isText;
      cells.forEach(other => other.removeAttribute('aria-sort'));
      cell.setAttribute('aria-sort', isDescending ? 'descending' : 'ascending');
      sortRows(rowOrder(column, isDescending));
    });
  });
  return cells;
}

function lengthText(length, total) {
  if (total > length) return `${length} of ${count(total)}; --json has the other ${count(total - length)}`;
  return length > ROWS_IN_VIEW ? plural(length, 'row') : '';
}

// The first column names the row, and stays in view. `total` is the count before the list was cut.
function table(title, listed, allColumns, {total = listed.length, classOf = () => ''} = {}) {
  if (!listed.length) return;
  const rows = [...listed], body = element('tbody');
  const columns = allColumns.filter(column => !column.isOptional || rows.some(column.value));
  let showsAll = false;
  const draw = () => body.replaceChildren(...rows.map(
      row => element('tr', {class: classOf(row)}, ...columns.map(column => cellOf(column, row, showsAll)))));
  const cells = headingCells(columns, order => {
    rows.sort(order);
    draw();
  });
  draw();
  heading(title, lengthText(rows.length, total));
  if (columns.some(column => rows.some(row => isCut(column, row)))) {
    put(checkbox('Whole command lines', isOn => {
      showsAll = isOn;
      draw();
    }));
  }
  put(element('div', {'class': 'scroll', 'tabindex': 0, 'role': 'group', 'aria-label': title},
      element('table', {'aria-label': title}, element('thead', {}, element('tr', {}, ...cells)), body)));
}

const baseName = path => path.slice(path.lastIndexOf('/') + 1);
const placeOf = (frame, line = frame.line) => frame.file ? baseName(frame.file) + (line ? `:${line}` : '') : baseName(frame.module || '');
const functionColumn = textColumn('function', row => row.qualified_name || row.name);
