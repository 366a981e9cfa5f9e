import type { Command } from "../src/chat/command.ts";
import { ask } from "./ask.ts";
import { clear } from "./clear.ts";
import { help } from "./help.ts";
import { history } from "./history.ts";
import { stop } from "./stop.ts";

/** In the order that `help` lists them. */
export const commands: Command[] = [ask, stop, history, clear, help];
