import colors from "picocolors";
import { messageOf } from "../core/errors.ts";
import { type ConfigFile, loadConfigFile } from "../settings/config-file.ts";
import { loadSettings, type Settings } from "../settings/index.ts";
import { attempt, type Check, type CheckResult, fail, ok, warn } from "./checks/check.ts";
import { lintEnvFile } from "./checks/env-file.ts";
import { checkEmbeddings, checkMainModel, checkModel, checkTranscription } from "./checks/model.ts";
import { checkDiscord, checkSlackBot, checkSlackEvents } from "./checks/platforms.ts";
import { checkMcpServer, checkSandbox, checkSearch, checkStorage } from "./checks/services.ts";

const LABELS = { ok: colors.green("ok  "), warn: colors.yellow("warn"), fail: colors.red("FAIL") };
const PART_WIDTH = 13;

/** Checks every configured part. A failure sets the exit code; a warning does not. */
export async function doctor(liveChannel?: string): Promise<void> {
  const counts = { ok: 0, warn: 0, fail: 0 };
  function show(part: string, { level, text }: CheckResult): void {
    counts[level]++;
    const indented = text.replaceAll("\n", `\n${" ".repeat(PART_WIDTH + 6)}`);
    process.stdout.write(`${LABELS[level]} ${colors.bold(part.padEnd(PART_WIDTH))} ${indented}\n`);
  }
  function read<Value>(part: string, load: () => Value): Value | undefined {
    try {
      return load();
    } catch (error) {
      return void show(part, fail(messageOf(error)));
    }
  }

  const settings = read("Settings", loadSettings);
  if (settings) {
    show("Settings", ok("Every value is valid."));
    const file = read("Config file", () => loadConfigFile(settings));
    for (const finding of lintEnvFile(file?.variables ?? [])) show("Settings", finding);
    // The checks run at the same time, and their results are shown in order.
    const running = checksFor(settings, file).map(([part, check]) => {
      return { part, finding: attempt(check, settings, file?.secrets) };
    });
    for (const { part, finding } of running) show(part, await finding);
    if (liveChannel !== undefined) {
      const { checkChannel, checkToolRoundTrip } = await import("./checks/live.ts");
      show("Live channel", await attempt(() => checkChannel(liveChannel, settings), settings));
      show("Live model", await attempt(() => checkMainModel(settings, checkToolRoundTrip), settings));
    }
  }
  process.stdout.write(`\n${counts.ok} passed, ${counts.warn} with warnings, ${counts.fail} failed.\n`);
  if (counts.fail > 0) process.exitCode = 1;
}

function checksFor(settings: Settings, file: ConfigFile | undefined): [part: string, Check][] {
  const { DISCORD_TOKEN, SLACK_BOT_TOKEN, SLACK_APP_TOKEN, FALLBACK_MODEL, EMBEDDING_MODEL } = settings;
  const checks: [string, Check][] = [
    ["Storage", checkStorage],
    ["Sandbox", checkSandbox],
  ];
  if (DISCORD_TOKEN) checks.push(["Discord", checkDiscord]);
  if (SLACK_BOT_TOKEN || SLACK_APP_TOKEN) checks.push(["Slack", checkSlackBot], ["Slack events", checkSlackEvents]);
  else if (!DISCORD_TOKEN) {
    checks.push(["Platforms", async () => warn("None is set, so only the terminal works. Run `threadwright setup`.")]);
  }
  for (const [name, server] of Object.entries(file?.mcpServers ?? {})) {
    checks.push([`MCP ${name}`, () => checkMcpServer(server, settings)]);
  }
  checks.push(["Search", checkSearch], ["Model", checkMainModel]);
  const ofChannels = [...(file?.profiles.values() ?? [])].map(({ model }) => model);
  for (const name of new Set([FALLBACK_MODEL, ...ofChannels])) {
    if (name) checks.push(["Other model", () => checkModel(name, settings)]);
  }
  if (EMBEDDING_MODEL) checks.push(["Embeddings", () => checkEmbeddings(EMBEDDING_MODEL, settings)]);
  if (settings.TRANSCRIPTION_MODEL) checks.push(["Voice notes", checkTranscription]);
  return checks;
}
