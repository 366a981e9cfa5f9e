// npm runs this before it packs, after it installs a checkout, and when it installs from a git URL.
import { existsSync } from "node:fs";

const { npm_command: command } = process.env;
// ready.mjs itself runs `npm ci`, and whoever installs without the compiler does not want a build.
if (command === "pack" || (command !== "ci" && existsSync("node_modules/typescript"))) await import("./ready.mjs");
