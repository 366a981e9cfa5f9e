import { afterAll, beforeEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { OPEN_ACCESS } from "../../src/chat/intake/access.ts";
import { createTerminal } from "../../src/chat/terminal/platform.ts";
import type { DriverEvent } from "../../src/core/thread/events.ts";
import { type AppOptions, startApp } from "../../src/runtime/app.ts";
import { createLog } from "../../src/runtime/log.ts";
import { parseSettings } from "../../src/settings/index.ts";
import { openStore } from "../../src/store/index.ts";
import { needsPostgres, type Postgres, startPostgres } from "../postgres.ts";
import { eventually } from "../stand-ins/loopback.ts";
import { message, open } from "../store/contract.ts";
import { emptyFolder } from "../store/folder.ts";

// The pauses between tries pass at once.
vi.mock("node:timers/promises", async (original) => {
  const timers = await original<typeof import("node:timers/promises")>();
  return {
    ...timers,
    setTimeout: (_ms: number, value: unknown, options: object) => timers.setTimeout(1, value, options),
  };
});

const KEY = "sk-0123456789abcdef";
const result = (text: string) => ({ type: "result", callId: "1", status: "ok", text }) as DriverEvent;

async function start(variables: Record<string, string>, options: Partial<AppOptions> = {}) {
  const settings = parseSettings({ DATA_DIR: emptyFolder(), MODEL_API_KEY: KEY, ...variables });
  const app = await startApp({
    settings,
    model: "custom/unused",
    platforms: [],
    access: OPEN_ACCESS,
    serves: () => false,
    log: createLog("silent"),
    ...options,
  });
  onTestFinished(app.stop);
  return { app, settings, journal: app.services.journal };
}

async function expectSecretsHidden(variables: Record<string, string>) {
  const { journal, settings } = await start(variables);
  await journal.append("a", [message("1", { text: `My key is ${KEY}.` })]);
  expect(await journal.commit("a", [result(KEY)], 1)).toMatchObject([{ event: { text: "[secret]" } }]);
  const stored = await (await open(settings)).journal.read("a");
  expect(stored).toMatchObject([{ event: { text: "My key is [secret]." } }, { event: { text: "[secret]" } }]);
}

describe("the app on SQLite", () => {
  it("stores no secret in the journal", () => expectSecretsHidden({}));

  it("has let go of its lock when a second call to stop returns", async () => {
    const { app, settings } = await start({}, { lock: "bot" });
    const first = app.stop();
    await app.stop();
    await expect(app.services.records.get("any")).rejects.toThrow();
    await (await openStore(settings, { lock: "bot" })).close();
    await first;
  });
});

describe("the app on PostgreSQL", () => {
  let server: Postgres;
  needsPostgres();
  beforeEach(async () => {
    server ??= await startPostgres();
  });
  afterAll(() => server?.close());

  it("stores no secret in the journal", async () =>
    expectSecretsHidden({ DATABASE_URL: await server.createDatabase() }));

  it("tries again to store a tool's result, and gives up on a failure that lasts", { timeout: 20_000 }, async () => {
    const { journal, settings } = await start({ DATABASE_URL: await server.createDatabase() });
    const { sql } = await open(settings);
    await sql("CREATE SEQUENCE tries");
    await sql("ALTER TABLE journal ADD CONSTRAINT flaky CHECK (nextval('tries') > 3 AND thread <> 'never')");
    expect(await journal.commit("soon", [result("kept")], 0)).toHaveLength(1);
    await expect(journal.commit("never", [result("lost")], 0)).rejects.toThrow(/flaky/);
  });

  it("disconnects and stops, without ending the process, when another has taken its lock", async () => {
    const exit = vi.spyOn(process, "exit").mockImplementation(() => undefined as never);
    onTestFinished(() => exit.mockRestore());
    const platform = { ...createTerminal(undefined), stop: vi.fn(async () => {}) };
    const DATABASE_URL = await server.createDatabase();
    const { app, journal, settings } = await start({ DATABASE_URL }, { lock: "bot", platforms: [platform] });

    await (await open(settings)).transaction(async (sql) => {
      await sql(`SELECT pg_terminate_backend(pid), pg_advisory_xact_lock(hashtext('bot'), 1)
                 FROM pg_locks WHERE locktype = 'advisory' AND objid = 1`);
      await eventually("the app to notice", () => platform.stop.mock.calls.length + exit.mock.calls.length);
    });
    expect(exit).not.toHaveBeenCalled();
    expect((await app.displaced).message).toContain("Another process");
    await eventually("the store to close", () => journal.read("a").then(() => false, Boolean));
    expect(platform.stop).toHaveBeenCalledOnce();
  });
});
