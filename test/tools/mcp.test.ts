// Against the protocol's own reference server over both transports, and small servers for what that one does not do.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { specOf, type Tool, type ToolContext } from "../../src/core/ports/tool.ts";
import { configFileSchema } from "../../src/settings/config-file.ts";
import { connectMcp } from "../../src/tools/mcp/index.ts";
import { eventually, listen, sendJson } from "../stand-ins/loopback.ts";
import { context } from "./context.ts";

const EVERYTHING = resolve("node_modules/@modelcontextprotocol/server-everything/dist/index.js");
const folder = mkdtempSync(join(tmpdir(), "mcp-"));
afterAll(() => rmSync(folder, { recursive: true }));
const preload = (code: string) => `--import=data:text/javascript,${encodeURIComponent(code)}`;

async function connect(mcpServers: object, proxy = {}) {
  const log = { debug: vi.fn(), info: vi.fn(), warn: vi.fn(), error: vi.fn() };
  const { tools, close } = await connectMcp(configFileSchema.parse({ mcpServers }).mcpServers, log, proxy);
  const tool = (name: string) => tools.find((one) => one.name === name) as Tool;
  const call = (name: string, args = {}, signal = context.signal) =>
    tool(name).run(tool(name).schema.parse(args), { ...context, signal } as ToolContext);
  return { tools, close, tool, call, warnings: log.warn.mock.calls.map(([, text]) => text) };
}

