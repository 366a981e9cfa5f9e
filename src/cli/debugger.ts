import colors from "picocolors";
import { tokenBar } from "../chat/delivery/token-bar.ts";
import { printable } from "../chat/terminal/screen.ts";
import { messageOf } from "../core/errors.ts";
import type { Services } from "../core/ports/services.ts";
import type { ModelStep, ToolsStep } from "../core/ports/step.ts";
import { promptFor } from "../core/prompt/prompt.ts";
import { type Event, is } from "../core/thread/events.ts";
import type { ThreadState } from "../core/thread/state.ts";

const PHASES = ["prompt", "reply", "action", "observation"];
const BOOKKEEPING = ["seen", "estimate", "room", "payer", "purpose", "opaque"];

export interface DebuggerIo {
  print(text: string): void;
  /** Gives nothing when the user has left or stopped the run. */
  read(prompt: string): Promise<string | undefined>;
}

/** `chat --step`: holds the driver before and after each model call and tool. */
export async function pauseAt(
  services: Services,
  io: DebuggerIo,
  state: ThreadState,
  step: ModelStep | ToolsStep,
  events?: Event[],
): Promise<void> {
  if (events?.length === 0 || state.run?.stoppedBy) return;
  const phase = (step.do === "model" ? 0 : 2) + (events ? 1 : 0);
  const subject = step.do === "model" ? "the model call" : step.calls.map(({ tool }) => tool.name).join(", ");
  io.print(`\n${drawLoop(phase)}\n${events ? "After" : "Before"} ${subject}.`);

  const prompt = (): ReturnType<typeof promptFor> =>
    promptFor(services, state, step.do === "model" && !events ? step : {});
  const pages: Record<string, () => Promise<string>> = {
    p: () => prompt().then(async ({ model, request }) => JSON.stringify(await model.wire(request), undefined, 2)),
    r: async () => {
      const latest = events ?? state.run?.log.filter(is("reply")).slice(-1) ?? [];
      const shown = latest.map((event) =>
        JSON.stringify(event, (key, value) => (BOOKKEEPING.includes(key) ? undefined : value), 2),
      );
      return shown.join("\n") || "No reply yet.";
    },
    t: async () => tokenBar(await prompt()),
  };
  for (;;) {
    const key = (await io.read(colors.dim("Enter goes on · p prompt · r reply · t tokens › ")))?.trim().toLowerCase();
    const page = key && Object.hasOwn(pages, key) ? pages[key] : undefined;
    if (!key) return;
    io.print(page ? printable(await page().catch(messageOf)) : "Type p, r or t, or just press Enter.");
  }
}

function drawLoop(current: number): string {
  const boxes = PHASES.map((name, index) =>
    index === current ? colors.inverse(colors.bold(`[${name}]`)) : ` ${name} `,
  );
  const width = PHASES.map((name) => ` ${name} `).join("─▶").length + 2;
  return `┌─▶${boxes.join("─▶")}─┐\n└${"─".repeat(width + 1)}┘`;
}
