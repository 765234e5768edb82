// Holds 1,000 connections to a port for two minutes, with a request on each every two seconds, and samples the memory
// of the server's process. Usage: hold.ts PORT PID
import { execFileSync } from "node:child_process";
import { Agent, get } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const [CONNECTIONS, ROUNDS, PERIOD] = [1000, 60, 2000];
const [port, pid] = process.argv.slice(2);
const totals = { answered: 0, connections: 0, errors: 0 };

async function hold(id: number): Promise<void> {
  const agent = new Agent({ keepAlive: true, maxSockets: 1 });
  await sleep((id * PERIOD) / CONNECTIONS);
  for (let round = 0; round < ROUNDS; round++) {
    const answer = new Promise((resolve) => {
      const request = get(`http://127.0.0.1:${port}/users/${id}?page=${round}`, { agent }, (response) => resolve(text(response).catch(String)));
      request.on("socket", () => (totals.connections += Number(!request.reusedSocket))).on("error", resolve);
    });
    totals[(await answer) === `{"id":"${id}","page":"${round}"}` ? "answered" : "errors"]++;
    await sleep(PERIOD);
  }
  agent.destroy();
}

const megabytes: string[] = [];
const sampler = setInterval(() => megabytes.push((Number(execFileSync("ps", ["-o", "rss=", "-p", pid])) / 1024).toFixed(1)), 15_000);
await Promise.all(Array.from({ length: CONNECTIONS }, (_, id) => hold(id)));
clearInterval(sampler);
console.log(totals, `resident MB every 15 s: ${megabytes.join(" ")}`);
process.exitCode = Math.sign(totals.errors);
