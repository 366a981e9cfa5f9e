import { spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";

const BAD_BINARY = 'throw new Error("version GLIBC_2.38 not found")';
const lockfile = (packages: object) => JSON.stringify({ packages: { "": {}, ...packages } });

/** A small project with the real script and the real compiler, and an npm that only records what it is asked. */
function project() {
  const root = mkdtempSync(join(tmpdir(), "ready-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const write = (path: string, text: string) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text, { mode: 0o755 });
  };
  cpSync("scripts/ready.mjs", join(root, "scripts/ready.mjs"));
  write("scripts/bundle.mjs", '(await import("node:fs")).cpSync("dist/src", "dist/app", { recursive: true });');
  write("package.json", '{ "engines": { "node": ">=20.3" } }');
  write("package-lock.json", lockfile({ "node_modules/a": { version: "1.0.0" } }));
  write("tsconfig.json", '{ "compilerOptions": { "rootDir": ".", "outDir": "dist", "lib": ["es5"] } }');
  write("src/main.ts", "export const answer: number = 1;");
  write("node_modules/typescript/bin/tsc", `require(${JSON.stringify(resolve("node_modules/typescript/bin/tsc"))})`);
  write("node_modules/sqlite3/index.js", "");
  write("bin/npm", '#!/bin/sh\necho "npm $*"\n/bin/cp package-lock.json node_modules/.package-lock.json');
  const env = { PATH: join(root, "bin"), NODE_ENV: "production" };
  return {
    root,
    write,
    run: (more = {}) =>
      spawnSync(process.execPath, [join(root, "scripts/ready.mjs")], { env: { ...env, ...more }, encoding: "utf8" }),
  };
}

describe.skipIf(process.platform === "win32")("the script that runs before npm start", () => {
  test("installs and builds a fresh clone, speaks only on stderr, and is silent the second time", () => {
    const { root, run } = project();
    expect(run()).toMatchObject({ status: 0, stdout: "", stderr: expect.stringContaining("npm ci --include=dev") });
    expect(existsSync(join(root, "dist/src/main.js"))).toBe(true);
    expect(run()).toMatchObject({ status: 0, stdout: "", stderr: "" });
  });

  test("installs again only when the lockfile asks for something that is not installed", () => {
    const { write, run } = project();
    write(
      "node_modules/.package-lock.json",
      lockfile({ "node_modules/a": { version: "1.0.0" }, "node_modules/b": {} }),
    );
    write(
      "package-lock.json",
      lockfile({ "node_modules/a": { version: "1.0.0" }, "node_modules/c": { optional: true } }),
    );
    expect(run().stderr).toBe("Building...\n");
    write("package-lock.json", lockfile({ "node_modules/a": { version: "1.0.1" } }));
    expect(run().stderr).toContain("npm ci");
  });

  test("rebuilds a changed source and removes the output of a deleted one", () => {
    const { root, write, run } = project();
    write("dist/commands/gone.js", "");
    run();
    write("src/main.ts", "export const answer = 42;");
    run();
    expect(readFileSync(join(root, "dist/app/main.js"), "utf8")).toContain("42");
    expect(existsSync(join(root, "dist/commands/gone.js"))).toBe(false);
  });

  test("compiles sqlite3 once when its binary does not load, but not in order to pack", () => {
    const { write, run } = project();
    write("node_modules/sqlite3/index.js", BAD_BINARY);
    expect(run({ npm_lifecycle_event: "prepare" }).status).toBe(0);
    write("bin/npm", '#!/bin/sh\necho "npm $*"\n: > node_modules/sqlite3/index.js');
    expect(run()).toMatchObject({ status: 0, stdout: "", stderr: expect.stringContaining("npm run rebuild") });
    expect(run()).toMatchObject({ status: 0, stderr: "" });
  });

  test.each([
    ["a failed compile of sqlite3", "node_modules/sqlite3/index.js", BAD_BINARY, "Install Python, make"],
    ["an old Node", "package.json", '{ "engines": { "node": ">=100.1" } }', "needs Node.js 100.1 or later"],
    ["a failed install", "bin/npm", "#!/bin/sh\nexit 1", "could not be installed"],
    ["a failed build", "src/main.ts", "export const = ;", "The build failed"],
  ])("ends with a plain message after %s", (_what, path, text, message) => {
    const { write, run } = project();
    write(path, text);
    const { status, stderr } = run();
    expect(status).toBe(1);
    expect(stderr).toContain(message);
    expect(stderr).not.toContain("    at ");
  });
});
