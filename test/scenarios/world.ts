// The built bot as its own process, among fresh stand-ins, with an empty data folder.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { expect, onTestFinished } from "vitest";
import type { ChatStandIn, Thread } from "../stand-ins/chat.ts";
import { startDiscord } from "../stand-ins/discord.ts";
import { eventually } from "../stand-ins/loopback.ts";
import { type ModelOptions, startModel } from "../stand-ins/model.ts";
import { startSearch } from "../stand-ins/search.ts";
import { startSlack } from "../stand-ins/slack.ts";

export const PLATFORMS = ["discord", "slack"] as const;
export type PlatformName = (typeof PLATFORMS)[number];

export interface WorldOptions {
  env?: Record<string, string>;
  model?: ModelOptions;
  provider?: keyof Awaited<ReturnType<typeof startModel>>["env"];
}

/** A machine with a model and a search service, on which the program can be run. */
export async function createMachine(options: WorldOptions = {}) {
  const [model, search] = await Promise.all([startModel(options.model), startSearch()]);
  const home = mkdtempSync(join(tmpdir(), "threadwright-"));
  const dataDir = join(home, "data");
  const env: Record<string, string> = {
    PATH: process.env.PATH ?? "",
    CONTAINER_ENGINE: process.env.CONTAINER_ENGINE ?? "",
    HOME: home,
    DATA_DIR: dataDir,
    SEARXNG_URL: search.SEARXNG_URL,
    // Node 22 and later keep compiled code here, which shortens every start after the first.
    NODE_COMPILE_CACHE: resolve("node_modules/.cache/node-compile"),
    // Most scenes script the model's own calls.
    RESEARCH_STYLE: "free",
    ...model.env[options.provider ?? "ollama"],
    ...options.env,
  };
  const children: ChildProcessWithoutNullStreams[] = [];

  function launch(args: string[], more: Record<string, string> = {}) {
    // The kill switch hooks into a module of the bot, which it cannot reach inside the bundle.
    const build = (more.NODE_OPTIONS ?? env.NODE_OPTIONS)?.includes("kill-switch") ? "src" : "app";
    const child = spawn(process.execPath, [resolve(`dist/${build}/cli/main.js`), ...args], {
      cwd: home,
      env: { ...env, ...more },
    });
    const running = {
      child,
      stdout: "",
      stderr: "",
      exited: once(child, "close").then(([code]) => code as number | null),
    };
    for (const stream of ["stdout", "stderr"] as const) {
      child[stream].setEncoding("utf8").on("data", (text) => {
        running[stream] += text;
      });
    }
    children.push(child);
    return running;
  }

  onTestFinished(async () => {
    const alive = children.filter((child) => child.exitCode === null && !child.signalCode);
    await Promise.all(alive.map((child) => child.kill("SIGKILL") && once(child, "exit")));
    model.close();
    search.close();
    rmSync(home, { recursive: true, force: true });
    expect(model.violations).toEqual([]);
  });

  return {
    model,
    search,
    home,
    dataDir,
    env,
    launch,
    /** Runs a program command to its end, with `input` on stdin. */
    async run(args: string[], input = "", more: Record<string, string> = {}) {
      const running = launch(args, more);
      running.child.stdin.on("error", () => {}).end(input);
      const code = await running.exited;
      return { code, stdout: running.stdout, stderr: running.stderr };
    },
    /** The contents of every workspace file of that name, joined. */
    workspaceFile(name: string) {
      const folder = join(dataDir, "workspaces");
      const paths = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: "utf8" }) : [];
      return paths
        .flatMap((path) => (basename(path) === name ? readFileSync(join(folder, path), "utf8") : []))
        .join("");
    },
  };
}

/** A machine with a chat platform too. Breaking one of the platform's or the provider's rules fails the test. */
export async function createWorld(platform: PlatformName | ChatStandIn, options: WorldOptions = {}) {
  const chat: ChatStandIn =
    platform === "discord" ? await startDiscord() : platform === "slack" ? await startSlack() : platform;
  onTestFinished(() => {
    chat.close();
    expect(chat.violations).toEqual([]);
  });
  const provider = chat.name === "discord" ? "ollama" : "custom";
  const machine = await createMachine({ provider, ...options, env: { ...chat.env, ...options.env } });
  const bots: ReturnType<typeof machine.launch>[] = [];
  const log = () => bots.map((bot) => bot.stdout + bot.stderr).join("");
  const transcript = (thread: Thread) =>
    chat
      .replies(thread)
      .map(({ text }) => text)
      .join("\n");
  const explained = <T>(waiting: Promise<T>, thread: Thread) =>
    waiting.catch((error) => Promise.reject(new Error(`${error.message}\n${transcript(thread)}\n${log()}`)));

  /** Starts the bot without waiting for it. */
  function restart(more: Record<string, string> = {}) {
    const bot = machine.launch(["start"], more);
    bots.push(bot);
    return bot;
  }

  return {
    ...machine,
    chat,
    log,
    transcript,
    explained,
    restart,
    async start(more: Record<string, string> = {}) {
      const bot = restart(more);
      await eventually("the bot to be ready", () => {
        if (bot.child.exitCode !== null) throw new Error(`the bot exited:\n${bot.stderr}`);
        return bot.stderr.includes('"ready"') && chat.connected();
      });
      return bot;
    },
    async kill(signal: NodeJS.Signals = "SIGKILL") {
      bots.at(-1)?.child.kill(signal);
      const code = await bots.at(-1)?.exited;
      await eventually("the connection to drop", () => !chat.connected());
      return code;
    },
    /** Waits for the last reply that holds `text`. */
    sees: (thread: Thread, text: string) =>
      explained(
        eventually(`"${text}"`, () => chat.replies(thread).findLast((reply) => reply.text.includes(text))),
        thread,
      ),
    /** Waits for an open approval request that holds `text`. */
    approval: (thread: Thread, text = "") =>
      explained(
        eventually(`an approval request for "${text}"`, () =>
          chat
            .replies(thread)
            .findLast(
              (reply) =>
                reply.text.includes(text) &&
                reply.text.includes("may approve") &&
                chat.reactionsOn(reply).includes("no"),
            ),
        ),
        thread,
      ),
  };
}

export type World = Awaited<ReturnType<typeof createWorld>>;
