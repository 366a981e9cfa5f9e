import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { defineConfig } from "vitest/config";

/** Importing one of these starts a process, the whole agent or a chat platform, or needs a system program. */
const SLOW_IMPORT = /^node:child_process$|\/isolate\/index|\/in-process|\/stand-ins\/(?:discord|slack)/;

const read = (file: string) => readFileSync(file, "utf8");

/** Looks through the test's own imports, and those of the helpers under test/ that it uses. */
function isSlow(test: string): boolean {
  const files = new Set([test]);
  for (const file of files) {
    for (const [, name] of read(file).matchAll(/^import (?!type )[^;]*?"([^"]+)";/gm)) {
      const path = name.startsWith(".") ? join(dirname(file), name).replaceAll(sep, "/") : name;
      if (SLOW_IMPORT.test(path)) return true;
      if (/^test\/.*\.(?:ts|mjs)$/.test(path)) files.add(path);
    }
  }
  return false;
}

/** A mocked module must not reach another file's tests, so only such a file pays to load every module afresh. */
function projectOf(test: string): string {
  return /\bvi\.(?:mock|doMock|resetModules)\(/.test(read(test)) ? "mocking" : isSlow(test) ? "slow" : "fast";
}

const tests = readdirSync("test", { recursive: true, encoding: "utf8" })
  .map((path) => `test/${path.replaceAll(sep, "/")}`)
  .filter((path) => path.endsWith(".test.ts") && !/^test\/(?:live|soak)\//.test(path));

export default defineConfig({
  test: {
    // More than there are cores on a small machine, because scenarios spend much of their time waiting.
    maxWorkers: 4,
    projects: ["fast", "mocking", "slow"].map((name) => ({
      test: {
        name,
        include: tests.filter((test) => projectOf(test) === name),
        isolate: name === "mocking",
        // Where bubblewrap is missing, no test may turn to the machine's own Docker or Podman.
        env: { CONTAINER_ENGINE: "/no/container/engine" },
        setupFiles: "test/reset.ts",
        // These guard against a hang, and are no check of speed.
        testTimeout: 90_000,
        hookTimeout: 90_000,
      },
    })),
  },
});
