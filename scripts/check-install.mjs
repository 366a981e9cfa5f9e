// Installs the last commit outside the checkout, from a packed file and from a git URL, and asks each a question.
// Usage: npm run check:install [-- pack|git]
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { promisify } from "node:util";

const root = mkdtempSync(join(tmpdir(), "threadwright-install-"));
const source = join(root, "source");
// `npm run` describes this checkout in npm_* variables, which a user's own npm would not see.
const ours = /^npm_(package_|lifecycle_|command$|config_local_prefix$)/;
const userEnv = Object.fromEntries(Object.entries(process.env).filter(([name]) => !ours.test(name)));

async function run(cwd, [program, ...args], env = userEnv) {
  return (await promisify(execFile)(program, args, { cwd, env, maxBuffer: 2 ** 26 })).stdout;
}

async function check(name, spec, model) {
  const home = join(root, name);
  mkdirSync(home);
  // These are the commands of docs/deploy.md.
  await run(home, ["npm", "init", "--yes"]);
  await run(home, ["npm", "pkg", "set", "allowScripts.sqlite3=true", "--json"]);
  if (name === "git") writeFileSync(join(home, ".npmrc"), "allow-git=root\n");
  const started = Date.now();
  await run(home, ["npm", "install", "--no-audit", "--no-fund", spec]);
  const seconds = Math.round((Date.now() - started) / 1000);

  writeFileSync(join(home, ".env"), `MODEL=ollama/scripted\nOLLAMA_HOST=${model.url}\n`);
  const env = { PATH: process.env.PATH, HOME: home };
  const answer = await run(home, [join(home, "node_modules/.bin/threadwright"), "ask", "What is 17 * 23?"], env);
  assert.match(answer, /It is .*391/);
  assert.deepEqual(model.violations, []);
  const sizes = await run(home, ["sh", "-c", "du -sm node_modules; du -sm node_modules/* | sort -rn | head -8"]);
  console.log(`${name}: installed in ${seconds} s, and answered "${answer.trim()}". In MB:\n${sizes}`);

  const library = 'console.log(typeof (await import("threadwright")).defineTool)';
  assert.equal(await run(home, [process.execPath, "--input-type=module", "-e", library], env), "function\n");
}

let model;
try {
  await run(root, ["git", "clone", "--quiet", fileURLToPath(new URL("..", import.meta.url)), source]);
  // Packing needs the compiler, but not SQLite's native part.
  await run(source, ["npm", "ci", "--ignore-scripts", "--include=dev", "--no-audit", "--no-fund"]);
  await run(source, ["npm", "pack", "--pack-destination", root]);
  const standIn = { extends: "./tsconfig.json", include: ["test/stand-ins/model.ts"] };
  writeFileSync(join(source, "stand-in.json"), JSON.stringify(standIn));
  await run(source, [process.execPath, "node_modules/typescript/bin/tsc", "--noCheck", "-p", "stand-in.json"]);
  model = await (await import(pathToFileURL(join(source, "dist/test/stand-ins/model.js")))).startModel();
  model.script = ({ results: [result] }) =>
    result ? { text: `It is ${result}.` } : { calls: [["calculate", { expression: "17 * 23" }]] };

  const packed = readdirSync(root).find((name) => name.endsWith(".tgz"));
  const specs = { pack: join(root, packed), git: `git+${pathToFileURL(source)}` };
  const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(specs);
  for (const name of wanted) await check(name, specs[name] ?? assert.fail("Choose pack or git."), model);
} finally {
  model?.close();
  rmSync(root, { recursive: true, force: true });
}
