// biome-ignore lint/suspicious/noExplicitAny: request bodies are whatever the client sent
export type Json = any;

export interface Said {
  role: string;
  text: string;
  /** The ids of an assistant turn's calls. */
  calls?: string[];
  /** The id of the call that a result answers. */
  callId?: string;
  images?: number;
}

export interface Prompt {
  system: string;
  /** Without the system prompt. Every result has the role `tool`. */
  messages: Said[];
  tools: string[];
  schema?: Json;
  stop?: string[];
}

export interface Turn extends Prompt {
  provider: string;
  body: Json;
  headers: Json;
  /** The whole prompt as text. */
  all: string;
  /** The text after the last assistant message. */
  latest: string;
  /** Tool results and Observation messages, oldest first. */
  results: string[];
  /** The prompt's size by the stand-in's count: four characters a token. */
  tokens: number;
  /** The client hung up before the reply was complete. */
  cancelled: boolean;
}

export interface Reply {
  text?: string;
  /** An empty piece sends nothing, so an async iterable can pause a stream anywhere. */
  chunks?: Iterable<string> | AsyncIterable<string>;
  reasoning?: string;
  /** Anthropic only: it thinks this before each call after the first. */
  thinksAgain?: string;
  /** Anthropic only: fields of the last event, such as `stop_reason` and `stop_details`. */
  ending?: object;
  /** Arguments given as a string are sent as they are, broken or not. */
  calls?: [name: string, args: Json][];
  /** How many of the prompt's tokens came from the provider's cache. */
  cached?: number;
  /** Ends at the output limit. */
  cutOff?: boolean;
  /** An HTTP failure, with `error` as its message. */
  status?: number;
  /** With no `status`, it arrives inside the stream, after any text. */
  error?: string;
  /** More fields of the error object, such as `code` and `param`. */
  details?: object;
  headers?: Record<string, string>;
  /** After the text and calls, the stream ends with no last event (`quietly`), or the socket is cut (`abruptly`). */
  breaks?: "quietly" | "abruptly";
  /** Sent as it is, for shapes that no other field gives. */
  raw?: { type: string; body: string };
}

/** A reply, ready to be written in a provider's own events. */
export interface Answer extends Pick<Reply, "reasoning" | "thinksAgain" | "ending" | "cached" | "cutOff" | "breaks"> {
  turn: Turn;
  pieces: AsyncIterable<string>;
  calls: { id: string; name: string; json: string }[];
  /** An error body to end with. */
  failure?: Json;
  output: number;
  /** Returns a signature for this reasoning, which only this provider's `check` will accept. */
  sign(reasoning: string): string;
}

export interface Dialect {
  contentType: string;
  read(body: Json): Prompt;
  /** Yields each rule of this provider that the request breaks. `signed` gives the reasoning behind a signature. */
  check(turn: Turn, signed: (signature: string) => string | undefined): Iterable<string>;
  /** What only some models reject. A client cannot know that beforehand, so it breaks no rule by trying. */
  unsupported?(turn: Turn): string | undefined;
  error(provider: string, status: number, message: string, details?: object): Json;
  overflow(provider: string, tokens: number, window: number): Reply;
  stream(answer: Answer): AsyncIterable<string>;
}

export const textOf = (content: Json): string =>
  Array.isArray(content) ? content.map((part) => part.text ?? "").join("") : (content ?? "");

export const countOf = (content: Json, type: string) =>
  Array.isArray(content) ? content.filter((part) => part.type === type).length : 0;

/** The value and everything inside it, keys included. */
export const everythingIn = (value: Json): Json[] =>
  typeof value === "object" && value ? [value, ...Object.entries(value).flat().flatMap(everythingIn)] : [value];

export const halves = (text: string) => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];

export const event = (data: Json) => `${data.type ? `event: ${data.type}\n` : ""}data: ${JSON.stringify(data)}\n\n`;

export function splitSystem(messages: Said[]) {
  const system = messages.filter(({ role }) => role === "system").map(({ text }) => text);
  return { system: system.join("\n"), messages: messages.filter(({ role }) => role !== "system") };
}
