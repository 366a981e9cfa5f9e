import type { Sandbox } from "../core/ports/sandbox.ts";
import type { Records } from "../core/ports/store.ts";
import type { Tool } from "../core/ports/tool.ts";
import type { Workspace } from "../core/ports/workspace.ts";
import type { Isolate } from "../isolate/index.ts";
import type { Memory } from "../memory/index.ts";
import { documentMaker } from "../reports/index.ts";
import { writeDocumentTool } from "../reports/tool.ts";
import type { Settings } from "../settings/index.ts";
import { queryTableTool } from "../tables/tool.ts";
import { createPageReader } from "../web/page.ts";
import { createSearch, searchSourcesOf } from "../web/search/index.ts";
import { calculateTool } from "./calculate/index.ts";
import { canvasTools } from "./canvas.ts";
import { chartTool } from "./chart.ts";
import { fileTools } from "./files.ts";
import { javascriptTool } from "./javascript/index.ts";
import { memoryTools } from "./memory.ts";
import { pythonTools } from "./python/index.ts";
import { readMoreTool } from "./read-more.ts";
import { readPageTool } from "./read-page.ts";
import { searchTool } from "./search.ts";
import { shellTool } from "./shell.ts";
import { think } from "./think.ts";

interface ToolParts {
  settings: Settings;
  records: Records;
  isolate: Isolate;
  workspace: Workspace;
  memory: Memory;
  sandbox?: Sandbox;
}

/** In the order that the model is shown them. */
export function builtInTools({ settings, records, isolate, workspace, memory, sandbox }: ToolParts): Tool[] {
  // A result that nobody chose to read is not worth one of Tavily's credits.
  const readResult = createPageReader({ isolate, records, settings: { ...settings, TAVILY_API_KEY: undefined } });
  const makeDocument = documentMaker(isolate, workspace);
  const writeDocument = writeDocumentTool(makeDocument, workspace, records);
  return [
    think,
    calculateTool(isolate),
    searchTool(createSearch(settings, isolate), readResult, searchSourcesOf(settings)),
    readPageTool({ isolate, records, settings }),
    ...(sandbox ? [shellTool(sandbox)] : []),
    readMoreTool(records),
    javascriptTool(isolate),
    ...(sandbox ? pythonTools(sandbox, settings) : []),
    ...fileTools(workspace, isolate, records, writeDocument),
    writeDocument,
    queryTableTool({ workspace, isolate }, makeDocument),
    chartTool({ workspace, isolate }),
    ...memoryTools(memory),
    ...canvasTools(isolate, records),
  ];
}
