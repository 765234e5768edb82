// Times idioms. Each is a function that sets up and returns one turn, which maps a counter to a number or a promise of one.
const size = Math.max(1, 100 * Number(process.argv[2] ?? 1)) | 0;
const range = (length, make = (index) => index) => Array.from({ length }, (_, index) => make(index));
const idioms = [];
let family = "";

function idiom(name, setUp) {
  idioms.push([`${family}: ${name}`, setUp]);
}

function repeat(turn, count) {
  let sum = 0;
  for (let index = 0; index < count; index++) sum = (sum + turn(index)) | 0;
  return sum;
}

async function repeatAsync(turn, count) {
  let sum = 0;
  for (let index = 0; index < count; index++) sum = (sum + (await turn(index))) | 0;
  return sum;
}

function processorTime() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

async function timeAll(isCold) {
  const FIRST_TURNS = 50, BATCH_MS = 8, BATCHES = 8;
  for (const [name, setUp] of idioms) {
    try {
      const turn = setUp();
      const start = performance.now();
      const first = turn(0);
      const run = first instanceof Promise ? repeatAsync : repeat;
      const checksum = (await first) + (await run(turn, FIRST_TURNS - 1));
      let best = (performance.now() - start) / FIRST_TURNS;
      for (let count = 1, batches = 0; !isCold && batches < BATCHES; ) {
        const [before, usedBefore] = [performance.now(), processorTime()];
        await run(turn, count);
        // On a busy machine, the time that the process was given says more than the time that passed.
        const elapsed = Math.min(performance.now() - before, processorTime() - usedBefore);
        if (elapsed < BATCH_MS && batches === 0) count *= 2;
        else best = Math.min(batches++ === 0 ? Infinity : best, elapsed / count);
      }
      console.log(`${name}\t${checksum}\t${best * 1e6}`);
    } catch (error) {
      console.error(`${name}: ${error}`);
    }
  }
}
