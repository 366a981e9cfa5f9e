// The whole bot inside the test's process, on a platform's stand-in.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { createDiscord } from "../../src/chat/discord/platform.ts";
import { createSlack } from "../../src/chat/slack/platform.ts";
import type { Tool } from "../../src/core/ports/tool.ts";
import { type App, startApp } from "../../src/runtime/app.ts";
import { accessOf } from "../../src/runtime/bot.ts";
import { parseSettings } from "../../src/settings/index.ts";
import { play } from "../scenarios/script.ts";
import type { ChatStandIn, Reply, Thread, User, Where } from "../stand-ins/chat.ts";
import { eventually } from "../stand-ins/loopback.ts";
import { type ModelOptions, startModel } from "../stand-ins/model.ts";

interface Options {
  env?: Record<string, string>;
  tools?: Tool[];
  model?: ModelOptions;
  /** Ollama drops a call to a tool that the model was not shown, and a small model is shown few. */
  provider?: "ollama" | "custom";
}

export async function startBot<Chat extends ChatStandIn>(chat: Chat, options: Options = {}) {
  const model = await startModel(options.model);
  play(model, {});
  const folder = mkdtempSync(join(tmpdir(), "threadwright-"));
  const logged: string[] = [];
  const line = (_: object, message: string) => void logged.push(message);
  const log = { debug() {}, info: line, warn: line, error: line };
  let app: App;

  async function start(env: Record<string, string> = {}) {
    const base = { DATA_DIR: folder, MODEL_RETRIES: "0", SEARXNG_URL: model.url, RESEARCH_STYLE: "free" };
    const settings = parseSettings(base, model.env[options.provider ?? "ollama"], chat.env, options.env ?? {}, env);
    const platform = (chat.name === "discord" ? createDiscord : createSlack)(settings, log);
    Object.assign(platform.missed ?? {}, { pauseMs: 0 });
    app = await startApp({
      settings,
      model: settings.MODEL as string,
      platforms: [platform],
      access: accessOf(settings),
      serves: () => true,
      tools: (builtIn) => [...builtIn, ...(options.tools ?? [])],
      log,
    });
    await eventually("a connection", chat.connected);
  }
  onTestFinished(async () => {
    await app.stop();
    chat.close();
    model.close();
    rmSync(folder, { recursive: true, force: true });
    expect([...chat.violations, ...model.violations]).toEqual([]);
  });
  await start();

  const transcript = (thread: Thread) =>
    chat
      .replies(thread)
      .map(({ text }) => text)
      .join("\n");
  const idOf = ({ channel, id }: Thread) => `${chat.name}-${channel}-${id}`;
  const sees = (thread: Thread, text: string) =>
    eventually(text, () => chat.replies(thread).findLast((reply) => reply.text.includes(text)), 30_000).catch(() =>
      expect.fail(`no "${text}" in:\n${transcript(thread)}\n${logged.join("\n")}`),
    ) as Promise<Reply>;
  return {
    chat,
    model,
    folder,
    logged,
    transcript,
    idOf,
    services: () => app.services,
    events: async (thread: Thread) => (await app.services.journal.read(idOf(thread))).map(({ event }) => event),
    sees,
    /** In a new thread, the model makes one call. Gives what it is told, once its answer has been shown. */
    async observe(user: User, call: [string, object], where?: Where) {
      const cue = `errand ${model.turns.length}`;
      play(model, { [cue]: [{ calls: [call] }, "Observed."] });
      const { thread } = chat.mention(user, cue, where);
      await sees(thread, "Observed.");
      return { thread, result: model.turns.at(-1)?.results.at(-1) ?? "" };
    },
    /** Stops the bot, does something while it is down, and waits until it has caught up. */
    async restart(meanwhile: () => unknown = () => {}, env: Record<string, string> = {}) {
      await eventually("a cursor", () => app.services.records.get(`catch-up:${chat.name}`));
      await app.stop();
      await eventually("the connection to drop", () => !chat.connected());
      await meanwhile();
      const before = logged.length;
      await start(env);
      await eventually("catching up", () => logged.includes("caught up", before));
    },
  };
}
