/** Where each vendor's SDK may be imported. */
const sdkHomes = {
  "discord.js": "chat/discord",
  "@discordjs": "chat/discord",
  "@slack": "chat/slack",
  openai: "models",
  "@anthropic-ai": "models",
  ollama: "models|local-model",
  "duck-duck-scrape": "web",
  e2b: "sandbox",
  "@modelcontextprotocol": "tools|mcp",
  "@keyv": "store",
  pg: "store",
  bullmq: "store",
  mathjs: "isolate",
};

/** @type {import("dependency-cruiser").IConfiguration} */
module.exports = {
  forbidden: [
    {
      name: "core-stands-alone",
      comment: "The core imports only itself and zod; app.ts hands it everything else through ports.",
      from: { path: "^src/core/" },
      to: { pathNot: ["^src/core/", "node_modules/zod/"] },
    },
    {
      name: "modes-are-pure",
      comment: "A mode decides from the thread's state, so it imports nothing that reaches the outside world.",
      from: { path: "^src/modes/" },
      to: {
        pathNot: ["^src/(core|modes|citations|markdown)/", "^src/documents/(?!read)", "node_modules/(zod|croner)/"],
      },
    },
    {
      name: "no-cycles",
      comment: "A cycle may pass through a type-only import, which is gone at run time.",
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ["type-only", "type-import"] } },
    },
    { name: "imports-resolve", from: {}, to: { couldNotResolve: true } },
    ...Object.entries(sdkHomes).map(([sdk, home]) => ({
      name: `${sdk}-stays-home`,
      comment: `Import ${sdk} only in src/(${home}).`,
      from: { pathNot: `^src/(${home})/` },
      to: { path: `node_modules/${sdk}/` },
    })),
  ].map((rule) => ({ ...rule, severity: "error" })),
  options: {
    doNotFollow: { path: "node_modules" },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "node", "default"] },
  },
};
