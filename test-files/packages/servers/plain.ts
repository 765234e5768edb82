import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

const server = createServer((request, response) => {
  response.setHeader("Content-Type", "application/json");
  response.end(JSON.stringify({ path: request.url, host: request.headers.host?.split(":")[0] }));
});
server.listen(0, "127.0.0.1", () => console.log((server.address() as AddressInfo).port));
