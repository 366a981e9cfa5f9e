// A fresh data folder and stand-ins for E2B and Docker for each test.
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import type { CommandOptions, Sandbox } from "../../src/core/ports/sandbox.ts";
import { chooseSandbox } from "../../src/sandbox/index.ts";
import { createWorkspace } from "../../src/sandbox/workspace.ts";
import { parseSettings } from "../../src/settings/index.ts";
import { needs, needsBubblewrap } from "../needs.ts";
import { installEngine } from "../stand-ins/container.ts";
import { startE2b } from "../stand-ins/e2b.ts";

export const GUARDED = ["bubblewrap", "container"];
export const KINDS = [...GUARDED, "host", "e2b"];

/** With these set, the contract's containers run on a real Docker or Podman in place of the stand-in. */
const { TEST_CONTAINER_ENGINE: CONTAINER_ENGINE, TEST_CONTAINER_IMAGE: CONTAINER_IMAGE } = process.env;
const REAL_ENGINE = CONTAINER_ENGINE ? { CONTAINER_ENGINE, CONTAINER_IMAGE } : {};

export function needsSandbox(kind: string) {
  if (GUARDED.includes(kind)) needsBubblewrap();
  if (kind === "container") needs(["/usr/bin/python3", "--version"], "Install python3.");
  const gnu = "find /dev/null -printf '' && timeout 9 ps -s $$ -p $$";
  if (kind === "e2b") needs(["bash", "-c", gnu], "The E2B stand-in needs GNU find, timeout and ps, as on Linux.");
}

export function scratchFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "sandbox-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export async function openSandbox(SANDBOX: string, more: Record<string, string> = {}) {
  const DATA_DIR = scratchFolder();
  const e2b = await startE2b();
  onTestFinished(e2b.close);
  const engine = installEngine(scratchFolder());
  const settings = parseSettings({ SANDBOX, DATA_DIR, ...e2b.env, ...engine.env, ...REAL_ENGINE, ...more });
  const sandbox = (await chooseSandbox(settings)).sandbox as Sandbox;
  const workspace = createWorkspace(settings);
  return {
    settings,
    sandbox,
    workspace,
    e2b,
    engine,
    /** Thread a's workspace on the host. */
    folder: join(DATA_DIR, "workspaces/a"),
    run: (command: string, options: Partial<CommandOptions> = {}, thread = "a") =>
      sandbox.run(thread, command, { network: false, signal: new AbortController().signal, ...options }),
    read: async (path: string) => Buffer.from(await workspace.read("a", path)).toString(),
    write: (path: string, text: string) => workspace.write("a", path, Buffer.from(text)),
    list: async () => (await workspace.list("a")).map(({ path }) => path),
  };
}
