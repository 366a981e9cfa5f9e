import type { Modes } from "../core/ports/mode.ts";
import { ask } from "./ask/index.ts";
import { plan } from "./plan/index.ts";
import { research } from "./research/index.ts";

export const modes: Modes = [ask, plan, research];
