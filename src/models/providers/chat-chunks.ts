import type { OnToken, Output } from "../adapter.ts";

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

/** Mistral and some gateways send content as a list of parts, with the reasoning in parts of its own. */
type Content = string | Part[] | null;

interface Part {
  type?: string;
  text?: string;
  thinking?: Content;
  summary?: Content;
}

interface Delta {
  content?: Content;
  refusal?: string | null;
  reasoning?: string | null;
  reasoning_content?: string | null;
  reasoning_details?: Fields[] | null;
  tool_calls?: CallDelta[] | null;
}

/** Chat Completions as servers really send it: any part may be missing. */
export interface Chunk {
  error?: unknown;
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

function endOf(reason: string): Output["end"] {
  // OpenRouter and DeepSeek say in this way that the reply broke off.
  if (reason === "error" || reason === "insufficient_system_resource") return undefined;
  // Gemini adds the filter's name.
  if (reason.startsWith("content_filter")) return "refused";
  return reason === "length" ? "length" : "complete";
}

function textIn(content: Content | undefined): string {
  if (!Array.isArray(content)) return content ?? "";
  return content.map((part) => (isReasoning(part) ? "" : (part.text ?? ""))).join("");
}

function reasoningIn(content: Content | undefined): string {
  const parts = Array.isArray(content) ? content.filter(isReasoning) : [];
  return parts.map(({ thinking, summary, text }) => textIn(thinking ?? summary ?? text)).join("");
}

function isReasoning({ type = "" }: Part): boolean {
  return /thinking|reasoning/.test(type);
}

/** Gemini leaves out the index, or repeats it, so a new id with a name also starts a call. Gives the text that it added. */
function addCall(calls: PartialCall[], { index, id, function: part, type: _, ...extra }: CallDelta): string {
  let call = calls.findLast((open) => (typeof index === "number" ? open.index === index : !id || open.id === id));
  if (!call || (id && part?.name && call.id && id !== call.id)) {
    call = { index, id: "", name: "", json: "", extra: {} };
    calls.push(call);
  }
  call.id ||= id ?? "";
  call.name ||= part?.name ?? "";
  const given = part?.arguments ?? "";
  const piece = typeof given === "string" ? given : JSON.stringify(given);
  call.json += piece;
  Object.assign(call.extra, present(extra));
  return piece;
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
export async function readChunks(chunks: AsyncIterable<Chunk>, onToken: OnToken): Promise<Output> {
  const calls: PartialCall[] = [];
  const output: Output = { text: "", reasoning: "", calls };
  const opaque: ChatOpaque = {};
  for await (const { choices, usage, error } of chunks) {
    if (error) throw Object.assign(new Error("the stream reported an error"), { error });
    if (usage) output.usage = usageFrom(usage);
    const { message, delta = message, finish_reason } = choices?.[0] ?? {};
    if (finish_reason) output.end = endOf(finish_reason);
    if (!delta) continue;
    const text = textIn(delta.content) || delta.refusal || "";
    const reasoning = delta.reasoning_content || delta.reasoning || reasoningIn(delta.content);
    output.text += text;
    output.reasoning += reasoning;
    if (delta.reasoning_content) opaque.reasoning_content = output.reasoning;
    for (const piece of delta.reasoning_details ?? []) {
      opaque.reasoning_details ??= [];
      addDetail(opaque.reasoning_details, piece);
    }
    const written = (delta.tool_calls ?? []).map((piece) => addCall(calls, piece));
    // An opening chunk with only a role may come long before the first token.
    if (text || reasoning || written.length > 0) onToken(text, reasoning + written.join(""));
  }
  if (calls.some(({ extra }) => Object.keys(extra).length > 0)) opaque.extras = calls.map(({ extra }) => extra);
  return Object.keys(opaque).length > 0 ? { ...output, opaque } : output;
}
