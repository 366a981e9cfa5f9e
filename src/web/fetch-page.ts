import { Agent, buildConnector, fetch } from "undici";
import { messageOf } from "../core/errors.ts";
import { MAX_FILE_BYTES } from "../core/ports/workspace.ts";
import type { RawDocument } from "../documents/formats/job.ts";
import { TOO_LARGE } from "../documents/read.ts";
import type { Guard } from "../http/guard.ts";

const SECONDS = 25;
const HEADERS = {
  "user-agent": "Mozilla/5.0 (compatible; Threadwright)",
  accept: "text/html,application/xhtml+xml,application/pdf,text/*;q=0.9,*/*;q=0.5",
};
const connector = buildConnector({});

/** Every connection, a redirect's too, goes to the address that the guard checked. TLS still verifies the name. */
export async function fetchPage(
  url: string,
  guard: Guard,
  signal: AbortSignal,
): Promise<RawDocument & { url: string }> {
  const dispatcher = new Agent({
    connect(options, done) {
      guard
        .resolve(options.hostname, Number(options.port) || (options.protocol === "https:" ? 443 : 80))
        .then((hostname) => connector({ ...options, hostname }, done))
        .catch((error: Error) => done(error, null));
    },
  });
  const timeout = AbortSignal.timeout(SECONDS * 1000);
  try {
    const response = await fetch(url, { dispatcher, headers: HEADERS, signal: AbortSignal.any([signal, timeout]) });
    if (!response.ok) throw new Error(`The site answered HTTP ${response.status}.`);
    if (Number(response.headers.get("content-length")) > MAX_FILE_BYTES) throw new Error(TOO_LARGE);
    const chunks: Uint8Array[] = [];
    let size = 0;
    // These are decoded bytes, so a small compressed body cannot grow past the limit.
    for await (const chunk of response.body ?? []) {
      size += chunk.length;
      if (size > MAX_FILE_BYTES) throw new Error(TOO_LARGE);
      chunks.push(chunk);
    }
    const mediaType = response.headers.get("content-type")?.toLowerCase();
    return { name: response.url, url: response.url, mediaType, bytes: Buffer.concat(chunks) };
  } catch (error) {
    signal.throwIfAborted();
    // All that fetch itself says is "fetch failed".
    const reason = timeout.aborted ? `It took more than ${SECONDS} s.` : messageOf((error as Error).cause ?? error);
    throw new Error(`${url} cannot be read. ${reason}`);
  } finally {
    await dispatcher.destroy();
  }
}
