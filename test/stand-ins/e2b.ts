// E2B's API and the daemon in its machines. A machine is a home folder, and its commands really run, unconfined.
import { spawn, spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { listen, sendJson } from "./loopback.ts";

const KEY = `e2b_${"0".repeat(40)}`;

interface Machine {
  home: string;
  token: string;
  template: string;
  /** The process sessions of its running commands. */
  sessions: Set<number>;
}

/** One message of a Connect stream. */
function frame(message: unknown, flag = 0) {
  const json = Buffer.from(JSON.stringify(message));
  const head = Buffer.from([flag, 0, 0, 0, 0]);
  head.writeUInt32BE(json.length, 1);
  return Buffer.concat([head, json]);
}

/** As on E2B, the process carries on when the client hangs up. */
function startProcess({ home, sessions }: Machine, body: Buffer, response: ServerResponse) {
  const { cmd, args, envs } = JSON.parse(body.subarray(5).toString()).process;
  const env = { PATH: "/usr/bin:/bin", HOME: home, ...envs };
  const child = spawn(cmd, args, { cwd: home, env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
  const pid = child.pid as number;
  sessions.add(pid);
  response.writeHead(200, { "content-type": "application/connect+json" }).write(frame({ event: { start: { pid } } }));
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream].on("data", (chunk) => {
      if (!response.destroyed) response.write(frame({ event: { data: { [stream]: chunk.toString("base64") } } }));
    });
  }
  child.on("close", (code) => {
    sessions.delete(pid);
    response.write(frame({ event: { end: { exitCode: code ?? -1, exited: code !== null } } }));
    response.end(frame({}, 2));
  });
}

export async function startE2b() {
  const machines = new Map<string, Machine>();
  const uploads: string[] = [];
  /** How many of the next requests to extend a machine, or to read a file, get a 503. */
  const outages = { timeout: 0, files: 0 };

  function end(id: string) {
    const { home, sessions } = machines.get(id) as Machine;
    machines.delete(id);
    for (const session of sessions) {
      const pids = spawnSync("ps", ["-o", "pid=", "-s", String(session)]).stdout.toString();
      spawnSync("bash", ["-c", 'kill -KILL "$@"', "bash", ...(pids.match(/\d+/g) ?? [])]);
    }
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  }

  function control({ method, url, headers }: IncomingMessage, body: Buffer, response: ServerResponse) {
    const refuse = (code: number, message: string) => sendJson(response, { code, message }, code);
    if (headers["x-api-key"] !== KEY) return refuse(401, "Invalid API key");
    if (method === "POST" && url === "/v2/sandboxes") {
      const { templateID: template, timeout } = JSON.parse(body.toString());
      if (template === "missing") return refuse(404, "template 'missing' not found");
      if (!(timeout > 0)) return refuse(400, "timeout is required");
      const [id, token] = [randomUUID(), randomUUID()];
      machines.set(id, { home: mkdtempSync(join(tmpdir(), "e2b-")), token, template, sessions: new Set() });
      return sendJson(response, { sandboxID: id, envdVersion: "0.5.0", envdAccessToken: token }, 201);
    }
    const [, id = "", action] = /^\/sandboxes\/([\w-]+)(\/timeout)?$/.exec(url ?? "") ?? [];
    if (!machines.has(id) || method !== (action ? "POST" : "DELETE")) return refuse(404, "not found");
    if (action && outages.timeout-- > 0) return refuse(503, "unavailable");
    if (!action) end(id);
    return response.writeHead(204).end();
  }

  async function daemon({ method, url, headers }: IncomingMessage, body: Buffer, response: ServerResponse) {
    const machine = machines.get(String(headers["e2b-sandbox-id"]));
    if (!machine) return response.writeHead(502).end("The sandbox was not found");
    if (headers["x-access-token"] !== machine.token) return response.writeHead(401).end();
    const { pathname, searchParams } = new URL(url ?? "", "http://daemon");
    const path = resolve(machine.home, searchParams.get("path") ?? "");
    switch (`${method} ${pathname}`) {
      case "GET /health":
        return response.writeHead(204).end();
      case "POST /process.Process/Start":
        return startProcess(machine, body, response);
      case "POST /filesystem.Filesystem/Remove":
        rmSync(resolve(machine.home, JSON.parse(body.toString()).path), { force: true });
        return sendJson(response, {});
      case "GET /files":
        if (outages.files-- > 0) return sendJson(response, { message: "unavailable" }, 503);
        return existsSync(path) ? response.end(readFileSync(path)) : sendJson(response, { message: "no file" }, 404);
      case "POST /files": {
        const form = await new Response(new Uint8Array(body), {
          headers: { "content-type": String(headers["content-type"]) },
        }).formData();
        mkdirSync(dirname(path), { recursive: true });
        writeFileSync(path, Buffer.from(await (form.get("file") as Blob).arrayBuffer()));
        uploads.push(String(searchParams.get("path")));
        return sendJson(response, [{ name: path.split("/").at(-1), type: "file", path }]);
      }
      default:
        return response.writeHead(404).end();
    }
  }

  const [api, envd] = await Promise.all([listen(control), listen(daemon)]);
  const expireAll = () => [...machines.keys()].forEach(end);
  return {
    env: { E2B_API_KEY: KEY, E2B_API_URL: api.url, E2B_SANDBOX_URL: envd.url },
    machines,
    uploads,
    outages,
    expireAll,
    close() {
      expireAll();
      api.close();
      envd.close();
    },
  };
}
