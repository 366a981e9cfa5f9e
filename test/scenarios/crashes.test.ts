// With CRASH_MATRIX=all, the real process is killed and stopped at every point. Otherwise it is killed at a sample of
// them, which CRASH_SEED changes, and test/core/loop/interruptions.test.ts covers every point without a process.
// With TEST_STORE=postgres, the process is whichever of a gateway and a worker is at that point.
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { needsBubblewrap } from "../needs.ts";
import type { Thread } from "../stand-ins/chat.ts";
import type { DiscordStandIn } from "../stand-ins/discord.ts";
import { eventually } from "../stand-ins/loopback.ts";
import { deploy } from "./deployment.ts";
import { approver, END, flawsOf, PAGES, PLAIN_KINDS, playRuns, presser, RUNS, requestFor } from "./runs.ts";
import { asked, echo, gate, never, play, reportResult, shell, turnsWith } from "./script.ts";
import { startSite } from "./site.ts";
import { createWorld, PLATFORMS, type PlatformName } from "./world.ts";

const ALL = process.env.CRASH_MATRIX === "all";
const SEED = Number(process.env.CRASH_SEED ?? 1);
const KINDS = Object.keys(RUNS);
const [GATEWAY, WORKER] = [0, -1];
const NODE_OPTIONS = `--import ${new URL("kill-switch.mjs", import.meta.url)}`;

const upTo = (count: number, from: number) => Array.from({ length: count + 1 - from }, (_, at) => at + from);

/** Each restart finishes the run that was cut short, and then takes the next one, so a crash costs one start. */
async function crashing(platform: PlatformName, env?: Record<string, string>) {
  const site = await startSite({ ...PAGES });
  const world = await createWorld(platform, {
    env: { ...site.searchable, NODE_OPTIONS, RUNS_PER_USER_PER_HOUR: "1000", ...env },
  });
  const { chat, home, workspaceFile } = world;
  world.model.script = playRuns(site.url);
  const runs: { kind: string; name: string; thread: Thread; followedUp?: boolean }[] = [];
  const bot = await deploy(world.launch, 1);
  const [approve, press] = [approver(chat), presser(chat, () => bot.processes[GATEWAY])];
  const ready = () => bot.ready().then(() => eventually("a connection", chat.connected));
  await ready();
  const posts = (thread: Thread) => chat.replies(thread, { deleted: true }).filter(({ text }) => text).length;
  const runIn = (thread: Thread) => runs.find((run) => run.thread === thread);
  const ended = (thread: Thread) => world.transcript(thread).includes(RUNS[runIn(thread)?.kind]?.shows.at(-1) ?? END);

  function writesTo({ id }: Thread) {
    const file = readdirSync(home).find((name) => name.startsWith("writes-") && name.endsWith(id));
    return file ? readFileSync(join(home, file), "utf8").trim().split("\n") : [];
  }

  function begin(kind: string, name: string, more = "") {
    const { thread } = chat.mention("ana", requestFor(kind, name, more));
    runs.push({ kind, name, thread });
    return thread;
  }

  function actAsAna(thread: Thread) {
    const [run, shown] = [runIn(thread), world.transcript(thread)];
    const { presses, followUp, pages } = RUNS[run?.kind] ?? {};
    Object.assign(site.pages, pages?.(run.name, shown));
    if (!presses) return approve(thread);
    for (const [label, when] of Object.entries(presses)) if (when.test(shown)) press(thread, label);
    if (!followUp || run.followedUp || !shown.includes(followUp[0])) return;
    run.followedUp = true;
    chat.mention("ana", followUp[1], { thread });
  }

  const approveUntil = (thread: Thread, done: () => unknown) =>
    eventually(`${runs.at(-1)?.name} to get on`, () => done() || actAsAna(thread)).catch(({ message }) =>
      expect.fail([message, world.transcript(thread), writesTo(thread), bot.log()].join("\n")),
    );

  async function recover(thread: Thread) {
    if (bot.processes[GATEWAY].child.signalCode) await eventually("the connection to drop", () => !chat.connected());
    else await bot.expireLeases();
    // The hard case: Discord no longer recognises a post that is sent again.
    (chat as Partial<DiscordStandIn>).forgetNonces?.();
    bot.replaceDead();
    await ready();
    await approveUntil(thread, () => ended(thread));
  }

  return {
    /** An undisturbed run, to count its journal writes and its posts. */
    async measure(kind: string) {
      const thread = begin(kind, `${kind}-whole`, "kill after 999");
      await approveUntil(thread, () => ended(thread) && /finished|reminded/.test(writesTo(thread).at(-1)));
      return { kind, writes: writesTo(thread).length, posts: chat.replies(thread).filter(({ text }) => text).length };
    },
    async afterWrite(kind: string, nth: number) {
      const thread = begin(kind, `${kind}-write-${nth}`, `kill after ${nth}`);
      await approveUntil(thread, () => bot.processes.some(({ child }) => child.signalCode));
      await recover(thread);
    },
    async inPost(kind: string, nth: number) {
      chat.inject({ on: "post", kind: "slow", ms: 0, times: nth - 1 });
      chat.inject({ on: "post", kind: "hang" });
      const thread = begin(kind, `${kind}-post-${nth}`);
      await approveUntil(thread, () => posts(thread) >= nth);
      await bot.kill(GATEWAY);
      await recover(thread);
    },
    async inCommand(kind: string) {
      const thread = begin(kind, `slow-${kind}`);
      await approveUntil(thread, () => workspaceFile(`slow-${kind}`));
      await bot.kill(WORKER);
      await recover(thread);
      expect(world.transcript(thread)).toContain("outcome is unknown");
    },
    /** Stops a run after its nth write, or else in the middle of its command, and then resumes it. */
    async stopAndResume(kind: string, nth?: number) {
      const name = nth ? `${kind}-stop-${nth}` : `slow-stop-${kind}`;
      const { thread } = chat.mention("ana", requestFor(kind, name, nth ? `stop after ${nth}` : ""));
      const shown = () => world.transcript(thread);
      if (!nth) {
        await approveUntil(thread, () => workspaceFile(name));
        chat.mention("ana", "stop", { thread });
      }
      await approveUntil(thread, () => ended(thread) || shown().includes("Stopped by Ana"));
      if (!ended(thread)) chat.mention("ana", "resume", { thread });
      await approveUntil(thread, () => ended(thread));
      await expect.poll(shown, { timeout: 45_000 }).not.toMatch(/✍️|⏳|⬜|may approve/);
      expect(shown().split(END), shown()).toHaveLength(2);
      expect(["", "ran\n"], shown()).toContain(workspaceFile(name));
      if (!nth) expect(shown()).toContain("outcome is unknown");
    },
    /** Waits until delivery is done with the latest run, whose last edits may follow its answer. */
    settled: () => expect.poll(flaws, { timeout: 45_000 }).toEqual([]),
    async finish() {
      await bot.stop();
      expect(flaws()).toEqual([]);
      expect(chat.channelPosts("general")).toEqual([]);
    },
  };

  function flaws() {
    return runs.flatMap(({ kind, name, thread }) =>
      flawsOf(chat, thread, kind, workspaceFile(name)).map((flaw) => `${name}: ${flaw}\n${world.transcript(thread)}`),
    );
  }
}

