import { spawn } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { parseSettings } from "../../src/config.ts";
import { UserError } from "../../src/core/errors.ts";
import type { Sandbox } from "../../src/core/sandbox.ts";
import { chooseSandbox } from "../../src/sandbox/index.ts";
import { shellTool } from "../../src/tools/shell.ts";
import { needsBubblewrap } from "../needs.ts";
import { eventually, listen } from "../stand-ins/loopback.ts";
import { context } from "../tools/context.ts";

const HEARTBEAT = "(for i in {1..1000}; do echo >> beat; sleep 0.03; done) &";
const options = { network: false, signal: context.signal };
let DATA_DIR: string;
beforeEach(() => {
  DATA_DIR = realpathSync(mkdtempSync(join(tmpdir(), "sandbox-")));
});
afterEach(() => {
  rmSync(DATA_DIR, { recursive: true, force: true });
  vi.unstubAllEnvs();
});

const open = async (SANDBOX: string, more = {}) =>
  (await chooseSandbox(parseSettings({ SANDBOX, DATA_DIR, ...more }))).sandbox as Sandbox;
const beat = () => join(DATA_DIR, "workspaces/a/beat");

async function heartbeatHasStopped() {
  const before = statSync(beat()).size;
  await sleep(300);
  return statSync(beat()).size === before;
}

describe.each(["bubblewrap", "host"])("the %s sandbox", (kind) => {
  if (kind === "bubblewrap") needsBubblewrap();
  const run = async (command: string, thread = "a") => (await open(kind)).run(thread, command, options);

  it("returns the exit code, stdout and stderr, and gives the command no input", async () => {
    const result = await run(`cat; echo 'é "$1"' | awk 1; echo oops >&2; exit 3`);
    expect(result).toEqual({ exitCode: 3, stdout: 'é "$1"\n', stderr: "oops\n", limits: [] });
  });

  it("keeps a workspace for each thread", async () => {
    await run("echo kept > note");
    expect((await run("cat note")).stdout).toBe("kept\n");
    expect((await run("ls", "b")).stdout).toBe("");
    expect(readFileSync(join(DATA_DIR, "workspaces/a/note"), "utf8")).toBe("kept\n");
  });

  it("leaves out the bot's environment", async () => {
    vi.stubEnv("DISCORD_TOKEN", "canary");
    const { stdout } = await run(kind === "host" ? "env" : "env; cat /proc/1/environ");
    expect(stdout).toContain("PATH=");
    expect(stdout).not.toContain("canary");
  });

  it("keeps both ends of long output, and stops endless output", async () => {
    const { stdout, limits } = await run("seq 100000");
    expect(stdout).toMatch(/^1\n.{7000,8100}100000\n$/s);
    expect(limits).toEqual([expect.stringContaining("cut from the middle of stdout")]);
    expect((await run("yes")).limits).toContain("Stopped at the limit of 10 MB of output.");
  });

  it("kills the command and its children at the time limit, keeping what it printed", async () => {
    const result = await (await open(kind, { COMMAND_SECONDS: "2" })).run("a", `echo hi; ${HEARTBEAT} wait`, options);
    expect(result).toEqual({ stdout: "hi\n", stderr: "", limits: ["Stopped at the limit of 2 s."] });
    await eventually("the children to end", heartbeatHasStopped, 5000);
  });

  it("leaves nothing running in the background", async () => {
    expect((await run(`touch beat; ${HEARTBEAT}`)).exitCode).toBe(0);
    await eventually("the children to end", heartbeatHasStopped, 5000);
  });

  it("kills the command on abort", async () => {
    const stop = new AbortController();
    const running = (await open(kind)).run("a", `${HEARTBEAT} wait`, { network: false, signal: stop.signal });
    await eventually("the command to start", () => existsSync(beat()));
    stop.abort(new Error("stopped"));
    await expect(running).rejects.toThrow("stopped");
    await eventually("the children to end", heartbeatHasStopped, 5000);
  });

  it("kills the command when the bot is killed", async () => {
    const script = `import { chooseSandbox } from "${new URL("../../dist/src/sandbox/index.js", import.meta.url)}";
      const { sandbox } = await chooseSandbox(${JSON.stringify(parseSettings({ SANDBOX: kind, DATA_DIR }))});
      await sandbox.run("a", "${HEARTBEAT} wait", { signal: new AbortController().signal });`;
    const bot = spawn(process.execPath, ["--input-type=module", "-e", script]);
    await eventually("the command to start", () => existsSync(beat()));
    bot.kill("SIGKILL");
    await eventually("the children to end", heartbeatHasStopped, 5000);
  });

  it("backs a shell tool that always asks, and reports compactly", async () => {
    const tool = shellTool(await open(kind));
    const args = { command: "echo out; echo err >&2; false" };
    const walls = kind === "host" ? { sandboxed: false, network: "open" } : { sandboxed: true, network: "none" };
    expect(tool.approval?.(args, context.state)).toEqual({ ...args, language: "bash", ...walls });
    expect(await tool.run(args, context)).toEqual({ text: "Exit code 1\nout\nstderr:\nerr", failed: true });
    for (const command of [" ", "a\0", "a".repeat(100_001)])
      expect(tool.schema.safeParse({ command }).success).toBe(false);
  });
});

describe("bubblewrap's walls", () => {
  needsBubblewrap();

  it("hide the host's files", async () => {
    writeFileSync(join(DATA_DIR, "bot.sqlite"), "canary");
    const result = await (await open("auto")).run("a", `cat ${DATA_DIR}/bot.sqlite ../../bot.sqlite`, options);
    expect(result).toMatchObject({ exitCode: 1, stdout: "" });
  });

  it("give no network even when asked, and say so", async () => {
    const server = await listen((_request, _body, response) => response.end());
    const args = { command: `echo > /dev/tcp/${server.host.replace(":", "/")}`, network: true };
    const confined = await shellTool(await open("bubblewrap")).run(args, context);
    const control = await shellTool(await open("host")).run(args, context);
    server.close();
    expect(confined).toEqual({ failed: true, text: expect.stringContaining("has no network") });
    expect(control).toEqual({ failed: false, text: "Exit code 0" });
  });

  it("limit memory", async () => {
    const result = await (await open("bubblewrap")).run("a", "dd if=/dev/zero of=/dev/null bs=600M count=1", options);
    expect(result.stderr).toMatch(/memory/);
  });
});

describe("choosing a sandbox", () => {
  const choose = (SANDBOX: string, bwrap: string) => chooseSandbox(parseSettings({ SANDBOX, DATA_DIR }), bwrap);

  it("fails closed, with advice, when bubblewrap is missing or does not work", async () => {
    const broken = join(DATA_DIR, "bwrap");
    expect(await choose("auto", broken)).toEqual({ advice: expect.stringMatching(/apt install|needs Linux/) });
    writeFileSync(broken, "#!/bin/sh\necho No permissions >&2; exit 1", { mode: 0o755 });
    expect(await choose("auto", broken)).toEqual({ advice: expect.stringMatching(/No permissions|needs Linux/) });
    await expect(choose("bubblewrap", broken)).rejects.toThrow(UserError);
  });

  it("gives nothing when off", async () => {
    expect(await choose("off", "bwrap")).toEqual({});
  });

  it("runs host commands in SHELL_DIR, which must exist", async () => {
    expect((await (await open("host", { SHELL_DIR: DATA_DIR })).run("a", "pwd", options)).stdout).toBe(`${DATA_DIR}\n`);
    await expect(open("host", { SHELL_DIR: join(DATA_DIR, "gone") })).rejects.toThrow("SHELL_DIR");
  });
});
