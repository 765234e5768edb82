// Checks JSX with the automatic runtime and with a factory; expected output is from tsc + Node.
import classic from "./classic.js";
const ui = { Item: "item" };
console.log(JSON.stringify(<ui.Item key="k" data-x="a&amp;b" {...{ y: 1 }}>{2}</ui.Item>));
console.log(JSON.stringify(<>
  two
  lines {/* nothing */} <b />
</>));
console.log(JSON.stringify(classic));
