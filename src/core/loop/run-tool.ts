import { messageOf } from "../errors.ts";
import type { Image } from "../messages.ts";
import { redacted } from "../parts.ts";
import { isOnSmallModel, type Services } from "../ports/services.ts";
import type { ReadyCall } from "../ports/step.ts";
import type { ToolContext, ToolResult } from "../ports/tool.ts";
import { OUTPUT_CHARS } from "../ports/tool.ts";
import { excerpt } from "../prompt/excerpt.ts";
import type { Event, EventOf, SourceExtract } from "../thread/events.ts";
import { failure, unknownIfStarted } from "../thread/results.ts";
import { openCall, type ThreadState } from "../thread/state.ts";
import { head } from "../tokens.ts";
import { citing } from "./cite.ts";
import { payerOf } from "./daily-budget.ts";
import { sideModel } from "./side-model.ts";

/** The results of one reply's calls share this fraction of the history limit. The bounds are in tokens. */
const RESULTS = { share: 0.3, least: 200, most: 8000 };
const DISPLAY_CHARS = 4000;

/** A call's result, and whatever its tool journals with it. */
type CallEvents = [EventOf<"progress"> | (EventOf<"result"> & Pick<ToolResult, "body">), ...Event[]];

/** Gives every call a result, or its next part. When a tool fails, its error is the result that the model reads. */
export async function runTools(
  services: Services,
  state: ThreadState,
  calls: ReadyCall[],
  signal: AbortSignal,
): Promise<Event[]> {
  const share = (state.historyLimit * RESULTS.share) / (state.run?.open.length || 1);
  const maxTokens = Math.floor(Math.min(Math.max(share, RESULTS.least), RESULTS.most));
  const small = isOnSmallModel(services, state);
  const { cite, events: sources } = citing(services, state);
  const outcomes = calls.map(async (ready) => {
    const { focus, parts } = openCall(state, ready.call.id) ?? {};
    const extracts: SourceExtract[] = [];
    const citeAndExtract: ToolContext["cite"] = async (source) => {
      const number = await cite(source, ready.tool.name);
      const sentences = focus && (await services.extract(services.redact(source.text), focus.question));
      if (sentences) extracts.push({ source: number, sentences });
      return number;
    };
    const [result, ...events] = await runTool(services, ready, {
      state,
      signal,
      maxTokens,
      small,
      focus,
      parts,
      cite: citeAndExtract,
      model: sideModel(services, state, payerOf(state), signal),
    });
    if (result.type === "progress") return [result];
    if (focus) Object.assign(result, { extracts, text: result.display ?? head(result.text, RESULTS.least) });
    // Secrets are hidden before the text is cut, so that no part of one is left at the edge of an excerpt.
    result.text = services.redact(result.text);
    const whole = result.output ?? result.text;
    const body = result.body && (await redacted(result.body, services.redact));
    delete result.body;
    result.text = await excerpt(services.records, state, result.callId, result.text, maxTokens, body);
    result.output =
      state.run?.traits.keepsOutput && whole !== result.text ? whole.slice(0, OUTPUT_CHARS + 1) : undefined;
    result.display &&= result.display.slice(0, DISPLAY_CHARS);
    return [result, ...events];
  });
  const events = (await Promise.all(outcomes)).flat();
  return [...sources, ...events];
}

async function runTool(services: Services, { call, tool, args }: ReadyCall, context: ToolContext): Promise<CallEvents> {
  const { signal, state } = context;
  try {
    signal.throwIfAborted();
    const { failed, picture, cursor, events = [], ...shown } = await tool.run(args, context);
    signal.throwIfAborted();
    if (cursor !== undefined) {
      const paid = { usage: context.model?.usage, payer: payerOf(state) };
      return [{ type: "progress", callId: call.id, text: shown.text, display: shown.display, cursor, ...paid }];
    }
    const posted = picture ? await post(services, state, call.id, picture) : [];
    return [{ type: "result", callId: call.id, status: failed ? "failed" : "ok", ...shown }, ...events, ...posted];
  } catch (error) {
    if (!signal.aborted) return [failure(call, "failed", messageOf(error))];
    const stopped = failure(call, "stopped", "the run was stopped before this finished.");
    return [unknownIfStarted({ call, started: tool.effect === "once" }, stopped)];
  }
}

async function post(
  { workspace, records }: Services,
  { id }: ThreadState,
  callId: string,
  { name, png, forModel }: NonNullable<ToolResult["picture"]>,
): Promise<Event[]> {
  const posted: Event = { type: "files", files: [await workspace.write(id, name, png)] };
  if (!forModel) return [posted];
  const image = `${id}:image:${callId}`;
  await records.set(image, { mediaType: "image/png", base64: Buffer.from(png).toString("base64") } satisfies Image);
  return [posted, { type: "note", text: `[The picture ${name}]`, image }];
}
