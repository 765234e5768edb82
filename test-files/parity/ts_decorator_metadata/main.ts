// Checks decorator metadata, and CommonJS names in a file with imports; expected output is from tsc + Node.
import { Level, Settings, Store } from "./parts";
const name = (type: any): unknown => (Array.isArray(type) ? type.map(name) : type?.name);
(Reflect as any).metadata = (key: string, type: unknown) => (_: object, member?: string) => console.log(member, key, name(type));
const mark = (..._: unknown[]) => {};
@mark
class Service {
  @mark level!: Level;
  copy = this.store;
  constructor(private store: Store, @mark settings: Settings) {}
  @mark async run(count: number, names: string[]) {}
}
console.log(new Service(new Store(), { verbose: true }), __filename.startsWith(__dirname), require.main === module);
