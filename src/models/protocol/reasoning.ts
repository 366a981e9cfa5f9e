const WORDS = "think|thinking|thought|thoughts|reasoning|reflection|scratchpad";
const OPEN = String.raw`<(?:seed:)?(?:${WORDS})>|\[THINK\]|<\|channel>thought|<\|channel\|>analysis<\|message\|>`;
const CLOSE = String.raw`</(?:seed:)?(?:${WORDS})>|\[/THINK\]|<channel\|>|<\|end\|>(?=<\|start\|>)`;

/** A tag between quotes or backticks is being talked about. */
export const REASONING_TAG = new RegExp(
  `(?!(?<=[\`"'])[<[][^>\\]]{1,20}[>\\]][\`"'<])(?:(?<open>${OPEN})|${CLOSE})`,
  "gi",
);

export interface Separated {
  visible: string;
  reasoning: string[];
  /** Reasoning that runs to the end of the reply. The model may have forgotten to close it before acting. */
  unclosed?: string;
  /** The chat template opened the reasoning, so only its closing tag is in the reply. */
  openedByTemplate: boolean;
}

/** `callSpan` finds the first call in a text. A tag inside that call is part of its input. */
export function separateReasoning(
  content: string,
  callSpan: (text: string) => { start: number; end: number } | undefined,
): Separated {
  const result: Separated = { visible: "", reasoning: [], openedByTemplate: false };
  let from = 0;
  let opened: RegExpExecArray | undefined;
  let call: { start: number; end: number } | undefined;
  for (const tag of content.matchAll(REASONING_TAG)) {
    if (!opened && !call && content.slice(from, tag.index).trim()) {
      const span = callSpan(content.slice(from)) ?? { start: 0, end: 0 };
      call = { start: from + span.start, end: from + span.end };
    }
    if (opened ? tag.groups?.open : call && call.start < tag.index && tag.index < call.end) continue;
    const text = content.slice(from, tag.index);
    if (tag.groups?.open) result.visible += text;
    else if (opened) result.reasoning.push(text);
    else {
      result.openedByTemplate ||= from === 0;
      result.reasoning.push(result.visible + text);
      result.visible = "";
    }
    opened = tag.groups?.open ? tag : undefined;
    from = tag.index + tag[0].length;
  }
  const rest = content.slice(from);
  // A tag in mid-sentence that is never closed is only being mentioned, as in "the <think> tag".
  const mentioned = opened && /\w $/.test(result.visible.slice(-2)) && /^[ ,.]/.test(rest);
  if (opened && !mentioned) return { ...result, unclosed: rest };
  return { ...result, visible: result.visible + (opened?.[0] ?? "") + rest };
}
