// Game objects built from mixins, with an event bus, accessors and a state machine. No annotations.
const scale = Number(process.argv[2] || 1);
class Bus {
  constructor() { this.listeners = {}; }
  on(name, listener) { (this.listeners[name] = this.listeners[name] || []).push(listener); return () => { this.listeners[name] = this.listeners[name].filter((other) => other !== listener); }; }
  emit(name, ...details) { (this.listeners[name] || []).forEach((listener) => listener(...details)); }
}
const bus = new Bus();
class Thing { constructor({ id, x = 0, y = 0 }) { Object.assign(this, { id, x, y }); } update() {} }
const Moving = (Base) => class extends Base {
  constructor(options) { super(options); this.dx = options.dx ?? 1; this.dy = options.dy ?? 0.5; }
  update(dt) { super.update(dt); this.x = (this.x + this.dx * dt + 200) % 200; this.y = (this.y + this.dy * dt + 200) % 200; }
};
const Mortal = (Base) => class extends Base {
  #health = 100;
  get health() { return this.#health; }
  set health(value) { this.#health = Math.max(0, Math.min(100, value)); if (this.#health === 0) bus.emit("died", this, "wounds"); }
  update(dt) { super.update(dt); this.health += dt; }
};
const STATES = {
  idle: { next: (self) => (self.x < 100 ? "hunt" : "idle") },
  hunt: { enter(self) { self.dx *= -1; }, next: (self) => (self.health < 40 ? "flee" : "hunt"), act(self, world) { const prey = world[(self.id * 7) % world.length]; if ("health" in prey) prey.health -= 3; } },
  flee: { enter(self) { self.dy *= -1; }, next: (self) => (self.health > 80 ? "idle" : "flee") },
};
const Thinking = (Base) => class extends Base {
  state = "idle";
  update(dt) { super.update(dt); const next = STATES[this.state].next(this); if (next !== this.state) { bus.emit("changed", this.id, this.state, next); STATES[(this.state = next)].enter?.(this); } STATES[this.state].act?.(this, world); }
};
class Rock extends Thing {}
class Arrow extends Moving(Thing) {}
class Wolf extends Thinking(Mortal(Moving(Thing))) {}
class Tree extends Mortal(Thing) {}
const kinds = [Rock, Arrow, Wolf, Wolf, Tree];
let made = 0, deaths = 0, changes = 0;
const spawn = () => new kinds[made % 5]({ id: made++, x: (made * 37) % 200, dx: (made % 7) - 3 });
const world = Array.from({ length: 500 }, spawn);
bus.on("died", (thing) => { deaths++; const at = world.indexOf(thing); if (at >= 0) world[at] = spawn(); });
bus.on("changed", (id, from, to) => { changes += from.length + to.length + (id & 1); });
for (let frame = 0; frame < 14000 * scale; frame++) for (const thing of world) thing.update(0.25);
console.log(deaths, changes, world.reduce((sum, { x }) => sum + x, 0).toFixed(2));
