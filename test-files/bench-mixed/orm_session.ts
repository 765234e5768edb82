// Models with change tracking, a fluent query builder, migrations of rows and a dependency container.
const scale = Number(process.argv[2] ?? 1);
type Row = Record<string, string | number | boolean | null>;
class Container { private made = new Map<Function, unknown>(); resolve<T>(Type: (new (...args: any[]) => T) & { needs?: Function[] }): T { if (!this.made.has(Type)) this.made.set(Type, new Type(...(Type.needs ?? []).map((need) => this.resolve(need as never)))); return this.made.get(Type) as T; } }
class Database { tables: Record<string, Row[]> = {}; insert(table: string, row: Row): number { const rows = (this.tables[table] ??= []); return rows.push({ ...row, id: rows.length + 1 }); } }
abstract class Model {
  static table: string; static columns: string[];
  protected values: Row; readonly changed = new Set<string>();
  constructor(values: Row) { this.values = { ...values }; }
  static define(this: any, table: string, columns: string[]): void { this.table = table; this.columns = columns; for (const column of ["id", ...columns]) Object.defineProperty(this.prototype, column, { get() { return this.values[column]; }, set(value) { if (value !== this.values[column]) { this.values[column] = value; this.changed.add(column); } } }); }
  changes(): Row { return Object.fromEntries([...this.changed].map((column) => [column, this.values[column]])); }
}
class User extends Model { declare id: number; declare name: string; declare age: number; declare active: boolean; }
class Post extends Model { declare id: number; declare userId: number; declare likes: number; }
User.define("users", ["name", "age", "active"]); Post.define("posts", ["userId", "likes"]);
const OPERATORS = { "=": (a: any, b: any) => a === b, ">": (a: any, b: any) => a > b, in: (a: any, b: any[]) => b.includes(a) };
class Query<M extends Model> {
  private conditions: { column: string; operator: keyof typeof OPERATORS; value: unknown }[] = []; private order?: string; private most = Infinity; private db: Database; private Type: any;
  constructor(db: Database, Type: any) { this.db = db; this.Type = Type; }
  where(column: string, operator: keyof typeof OPERATORS, value: unknown): this { this.conditions.push({ column, operator, value }); return this; }
  orderBy(column: string): this { this.order = column; return this; }
  limit(most: number): this { this.most = most; return this; }
  toString(): string { return `SELECT ${this.Type.columns.join(", ")} FROM ${this.Type.table} WHERE ${this.conditions.map(({ column, operator }, i) => `${column} ${operator} $${i + 1}`).join(" AND ")}`; }
  async all(): Promise<M[]> { const rows = this.db.tables[this.Type.table].filter((row) => this.conditions.every(({ column, operator, value }) => OPERATORS[operator](row[column], value as any))), { order } = this; if (order) rows.sort((a, b) => (b[order] as number) - (a[order] as number)); return rows.slice(0, this.most).map((row) => new this.Type(row)); }
}
class Session { static needs = [Database]; logged = 0; db: Database; constructor(db: Database) { this.db = db; } query<M extends Model>(Type: new (values: Row) => M): Query<M> { return new Query(this.db, Type); } async save(model: Model & { id: number }): Promise<void> { Object.assign(this.db.tables[(model.constructor as typeof Model).table][model.id - 1], model.changes()); model.changed.clear(); } }
const session = new Container().resolve(Session);
for (let i = 0; i < 200; i++) { session.db.insert("users", { name: `user${i}`, age: 18 + (i % 50), active: i % 3 > 0 }); for (let k = 0; k < 2; k++) session.db.insert("posts", { userId: i + 1, likes: (i * k) % 17 }); }
let total = 0;
for (let round = 0; round < 12_000 * scale; round++) {
  const query = session.query(User).where("active", "=", true).where("age", ">", 40 + (round % 25)).orderBy("age").limit(8), users = await query.all();
  for (const post of await session.query(Post).where("userId", "in", users.map((user) => user.id)).all()) { post.likes = (post.likes + round) % 100; total += post.likes; await session.save(post); }
  total += `${query}`.length;
}
console.log(total);
export {};
