// A ledger in fixed-point BigInts and rationals, with validation errors and a hash chain.
const scale = Number(process.argv[2] ?? 1);
class Money {
  readonly cents: bigint; readonly currency: string;
  private constructor(cents: bigint, currency: string) { this.cents = cents; this.currency = currency; Object.freeze(this); }
  static of(text: string): Money { const [amount, currency] = text.split(" "); return new Money(BigInt(amount.replace(".", "")), currency); }
  plus(other: Money): Money { if (other.currency !== this.currency) throw new RangeError(`cannot add ${other.currency} to ${this.currency}`); return new Money(this.cents + other.cents, this.currency); }
  times({ top, bottom }: Ratio): Money { return new Money((this.cents * top + bottom / 2n) / bottom, this.currency); }
  toString(): string { const digits = (this.cents < 0n ? -this.cents : this.cents).toString().padStart(3, "0"); return `${this.cents < 0n ? "-" : ""}${digits.slice(0, -2)}.${digits.slice(-2)} ${this.currency}`; }
  toJSON(): string { return this.toString(); }
}
interface Ratio { top: bigint; bottom: bigint }
const gcd = (a: bigint, b: bigint): bigint => (b === 0n ? a : gcd(b, a % b));
const ratio = (top: bigint, bottom: bigint): Ratio => { const shared = gcd(top, bottom); return { top: top / shared, bottom: bottom / shared }; };
const TABLE = Uint32Array.from({ length: 256 }, (_, n) => { for (let k = 0; k < 8; k++) n = n & 1 ? 0xedb88320 ^ (n >>> 1) : n >>> 1; return n; });
const crc = (text: string): string => { let sum = -1; for (let i = 0; i < text.length; i++) sum = TABLE[(sum ^ text.charCodeAt(i)) & 255] ^ (sum >>> 8); return (~sum >>> 0).toString(16).padStart(8, "0"); };
let seed = 31, previous = "0", rejected = 0;
const random = (bound: number): number => (seed = (seed * 48271) % 2147483647) % bound;
const balances = new Map(Array.from({ length: 50 }, (_, i) => [`acct${i}`, Money.of("100.00 EUR")]));
for (let id = 0; id < 260_000 * scale; id++) {
  const account = `acct${random(50)}`, amount = Money.of(`${(random(90000) / 100).toFixed(2)} ${random(60) ? "EUR" : "USD"}`), fee = amount.times(ratio(BigInt(random(300)), 10000n));
  try {
    balances.set(account, balances.get(account)!.plus(amount).plus(fee));
    previous = crc(JSON.stringify({ id, account, amount, fee, previous }));
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    rejected++;
  }
}
console.log(previous, rejected, String([...balances.values()].reduce((a, b) => a.plus(b))));
