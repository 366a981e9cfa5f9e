import type { Modes } from "../core/ports/mode.ts";
import { ask } from "./ask/index.ts";
import { plan } from "./plan/index.ts";
import { reminders } from "./reminders/index.ts";
import { research } from "./research/index.ts";

/** To add a mode, give it a folder and list it here. The first is the default. */
export const modes: Modes = [ask, plan, research, reminders];

export { agrees, declines } from "./replies.ts";
export { MOST_SCHEDULES } from "./schedule/confirm.ts";
export { offsetIn, zoneKey, zoneOf } from "./schedule/time-zone.ts";
