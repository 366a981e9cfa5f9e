import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { messageOf } from "../../core/errors.ts";
import { createIsolate } from "../../isolate/index.ts";
import { chooseSandbox } from "../../sandbox/index.ts";
import type { McpServer } from "../../settings/config-file.ts";
import type { Settings } from "../../settings/index.ts";
import { openStore } from "../../store/index.ts";
import { enginesOf } from "../../web/search/engines.ts";
import { createSearch, type SearchEndpoints, searchSourcesOf } from "../../web/search/index.ts";
import { SearchError } from "../../web/search/merge.ts";
import { withTimeout } from "../../web/search/route.ts";
import { type CheckResult, fail, ok, quiet, warn } from "./check.ts";

const { signal } = new AbortController();
const QUERY = "ocean tides";

/** Tries each source, and each configured engine by itself, since a fallback would hide its failure. */
export async function checkSearch(settings: Settings, endpoints: SearchEndpoints = {}): Promise<CheckResult> {
  const isolate = createIsolate();
  const search = createSearch(settings, isolate, endpoints);
  const engines = enginesOf(settings, endpoints);
  const trials = searchSourcesOf(settings).flatMap((source) => {
    if (source === "web" && engines.length > 0) {
      return engines.map(({ name, search }) => {
        const searching = withTimeout(signal, (limited) => search(QUERY, limited));
        return judgeSearch(name, searching, "Correct that, or unset its setting.");
      });
    }
    const fix = `Check the network, or leave ${source} out of SEARCH_SOURCES.`;
    return judgeSearch(source === "web" ? "DuckDuckGo" : source, search(QUERY, signal, source), fix);
  });
  const findings = await Promise.all(trials).finally(isolate.close);
  const text = findings.map((finding) => finding.text).join("\n");
  if (findings.every(({ level }) => level === "ok")) return ok(text);
  return findings.every(({ level }) => level === "fail") ? fail(text) : warn(text);
}

async function judgeSearch(name: string, searching: Promise<unknown[]>, fix: string): Promise<CheckResult> {
  try {
    const results = await searching;
    return results.length > 0 ? ok(`${name} answers.`) : warn(`${name} found nothing for a common query. Check it.`);
  } catch (error) {
    const reason = error instanceof SearchError ? error.reasons : `${name}: ${messageOf(error) || "unreachable"}.`;
    return fail(`${reason} ${fix}`);
  }
}

export async function checkSandbox(settings: Settings): Promise<CheckResult> {
  const onChat = settings.DISCORD_TOKEN || settings.SLACK_BOT_TOKEN;
  if (settings.SANDBOX === "host" && onChat && settings.APPROVERS.length === 0) {
    return fail("SANDBOX=host would let anyone approve their own commands here. Set APPROVERS to people you trust.");
  }
  // The check has a folder of its own, to leave no workspace behind. A container may be able to mount no other place.
  await mkdir(settings.DATA_DIR, { recursive: true, mode: 0o700 });
  const DATA_DIR = await mkdtemp(join(settings.DATA_DIR, "doctor-"));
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

export async function checkStorage(settings: Settings): Promise<CheckResult> {
  const store = await openStore(settings, { log: quiet });
  try {
    await store.records.set("doctor", true);
    await store.records.delete("doctor");
  } finally {
    await store.close();
  }
  return ok(`${settings.DATABASE_URL ? "PostgreSQL" : `SQLite in ${resolve(settings.DATA_DIR)}`} can be written.`);
}

export async function checkMcpServer(server: McpServer, settings: Settings): Promise<CheckResult> {
  const connection = new (await import("../../tools/mcp/connection.ts")).McpConnection(server, settings);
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
