// Computes in `total`, for the given number of rounds once it is warm.
function total(items) {
  let sum = 1;
  for (let i = 0; i < items; i++) sum = (sum * 31 + i) | 0;
  return sum;
}

function checkOut(rounds) {
  for (let i = 0; i < rounds; i++) globalThis.sink = total(100000);
}

checkOut(100);
require("fs").writeSync(1, "ready\n");
checkOut(Number(process.argv[2]));
