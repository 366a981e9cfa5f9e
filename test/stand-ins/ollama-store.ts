import { createHash } from "node:crypto";
import { existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { listen, sendJson } from "./loopback.ts";

/** The part of Ollama that manages models: list, pull, upload, create, show and delete. */
export async function startOllamaStore({
  models = [] as string[],
  library = [] as string[],
  version = "0.24.0" as "0.24.0" | "0.34.1" | "0.100.0",
} = {}) {
  const folder = mkdtempSync(join(tmpdir(), "blobs-"));
  const pathOf = (digest: string) => join(folder, digest.replace(":", "-"));
  const stored = new Map<string, { template?: string; quantize?: string }>(models.map((name) => [name, {}]));
  const server = await listen((request, body, response) => {
    const stream = (...lines: object[]) => response.end(lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
    const digest = request.url?.split("/api/blobs/")[1];
    if (digest && request.method === "HEAD") return response.writeHead(existsSync(pathOf(digest)) ? 200 : 404).end();
    if (digest) {
      const actual = `sha256:${createHash("sha256").update(body).digest("hex")}`;
      if (actual !== digest) return sendJson(response, { error: "digest mismatch" }, 400);
      writeFileSync(pathOf(digest), body);
      return response.writeHead(201).end();
    }
    const { name, model = name, files = {}, from, ...rest } = JSON.parse(body.toString() || "{}");
    switch (`${request.method} ${request.url}`) {
      case "GET /api/tags":
        return sendJson(response, { models: [...stored.keys()].map((name) => ({ name })) });
      case "GET /api/version":
        return sendJson(response, { version });
      case "POST /api/pull":
        if (!library.includes(model)) return stream({ status: "pulling manifest" }, { error: "no such host" });
        stored.set(model, {});
        return stream(
          { status: "pulling manifest" },
          ...[undefined, 1.25e9, 2.5e9].map((completed) => ({ digest: "a", total: 2.5e9, completed })),
          { digest: "b", total: 100, completed: 100 },
          { status: "success" },
        );
      case "POST /api/create": {
        const gguf = Object.keys(files).filter((file) => file.endsWith(".gguf"));
        const converting = rest.quantize || "model.safetensors" in files;
        if (converting && version !== "0.24.0") return stream({ error: "conversion is not supported" });
        const needed = gguf.length > 0 ? gguf : ["model.safetensors", "config.json", "tokenizer.json"];
        const whole = from ? stored.has(from) : needed.every((file) => files[file] && existsSync(pathOf(files[file])));
        if (!whole) return stream({ error: "a file is missing" });
        stored.set(model, { ...stored.get(from), ...rest });
        return stream({ status: "success" });
      }
      case "POST /api/show":
        return sendJson(response, { modelfile: `# FROM ${model}\n\nFROM ${pathOf("sha256:converted")}\n` });
      case "DELETE /api/delete":
        return sendJson(response, {}, stored.delete(model) ? 200 : 404);
      default:
        return sendJson(response, { error: "not found" }, 404);
    }
  });
  const close = () => {
    server.close();
    rmSync(folder, { recursive: true, force: true });
  };
  return { url: server.url, stored, blobs: () => readdirSync(folder), close };
}
