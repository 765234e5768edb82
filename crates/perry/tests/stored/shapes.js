class Square { constructor(side) { this.side = side; } area() { return this.side * this.side; } }
function total(shapes) {
  let sum = 0;
  for (const shape of shapes) sum += shape.area();
  return sum;
}
// No analysis sees through the parser, so only a profile knows what the list holds.
const shapes = JSON.parse("[]");
for (let side = 0; side < 500; side++) Reflect.apply(shapes.push, shapes, [new Square(side)]);
let sum = 0;
for (let round = 0; round < 9; round++) sum += total(shapes);
console.log(sum);
