import { once } from "node:events";
import { createServer, type RequestListener, type Server } from "node:http";
import { messageOf, UserError } from "../core/errors.ts";
import type { Metrics } from "./metrics.ts";

interface Routes {
  /** Rejects with the reason why this process cannot do its job now. */
  checkReady(): Promise<void>;
  metrics: Metrics;
  slackEvents?: RequestListener;
}

/** Serves health, readiness, metrics and Slack's HTTP events on one port. */
export async function serve(port: number, { checkReady, metrics, slackEvents }: Routes): Promise<Server> {
  const pages = new Map<string | undefined, () => Promise<string>>([
    ["/healthz", async () => "ok\n"],
    ["/readyz", () => checkReady().then(() => "ready\n")],
    ["/metrics", () => metrics.registry.metrics()],
  ]);
  const server = createServer((request, response) => {
    const path = request.url?.split("?")[0];
    if (slackEvents && path === "/slack/events" && request.method === "POST") return slackEvents(request, response);
    const send = (status: number, body: string): void =>
      void response.writeHead(status, { "content-type": metrics.registry.contentType }).end(body);
    const page = pages.get(path);
    if (!page) return send(404, "not found\n");
    page().then(
      (body) => send(200, body),
      (error: unknown) => send(503, `${error instanceof UserError ? error.message : "the database cannot be read"}\n`),
    );
  });
  await once(server.listen(port), "listening").catch((error: unknown) => {
    throw new UserError(`Cannot listen on PORT ${port}: ${messageOf(error)}`);
  });
  return server;
}
