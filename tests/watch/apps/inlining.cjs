// A loop whose helper is inlined, and has line numbers that this file has too.
'use strict';

const {mix} = require('./inlined.cjs');

function mixAll() {
  let sum = 0;
  for (let i = 0; i < 2e7; i++) sum = mix(sum, i);
  return sum;
}

let runs = 0;
const timer = setInterval(() => {
  mixAll();
  if (++runs === 6) clearInterval(timer);
}, 50);
