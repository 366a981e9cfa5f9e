import type { Command } from "../src/chat/command.ts";
import { ask } from "./ask.ts";
import { clear } from "./clear.ts";
import { config } from "./config.ts";
import { help } from "./help.ts";
import { history } from "./history.ts";
import { inspect } from "./inspect.ts";
import { status } from "./status.ts";
import { stop } from "./stop.ts";

/** In the order that `help` lists them. */
export const commands: Command[] = [ask, stop, status, history, inspect, config, clear, help];
