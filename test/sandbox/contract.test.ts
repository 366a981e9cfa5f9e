import { spawn } from "node:child_process";
import { existsSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { UserError } from "../../src/core/errors.ts";
import type { ToolContext } from "../../src/core/ports/tool.ts";
import { chooseSandbox } from "../../src/sandbox/index.ts";
import { parseSettings } from "../../src/settings/index.ts";
import { shellTool } from "../../src/tools/shell.ts";
import { eventually } from "../stand-ins/loopback.ts";
import { startHttpProxy } from "../stand-ins/proxy.ts";
import { GUARDED, KINDS, needsSandbox, openSandbox, scratchFolder } from "./open.ts";

const context = { state: { id: "a" }, signal: new AbortController().signal } as ToolContext;
afterEach(() => void vi.unstubAllEnvs());

describe.each(KINDS)("the %s sandbox", (kind) => {
  needsSandbox(kind);

  /** A background process that writes to a file which the test can watch, even after an E2B machine has gone. */
  function heartbeat(folder: string) {
    const file = join(kind === "e2b" ? scratchFolder() : folder, "beat");
    const path = kind === "e2b" ? file : "beat";
    async function isStill() {
      const before = statSync(file).size;
      await sleep(300);
      return statSync(file).size === before;
    }
    return {
      start: `touch ${path}; (for i in {1..1000}; do echo >> ${path}; sleep 0.03; done) &`,
      started: () => eventually("the command to start", () => existsSync(file)),
      stopped: () => eventually("the children to end", isStill, 15_000),
    };
  }

  it("returns the exit code, stdout and stderr, and gives the command no input", async () => {
    const { run } = await openSandbox(kind);
    const result = await run(`cat; echo 'é "$1"' | awk 1; echo oops >&2; exit 3`);
    expect(result).toEqual({ exitCode: 3, stdout: 'é "$1"\n', stderr: "oops\n", limits: [] });
  });

  it("shares each thread's files with its workspace on the host, both ways", async () => {
    const { run, read, write, list, folder } = await openSandbox(kind);
    await write("in/it's é.csv", "one");
    await write("old", "x");
    await run(`cat in/* > out; touch empty; rm old`);
    expect(await list()).toEqual(["empty", "in/it's é.csv", "out"]);
    expect(await read("out")).toBe("one");
    await write("out", "two");
    rmSync(join(folder, "empty"));
    expect((await run("cat out; ls; printf six > out")).stdout).toBe("twoin\nout\n");
    expect(await read("out")).toBe("six");
    expect((await run("ls", {}, "b")).stdout).toBe("");
  });

  it("leaves out the bot's environment", async () => {
    vi.stubEnv("DISCORD_TOKEN", "canary");
    const { run, settings } = await openSandbox(kind);
    const { stdout } = await run(GUARDED.includes(kind) ? "env; cat /proc/*/environ" : "env", { network: true });
    expect(stdout).toContain("PATH=");
    expect(stdout).not.toMatch(new RegExp(`canary|${settings.E2B_API_KEY}`));
  });

  it("keeps both ends of long output, and stops endless output", async () => {
    const { run } = await openSandbox(kind);
    const { stdout, limits } = await run("seq 100000");
    expect(stdout).toMatch(/^1\n.{199000,200100}100000\n$/s);
    expect(limits).toEqual([expect.stringContaining("cut from the middle of stdout")]);
    expect((await run("yes | head -c 12000000; sleep 20")).limits).toContain(
      "Stopped at the limit of 10 MB of output.",
    );
  });

  it("kills the command and its children at the time limit, keeping what it printed and saved", async () => {
    const { run, read, folder } = await openSandbox(kind, { COMMAND_SECONDS: "2" });
    const beat = heartbeat(folder);
    const result = await run(`trap '' TERM; echo hi | tee note; ${beat.start} wait`);
    expect(result).toEqual({ stdout: "hi\n", stderr: "", limits: ["Stopped at the limit of 2 s."] });
    expect(await read("note")).toBe("hi\n");
    await beat.stopped();
  });

  it("leaves nothing running in the background", async () => {
    const { run, folder } = await openSandbox(kind);
    const beat = heartbeat(folder);
    expect((await run(beat.start)).exitCode).toBe(0);
    await beat.stopped();
  });

  it("kills the command on abort", async () => {
    const { run, folder } = await openSandbox(kind);
    const [beat, stop] = [heartbeat(folder), new AbortController()];
    const running = run(`${beat.start} wait`, { signal: stop.signal });
    await beat.started();
    stop.abort(new Error("stopped"));
    await expect(running).rejects.toThrow("stopped");
    await beat.stopped();
  });

  it("ends the command when the bot is killed", async () => {
    const { settings, folder } = await openSandbox(kind, { COMMAND_SECONDS: kind === "e2b" ? "1" : "60" });
    const beat = heartbeat(folder);
    const script = `import { chooseSandbox } from "${new URL("../../dist/src/sandbox/index.js", import.meta.url)}";
      const { sandbox } = await chooseSandbox(${JSON.stringify(settings)});
      await sandbox.run("a", "${beat.start} wait", { signal: new AbortController().signal });`;
    const bot = spawn(process.execPath, ["--input-type=module", "-e", script]);
    await beat.started();
    bot.kill("SIGKILL");
    await beat.stopped();
  });

  it("stops a command that overfills the workspace, and lets the next one free space", async () => {
    const { run, list } = await openSandbox(kind, { WORKSPACE_MB: "1" });
    const full = {
      exitCode: undefined,
      limits: expect.arrayContaining([expect.stringContaining("1 MB for the workspace")]),
    };
    expect(await run("head -c 2000000 /dev/urandom > big; sleep 25; touch late")).toMatchObject(full);
    expect(await list()).not.toContain("late");
    expect(await run("head -c 2000000 /dev/urandom > .quick")).toMatchObject(full);
    expect(await run("sleep 0.4; rm -f big")).toMatchObject({ exitCode: 0, limits: [] });
  });

  it("hands a download to the command, and skips the command if it fails", async () => {
    const { run, list } = await openSandbox(kind);
    expect((await run('cat "$DOWNLOADS/got"', { download: "echo wheel > got" })).stdout).toBe("wheel\n");
    expect((await run("touch ran", { download: "exit 4" })).exitCode).toBe(4);
    expect(await list()).toEqual([]);
  });

  it("backs a shell tool that always asks, says what network it gets, and reports compactly", async () => {
    const tool = shellTool((await openSandbox(kind)).sandbox);
    const args = { command: "echo out; echo err >&2; false" };
    const [without, wanted] = GUARDED.includes(kind) ? ["none", "guarded"] : ["open", "open"];
    const request = { ...args, language: "bash", sandboxed: kind !== "host" };
    expect(tool.approval?.(args, context.state)).toEqual({ ...request, network: without });
    expect(tool.approval?.({ ...args, network: true }, context.state)).toEqual({ ...request, network: wanted });
    const result = await tool.run(args, context);
    expect(result).toEqual({ text: "Exit code 1\nout\nstderr:\nerr", output: "out", failed: true });
    for (const command of [" ", "a\0", "a".repeat(100_001)])
      expect(tool.schema.safeParse({ command }).success).toBe(false);
  });
});

describe("E2B", () => {
  needsSandbox("e2b");

  it("keeps one machine for a thread, sends a file once, and restores the files when it has expired", async () => {
    const { run, write, e2b } = await openSandbox("e2b", { E2B_TEMPLATE_ID: "ours" });
    await write("given", "1");
    await run("printf 2 > made");
    await run("true");
    expect([...e2b.machines.values()].map(({ template }) => template)).toEqual(["ours"]);
    expect(e2b.uploads).toEqual(["workspace/given"]);
    e2b.expireAll();
    expect((await run("cat given made")).stdout).toBe("12");
  });

  it("brings back no symlink, package or oversized file, and names the last", async () => {
    const { run, list } = await openSandbox("e2b");
    const { limits } = await run("touch ok; ln -s ok link; mkdir venv; touch venv/x; truncate -s 26M huge");
    expect(await list()).toEqual(["ok"]);
    expect(limits).toEqual([expect.stringContaining("huge is over 25 MB")]);
  });

  it("is reached through the operator's proxy", async () => {
    const proxy = await startHttpProxy("team:p@ss");
    onTestFinished(proxy.close);
    const { run, e2b } = await openSandbox("e2b", proxy.env);
    expect((await run("echo hi")).stdout).toBe("hi\n");
    const hosts = [e2b.env.E2B_API_URL, e2b.env.E2B_SANDBOX_URL].map((url) => `CONNECT ${new URL(url).host}`);
    expect(new Set(proxy.asked)).toEqual(new Set(hosts));
  });

  it("keeps its machine and a command's files through a short outage, and its output through a long one", async () => {
    const { run, read, e2b } = await openSandbox("e2b");
    await run("printf 1 > .kept");
    Object.assign(e2b.outages, { timeout: 1, files: 1 });
    await run("cp .kept made");
    expect(await read("made")).toBe("1");
    e2b.outages.files = 9;
    const limits = [expect.stringContaining("could not be copied back")];
    expect(await run("echo 2 | tee lost")).toMatchObject({ stdout: "2\n", limits });
  });

  it.each([
    ["E2B_API_KEY", `e2b_${"1".repeat(40)}`],
    ["E2B_TEMPLATE_ID", "missing"],
  ])("names a wrong %s", async (name, value) => {
    await expect((await openSandbox("e2b", { [name]: value })).run("true")).rejects.toThrow(`Check ${name}`);
  });
});

describe("choosing a sandbox", () => {
  const choose = (SANDBOX: string, bwrap: string, more = {}) =>
    chooseSandbox(parseSettings({ SANDBOX, CONTAINER_ENGINE: join(scratchFolder(), "docker"), ...more }), { bwrap });

  it("fails closed, with advice, when bubblewrap is missing or does not work", async () => {
    const broken = join(scratchFolder(), "bwrap");
    expect(await choose("auto", broken)).toEqual({ advice: expect.stringMatching(/apt install|needs Linux/) });
    writeFileSync(broken, "#!/bin/sh\necho No permissions >&2; exit 1", { mode: 0o755 });
    expect(await choose("auto", broken)).toEqual({ advice: expect.stringMatching(/No permissions|needs Linux/) });
    await expect(choose("bubblewrap", broken)).rejects.toThrow(UserError);
  });

  it("takes E2B when there is a key and no bubblewrap, and asks for the key otherwise", async () => {
    const { sandbox } = await choose("auto", join(scratchFolder(), "bwrap"), { E2B_API_KEY: "key" });
    expect([sandbox?.isolated, sandbox?.network(false)]).toEqual([true, "open"]);
    await expect(choose("e2b", "bwrap")).rejects.toThrow("E2B_API_KEY");
  });

  it("gives nothing when off", async () => {
    expect(await choose("off", "bwrap")).toEqual({});
  });

  it("gives host commands the proxy, unless its address holds a password", async () => {
    const proxies = { HTTP_PROXY: "http://proxy.test:3128", HTTPS_PROXY: "http://team:secret@proxy.test:3128" };
    const { stdout } = await (await openSandbox("host", proxies)).run('echo "$http_proxy,$https_proxy"');
    expect(stdout).toBe("http://proxy.test:3128,\n");
  });

  it("runs host commands in SHELL_DIR, which must exist", async () => {
    const SHELL_DIR = scratchFolder();
    expect((await (await openSandbox("host", { SHELL_DIR })).run("pwd")).stdout).toBe(`${SHELL_DIR}\n`);
    await expect(openSandbox("host", { SHELL_DIR: join(SHELL_DIR, "gone") })).rejects.toThrow("SHELL_DIR");
  });
});
