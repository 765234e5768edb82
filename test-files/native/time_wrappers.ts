// Times what a wrapper costs, after it has been found dead and come back.
import { Thing, collect, shelve, shelved } from "./library.ts";
import { time } from "./time.ts";

class Widget extends Thing {
  total = 0;
}

class Plain {
  total = 0;
}

(() => shelve(new Widget(1)))();
await collect();
const [widgets, plains] = [[shelved(), new Widget(1)], [new Plain(), new Plain()]];
time("a native method", 5e6, (count) => { let sum = 0; for (let index = 0; index < count; index++) sum += widgets[index & 1].value(); return sum; });
time("a wrapper's property", 2e7, (count) => { for (let index = 0; index < count; index++) widgets[index & 1].total ^= index; return widgets[0].total; });
time("a plain object's property", 2e7, (count) => { for (let index = 0; index < count; index++) plains[index & 1].total ^= index; return plains[0].total; });
time("making and releasing", 2e5, (count) => { let sum = 0; for (let index = 0; index < count; index++) sum += new Thing(1).value(); return sum; });
