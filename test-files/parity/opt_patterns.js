// Compiled patterns choose among alternatives by the next unit, and reject by it before a lookaround runs.
const patterns = [
  /ab|ac|b|[c-e]+x|\d?y|/g, /(?:a|ab|abc)(?:c|bcd)?$/, /(?=[ab])\w+|(?!c)\W/g, /(?<=a)b|(?<!b)c|\bd/gi, /^(?:k|\u017f|S)+/iu,
  /(a)|(b)|(?:c|(d))*e/y, /\u{1f600}|[^a]|a+?b/gu, /(?:x|y|)+z|(?=(a))\1b/, /^a|b$|^$/gm, /(?![\s\S])|(?!a|b)./gs,
];
const texts = ["", "abcd", "acbx cdex 1y y", "a\nb\n\nab", "K\u212a\u017fs", "cdcde", "\u{1f600}aab\ud83d", "xyxz ab", "ABC D bc"];
for (let round = 0; round < 3; round++) {
  for (const pattern of patterns) {
    const results = texts.map((text) => {
      pattern.lastIndex = 0;
      return [text.match(pattern), RegExp.lastMatch, RegExp.$1, text.replace(pattern, "<$&>")];
    });
    if (round === 2) console.log(String(pattern), JSON.stringify(results));
  }
}
