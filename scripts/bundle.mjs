// Joins the compiled modules into dist/app, which is what runs and what is shipped. Node loads a few large files much
// faster than hundreds of small ones, and the libraries under devDependencies shrink to the parts that are used.
import { cpSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { build } from "rolldown";

const [COMPILED, APP] = ["dist/src", "dist/app"];
/** These run in processes and threads of their own, and are found by their paths. */
const STARTED_BY_PATH = /(?:^|\/)job\.js$|^isolate\/(?:child|watchdog)\.js$|^web\/search\/markup\.js$/;

const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const slashed = (path) => path.replaceAll(sep, "/");
const packageOf = (specifier) => /^(?:@[^/]+\/)?[^/]+/.exec(specifier)?.[0];
/** These are installed for their types, and bundled because every start needs them. */
const ALSO_BUNDLED = ["zod", "marked"];
const isInstalled = (specifier) =>
  !ALSO_BUNDLED.includes(packageOf(specifier)) && Object.hasOwn(dependencies, packageOf(specifier));

const byPath = readdirSync(COMPILED, { recursive: true })
  .map(slashed)
  .filter((path) => STARTED_BY_PATH.test(path));
const entries = ["cli/main.js", "index.js", ...byPath];

/** Wherever a module's code ends up, it keeps its own address, so that the paths beside it still hold. */
const keepAddresses = {
  name: "keep-addresses",
  transform(code, id) {
    const path = slashed(relative(COMPILED, id));
    if (path.startsWith("..")) return undefined;
    const address = `new URL("${APP}/${path}", import.meta.resolve("threadwright/package.json")).href`;
    return code.replaceAll("import.meta.url", address);
  },
};

/**
 * To import CommonJS, Node first scans its source for names, which slows start-up. An import would also be
 * hoisted above Discord's gateway proxy, which has to run first.
 */
const REQUIRED = ["discord.js", "@slack/bolt", "undici", "pino"];
const requireSdks = {
  name: "require-sdks",
  resolveId(specifier, importer) {
    if (!REQUIRED.includes(specifier)) return undefined;
    return importer.startsWith("\0") ? { id: specifier, external: true } : `\0${specifier}`;
  },
  load: (id) => (REQUIRED.includes(id.slice(1)) ? `module.exports = require("${id.slice(1)}");` : undefined),
};

rmSync(APP, { recursive: true, force: true });
const { output } = await build({
  input: Object.fromEntries(entries.map((path) => [path.slice(0, -3), join(COMPILED, path)])),
  platform: "node",
  external: (specifier) => isInstalled(specifier) && !REQUIRED.includes(specifier),
  plugins: [keepAddresses, requireSdks],
  logLevel: "warn",
  output: {
    dir: APP,
    chunkFileNames: "chunks/[name]-[hash].js",
    comments: { legal: true, annotation: false, jsdoc: false },
  },
});

cpSync("node_modules/pdfjs-dist/cmaps", join(APP, "cmaps"), { recursive: true });
const included = output.flatMap(({ moduleIds = [] }) => moduleIds.map((id) => slashed(id).split("node_modules/")));
for (const name of new Set(included.filter(({ length }) => length > 1).map((parts) => packageOf(parts.at(-1))))) {
  for (const file of readdirSync(join("node_modules", name)).filter((one) => /^(?:licen[cs]e|notice)/i.test(one)))
    cpSync(join("node_modules", name, file), join(APP, "licenses", name, file));
}