describe.each(PLATFORMS)("a run that is interrupted on %s", (platform) => {
  needsBubblewrap();

  it.for(ALL ? KINDS.map((kind) => [kind]) : [PLAIN_KINDS])(
    `loses no reply, doubles none and repeats no command after kill -9${ALL ? " in %s" : ""}`,
    { timeout: ALL ? 1_800_000 : 240_000 },
    async (kinds) => {
      const bot = await crashing(platform, RUNS[kinds[0]].env);
      const points = (await Promise.all(kinds.map(bot.measure))).map(({ kind, writes, posts }) => ({
        writes: upTo(writes, 0).map((nth) => () => bot.afterWrite(kind, nth)),
        posts: upTo(posts, 1).map((nth) => () => bot.inPost(kind, nth)),
        command: RUNS[kind].command ? [() => bot.inCommand(kind)] : [],
      }));
      const seed = SEED * 10 + PLATFORMS.indexOf(platform);
      const pools = [...points.map(({ writes }) => writes), points.flatMap(({ posts }) => posts)];
      const [sample = []] = fc.sample(fc.tuple(...pools.map((pool) => fc.constantFrom(...pool))), { seed, numRuns: 1 });
      const crashes = ALL ? points.flatMap((point) => Object.values(point).flat()) : sample;
      for (const crash of crashes) {
        await bot.settled();
        await crash();
      }
      await bot.settled();
      await bot.finish();
      if (ALL) console.log(`${platform}, ${kinds}: ${crashes.length} kills, ${points[0]?.writes.length} at a write`);
    },
  );

  it.runIf(ALL).for(PLAIN_KINDS)(
    "repeats no command when %s is stopped and resumed",
    { timeout: 900_000 },
    async (kind) => {
      const bot = await crashing(platform);
      const { writes } = await bot.measure(kind);
      // The first write is the request. A stop then withdraws it, and leaves nothing to resume.
      for (const nth of upTo(writes, 2)) await bot.stopAndResume(kind, nth);
      await bot.stopAndResume(kind);
      await bot.finish();
    },
  );
});

