import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { createLog } from "../../src/log.ts";
import { localQueue } from "../../src/store/local-queue.ts";
import { openSqlite } from "../../src/store/sqlite.ts";
import { storeContract } from "./contract.ts";

function emptyFolder() {
  const folder = mkdtempSync(join(tmpdir(), "threadwright-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

describe("SQLite", () => {
  storeContract(() => {
    const folder = emptyFolder();
    return {
      async connect() {
        const store = await openSqlite(folder);
        onTestFinished(store.close);
        return store;
      },
      queue: (job) => localQueue(job, createLog("silent")),
    };
  });

  it("names the file and the fix when DATA_DIR cannot be used", async () => {
    const file = join(emptyFolder(), "a-file");
    writeFileSync(file, "");
    await expect(openSqlite(file)).rejects.toThrow(/threadwright\.sqlite.*DATA_DIR/s);
  });

  it("rejects a read that fails, rather than calling the record missing", async () => {
    const store = await openSqlite(emptyFolder());
    await store.close();
    await expect(store.records.get("a:key")).rejects.toThrow();
  });
});
