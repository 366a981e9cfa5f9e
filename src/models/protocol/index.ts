import type { ModelReply, ToolSpec } from "../../core/messages.ts";
import type { Model, ModelRequest } from "../../core/ports/model.ts";
import { callSpan } from "./locate.ts";
import { correctionFor, Mistake, type Protocol } from "./mistakes.ts";
import { answerOf, type Reading, readPlain, readReply } from "./read.ts";
import { type Separated, separateReasoning } from "./reasoning.ts";
import { asConstrained, asText } from "./request.ts";
import { withoutLikelyReasoning, withoutReasoning, withoutSyntax } from "./stream.ts";

/** These families' chat templates write the tag that opens the reasoning, so the reply starts inside it. */
const OPENS_REASONING = /\br1\b|qwq|thinking/i;

/** Gives any wire-level model tool calls, and replies that are free of reasoning, labels and call syntax. */
export function withProtocol(model: Model, setting: "auto" | Protocol): Model {
  // Such a reply has no opening tag, so its reasoning can be hidden while it streams only if we expect it.
  let startsInReasoning: boolean | undefined = OPENS_REASONING.test(model.name) || undefined;

  async function protocolInUse(): Promise<Protocol> {
    if (setting !== "auto") return setting;
    return (await model.profile()).nativeTools ? "native" : "text";
  }

  return {
    name: model.name,
    profile: () => model.profile(),
    wire: async (request) => model.wire(rewrite(request, await protocolInUse())),

    async complete(request, signal, onText) {
      const protocol = await protocolInUse();
      const tools = callable(request);
      let shown = "";
      const show = (piece: string): void => {
        const text = shown ? piece : piece.trimStart();
        shown += text;
        if (text) onText?.(text);
      };
      const prose = tools.length > 0 ? withoutSyntax(show, tools) : show;
      const filter =
        startsInReasoning === undefined ? withoutLikelyReasoning(prose) : withoutReasoning(prose, startsInReasoning);
      const streams = onText && !isConstrained(request);
      const raw = await model.complete(rewrite(request, protocol), signal, streams ? filter : undefined);

      const content = separateReasoning(raw.text, (text) => callSpan(text, tools));
      if (raw.text && !raw.cutOff) startsInReasoning = content.openedByTemplate;
      const reply = interpret(raw, content, request, protocol);
      if ((shown || reply.calls.length === 0) && reply.text.startsWith(shown)) show(reply.text.slice(shown.length));
      return reply;
    },
  };
}

/** The tools whose calls are looked for in the reply. */
function callable({ tools, unlisted = [], schema }: ModelRequest): ToolSpec[] {
  return schema ? [] : [...tools, ...unlisted];
}

function isConstrained(request: ModelRequest): boolean {
  return Boolean(request.constrained) && callable(request).length > 0;
}

function rewrite(request: ModelRequest, protocol: Protocol): ModelRequest {
  if (isConstrained(request)) return asConstrained(request);
  return protocol === "text" ? asText(request) : request;
}

function interpret(raw: ModelReply, content: Separated, request: ModelRequest, protocol: Protocol): ModelReply {
  let reading: Reading = { text: "", calls: [] };
  let { problem } = raw;
  try {
    if (!problem) reading = read(raw, content, request, protocol);
  } catch (error) {
    if (!(error instanceof Mistake)) throw error;
    const offered = request.toolChoice === "none" || request.schema ? [] : request.tools;
    problem = { correction: correctionFor(error, protocol, offered) };
  }
  const reasoning = [raw.reasoning, ...content.reasoning, content.unclosed, reading.thought]
    .map((part) => part?.trim())
    .filter(Boolean)
    .join("\n\n");
  return {
    ...raw,
    text: reading.text,
    calls: reading.calls,
    ...(problem && { problem }),
    ...(reasoning && { reasoning }),
    ...(raw.text !== reading.text && { raw: raw.text }),
  };
}

function read(raw: ModelReply, content: Separated, request: ModelRequest, protocol: Protocol): Reading {
  const tools = callable(request);
  if (tools.length === 0) return readPlain(content, raw);
  const reading = readReply(content, raw, tools, protocol);
  if (isConstrained(request) && reading.text.startsWith("{") && reading.text === content.visible.trim()) {
    const answer = answerOf(reading.text);
    if (answer.text !== reading.text) return answer;
    throw new Mistake({ kind: raw.cutOff ? "cutOff" : "noAction" });
  }
  if (request.toolChoice !== "none" || reading.calls.length === 0) return reading;
  if (raw.calls.length > 0 && reading.text) return { text: reading.text, calls: [] };
  throw new Mistake({ kind: "toolsOff" });
}
