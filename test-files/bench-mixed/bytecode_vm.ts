// numeric: a register machine with a switch loop over a DataView, and an assembler with labels
const scale = Number(process.argv[2] ?? 1);

const Op = { Const: 0, Add: 1, Sub: 2, Mul: 3, Mod: 4, Load: 5, Store: 6, JumpIfLess: 7, Call: 8, Return: 9, Xor: 10, Halt: 11 } as const;
type Line = [keyof typeof Op, number?, number?, (number | string)?] | string;

function assemble(lines: Line[]): DataView {
  const labels = new Map<string, number>();
  let size = 0;
  for (const line of lines) typeof line === "string" ? labels.set(line, size) : (size += 8);
  const view = new DataView(new ArrayBuffer(size));
  let at = 0;
  for (const line of lines) {
    if (typeof line === "string") continue;
    const [name, a = 0, b = 0, c = 0] = line;
    view.setUint8(at, Op[name]);
    view.setUint8(at + 1, a);
    view.setUint16(at + 2, b, true);
    view.setInt32(at + 4, typeof c === "string" ? labels.get(c)! : c, true);
    at += 8;
  }
  return view;
}

class Machine {
  static executed = 0;
  #registers = new Int32Array(16);
  #memory = new Int32Array(1024);
  #returns: number[] = [];
  #pc = 0;

  get result(): number {
    return this.#registers[0];
  }

  run(code: DataView): void {
    const r = this.#registers;
    this.#pc = 0;
    for (;;) {
      const op = code.getUint8(this.#pc), a = code.getUint8(this.#pc + 1);
      const b = code.getUint16(this.#pc + 2, true), c = code.getInt32(this.#pc + 4, true);
      this.#pc += 8;
      Machine.executed++;
      switch (op) {
        case Op.Const: r[a] = c; break;
        case Op.Add: r[a] = r[b] + r[c]; break;
        case Op.Sub: r[a] = r[b] - r[c]; break;
        case Op.Mul: r[a] = Math.imul(r[b], r[c]); break;
        case Op.Mod: r[a] = (r[b] >>> 0) % r[c]; break;
        case Op.Xor: r[a] = r[b] ^ r[c]; break;
        case Op.Load: r[a] = this.#memory[r[b]]; break;
        case Op.Store: this.#memory[r[b]] = r[a]; break;
        case Op.JumpIfLess: if (r[a] < r[b]) this.#pc = c; break;
        case Op.Call: this.#returns.push(this.#pc); this.#pc = c; break;
        case Op.Return: this.#pc = this.#returns.pop()!; break;
        case Op.Halt: return;
        default: throw new Error(`bad opcode ${op}`);
      }
    }
  }
}

const code = assemble([
  ["Const", 1, 0, 0], ["Const", 2, 0, 100000], ["Const", 3, 0, 1], ["Const", 4, 0, 1021], ["Const", 7, 0, 40503],
  "loop", ["Call", 0, 0, "mix"], ["Add", 1, 1, 3], ["JumpIfLess", 1, 2, "loop"], ["Halt"],
  "mix", ["Mul", 5, 1, 7], ["Mod", 5, 5, 4], ["Load", 6, 5], ["Xor", 6, 6, 1], ["Store", 6, 5], ["Add", 0, 0, 6], ["Sub", 0, 0, 5], ["Return"],
]);
const machine = new Machine();
for (let round = 0; round < 90 * scale; round++) machine.run(code);
console.log(machine.result, Machine.executed);
