// `npm run dev` runs this under Node's watch mode, so each change to the source is built and the program starts again.
await import("./ready.mjs");
if (!process.exitCode) await import("../dist/app/cli/main.js");
