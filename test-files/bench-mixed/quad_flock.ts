// A flocking simulation over a quadtree, in a module wrapper, with prototypes and no annotations.
var library = (function () {
  "use strict";
  function Vector(x, y) { this.x = x || 0; this.y = y || 0; }
  Vector.prototype = {
    constructor: Vector,
    add: function (other) { this.x += other.x; this.y += other.y; return this; },
    minus: function (other) { return new Vector(this.x - other.x, this.y - other.y); },
    scale: function (factor) { this.x *= factor; this.y *= factor; return this; },
    size: function () { return Math.sqrt(this.x * this.x + this.y * this.y); },
    limit: function (most) { var size = this.size(); return size > most ? this.scale(most / size) : this; },
  };

  function Tree(bounds, depth) {
    if (!(this instanceof Tree)) return new Tree(bounds, depth);
    this.bounds = bounds;
    this.depth = depth || 0;
    this.items = [];
  }
  Tree.prototype.insert = function (item) {
    var b = this.bounds;
    if (this.children) return this.children[(item.position.x >= b.x + b.w / 2 ? 1 : 0) + (item.position.y >= b.y + b.h / 2 ? 2 : 0)].insert(item);
    if (this.items.push(item) <= 8 || this.depth >= 8) return;
    var self = this;
    this.children = [0, 1, 2, 3].map(function (k) {
      return Tree({ x: b.x + (k % 2) * b.w / 2, y: b.y + (k >> 1) * b.h / 2, w: b.w / 2, h: b.h / 2 }, self.depth + 1);
    });
    this.items.splice(0).forEach(this.insert, this);
  };
  Tree.prototype.near = function (point, radius, found) {
    var b = this.bounds;
    found = found || [];
    if (point.x + radius < b.x || point.x - radius > b.x + b.w || point.y + radius < b.y || point.y - radius > b.y + b.h) return found;
    if (this.children) for (var i = 0; i < 4; i++) this.children[i].near(point, radius, found);
    else found.push.apply(found, this.items);
    return found;
  };

  function Bird(options) {
    Object.assign(this, { speed: 2, sight: 25 }, options);
    this.position = new Vector(options.x, options.y);
    this.velocity = new Vector(1, -1);
  }
  Bird.prototype.steer = function (tree) {
    var centre = new Vector(), heading = new Vector(), away = new Vector(), count = 0;
    tree.near(this.position, this.sight).forEach(function (other) {
      var offset = this.position.minus(other.position), distance = offset.size();
      if (other === this || distance > this.sight) return;
      centre.add(other.position);
      heading.add(other.velocity);
      if (distance > 0) away.add(offset.scale(1 / (distance * distance)));
      count++;
    }.bind(this));
    if (count) this.velocity.add(centre.scale(1 / count).minus(this.position).scale(0.002)).add(heading.scale(0.03 / count)).add(away.scale(3));
    this.velocity.limit(this.speed);
  };
  return { Tree: Tree, Bird: Bird };
})();

var scale = Number(process.argv[2] || 1), seed = 1, birds = [];
function random() { return (seed = (seed * 16807) % 2147483647) / 2147483647; }
for (var i = 0; i < 1500; i++) birds.push(new library.Bird({ x: random() * 1000, y: random() * 1000, speed: 1 + (i % 3) }));
for (var step = 0; step < 330 * scale; step++) {
  var tree = library.Tree({ x: 0, y: 0, w: 1000, h: 1000 });
  birds.forEach(function (bird) { tree.insert(bird); });
  birds.forEach(function (bird) { bird.steer(tree); });
  birds.forEach(function (bird) {
    var position = bird.position.add(bird.velocity);
    position.x = (position.x + 1000) % 1000;
    position.y = (position.y + 1000) % 1000;
  });
}
console.log(birds.reduce(function (sum, bird) { return sum + bird.position.x; }, 0).toFixed(3));
