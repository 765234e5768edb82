// Cached access to properties that an object gains after its birth, and to results of `exec`.
function Scanner() {
  this.position = 0;
}
Scanner.prototype.step = function () {
  return 1;
};
const names = Array.from({ length: 20 }, (_, index) => `late${index}`);
function make(order) {
  const scanner = new Scanner();
  for (const name of order) scanner[name] = { name };
  return scanner;
}
const scanners = [make(names), make(names.toReversed()), make(names.slice(5))];
let log = "";
for (let round = 0; round < 60; round++) {
  const scanner = scanners[(round >> 2) % 3];
  if (round === 20) scanners[0].step = () => 100;
  if (round === 30) Scanner.prototype.step = () => 7;
  if (round === 36) Object.defineProperty(scanners[0], "late19", { get: () => ({ name: "got" }), set() {} });
  if (round === 44) delete scanners[1].late7;
  scanner.position += scanner.step();
  log += `${scanner.late19.name} ${scanner.late7?.name} `;
  scanner.late19 = { name: `r${round}` };
}
console.log(log, scanners.map((scanner) => scanner.position));

const found = [];
for (let round = 0; round < 12; round++) {
  const match = /(\w)(\d)?/.exec(round % 2 ? "a1" : "b");
  if (round === 5) match[Symbol.iterator] = function* () { yield* "xyz"; };
  if (round === 7) match.length = 2;
  const [, letter, digit = "none"] = match;
  found.push(letter + digit + [...match].length);
}
console.log(found.join());