describe("the process", () => {
  needsBubblewrap();

  it("says that a command's outcome is unknown, and asks before the next one even after ⏩", async () => {
    const world = await createWorld("discord");
    const { chat, sees, workspaceFile } = world;
    const commands = ["echo ran >> first", "echo ran >> second; sleep 20", "echo ran >> third"];
    play(world.model, { thrice: [...commands.map(shell), reportResult] });
    await world.start();
    const { thread } = chat.mention("ana", "thrice");
    chat.react("ana", await world.approval(thread, "first"), "all");
    await eventually("the second command, which ⏩ covers", () => workspaceFile("second"));
    await world.kill();

    await world.start();
    const request = await world.approval(thread, "third");
    await sees(thread, "outcome is unknown");
    expect((await asked(world.model, "thrice")).results.at(-1)).toContain("outcome is unknown");
    expect(["first", "second", "third"].map(workspaceFile)).toEqual(["ran\n", "ran\n", ""]);
    chat.react("ana", request, "yes");
    await sees(thread, "Result: Exit code 0");
    expect(["first", "second", "third"].map(workspaceFile)).toEqual(["ran\n", "ran\n", "ran\n"]);
  });

  it("pauses a thread that keeps crashing it, and only that one", { timeout: 240_000 }, async () => {
    const world = await createWorld("slack");
    const { chat, model, sees } = world;
    const cured = gate();
    let [bot, crashes] = [await world.start(), 0];
    // The innocent call is open at the first two crashes, so that its thread is suspected too.
    model.script = async (turn) => {
      if (turn.all.includes("resumed")) return cured.opened.then(() => ({ text: "Cured." }));
      if (turn.all.includes("innocent")) return crashes < 2 ? never() : echo(turn);
      if (crashes < 2) await eventually("the other call", () => turnsWith(model, "innocent").length > crashes);
      crashes++;
      bot.child.kill("SIGKILL");
      return never();
    };
    const [innocent, poison] = [chat.mention("ben", "innocent"), chat.mention("ana", "poison")];
    while (!world.transcript(poison.thread).includes("set this run aside")) {
      if (bot.child.signalCode) bot = world.restart();
      await world.explained(
        eventually("a crash or a pause", () => bot.child.signalCode || world.transcript(poison.thread)),
        poison.thread,
      );
      expect(crashes).toBeLessThanOrEqual(4);
    }
    await sees(innocent.thread, "Heard:");
    expect(chat.replies(innocent.thread)).toHaveLength(1);
    cured.open();
    chat.mention("ana", "resume", poison);
    await sees(poison.thread, "Cured.");
  });

  it("refuses a second one on its data, and on SIGTERM lets a command finish, shows it and exits 0", async () => {
    const world = await createWorld("discord");
    const { chat, sees, workspaceFile, dataDir } = world;
    const command = "echo begun > begun; until [ -e go ]; do sleep 0.05; done; echo drained | tee -a ended";
    play(world.model, { drain: [shell(command), reportResult], thinking: [never] });
    const bot = await world.start({ COMMAND_SECONDS: "80" });
    const second = await world.run(["start"]);
    expect([second.code, second.stderr]).toEqual([
      1,
      expect.stringContaining("Another Threadwright is already running"),
    ]);

    const [{ thread }, thinking] = [chat.mention("ana", "drain"), chat.mention("ben", "thinking")];
    chat.react("ana", await world.approval(thread), "yes");
    await Promise.all([eventually("the command", () => workspaceFile("begun")), asked(world.model, "thinking")]);
    bot.child.kill("SIGTERM");
    await eventually("the drain", () => bot.stderr.includes('"stopping"'));
    const folders = readdirSync(join(dataDir, "workspaces")).map((folder) => join(dataDir, "workspaces", folder));
    for (const folder of folders) if (existsSync(join(folder, "begun"))) writeFileSync(join(folder, "go"), "");
    expect(await bot.exited).toBe(0);
    expect(world.transcript(thread)).toMatch(/Ran .*tee.*drained/s);

    play(world.model, { drain: [shell(command), reportResult] });
    await world.start();
    await Promise.all([sees(thread, "Result: Exit code 0"), sees(thinking.thread, "Heard:")]);
    expect(workspaceFile("ended")).toBe("drained\n");
  });
});
