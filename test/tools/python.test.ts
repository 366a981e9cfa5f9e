import { execFile } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import type { Call } from "../../src/core/messages.ts";
import type { Tool, ToolContext } from "../../src/core/ports/tool.ts";
import type { DriverEvent } from "../../src/core/thread/events.ts";
import { pythonTools } from "../../src/tools/python/index.ts";
import { missingPackage } from "../../src/tools/python/modules.ts";
import { needs } from "../needs.ts";
import { KINDS, needsSandbox, openSandbox } from "../sandbox/open.ts";
import { listen } from "../stand-ins/loopback.ts";

const PIP = ["/usr/bin/python3", "-m", "pip"] as const;

/** Plays the driver's part: runs a call and then the calls that it leads to, and keeps the run's log. */
async function openPython(kind: string, more = {}) {
  const opened = await openSandbox(kind, more);
  const tools = pythonTools(opened.sandbox, opened.settings);
  const run = { log: [] as DriverEvent[], open: [] as { call: Call }[], resumedFrom: 0 };
  const state = { id: "a", seq: 1, callIds: new Set<string>(), run };
  const context = { state, signal: new AbortController().signal } as unknown as ToolContext;
  const toolFor = (name: string) => tools.find((tool) => tool.name === name) as Tool;

  async function perform(call: Call): Promise<string[]> {
    expect(call.id).toMatch(/^[\w-]{1,40}$/);
    expect(state.callIds.has(call.id)).toBe(false);
    state.callIds.add(call.id);
    run.open = [{ call }];
    const refusal = toolFor(call.name).refusal?.(call.args, context.state);
    if (refusal) return [`refused: ${refusal}`];
    run.log.push({ type: "started", callId: call.id });
    const { text, failed, events = [] } = await toolFor(call.name).run(call.args, context);
    run.log.push({ type: "result", callId: call.id, status: failed ? "failed" : "ok", text }, ...events);
    const [next] = events.flatMap((event) => (event.type === "calls" ? event.calls : []));
    return [`${call.name}: ${text}`, ...(next ? await perform(next) : [])];
  }
  function call(name: string, args: Record<string, unknown>) {
    const made = { id: `call-${run.log.length}`, name, args };
    run.log.push({ type: "calls", text: "", calls: [made] });
    return perform(made);
  }
  return { ...opened, context, toolFor, call, python: (code: string) => call("python", { code }) };
}

describe("python", () => {
  needs([...PIP, "--version"], "Install python3 and python3-pip.");

  it("runs code exactly as written, and hands on plain stdout", async () => {
    const { toolFor, context } = await openPython("host");
    const args = { code: "import sys\nprint('$(id) `id` \\\\ \"é\"')\nprint('careful', file=sys.stderr)" };
    expect(toolFor("python").approval?.(args, context.state)).toMatchObject({ command: args.code, language: "python" });
    expect(await toolFor("python").run(args, context)).toMatchObject({ output: '$(id) `id` \\ "é"', failed: false });
  });

  it.each([
    ["bowls = 37 * 41\nbowls", "1517"],
    ["print('é')\r\né = 2; é, (\r\n  3) # both\r\n", "é\n(2, 3)"],
    ["\uFEFFsum([1, 2])", "3"],
    ["print(1)\nopen('f', 'w').write('abc')", "1"],
    ["print(__name__, [name for name in dir() if name[0] != '_'])", "__main__ []"],
    ["if True:\n    5", ""],
    ["# nothing", ""],
  ])("shows the last value of %j as %j", async (code, output) => {
    const { toolFor, context, write } = await openPython("host");
    await write("ast.py", "raise SystemExit('not the real ast')");
    expect(await toolFor("python").run({ code }, context)).toMatchObject({ output, failed: false });
  });

  it("reports an error at the code's own line", async () => {
    const { python } = await openPython("host");
    expect((await python("a = 0\n1 / a"))[0]?.match(/line \d+/g)).toEqual(["line 2"]);
    expect((await python("a = 0\n1 +"))[0]).toMatch(/line 2.*SyntaxError/s);
  });

  it("allows two repairs in a row, and starts afresh after a success", async () => {
    const { python } = await openPython("host");
    for (const code of ["1/0", "1/0", "pass", "1/0", "1/0", "1/0"]) expect((await python(code))[0]).toMatch(/^python/);
    expect(await python("pass")).toEqual([expect.stringMatching(/^refused.*2 repairs/)]);
  });

  it("installs nothing in place of a file of the workspace", async () => {
    const { python, write } = await openPython("host");
    await write("lib/our_helpers.py", "");
    expect(await python("import our_helpers")).toEqual([expect.stringContaining("No module named")]);
  });

  it.each([
    ["bs4", "beautifulsoup4"],
    ["pandas", "pandas"],
    ["constructor", "constructor"],
    ["tkinter", undefined],
    ["_tkinter", undefined],
    ["urllib2", undefined],
    ["os.nothing", undefined],
  ])("takes the missing module %s to need the package %s", (module, name) => {
    expect(missingPackage(`Traceback\nModuleNotFoundError: No module named '${module}'\n`)?.name).toBe(name);
  });

  it("takes only a package's name for an install", async () => {
    const { schema } = (await openPython("host")).toolFor("pip_install");
    const passes = (name: string) => schema.safeParse({ package: name }).success;
    const good = ["six", " Pillow ", "pandas[excel]==2.2.*", "zope.interface>=5"];
    const bad = [
      "",
      "-e .",
      "--pre",
      "a b",
      "a;id",
      "./a",
      "a.tar.gz",
      "a.whl",
      "git+https://a.test/a",
      "a @ file:///a",
    ];
    expect([...good, ...bad].filter(passes)).toEqual(good);
  });
});

