// The patterns that the reader and the stream filter share. Every repetition is bounded, so no reply makes them slow.

/** A chat template's own token, leaked into the text. */
export const SPECIAL_TOKEN = String.raw`<[|｜][\w/▁]{1,32}[|｜]?>|<\w{1,32}\|>|<(?:start|end)_of_turn>`;

/** Says that a call follows, in any model family's spelling. */
export const CALL_MARKER = [
  "<[|｜]?(?:start_)?(?:tool|function)[_▁-]?(?:calls?|use|code|request)[\\w▁]{0,20}[|｜]?>",
  String.raw`<\|python_(?:tag|start)\|>|\[TOOL_(?:CALLS|REQUEST)\]|\bfunctools(?=\[)`,
  String.raw`(?:<\|channel\|>\w{1,12} )?\bto=(?=functions\.)|\x60{3}tool_(?:code|call)`,
  "(?=<(?:function|invoke|tool)(?:=| name=))",
].join("|");

/** A ReAct label, plain, bold, numbered or as a heading. */
export function label(words: string): string {
  return String.raw`(?:[*_]{0,2}(?:${words})(?: ?\d{1,2})?[*_]{0,2} ?[:：](?:[*_]{1,2}(?=\s))?)`;
}

export const LINE_START = String.raw`^[ \t#]{0,8}(?:\d\. )?`;
export const THOUGHT = label("thought");
export const ACTION = label("action");
export const ACTION_INPUT = label("(?:action|tool)[ _]?input|input|arguments|args|parameters");
export const OBSERVATION = label("observation");
export const FINAL_ANSWER = label("final[ _]answer");
export const ANSWER = label("answer");

export function anyOf(names: string[]): string {
  return names.map((name) => name.replace(/[^\w]/g, (mark) => (mark === "-" ? mark : "."))).join("|");
}
