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
  "@modelcontextprotocol": "tools/mcp",
  "@keyv": "store",
  pg: "store",
  bullmq: "store",
  undici: "http",
  mathjs: "tools/calculate",
};

/** From the top down. A folder may import those in later rows, and none in its own row or an earlier one. */
const layers = {
  "": [
    ["src/cli"],
    ["src/runtime"],
    ["commands"],
    ["src/chat"],
    ["src/library"],
    ["src/modes", "src/tools"],
    ["src/memory", "src/sandbox", "src/local-model", "src/reports"],
    ["src/models", "src/web", "src/citations", "src/tables"],
    ["src/documents", "src/pictures", "src/store", "src/http"],
    ["src/settings", "src/markdown", "src/isolate"],
    ["src/core"],
  ],
  "src/chat/": [["terminal", "reading", "changes"], ["intake", "discord", "slack"], ["delivery"]],
  "src/modes/": [["ask", "plan", "research", "reminders"], ["schedule"]],
  "src/core/": [["loop"], ["prompt"], ["ports"], ["thread"]],
};

const layerRules = Object.entries(layers).flatMap(([parent, rows]) =>
  rows.flatMap((row, index) =>
    row.map((folder) => {
      const barred = rows.slice(0, index + 1).flatMap((others) => others.filter((other) => other !== folder));
      return {
        name: `${parent}${folder}-imports-downwards`,
        comment: "A folder imports only from the layers below its own, types included.",
        from: { path: `^${parent}${folder}/` },
        to: { path: `^${parent}(${barred.join("|")})/` },
      };
    }),
  ),
);

/** @type {import("dependency-cruiser").IConfiguration} */
module.exports = {
  forbidden: [
    ...layerRules,
    {
      name: "core-stands-alone",
      comment: "The core imports only itself and zod; runtime/app.ts hands it everything else through ports.",
      from: { path: "^src/core/" },
      to: { pathNot: ["^src/core/", "node_modules/zod/"] },
    },
    {
      name: "modes-are-pure",
      comment: "A mode decides from the thread's state, so it imports nothing that reaches the outside world.",
      from: { path: "^src/modes/" },
      to: {
        pathNot: [
          "^src/(core|modes|citations|markdown)/",
          "^src/documents/(?!read|formats)",
          "node_modules/(zod|croner|chrono-node)/",
        ],
      },
    },
    {
      name: "modes-keep-their-insides",
      comment: "The rest of the product knows a mode only by its index.",
      from: { pathNot: "^src/modes/" },
      to: { path: "^src/modes/", pathNot: "/index\\.ts$" },
    },
    {
      name: "no-cycles",
      comment: "Within a folder, a cycle may pass through a type-only import, which is gone at run time.",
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
