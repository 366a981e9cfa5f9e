#!/usr/bin/env node
import { Option, program } from "commander";
import { messageOf } from "../core/errors.ts";
import { loadSettings } from "../settings/index.ts";

const MAIN_THREAD = "main";

// Each command is imported when it is used, so that none pays for another's libraries.
program
  .name("threadwright")
  .description(
    "A research agent for Discord, Slack and the terminal.\nWith no command: `start` when a platform's token is set, otherwise `chat`.",
  )
  .option("-y, --yes", "agree to set up a local model, to the commands of `ask`, or to a purge")
  .action(async ({ yes }) => {
    const settings = loadSettings();
    if (settings.DISCORD_TOKEN || settings.SLACK_BOT_TOKEN || settings.SLACK_APP_TOKEN)
      await (await import("./start.ts")).start(settings);
    else await (await import("./chat.ts")).chat(settings, { thread: MAIN_THREAD, yes });
  })
  .configureHelp({ showGlobalOptions: true })
  .showHelpAfterError("Run `threadwright --help` to see the commands.");

program
  .command("start")
  .description("run the bot on every configured platform")
  .addOption(
    new Option("--role <role>", "this process's part in a cluster")
      .choices(["all", "gateway", "worker"])
      .default("all"),
  )
  .action(async ({ role }) => (await import("./start.ts")).start(loadSettings(), role));

program
  .command("chat")
  .description("talk to the agent in this terminal")
  .option("--thread <name>", "the conversation to carry on", MAIN_THREAD)
  .option("--step", "pause before and after each model call and tool, to read the prompt and the reply")
  .action(async (_, command) => (await import("./chat.ts")).chat(loadSettings(), command.optsWithGlobals()));

program
  .command("ask")
  .description("one run: the answer goes to stdout, the steps to stderr")
  .argument("<question...>")
  .option("--mode <mode>", "how to work on it, such as plan or research", "ask")
  .option("--thread <name>", "the conversation to carry on (default: a new one)")
  .option("--file <path>", "a file to hand over; repeat it for more", (path, paths: string[] = []) => [...paths, path])
  .option("--json", "print one event a line")
  .action(async (words: string[], _, command) =>
    (await import("./ask.ts")).ask(loadSettings(), words.join(" "), command.optsWithGlobals()),
  );

program
  .command("setup")
  .description("choose a model and connect the platforms, and write .env")
  .action(async () => (await import("./setup.ts")).setup());

program
  .command("doctor")
  .description("check every part, with the fix for each failure")
  .option("--live <channel>", "also post, edit, react and upload in this channel (its link or id), and clean up")
  .action(async ({ live }) => (await import("./doctor.ts")).doctor(live));

program
  .command("export")
  .description("print a thread as Markdown; with no id, list the latest threads")
  .argument("[thread]", "its id, or the name of a terminal thread")
  .option("--jsonl", "one event a line")
  .action(async (thread, { jsonl }) => (await import("./data/export.ts")).printThread(loadSettings(), thread, jsonl));

program
  .command("backup")
  .description("copy the database and the workspaces, even while the bot runs")
  .argument("<folder>", "a new or empty folder; to restore, make it DATA_DIR")
  .action(async (folder) => (await import("./data/backup.ts")).backup(loadSettings(), folder));

program
  .command("purge")
  .description("delete whole threads for good, with their notes, sources and files")
  .option("--thread <id>", "this thread")
  .option("--older-than-days <days>", "threads idle for longer than this")
  .option("--person <id>", "threads in which this user wrote")
  .action(async (_, command) => (await import("./data/purge.ts")).purge(loadSettings(), command.optsWithGlobals()));

program
  .command("migrate")
  .description("copy the SQLite data into the empty PostgreSQL database at DATABASE_URL")
  .action(async () => (await import("./data/migrate.ts")).migrate(loadSettings()));

try {
  await program.parseAsync();
} catch (error) {
  process.stderr.write(`${messageOf(error)}\n`);
  process.exitCode = 1;
}
// An SDK may still hold a socket or a timer, so leave once the output is flushed.
process.stdout.write("", () => process.stderr.write("", () => process.exit()));
