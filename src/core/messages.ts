export interface Call {
  id: string;
  name: string;
  args: Record<string, unknown>;
}

export interface Image {
  mediaType: string;
  base64: string;
}

/** JSON that one provider needs back with an assistant turn (reasoning, signatures). Other providers ignore it. */
export interface Opaque {
  /** `provider/name` of the model that wrote it. */
  model: string;
  data: unknown;
}

export type Message =
  | { role: "user"; text: string; images?: Image[] }
  | { role: "assistant"; text: string; calls: Call[]; opaque?: Opaque }
  | { role: "tool"; callId: string; name: string; text: string };

export type JsonSchema = Record<string, unknown>;

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function requiredOf({ required }: JsonSchema): string[] {
  return Array.isArray(required) ? required : [];
}

/** An object with all of these properties, and no others. */
export function objectSchema(properties: Record<string, unknown>): JsonSchema {
  return { type: "object", properties, required: Object.keys(properties), additionalProperties: false };
}

export interface ToolSpec {
  name: string;
  description: string;
  parameters: JsonSchema;
}

export interface Usage {
  /** The whole prompt, cached tokens included. */
  input: number;
  output: number;
  cached?: number;
  /** In US dollars. Absent when the price is unknown. */
  cost?: number;
}

/** Of two calls to one model. */
export function sumOf(earlier: Usage | undefined, later: Usage): Usage {
  if (!earlier) return later;
  const cost = later.cost === undefined ? undefined : later.cost + (earlier.cost ?? 0);
  return { input: earlier.input + later.input, output: earlier.output + later.output, cost };
}

export interface ModelReply {
  /** The answer, or the thought beside the calls. Never reasoning, labels or call syntax. */
  text: string;
  reasoning?: string;
  /** An id may be empty or repeated; the driver makes them unique. */
  calls: Call[];
  /** Set when the reply cannot be used. It then has no calls. */
  problem?: {
    /** What to tell the model, specific to its mistake. */
    correction: string;
    /** The server kept the model's output to itself, so a correction would not help. */
    swallowed?: boolean;
  };
  /** What the model wrote, when that differs from `text`. */
  raw?: string;
  /** The reply reached the output limit. */
  cutOff?: boolean;
  opaque?: Opaque;
  usage: Usage;
}
