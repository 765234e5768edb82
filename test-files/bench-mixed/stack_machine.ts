// apps: an assembler and a bytecode machine that dispatches on a switch over named constants
const scale = Number(process.argv[2] ?? 1);

const Op = { Push: 0, Load: 1, Store: 2, Add: 3, Sub: 4, Mul: 5, Mod: 6, Less: 7, Jump: 8, JumpUnless: 9, Call: 10, Return: 11, Dup: 12, Print: 13, Halt: 14 } as const;

function assemble(source: string): Int32Array {
  const words = source.trim().split(/\s+/);
  const labels = new Map<string, number>();
  const code: Array<number | string> = [];
  for (const word of words) {
    if (word.endsWith(":")) labels.set(word.slice(0, -1), code.length);
    else if (word in Op) code.push(Op[word as keyof typeof Op]);
    else code.push(word.startsWith("@") ? word.slice(1) : parseInt(word, 10));
  }
  return Int32Array.from(code, (word) => (typeof word === "string" ? labels.get(word)! : word));
}

interface Frame { returnTo: number; locals: number[] }

class Machine {
  private stack: number[] = [];
  private frames: Frame[] = [{ returnTo: -1, locals: [0, 0, 0, 0] }];
  private pc = 0;
  private code: Int32Array;
  output: number[] = [];
  steps = 0;
  constructor(code: Int32Array) { this.code = code; }
  private get frame(): Frame { return this.frames[this.frames.length - 1]; }
  private fetch(): number { return this.code[this.pc++]; }
  private pop(): number {
    const value = this.stack.pop();
    if (value === undefined) throw new Error(`stack underflow at ${this.pc}`);
    return value;
  }
  private binary(combine: (a: number, b: number) => number): void {
    const b = this.pop(), a = this.pop();
    this.stack.push(combine(a, b));
  }
  run(): void {
    while (true) {
      this.steps++;
      const op = this.fetch();
      switch (op) {
        case Op.Push: this.stack.push(this.fetch()); break;
        case Op.Load: this.stack.push(this.frame.locals[this.fetch()]); break;
        case Op.Store: this.frame.locals[this.fetch()] = this.pop(); break;
        case Op.Add: this.binary((a, b) => a + b); break;
        case Op.Sub: this.binary((a, b) => a - b); break;
        case Op.Mul: this.binary((a, b) => a * b); break;
        case Op.Mod: this.binary((a, b) => a % b); break;
        case Op.Less: this.binary((a, b) => (a < b ? 1 : 0)); break;
        case Op.Jump: this.pc = this.fetch(); break;
        case Op.JumpUnless: { const target = this.fetch(); if (!this.pop()) this.pc = target; break; }
        case Op.Call: { const target = this.fetch(); this.frames.push({ returnTo: this.pc, locals: [this.pop(), 0] }); this.pc = target; break; }
        case Op.Return: this.pc = this.frames.pop()!.returnTo; break;
        case Op.Dup: this.stack.push(this.stack[this.stack.length - 1]); break;
        case Op.Print: this.output.push(this.pop()); break;
        case Op.Halt: return;
        default: throw new Error(`bad opcode ${op}`);
      }
    }
  }
}

const program = assemble(`
  loop: Load 0 Push 20000 Less JumpUnless @done
    Load 1 Push 31 Mul Load 0 Dup Mul Add Push 65521 Mod Store 1
    Load 0 Push 1 Add Store 0 Jump @loop
  done: Load 1 Print Push 21 Call @fib Print Halt
  fib: Load 0 Push 2 Less JumpUnless @more Load 0 Return
  more: Load 0 Push 1 Sub Call @fib Load 0 Push 2 Sub Call @fib Add Return`);

let steps = 0, last = "";
for (let run = 0; run < Math.max(1, 70 * scale); run++) {
  const machine = new Machine(program);
  machine.run();
  steps += machine.steps;
  last = machine.output.join();
}
console.log(steps, last);
