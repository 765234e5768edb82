import { serve } from "@hono/node-server";
import { Hono } from "hono";

const app = new Hono().get("/users/:id", (context) => context.json({ id: context.req.param("id"), page: context.req.query("page") }));
serve({ fetch: app.fetch, port: 0, hostname: "127.0.0.1" }, ({ port }) => console.log(port));
