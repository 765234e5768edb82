// An HTTP server that carries its page inside the executable. Its argument is the port, and 0 takes any free one.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

const page = readFileSync(`${import.meta.dirname}/public/index.html`);
let visits = 0;

const server = createServer((request, response) => {
  if (request.url === "/") {
    response.writeHead(200, { "content-type": "text/html; charset=utf-8" }).end(page);
  } else if (request.url === "/visits") {
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ visits: ++visits }));
  } else {
    response.writeHead(404).end();
  }
});

server.listen(Number(process.argv[2] ?? 8080), "127.0.0.1", () => {
  console.log(`Listening on http://127.0.0.1:${(server.address() as AddressInfo).port}`);
});
