// Code points in hot code: pairs, lone surrogates, ropes, and ends.
const texts = ["", "plain é", "a😀b𐀀\u{10FFFF}", "\ud83d", "\ude00\ud83d", "x\ud83d\ud83d\ude00\ude00", "世界"];
texts.push(texts.join("").repeat(3) + "\ud83d", "\ud83d".padStart(40, "-") + "\ude00".padEnd(40, "+"));

function points(text: string): string {
  let found = "";
  for (const character of text) found += `${character.length}:${character.codePointAt(0)} `;
  return found;
}
function everyIndex(text: string): unknown[] {
  const found: unknown[] = [];
  for (let i = -1; i <= text.length; i++) found.push(text.codePointAt(i) ?? "none");
  return found;
}
function rebuilt(text: string): boolean {
  let copy = "";
  for (const character of text) copy += String.fromCodePoint(character.codePointAt(0)!);
  return copy === text;
}
function firstTwo(text: string): string {
  const [first = "?", second = "?"] = text;
  return escape(first + "|" + second);
}
function spelled(point: number): string {
  try {
    return escape(String.fromCodePoint(point));
  } catch (error) {
    return String(error);
  }
}

for (let round = 0; round < 2; round++) {
  for (const text of texts) console.log(points(text), everyIndex(text).join(), rebuilt(text), firstTwo(text));
  for (const point of [0, 255, 256, 0xd800, 0xffff, 0x10000, 0x10ffff, 0x110000, -1]) console.log(spelled(point));
  const prototype = Object.getPrototypeOf(""[Symbol.iterator]());
  const next = prototype.next;
  prototype.next = function () {
    next.call(this);
    return next.call(this);
  };
}
