import type { Command } from "../src/chat/intake/command.ts";
import type { Library } from "../src/library/index.ts";
import type { Memory } from "../src/memory/index.ts";
import { ask } from "./ask.ts";
import { brief } from "./brief.ts";
import { catchup } from "./catchup.ts";
import { clear } from "./clear.ts";
import { config } from "./config.ts";
import { confirm, dispute } from "./dispute.ts";
import { exportCommand } from "./export.ts";
import { files } from "./files.ts";
import { help } from "./help.ts";
import { history } from "./history.ts";
import { inspect } from "./inspect.ts";
import { libraryCommand } from "./library.ts";
import { memoryCommand } from "./memory.ts";
import { plan } from "./plan.ts";
import { query } from "./query.ts";
import { remind } from "./remind.ts";
import { research } from "./research.ts";
import { resume } from "./resume.ts";
import { sources } from "./sources.ts";
import { status } from "./status.ts";
import { stop } from "./stop.ts";
import { usage } from "./usage.ts";
import { watch } from "./watch.ts";

/** In the order that `help` lists them. */
export function allCommands(memory: Memory, library: Library): Command[] {
  const runs = [ask, plan, research, watch, remind, stop, resume, status, usage];
  const knowledge = [
    catchup,
    query,
    brief,
    confirm,
    dispute,
    sources,
    memoryCommand(memory),
    libraryCommand(library),
    files,
  ];
  return [...runs, ...knowledge, history, inspect, exportCommand, config, clear, help];
}
