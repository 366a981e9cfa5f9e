import type { Output } from "../adapter.ts";

type Fields = Record<string, unknown>;

/** What Gemini, DeepSeek and OpenRouter need back. `extras` holds each call's unknown fields, by its position. */
export interface ChatOpaque {
  extras?: Fields[];
  reasoning_content?: string;
  reasoning_details?: Fields[];
}

interface CallDelta extends Fields {
  index?: number | null;
  id?: string | null;
  function?: { name?: string | null; arguments?: string | Fields | null };
}

interface Delta {
  content?: string | null;
  refusal?: string | null;
  reasoning?: string | null;
  reasoning_content?: string | null;
  reasoning_details?: Fields[] | null;
  tool_calls?: CallDelta[] | null;
}

/** Chat Completions as servers really send it: any part may be missing. */
export interface Chunk {
  choices?: { delta?: Delta; message?: Delta; finish_reason?: string | null }[];
  usage?: {
    prompt_tokens?: number;
    completion_tokens?: number;
    total_tokens?: number;
    prompt_tokens_details?: { cached_tokens?: number } | null;
    cost?: unknown;
  } | null;
}

type PartialCall = Output["calls"][number] & { index: CallDelta["index"]; extra: Fields };

const ENDS: Record<string, Output["end"]> = { length: "length", content_filter: "refused" };

/** Gemini leaves out the index, or repeats it, so a new id with a name also starts a call. */
function addCall(calls: PartialCall[], { index, id, function: part, type: _, ...extra }: CallDelta): void {
  let call = calls.findLast((open) => (typeof index === "number" ? open.index === index : !id || open.id === id));
  if (!call || (id && part?.name && call.id && id !== call.id)) {
    call = { index, id: "", name: "", json: "", extra: {} };
    calls.push(call);
  }
  call.id ||= id ?? "";
  call.name ||= part?.name ?? "";
  const piece = part?.arguments ?? "";
  call.json += typeof piece === "string" ? piece : JSON.stringify(piece);
  Object.assign(call.extra, present(extra));
}

function present(fields: Fields): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null && value !== ""));
}

/** OpenRouter streams each block of reasoning in pieces, and its signature covers the whole. */
function addDetail(details: Fields[], piece: Fields): void {
  const last = details.at(-1);
  const field = piece.type === "reasoning.summary" ? "summary" : "text";
  if (!last || last.type !== piece.type || last.index !== piece.index || piece.type === "reasoning.encrypted") {
    details.push({ ...piece });
  } else Object.assign(last, present(piece), { [field]: `${last[field] ?? ""}${piece[field] ?? ""}` });
}

function usageFrom(usage: NonNullable<Chunk["usage"]>): Output["usage"] {
  const input = usage.prompt_tokens ?? 0;
  const cached = usage.prompt_tokens_details?.cached_tokens;
  // Gemini counts thinking in the total alone.
  const output = Math.max(usage.completion_tokens ?? 0, (usage.total_tokens ?? 0) - input);
  return { input, output, ...(cached ? { cached } : {}), ...(typeof usage.cost === "number" && { cost: usage.cost }) };
}

/** The SDK's own `.stream()` helper loses calls that have no index, and all but the last piece of reasoning. */
export async function readChunks(
  chunks: AsyncIterable<Chunk> | Chunk[],
  onToken: (text: string) => void,
): Promise<Output> {
  const calls: PartialCall[] = [];
  const output: Output = { text: "", reasoning: "", calls };
  const opaque: ChatOpaque = {};
  for await (const { choices, usage } of chunks) {
    if (usage) output.usage = usageFrom(usage);
    const { message, delta = message, finish_reason } = choices?.[0] ?? {};
    if (finish_reason && finish_reason !== "error") output.end = ENDS[finish_reason] ?? "complete";
    if (!delta) continue;
    const text = delta.content || delta.refusal || "";
    const reasoning = delta.reasoning_content || delta.reasoning || "";
    output.text += text;
    output.reasoning += reasoning;
    if (delta.reasoning_content) opaque.reasoning_content = output.reasoning;
    for (const piece of delta.reasoning_details ?? []) {
      opaque.reasoning_details ??= [];
      addDetail(opaque.reasoning_details, piece);
    }
    for (const piece of delta.tool_calls ?? []) addCall(calls, piece);
    // An opening chunk with only a role may come long before the first token.
    if (text || reasoning || delta.tool_calls?.length) onToken(text);
  }
  if (calls.some(({ extra }) => Object.keys(extra).length > 0)) opaque.extras = calls.map(({ extra }) => extra);
  return Object.keys(opaque).length > 0 ? { ...output, opaque } : output;
}
