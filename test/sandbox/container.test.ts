// Every engine here is the stand-in.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import fc from "fast-check";
import { afterEach, describe, expect, it, vi } from "vitest";
import { framesOf, readFrames } from "../../src/sandbox/container/agent.ts";
import { chooseSandbox } from "../../src/sandbox/index.ts";
import { parseSettings } from "../../src/settings/index.ts";
import { installEngine } from "../stand-ins/container.ts";
import { eventually } from "../stand-ins/loopback.ts";
import { needsSandbox, openSandbox, scratchFolder } from "./open.ts";

afterEach(() => void vi.unstubAllEnvs());

it("reads back frames of any size, however the stream is cut", async () => {
  const readsBack = async (size: number, cut: number) => {
    const data = Buffer.alloc(size, "abc");
    const whole = framesOf(70_000, data);
    const frames = [];
    for await (const frame of readFrames(Readable.from([whole.subarray(0, cut), whole.subarray(cut)])))
      frames.push(frame);
    expect(new Set(frames.map(([channel]) => channel))).toEqual(new Set([70_000]));
    expect(Buffer.concat(frames.map(([, part]) => part)).equals(data)).toBe(true);
  };
  const property = fc.asyncProperty(fc.nat(200_000), fc.nat(12), readsBack);
  await fc.assert(property, {
    seed: 1,
    numRuns: 30,
    examples: [
      [0, 3],
      [65_535, 6],
    ],
  });
});

describe("a container", () => {
  needsSandbox("container");

  it("has its limits and no rights, and mounts a folder with a comma in its name", async () => {
    const DATA_DIR = join(scratchFolder(), 'notes, "old" = é');
    const { run, read, engine } = await openSandbox("container", { DATA_DIR });
    const { stdout } = await run(`echo hi > note; ulimit -f; touch /x || echo read-only # ${"é".repeat(45_000)}`);
    expect([stdout, await read("note")]).toEqual(["102400\nread-only\n", "hi\n"]);
    expect(engine.lastOptions()).toMatchObject({
      network: ["none"],
      memory: ["512m"],
      "memory-swap": ["512m"],
      "pids-limit": ["128"],
      "cap-drop": ["ALL"],
      "security-opt": expect.arrayContaining(["no-new-privileges"]),
    });
    expect((await run("kill -KILL $$")).limits).toEqual([expect.stringContaining("512 MB of memory")]);
    expect([engine.containers(), readdirSync(join(DATA_DIR, "scratch"))]).toEqual([[], []]);
  });

  it("is removed when it does not hear that it should stop", async () => {
    const { run, engine, folder } = await openSandbox("container", { COMMAND_SECONDS: "600" });
    engine.become({ holdsStdin: true });
    const stop = new AbortController();
    const running = run("touch begun; sleep 600", { signal: stop.signal });
    await eventually("the command to start", () => existsSync(join(folder, "begun")));
    stop.abort(new Error("stopped"));
    await expect(running).rejects.toThrow("stopped");
    expect(engine.containers()).toEqual([]);
  });

  it("ends before the bot touches its workspace", async () => {
    const { run, read, folder } = await openSandbox("container");
    const running = run("echo early > note; sleep 0.5; echo late > note");
    await eventually("the command to start", () => existsSync(join(folder, "note")));
    expect(await read("note")).toBe("late\n");
    await running;
  });

  it("tells the engine's failure from a command's", async () => {
    const { run, engine } = await openSandbox("container");
    expect(await run("exit 125")).toEqual({ exitCode: 125, stdout: "", stderr: "", limits: [] });
    engine.become({ stopped: true });
    await expect(run("true")).rejects.toThrow(/did not start the container \(Cannot connect.*Check that it is running/);
  });
});

describe("choosing containers", () => {
  needsSandbox("container");

  function machine(name?: string) {
    const [home, DATA_DIR] = [scratchFolder(), scratchFolder()];
    const engine = installEngine(home, name);
    const notes: string[] = [];
    const options = { bwrap: join(home, "no-bwrap"), tell: (note: string) => notes.push(note) };
    const choose = (more = {}) => chooseSandbox(parseSettings({ DATA_DIR, ...engine.env, ...more }), options);
    return { home, DATA_DIR, engine, notes, choose };
  }

  it("takes Podman when Docker is stopped and there is no bubblewrap, and downloads the image once", async () => {
    const [podman, docker] = [machine("podman"), machine("docker")];
    docker.engine.become({ stopped: true });
    // These come first, so no engine of this machine is asked.
    vi.stubEnv("PATH", `${docker.home}:${podman.home}:${process.env.PATH}`);
    podman.engine.become({ rootless: true });
    expect((await podman.choose({ CONTAINER_ENGINE: "" })).sandbox?.network(false)).toBe("none");
    expect(podman.engine.lastOptions().user).toEqual(["0:0"]);
    await podman.choose();
    expect(podman.notes).toEqual([expect.stringMatching(/^Downloading .*python.* with podman/)]);
  });

  it("sweeps up after a bot that has died, and after no other", async () => {
    const { engine, choose, DATA_DIR } = machine();
    const [dead, alive] = [spawnSync("true").pid, process.pid].map((pid) => `threadwright-${pid}-a`) as [
      string,
      string,
    ];
    for (const name of [dead, alive]) {
      engine.addStopped(name, "threadwright");
      mkdirSync(join(DATA_DIR, "scratch", name), { recursive: true });
    }
    engine.addStopped(`${dead}-unlabelled`);
    await choose();
    expect(new Set(engine.containers())).toEqual(new Set([alive, `${dead}-unlabelled`]));
    expect(readdirSync(join(DATA_DIR, "scratch"))).toEqual([alive]);
  });

  it.each([
    [{ stopped: true }, {}, /does not answer \(Cannot connect.*Start it/],
    [{ unshared: true }, {}, /must be able to share DATA_DIR/],
    [{}, { CONTAINER_IMAGE: "mine" }, /could not download mine \(short-name.*CONTAINER_IMAGE/],
  ])("says what is wrong with %j and %j", async (world, more, problem) => {
    const { engine, choose } = machine();
    engine.become(world);
    expect(await choose(more)).toEqual({ advice: expect.stringMatching(problem) });
    await expect(choose({ ...more, SANDBOX: "container" })).rejects.toThrow(problem);
  });
});