// A real wheel, fetched once from the index that this machine's pip is set up for, then served from loopback.
describe("installing with pip", () => {
  needs([...PIP, "--version"], "Install python3 and python3-pip.");
  const wheels = mkdtempSync(join(tmpdir(), "wheels-"));
  let index: Awaited<ReturnType<typeof listen>>;
  let problem: unknown;

  beforeAll(async () => {
    const download = [...PIP.slice(1), "download", "--retries", "0", "--only-binary", ":all:", "-d", wheels];
    await promisify(execFile)(PIP[0], [...download, "python-dotenv"]).catch((error) => {
      problem = error;
    });
    const [wheel = ""] = readdirSync(wheels);
    const pages: Record<string, string> = { "/python-dotenv/": wheel, "/only-source/": "only_source-1.0.tar.gz" };
    index = await listen(({ url = "" }, _, response) => {
      if (url === `/${wheel}`) response.end(readFileSync(join(wheels, wheel)));
      else if (!pages[url]) response.writeHead(404).end();
      else response.writeHead(200, { "content-type": "text/html" }).end(`<a href="/${pages[url]}">${pages[url]}</a>`);
    });
  });
  afterAll(() => {
    index.close();
    rmSync(wheels, { recursive: true });
  });

  describe.each(KINDS)("in the %s sandbox", (kind) => {
    needsSandbox(kind);

    it("installs a missing module's package out of sight, and runs the code again", async ({ skip }) => {
      if (problem && process.env.CI) throw problem;
      skip(Boolean(problem), "pip cannot reach its package index.");
      const { python, list, write, folder, toolFor, context } = await openPython(kind, { PIP_INDEX_URL: index.url });
      expect(toolFor("pip_install").approval?.({ package: "a" }, context.state)?.network).toMatch(/guarded|open/);
      await write("pip.py", "raise SystemExit('not the real pip')");
      // Without the system's own packages, which might include this one.
      const code = `import sys; sys.path = [p for p in sys.path if '-packages' not in p or '.local' in p]
import dotenv, io; print(dotenv.dotenv_values(stream=io.StringIO('A=1'))['A'])`;
      expect(await python(code)).toEqual([
        expect.stringContaining("No module named 'dotenv'"),
        "pip_install: Installed python-dotenv.",
        "python: Exit code 0\n1",
      ]);
      expect(await list()).toEqual(["pip.py"]);
      expect(existsSync(join(folder, ".local"))).toBe(kind !== "e2b");
    });
  });

  it("takes no source package, and does not try one module twice", async () => {
    const { python } = await openPython("host", { PIP_INDEX_URL: index.url });
    expect((await python("import only_source"))[1]).toMatch(/^pip_install.*No matching distribution/s);
    expect(await python("import only_source")).toHaveLength(1);
  });
});
