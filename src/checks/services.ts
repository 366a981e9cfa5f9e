import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type { Settings } from "../config.ts";
import type { McpServer } from "../config-file.ts";
import { messageOf } from "../core/errors.ts";
import { createIsolate } from "../isolate/index.ts";
import { chooseSandbox } from "../sandbox/index.ts";
import { openStore } from "../store/index.ts";
import { createSearch } from "../web/search/index.ts";
import { type Finding, fail, ok, quiet, warn } from "./check.ts";

const { signal } = new AbortController();

export async function checkSearch(settings: Settings): Promise<Finding> {
  const service = settings.SEARXNG_URL ? "SearXNG" : settings.TAVILY_API_KEY ? "Tavily" : "DuckDuckGo";
  const isolate = createIsolate();
  const results = await createSearch(settings, isolate)("ocean tides", signal).finally(isolate.close);
  return results.length > 0
    ? ok(`${service} answers.`)
    : warn(`${service} found nothing for a common query. Check it.`);
}

export async function checkSandbox(settings: Settings): Promise<Finding> {
  const onChat = settings.DISCORD_TOKEN || settings.SLACK_BOT_TOKEN;
  if (settings.SANDBOX === "host" && onChat && settings.APPROVERS.length === 0) {
    return fail("SANDBOX=host would let anyone approve their own commands here. Set APPROVERS to people you trust.");
  }
  // A folder of its own, so that the check leaves no workspace behind.
  const DATA_DIR = await mkdtemp(join(tmpdir(), "threadwright-"));
  try {
    const { sandbox, advice } = await chooseSandbox({ ...settings, DATA_DIR });
    if (!sandbox) return advice ? warn(advice) : ok("SANDBOX is off, so the bot runs no commands.");
    const { exitCode, stdout, stderr } = await sandbox.run("doctor", "python3 --version", { network: false, signal });
    if (exitCode !== 0) return warn(`Python does not run (${stderr.trim()}). Install python3 and python3-pip.`);
    if (!sandbox.isolated)
      return warn("Approved commands run on this machine, unsandboxed. Unset SANDBOX to end that.");
    return ok(`Commands run in a sandbox, with ${stdout.trim()}.`);
  } finally {
    await rm(DATA_DIR, { recursive: true, force: true });
  }
}

export async function checkStorage(settings: Settings): Promise<Finding> {
  const store = await openStore(settings, { log: quiet });
  try {
    await store.records.set("doctor", true);
    await store.records.delete("doctor");
  } finally {
    await store.close();
  }
  return ok(`${settings.DATABASE_URL ? "PostgreSQL" : `SQLite in ${resolve(settings.DATA_DIR)}`} can be written.`);
}

export async function checkMcpServer(server: McpServer): Promise<Finding> {
  const connection = new (await import("../tools/mcp-connection.ts")).McpConnection(server);
  try {
    const names = (await connection.list()).map(({ name }) => name);
    const unknown = Array.isArray(server.autoApprove) ? server.autoApprove.filter((one) => !names.includes(one)) : [];
    if (unknown.length === 0) return ok(`It has ${names.length} tools.`);
    return warn(`autoApprove lists ${unknown.join(", ")}, but its tools are ${names.join(", ")}.`);
  } catch (error) {
    return fail(`${messageOf(error)}\nCorrect its ${server.url ? "url or headers" : "command, args or env"}.`);
  } finally {
    await connection.close();
  }
}
