// Measures every row of docs/performance.md and docs/growth.md, or those named: npm run bench -- step disk
import { execFileSync, execSync } from "node:child_process";
import { existsSync } from "node:fs";
import { cpus, loadavg } from "node:os";
import { fileURLToPath } from "node:url";

const ROWS = {
  step: "loops",
  concurrent: "loops",
  disk: "loops",
  stream: "loops",
  hello: "requests",
  requests: "requests",
  start: "process",
  mention: "process",
  stored: "process",
  tables: "files",
  documents: "files",
  attachment: "growth-inputs",
  limits: "growth-inputs",
  reread: "growth-inputs",
  pages: "growth-inputs",
  crowded: "growth-inputs",
  findings: "growth-threads",
  notes: "growth-threads",
  chatter: "growth-threads",
  mentions: "growth-threads",
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(ROWS);
const unknown = names.find((name) => !Object.hasOwn(ROWS, name));
if (unknown) {
  console.error(`There is no row called ${unknown}. The rows are ${Object.keys(ROWS).join(", ")}.`);
  process.exit(1);
}

process.chdir(fileURLToPath(new URL(".", import.meta.url)));
const toStderr = { stdio: ["ignore", 2, 2] };
if (!existsSync("node_modules/.package-lock.json")) execSync("npm ci --no-audit --no-fund", toStderr);
execFileSync(process.execPath, ["../node_modules/typescript/bin/tsc"], toStderr);

const { cleanUp } = await import("./harness.mjs");
const load = () => loadavg()[0].toFixed(2);
console.log(`Node ${process.version}; ${cpus().length} x ${cpus()[0]?.model}; load average ${load()}`);
for (const name of names) {
  console.log(`\n${name}`);
  const rows = await import(`./rows/${ROWS[name]}.mjs`);
  console.table(await rows[name]().finally(cleanUp));
}
console.log(`\nLoad average ${load()}`);
