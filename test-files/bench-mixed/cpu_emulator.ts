// An eight-bit processor with a bus of devices and a table of instructions.
const scale = Number(process.argv[2] ?? 1);
interface Device { read(address: number): number; write(address: number, value: number): void }
class Memory implements Device { bytes = new Uint8Array(0x8000); read(address: number) { return this.bytes[address]; } write(address: number, value: number) { this.bytes[address] = value; } }
class Timer implements Device { ticks = 0; read() { return this.ticks++ & 0xff; } write(_: number, value: number) { this.ticks = value; } }
class Screen implements Device { sum = 0; read() { return 0; } write(address: number, value: number) { this.sum = (this.sum * 33 + value + address) >>> 0; } }
const memory = new Memory(), screen = new Screen();
const pages: Device[] = [memory, memory, new Timer(), screen];
const Flag = Object.freeze({ Carry: 1, Zero: 2, Negative: 128 });
class Processor {
  a = 0; x = 0; pc = 0; status = 0; cycles = 0;
  read(address: number): number { return pages[address >> 14].read(address & 0x7fff); }
  write(address: number, value: number): void { pages[address >> 14].write(address & 0x7fff, value); }
  byte(): number { return this.read(this.pc++); }
  word(): number { return this.byte() | (this.byte() << 8); }
  flag(mask: number, on: boolean): void { this.status = on ? this.status | mask : this.status & ~mask; }
  settle(value: number): number { value &= 0xff; this.flag(Flag.Zero, value === 0); this.flag(Flag.Negative, value > 127); return value; }
}
const modes = { implied: () => 0, immediate: (cpu: Processor) => cpu.pc++, absolute: (cpu: Processor) => cpu.word(), indexed: (cpu: Processor) => (cpu.word() + cpu.x) & 0xffff };
const operations: Record<string, (cpu: Processor, address: number) => void> = {
  lda(cpu, address) { cpu.a = cpu.settle(cpu.read(address)); },
  sta(cpu, address) { cpu.write(address, cpu.a); },
  adc(cpu, address) { const sum = cpu.a + cpu.read(address) + (cpu.status & Flag.Carry); cpu.flag(Flag.Carry, sum > 255); cpu.a = cpu.settle(sum); },
  eor(cpu, address) { cpu.a = cpu.settle(cpu.a ^ cpu.read(address)); },
  rol(cpu) { const carry = cpu.status & Flag.Carry; cpu.flag(Flag.Carry, cpu.a > 127); cpu.a = cpu.settle((cpu.a << 1) | carry); },
  inx(cpu) { cpu.x = cpu.settle(cpu.x + 1); },
  bne(cpu, address) { if (!(cpu.status & Flag.Zero)) cpu.pc = address; },
  jmp(cpu, address) { cpu.pc = address; },
};
const table = "lda indexed 4,adc absolute 4,eor immediate 2,rol implied 2,sta indexed 5,inx implied 2,bne absolute 3,jmp absolute 3".split(",").map((row) => {
  const [name, mode, cycles] = row.split(" ");
  return { run: operations[name], mode: modes[mode as keyof typeof modes], cycles: parseInt(cycles) };
});
memory.bytes.set([0, 0, 2, 1, 0, 0x80, 2, 0x5a, 3, 4, 0, 2, 4, 0, 0xc0, 5, 6, 0, 0, 7, 0, 0]);
const cpu = new Processor();
while (cpu.cycles < 90_000_000 * scale) {
  const { run, mode, cycles } = table[cpu.byte()];
  run(cpu, mode(cpu));
  cpu.cycles += cycles;
}
console.log(cpu.a, cpu.x, screen.sum);