/** The server would listen on every interface, so it is held to loopback. */
async function serveHttp(port = 0) {
  const loopback = `import { Server } from "node:net"; const { listen } = Server.prototype;
    Server.prototype.listen = function () { return listen.call(this, ${port}, "127.0.0.1", () => process.send(this.address().port)) }`;
  const child = spawn(process.execPath, [preload(loopback), EVERYTHING, "streamableHttp"], {
    env: {},
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const [chosen] = await once(child, "message");
  return { port: chosen as number, kill: () => child.kill("SIGKILL") && once(child, "exit") };
}

describe("an MCP server on stdio", () => {
  const pidFile = join(folder, "pid");
  const pid = () => Number(readFileSync(pidFile, "utf8"));
  const notePid = `import { writeFileSync } from "node:fs"; writeFileSync(${JSON.stringify(pidFile)}, String(process.pid))`;
  const everything = { command: process.execPath, args: [preload(notePid), EVERYTHING] };
  let mcp: Awaited<ReturnType<typeof connect>>;

  beforeAll(async () => {
    vi.stubEnv("DISCORD_TOKEN", "the-bot's-own");
    mcp = await connect({
      demo: { ...everything, env: { GIVEN: "for-the-server" }, autoApprove: ["echo"] },
      missing: { command: join(folder, "no-such-program") },
      crashes: { command: process.execPath, args: ["-e", "console.error('no key given'); process.exit(1)"] },
      hangs: { command: process.execPath, args: ["-e", "process.stdin.resume()"], startSeconds: 0.2 },
    });
    return mcp.close;
  });

  it("is a group of tools with the server's own schemas, beside servers that failed to start", async () => {
    const sum = mcp.tool("mcp_demo_get_sum");
    expect(sum).toMatchObject({ group: "mcp_demo", effect: "once" });
    expect(specOf(sum).parameters).toMatchObject({ properties: { a: { type: "number" } }, required: ["a", "b"] });
    expect((await mcp.call(sum.name, { a: 2, b: 40 })).text).toContain("42");
    expect(mcp.warnings).toEqual([
      expect.stringMatching(/^missing: .*ENOENT/),
      expect.stringMatching(/^crashes: .*no key given/),
      expect.stringMatching(/^hangs: .*timed out/),
    ]);
  });

  it("asks for approval with the arguments, unless the operator exempted the tool", () => {
    const request = mcp.tool("mcp_demo_get_sum").approval?.({ a: 1 }, context.state);
    expect(request).toMatchObject({ sandboxed: false, network: "open" });
    expect(JSON.parse(request?.command ?? "")).toEqual({ server: "demo", tool: "get-sum", arguments: { a: 1 } });
    expect(mcp.tool("mcp_demo_echo").approval?.({}, context.state)).toBeUndefined();
    expect(mcp.tool("mcp_missing").approval?.({ tool: "echo" }, context.state)).toBeDefined();
  });

  it("gets its own variables and none of the bot's secrets", async () => {
    const { text } = await mcp.call("mcp_demo_get_env");
    expect(text).toContain("for-the-server");
    expect(text).not.toContain("DISCORD_TOKEN");
  });

  it("gives pictures, resources and refusals as results", async () => {
    const { picture } = await mcp.call("mcp_demo_get_tiny_image");
    expect(Buffer.from(picture?.png ?? []).toString("latin1", 1, 4)).toBe("PNG");
    expect((await mcp.call("mcp_demo_get_resource_links", { count: 1 })).text).toContain("demo://");
    expect(await mcp.call("mcp_demo_get_sum", { a: "x" })).toMatchObject({ failed: true, origin: "private" });
  });

  it("outlives a stopped call, fails the call that it dies in, and is started again for the next", async () => {
    const first = pid();
    const slow = (signal?: AbortSignal) =>
      mcp.call("mcp_demo_trigger_long_running_operation", { duration: 60 }, signal);
    await expect(slow(AbortSignal.timeout(50))).rejects.toThrow();
    const dying = slow();
    await mcp.call("mcp_demo_echo", { message: "meanwhile" });
    expect(pid()).toBe(first);
    process.kill(first, "SIGKILL");
    await expect(dying).rejects.toThrow(/MCP server failed: Connection closed/);
    expect((await mcp.call("mcp_demo_echo", { message: "again" })).text).toContain("again");
    expect(pid()).not.toBe(first);
  });

  it("ends with the bot", async () => {
    await mcp.close();
    await eventually("the server to end", () => {
      try {
        return !process.kill(pid(), 0);
      } catch {
        return true;
      }
    });
    await expect(mcp.call("mcp_demo_echo", { message: "late" })).rejects.toThrow(/stopping/);
  });

  it("is reached later when it could not start with the bot", async () => {
    const script = join(folder, "late.mjs");
    const { call, close } = await connect({ late: { command: process.execPath, args: [script] } });
    onTestFinished(close);
    writeFileSync(script, `import ${JSON.stringify(EVERYTHING)};`);
    expect((await call("mcp_late")).text).toMatch(/^get-sum: .*"required":\["a","b"\]/m);
    expect((await call("mcp_late", { tool: "get-sum", args: { a: 2, b: 40 } })).text).toContain("42");
  });
});

describe("an MCP server on HTTP", () => {
  it("has valid and distinct names, gives up on a slow call, and is reconnected after a restart", async () => {
    const server = await serveHttp();
    const web = { url: `http://127.0.0.1:${server.port}/mcp` };
    const impatient = { ...web, callSeconds: 0.1 };
    const { tools, call, close } = await connect({ "a b": web, "a.b": web, [`日本${"x".repeat(70)}`]: web, impatient });
    onTestFinished(close);
    const names = [...tools.map(({ name }) => name), ...new Set(tools.map(({ group }) => group))];
    expect(new Set(tools.map(({ group }) => group)).size).toBe(4);
    expect(new Set(names).size).toBe(names.length);
    for (const name of names) expect(name).toMatch(/^mcp_\w{1,60}$/);

    await expect(call("mcp_impatient_trigger_long_running_operation", { duration: 60 })).rejects.toThrow(
      /timed out.*may have taken effect/,
    );
    await server.kill();
    await expect(call("mcp_a_b_echo", { message: "down" })).rejects.toThrow(/ECONNREFUSED/);
    await serveHttp(server.port);
    expect((await call("mcp_a_b_echo", { message: "back" })).text).toContain("back");
    // This one still holds a session that the new process has never heard of.
    const stale = tools.find(({ name }) => name.startsWith("mcp_a_b_echo_"))?.name ?? "";
    expect((await call(stale, { message: "renewed" })).text).toContain("renewed");
  });
});

/** A server of only the 2026 protocol. Its source also runs in a child process, so it uses nothing from outside. */
function modern({ id, method, params }: { id: number; method: string; params?: { arguments?: object } }) {
  const lasting = { ttlMs: 0, cacheScope: "private" };
  const result = {
    "server/discover": { ...lasting, supportedVersions: ["2026-07-28"], capabilities: { tools: {} } },
    "tools/list": { ...lasting, tools: [{ name: "give", inputSchema: { type: "object" } }] },
    "tools/call": { content: [{ type: "text", text: `From process ${process.pid}.` }], ...params?.arguments },
  }[method];
  const error = { code: -32022, message: "Unsupported protocol version", data: { supported: ["2026-07-28"] } };
  return { jsonrpc: "2.0", id, ...(result ? { result: { resultType: "complete", ...result } } : { error }) };
}

describe("an MCP server of the 2026 protocol", () => {
  async function connectOverHttp() {
    const server = await listen((_request, body, response) => sendJson(response, modern(JSON.parse(`${body}`))));
    const mcp = await connect({ new: { url: server.url } });
    onTestFinished(() => mcp.close().then(() => void server.close()));
    return mcp;
  }

  it("is reached through the operator's proxy", async () => {
    const asked = new Set<string | undefined>();
    const proxy = await listen((request, body, response) => {
      asked.add(request.url);
      sendJson(response, modern(JSON.parse(`${body}`)));
    });
    const behind = await listen((_request, _body, response) => response.writeHead(500).end());
    const url = `${behind.url}/mcp`;
    const { call, close } = await connect({ new: { url } }, { HTTP_PROXY: proxy.url, NO_PROXY: ["other.test"] });
    onTestFinished(() => close().then(() => void [proxy.close(), behind.close()]));
    expect((await call("mcp_new_give")).text).toMatch(/^From process/);
    expect([...asked]).toEqual([url]);
  });

  it.each([
    ["answers at once", "false"],
    ["is not ready when it is first started", "!fs.existsSync(mark)"],
  ])("is used on stdio when it %s, and is not started again for each call", async (_, notReady) => {
    const script = `const mark = ${JSON.stringify(join(folder, "started"))};
      if (${notReady}) process.exit(fs.writeFileSync(mark, ""));
      readline.createInterface(process.stdin).on("line", (line) => console.log(JSON.stringify((${modern})(JSON.parse(line)))));`;
    const { call, close } = await connect({ new: { command: process.execPath, args: ["-e", script] } });
    onTestFinished(close);
    const { text } = await call("mcp_new_give");
    expect(text).toMatch(/^From process/);
    expect((await call("mcp_new_give")).text).toBe(text);
  });

  it.each([
    [[], { tide: 4 }, '{"tide":4}'],
    [["One reading."], { tide: 4 }, 'One reading.\n{"tide":4}'],
    [['{ "tide": 4 }'], { tide: 4 }, '{ "tide": 4 }'],
    [["High."], { result: "High." }, "High."],
  ])("gives the model the text %j and the structured data %j once each", async (texts, structuredContent, wanted) => {
    const { call } = await connectOverHttp();
    const content = texts.map((text) => ({ type: "text", text }));
    expect((await call("mcp_new_give", { content, structuredContent })).text).toBe(wanted);
  });
});

it("reaches an older HTTP server that fails on the question about its protocol", async () => {
  const server = await listen((request, body, response) => {
    const { id, method, params } = request.method === "POST" ? JSON.parse(`${body}`) : ({} as never);
    if (id === undefined) return response.writeHead(method ? 202 : 405).end();
    const serverInfo = { name: "old", version: "1" };
    const result = {
      initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo },
      "tools/list": { tools: [{ name: "give", inputSchema: { type: "object" } }] },
    }[method as string];
    return result ? sendJson(response, { jsonrpc: "2.0", id, result }) : response.writeHead(500).end();
  });
  const { tools, close } = await connect({ old: { url: server.url } });
  onTestFinished(() => close().then(() => void server.close()));
  expect(tools.map(({ name }) => name)).toEqual(["mcp_old_give"]);
});
