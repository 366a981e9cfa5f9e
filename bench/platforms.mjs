// The bot as its own process, among the test suite's stand-ins.
import { execFileSync } from "node:child_process";
import { startDiscord } from "./dist/discord.js";
import { startSlack } from "./dist/slack.js";
import { afterRow, launch } from "./harness.mjs";

export const PROGRAM = "../dist/app/cli/main.js";

export async function startPlatforms() {
  const [discord, slack] = await Promise.all([startDiscord(), startSlack()]);
  afterRow(() => [discord.close(), slack.close()]);
  return { discord, slack, env: { ...discord.env, ...slack.env } };
}

export async function connect(script, env) {
  const began = performance.now();
  const bot = launch(script, ["start"], env);
  await bot.logged('"ready"');
  const ms = performance.now() - began;
  return { ...bot, ms, mebibytes: () => Number(execFileSync("ps", ["-o", "rss=", "-p", String(bot.pid)])) / 1024 };
}
