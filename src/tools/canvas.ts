import { z } from "zod";
import type { Records } from "../core/ports/store.ts";
import { defineTool, type Tool } from "../core/ports/tool.ts";
import type { Isolate } from "../isolate/index.ts";
import { fileName, number } from "../pictures/fields.ts";
import { PICTURE_JOB, PICTURE_MS } from "../pictures/fit.ts";
import { parseOperation, shownOperation } from "../pictures/operations.ts";
import type { Drawing } from "../pictures/paint.ts";

const LIMITS = { side: 1568, operations: 2000, canvases: 20, name: 50, characters: 500_000 };
const group = "canvas";
const named = z.object({ name: z.string() });

/** A thread's canvases are one record, so each change is one atomic write. */
export function canvasTools(isolate: Isolate, records: Records): Tool[] {
  const keyOf = (name: string): string => name.trim().toLowerCase().normalize();
  const load = async (thread: string): Promise<Map<string, Drawing>> =>
    new Map(await records.get<[string, Drawing][]>(`${thread}:canvases`));
  const save = (thread: string, all: Map<string, Drawing>): Promise<unknown> =>
    records.set(`${thread}:canvases`, [...all]);
  const render = (drawing: Drawing, signal: AbortSignal): Promise<Uint8Array> =>
    isolate.run(PICTURE_JOB, { drawing }, { signal, timeoutMs: PICTURE_MS });

  function find(all: Map<string, Drawing>, name: string): Drawing {
    const drawing = all.get(keyOf(name));
    if (!drawing) throw new Error(`There is no canvas named "${name}". ${list(all)}`);
    return drawing;
  }

  return [
    defineTool({
      name: "canvas_draw",
      group,
      description:
        "Add to a canvas (new: 512×512). Points are [x,y] from the top left, or if polar [radius,degrees] from the centre. " +
        "rect: 2 corners. bezier: 3-4 points. size: circle radius or text height.",
      schema: named.extend({
        operations: z.array(shownOperation),
        width: number.optional(),
        height: number.optional(),
      }),
      effect: "once",
      async run({ name, operations, ...size }, { state, signal }) {
        const all = await load(state.id);
        const key = keyOf(name);
        const before = all.get(key) ?? { width: 512, height: 512, operations: [] };
        if (before.operations.length + operations.length > LIMITS.operations) {
          throw new Error(`A canvas holds at most ${LIMITS.operations} operations. Clear it or start another.`);
        }
        const { width = before.width, height = before.height } = size;
        const added = { width, height, operations: operations.map(parseOperation) };
        const after = { ...added, operations: [...before.operations, ...added.operations] };
        checkLimits(all.set(key, after), key, after);
        // Only the renderer knows which colours exist.
        await render({ ...added, width: 1, height: 1 }, signal);
        await save(state.id, all);
        return { text: `Drew on ${summary(key, after)}. Call canvas_view to post it.`, output: key };
      },
    }),
    defineTool({
      name: "canvas_view",
      group,
      description: "Post a canvas as a picture.",
      schema: named,
      effect: "repeatable",
      async run({ name }, { state, signal }) {
        const png = await render(find(await load(state.id), name), signal);
        const file = fileName(`canvas ${name}`, "canvas");
        return { text: `Posted the canvas as ${file}.`, output: file, picture: { name: file, png, forModel: true } };
      },
    }),
    defineTool({
      name: "canvas_read",
      group,
      description: "List a canvas's operations.",
      schema: named,
      effect: "none",
      async run({ name }, { state }) {
        const drawing = find(await load(state.id), name);
        const lines = drawing.operations.map((operation) => JSON.stringify(operation));
        return { text: [summary(keyOf(name), drawing), ...lines].join("\n"), output: `[${lines}]` };
      },
    }),
    defineTool({
      name: "canvas_list",
      group,
      description: "List the canvases.",
      schema: z.object({}),
      effect: "none",
      run: async (_, { state }) => ({ text: list(await load(state.id)) }),
    }),
    defineTool({
      name: "canvas_clear",
      group,
      description: "Make a canvas blank.",
      schema: named,
      effect: "repeatable",
      async run({ name }, { state }) {
        const all = await load(state.id);
        await save(state.id, all.set(keyOf(name), { ...find(all, name), operations: [] }));
        return { text: `Cleared ${name}.` };
      },
    }),
    defineTool({
      name: "canvas_delete",
      group,
      description: "Delete a canvas.",
      schema: named,
      effect: "repeatable",
      async run({ name }, { state }) {
        const all = await load(state.id);
        if (!all.delete(keyOf(name))) return { text: `There is no canvas named "${name}" now. ${list(all)}` };
        await save(state.id, all);
        return { text: `Deleted ${name}.` };
      },
    }),
  ];
}

function checkLimits(all: Map<string, Drawing>, name: string, { width, height }: Drawing): void {
  if (!name || name.length > LIMITS.name) throw new Error(`A canvas needs a name of 1 to ${LIMITS.name} characters.`);
  if (![width, height].every((side) => Number.isInteger(side) && side >= 1 && side <= LIMITS.side)) {
    throw new Error(`A canvas's width and height are whole numbers from 1 to ${LIMITS.side}.`);
  }
  if (all.size > LIMITS.canvases) throw new Error(`A thread holds at most ${LIMITS.canvases} canvases. Delete one.`);
  if (JSON.stringify([...all]).length > LIMITS.characters) {
    throw new Error(`A thread's canvases hold at most ${LIMITS.characters} characters. Clear or delete one.`);
  }
}

function summary(name: string, { width, height, operations }: Drawing): string {
  return `${name} (${width}×${height}, ${operations.length} operation${operations.length === 1 ? "" : "s"})`;
}

function list(all: Map<string, Drawing>): string {
  const summaries = [...all].map(([name, drawing]) => summary(name, drawing));
  return all.size ? `The canvases: ${summaries.join(", ")}.` : "This thread has no canvases.";
}
