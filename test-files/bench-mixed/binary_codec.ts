// bytes: a tagged binary format with varints, a CRC, and base64 written by hand
const scale = Number(process.argv[2] ?? 1);

type Data = null | boolean | number | string | Data[] | { [key: string]: Data };

class Writer {
  private bytes = new Uint8Array(64);
  private length = 0;
  private byte(value: number): void {
    if (this.length === this.bytes.length) {
      const larger = new Uint8Array(this.length * 2);
      larger.set(this.bytes);
      this.bytes = larger;
    }
    this.bytes[this.length++] = value;
  }
  private varint(value: number): void {
    for (; value > 127; value = Math.floor(value / 128)) this.byte((value % 128) | 128);
    this.byte(value);
  }
  write(data: Data): this {
    if (data === null) this.byte(0);
    else if (typeof data === "boolean") this.byte(data ? 2 : 1);
    else if (typeof data === "number") this.byte(data < 0 ? 4 : 3), this.varint(Math.abs(data));
    else if (typeof data === "string") {
      this.byte(5), this.varint(data.length);
      for (const character of data) this.varint(character.codePointAt(0)!);
    } else if (Array.isArray(data)) {
      this.byte(6), this.varint(data.length);
      data.forEach((item) => this.write(item));
    } else {
      const entries = Object.entries(data);
      this.byte(7), this.varint(entries.length);
      for (const [key, value] of entries) this.write(key).write(value);
    }
    return this;
  }
  finish(): Uint8Array {
    return this.bytes.subarray(0, this.length);
  }
}

function decode(bytes: Uint8Array): Data {
  let at = 0;
  function varint(): number {
    let value = 0;
    for (let weight = 1; ; weight *= 128) {
      const byte = bytes[at++];
      value += (byte & 127) * weight;
      if (byte < 128) return value;
    }
  }
  function read(): Data {
    switch (bytes[at++]) {
      case 0: return null;
      case 1: return false;
      case 2: return true;
      case 3: return varint();
      case 4: return -varint();
      case 5: {
        let text = "";
        for (let left = varint(); left > 0; left--) text += String.fromCodePoint(varint());
        return text;
      }
      case 6: return Array.from({ length: varint() }, read);
      default: {
        const object: Record<string, Data> = {};
        for (let left = varint(); left--; ) object[read() as string] = read();
        return object;
      }
    }
  }
  return read();
}

const CRC = Uint32Array.from({ length: 256 }, (_, n) => {
  for (let bit = 0; bit < 8; bit++) n = n & 1 ? 0xedb88320 ^ (n >>> 1) : n >>> 1;
  return n;
});
const crc32 = (bytes: Uint8Array): number => ~bytes.reduce((crc, byte) => CRC[(crc ^ byte) & 255] ^ (crc >>> 8), -1) >>> 0;
const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
function base64(bytes: Uint8Array): string {
  let text = "";
  for (let i = 0; i < bytes.length; i += 3) {
    const group = (bytes[i] << 16) | ((bytes[i + 1] ?? 0) << 8) | (bytes[i + 2] ?? 0);
    text += DIGITS[group >> 18] + DIGITS[(group >> 12) & 63] + DIGITS[(group >> 6) & 63] + DIGITS[group & 63];
  }
  return text;
}

let check = 0;
for (let n = 0; n < 5000 * scale; n++) {
  const message = { id: n * 1000003, sent: true, from: { name: `sensor-${n % 50}`, site: null }, readings: Array.from({ length: 40 }, (_, k) => ({ at: k * n, delta: 20 - ((n + k) % 41), unit: "kPa" })) };
  const bytes = new Writer().write(message).finish();
  const again = new Writer().write(decode(bytes)).finish();
  check = (check + crc32(again) + base64(bytes).charCodeAt(n % 500)) % 1000000007;
}
console.log(check);
