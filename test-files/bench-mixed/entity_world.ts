// game: entities with components in Maps keyed by class, a spatial hash, and vector objects
const scale = Number(process.argv[2] ?? 1);

class Vec {
  readonly x: number;
  readonly y: number;
  constructor(x = 0, y = 0) {
    this.x = x;
    this.y = y;
  }
  static readonly ZERO = new Vec();
  plus({ x, y }: Vec): Vec { return new Vec(this.x + x, this.y + y); }
  minus(other: Vec): Vec { return this.plus(other.times(-1)); }
  times(factor: number): Vec { return new Vec(this.x * factor, this.y * factor); }
  get length(): number { return Math.hypot(this.x, this.y); }
  limit(most: number): Vec { return this.length > most ? this.times(most / this.length) : this; }
}

abstract class Component {}
class Position extends Component { value = Vec.ZERO; }
class Velocity extends Component { value = Vec.ZERO; }
class Health extends Component { points = 100; }

class Entity {
  static #count = 0;
  readonly id = Entity.#count++;
  readonly #parts = new Map<Function, Component>();
  with<T extends Component>(type: new () => T, values: Partial<T> = {}): this {
    this.#parts.set(type, Object.assign(new type(), values));
    return this;
  }
  get<T extends Component>(type: new () => T): T { return this.#parts.get(type) as T; }
  has(...types: Function[]): boolean { return types.every((type) => this.#parts.has(type)); }
}

interface System { update(entities: Set<Entity>, dt: number): void }
const SIZE = 400;
const cellOf = ({ x, y }: Vec): string => `${Math.floor(x / 20)},${Math.floor(y / 20)}`;
let deaths = 0;
const spawn = (n: number): Entity => new Entity()
  .with(Position, { value: new Vec((n * 97) % SIZE, (n * 57) % SIZE) })
  .with(Velocity, { value: new Vec(Math.sin(n) * 9, Math.cos(n) * 9) }).with(Health);

const systems: System[] = [
  {
    update(entities, dt) {
      const grid = new Map<string, Entity[]>();
      for (const entity of entities) {
        const key = cellOf(entity.get(Position).value);
        grid.get(key)?.push(entity) ?? grid.set(key, [entity]);
      }
      grid.forEach((group) => {
        for (const entity of group) {
          const here = entity.get(Position).value;
          const push = group.reduce((sum, other) => (other === entity ? sum : sum.plus(here.minus(other.get(Position).value).limit(1))), Vec.ZERO);
          const velocity = entity.get(Velocity);
          velocity.value = velocity.value.plus(push.times(dt)).limit(12);
          entity.get(Health).points -= group.length - 1;
        }
      });
    },
  },
  {
    update(entities, dt) {
      for (const entity of entities) {
        if (!entity.has(Position, Velocity)) continue;
        const { x, y } = entity.get(Position).value.plus(entity.get(Velocity).value.times(dt));
        entity.get(Position).value = new Vec((x + SIZE) % SIZE, (y + SIZE) % SIZE);
      }
    },
  },
  {
    update(entities) {
      for (const entity of [...entities].filter((it) => it.get(Health).points <= 0)) {
        entities.delete(entity);
        entities.add(spawn(entity.id + ++deaths));
      }
    },
  },
];

const world = new Set(Array.from({ length: 1200 }, (_, n) => spawn(n)));
for (let tick = 0; tick < 700 * scale; tick++) for (const system of systems) system.update(world, 0.1);
console.log(deaths, world.size);
