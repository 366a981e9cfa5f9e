import { z } from "zod";
import { UserError } from "../core/errors.ts";
import type { Settings } from "../settings/index.ts";
import { type Endpoint, endpointOf } from "./endpoint.ts";
import { explain, failureOf } from "./failure.ts";

const TIMEOUT_MS = 600_000;
const SERVED_BY = ["openai", "azure", "custom"];
const NOT_SET =
  "To have voice notes transcribed, the operator can set TRANSCRIPTION_MODEL, such as openai/gpt-4o-mini-transcribe, or with TRANSCRIPTION_URL a model on any OpenAI-compatible server.";

/** With its own address, the model's name is whatever that server calls it, and no other key goes there. */
function transcriptionEndpoint(settings: Settings): Endpoint {
  const { TRANSCRIPTION_MODEL: name, TRANSCRIPTION_URL: url, TRANSCRIPTION_API_KEY: key } = settings;
  if (!name) throw new UserError(NOT_SET);
  if (url) {
    const variables = { urlVariable: "TRANSCRIPTION_URL", keyVariable: "TRANSCRIPTION_API_KEY" };
    const base = url.replace(/\/(?:audio\/transcriptions\/?)?$/, "");
    return { name, provider: "custom", model: name.replace(/^custom\//, ""), url: base, key, ...variables };
  }
  if (SERVED_BY.some((provider) => name.startsWith(`${provider}/`))) return endpointOf(name, settings);
  throw new UserError(
    `TRANSCRIPTION_MODEL must start with ${SERVED_BY.join("/, ")}/, unless TRANSCRIPTION_URL names its server.`,
  );
}

export async function transcribe(
  settings: Settings,
  name: string,
  bytes: Uint8Array,
  signal: AbortSignal,
): Promise<string> {
  const endpoint = transcriptionEndpoint(settings);
  const client = (await import("./providers/openai-client.ts")).clientFor(endpoint, settings);
  const request = { model: endpoint.model, file: new File([bytes as Uint8Array<ArrayBuffer>], name) };
  const reply = await client.audio.transcriptions
    .create(request, { signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]) })
    .catch((error: unknown) => {
      throw new UserError(`It could not be transcribed. ${explain(failureOf(error), endpoint).message}`);
    });
  const text = z.object({ text: z.string() }).safeParse(reply).data?.text;
  if (text === undefined)
    throw new UserError(`${endpoint.name} gave no text. Set TRANSCRIPTION_MODEL to a speech model.`);
  return text;
}
