import { createHash } from "node:crypto";
import { listen, sendJson } from "./loopback.ts";

const WEIGHTS = Buffer.alloc(2_000_000, "weights");

/** Hugging Face's file downloads. As there, the weights lie behind a redirect that carries their checksum and size. */
export async function startHub(repositories: string[]) {
  const hub = { requests: [] as string[], weights: "whole" as "whole" | "cut" | "short", busy: false };
  const server = await listen((request, _body, response) => {
    hub.requests.push(`${request.method} ${request.url}`);
    if (hub.busy) return sendJson(response, { error: "Too many requests" }, 429);
    if (request.url === "/storage") {
      if (hub.weights === "cut") return response.write(WEIGHTS.subarray(0, 1000), () => response.destroy());
      return response.end(hub.weights === "short" ? WEIGHTS.subarray(0, 1000) : WEIGHTS);
    }
    const [repository = "", file = ""] = (request.url ?? "").slice(1).split("/resolve/main/");
    if (!repositories.includes(repository)) return sendJson(response, { error: "Forbidden" }, 403);
    const ready = repository.endsWith("-GGUF");
    if (!ready && file.endsWith(".json")) return sendJson(response, { file });
    if (ready ? !file.endsWith(".gguf") : file !== "model.safetensors")
      return sendJson(response, { error: "Entry not found" }, 404);
    const checksum = createHash("sha256").update(WEIGHTS).digest("hex");
    return response
      .writeHead(302, { location: "/storage", "x-linked-etag": `"${checksum}"`, "x-linked-size": WEIGHTS.length })
      .end();
  });
  return Object.assign(hub, server);
}
