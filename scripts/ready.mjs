// Runs before `npm start` and `npm test`, so that both work in a fresh clone. It can rely on nothing but Node.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const SOURCE_FOLDERS = ["src", "commands"];
const BUNDLER = "scripts/bundle.mjs";
const BUILD_STAMP = "dist/app/.built-from";

const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));
const toStderr = { stdio: ["ignore", 2, 2] };

function checkNode() {
  const needed = readJson("package.json").engines.node.replace(">=", "");
  if (process.versions.node.localeCompare(needed, "en", { numeric: true }) >= 0) return;
  throw new Error(
    `Threadwright needs Node.js ${needed} or later, and this is ${process.versions.node}.\n` +
      "Install a newer one from https://nodejs.org and try again.",
  );
}

/** npm records what it installed only once it has finished, so an interrupted install does not count. */
function isInstalled() {
  if (!existsSync("node_modules/.package-lock.json")) return false;
  const installed = readJson("node_modules/.package-lock.json").packages;
  return Object.entries(readJson("package-lock.json").packages).every(([path, locked]) =>
    installed[path] ? installed[path].version === locked.version : path === "" || locked.optional,
  );
}

function install() {
  console.error("Installing dependencies...");
  // This goes through a shell, because on Windows npm is a batch file.
  if (spawnSync("npm ci --include=dev --no-audit --no-fund", { ...toStderr, shell: true }).status === 0) return;
  throw new Error("The dependencies could not be installed.\nFix what npm reports above, then try again.");
}

/** sqlite3's installer never tries the binary that it downloads, and that needs a newer glibc than Debian 12 has. */
function ensureSqlite() {
  const loads = () => spawnSync(process.execPath, ["-e", 'require("sqlite3")']).status === 0;
  if (loads()) return;
  console.error("sqlite3 has no binary that loads on this system. Compiling one, which takes a few minutes...");
  spawnSync("npm explore sqlite3 -- npm run rebuild", { ...toStderr, shell: true });
  if (loads()) return;
  throw new Error(
    "sqlite3 could not be compiled.\nInstall Python, make and a C++ compiler (on Debian or Ubuntu: " +
      "apt-get install python3 make g++), fix anything else that is reported above, then try again.",
  );
}

function filesIn(folder, ending) {
  const names = existsSync(folder) ? readdirSync(folder, { recursive: true }) : [];
  return names.filter((name) => name.endsWith(ending)).map((name) => join(folder, name));
}

function runBuildStep(...args) {
  if (spawnSync(process.execPath, args, toStderr).status === 0) return;
  throw new Error("The build failed.\nFix what is reported above, then try again.");
}

function build() {
  const sources = SOURCE_FOLDERS.flatMap((folder) => filesIn(folder, ".ts")).filter((path) => !path.endsWith(".d.ts"));
  const outputs = sources.map((path) => join("dist", path.replace(/ts$/, "js")));
  const hash = createHash("sha256");
  const inputs = ["tsconfig.json", "package-lock.json", BUNDLER, ...sources];
  for (const path of inputs) hash.update(path).update(readFileSync(path));
  const stamp = hash.digest("hex");
  if ([BUILD_STAMP, ...outputs].every(existsSync) && readFileSync(BUILD_STAMP, "utf8") === stamp) return;

  console.error("Building...");
  rmSync(BUILD_STAMP, { force: true });
  runBuildStep("node_modules/typescript/bin/tsc", "--noCheck");
  // The compiler leaves behind the output of a deleted source.
  const built = SOURCE_FOLDERS.flatMap((folder) => filesIn(join("dist", folder), ".js"));
  for (const path of built) if (!outputs.includes(path)) rmSync(path);
  runBuildStep(BUNDLER);
  writeFileSync(BUILD_STAMP, stamp);
}

try {
  process.chdir(fileURLToPath(new URL("..", import.meta.url)));
  checkNode();
  if (!isInstalled()) install();
  // Packing needs only the build.
  if (process.env.npm_lifecycle_event !== "prepare") ensureSqlite();
  build();
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
