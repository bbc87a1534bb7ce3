// Figures, spelt as the text spells them (base/units.c). Null is what was not measured.
'use strict';
const NOTHING = '–';

// printf gives an exact half to the even digit, and toFixed does not.
function fixed(value, decimals) {
  const isExactHalf = Math.abs(value) * 2 ** (decimals + 1) % 2 === 1;
  return (isExactHalf ? 2 * Math.round(value * 10 ** decimals / 2) / 10 ** decimals : value).toFixed(decimals);
}

const TIME_UNITS = [[1e9, ' s'], [1e6, ' ms'], [1e3, ' us'], [1, ' ns']];
const SIZE_UNITS = [[2 ** 30, ' GiB'], [2 ** 20, ' MiB'], [2 ** 10, ' KiB'], [1, ' B']];
const RATE_UNITS = [[1e6, 'M/s'], [1e3, 'k/s'], [1, '/s']];
const unitFor = (value, units) => units.find(([factor]) => value >= factor) || units[units.length - 1];

// Three digits, or all that there are before the point.
function scaled(value, units) {
  const [factor, suffix] = unitFor(value, units), number = value / factor;
  if (factor === 1 || number >= 99.95) return fixed(number, 0) + suffix;
  return fixed(number, number >= 9.995 ? 1 : 2) + suffix;
}

const time = ns => ns ? scaled(ns, TIME_UNITS) : NOTHING;
const size = bytes => bytes ? scaled(bytes, SIZE_UNITS) : NOTHING;
const count = number => number ? number.toLocaleString('en') : NOTHING;
const percent = number => `${fixed(number, 1)}%`;
const wholePercent = number => `${fixed(number, 0)}%`;
const seconds = ns => `${fixed(ns / 1e9, 6)} s`;
const timeSoFar = (ns, row) => time(ns) + (row.unfinished ? '+ (unfinished)' : '');
const orUnknown = (value, show) => value === null ? 'unknown' : show(value);
const plural = (number, noun) => `${number.toLocaleString('en')} ${noun}${number === 1 ? '' : 's'}`;
const sum = numbers => numbers.reduce((total, number) => total + number, 0);
