// Anagrams, ciphers, case conversion, justification and palindromes.
const scale = Number(process.argv[2] ?? 1);
let seed = 77;
const random = (bound: number): number => (seed = (seed * 16807) % 2147483647) % bound;
const word = (): string => { let text = ""; for (let n = 3 + random(5); n > 0; n--) text += "etaoinshrd"[random(10)]; return text; };
function anagrams(words: string[]): number { const groups: { [letters: string]: string[] } = {}; for (const item of words) (groups[item.split("").sort().join("")] ||= []).push(item); return Object.values(groups).filter((group) => group.length > 1).length; }
const rotate = (text: string, key: string): string => [...text].map((char, i) => (char === " " ? char : String.fromCharCode(((char.charCodeAt(0) - 97 + key.charCodeAt(i % key.length)) % 26) + 97))).join("");
const camel = (text: string): string => text.replace(/ (\w)/g, (_, first: string) => first.toUpperCase()), snake = (text: string): string => text.replace(/[A-Z]/g, "_$&").toLowerCase();
function justify(words: string[], width: number): string[] {
  const lines: string[] = [];
  let line: string[] = [], used = 0;
  for (const item of words) {
    if (used + line.length + item.length > width) { for (let i = 0; i < width - used; i++) line[i % (line.length - 1 || 1)] += " "; lines.push(line.join("")); line = []; used = 0; }
    line.push(item); used += item.length;
  }
  return [...lines, line.join(" ").padEnd(width)];
}
function palindrome(text: string): string {
  let best = "";
  for (let centre = 0; centre < 2 * text.length; centre++) { let left = centre >> 1, right = left + (centre & 1); while (left >= 0 && right < text.length && text[left] === text[right]) { left--; right++; } if (right - left - 1 > best.length) best = text.slice(left + 1, right); }
  return best;
}
function runs(text: string): string { let out = "", count = 1; for (let i = 0; i < text.length; i++) { if (text[i] === text[i + 1]) count++; else { out += count > 1 ? count + text[i] : text[i]; count = 1; } } return out; }
function commonest(text: string): string { const counts: Record<string, number> = {}; for (const char of text) counts[char] = (counts[char] ?? 0) + 1; return Object.keys(counts).sort((a, b) => counts[b] - counts[a] || a.localeCompare(b))[1]; }
let total = 0;
for (let round = 0; round < 1000 * scale; round++) {
  const words = Array.from({ length: 400 }, word), text = words.join(" ");
  total += anagrams(words) + snake(camel(rotate(text, "key"))).indexOf("_q") + justify(words, 60).length + palindrome(text).length + runs(text).length + commonest(text).charCodeAt(0);
}
console.log(total);
