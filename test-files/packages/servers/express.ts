import express from "express";
import type { AddressInfo } from "node:net";

const app = express();
app.get("/users/:id", (request, response) => response.json({ id: request.params.id, page: request.query.page }));
const server = app.listen(0, "127.0.0.1", () => console.log((server.address() as AddressInfo).port));
