import { MAX_FILE_BYTES } from "../core/ports/workspace.ts";
import type { RawDocument } from "../documents/formats/job.ts";
import { TOO_LARGE } from "../documents/read.ts";
import type { Guard } from "../http/guard.ts";
import { httpClient, type ProxySettings, readBody, reasonOf } from "../http/index.ts";

const SECONDS = 25;
const HEADERS = {
  "user-agent": "Mozilla/5.0 (compatible; Threadwright)",
  accept: "text/html,application/xhtml+xml,application/pdf,text/*;q=0.9,*/*;q=0.5",
};

/** Downloads a page or file whose address the bot does not trust. */
export async function fetchPage(
  url: string,
  guard: Guard,
  signal: AbortSignal,
  settings: ProxySettings,
): Promise<RawDocument & { url: string }> {
  const timeout = AbortSignal.timeout(SECONDS * 1000);
  try {
    const options = { guard, headers: HEADERS, signal: AbortSignal.any([signal, timeout]) };
    const response = await httpClient(settings).fetch(url, options);
    if (!response.ok) {
      await response.body?.cancel();
      const passing = response.status === 429 || response.status >= 500;
      throw new Error(`The site answered HTTP ${response.status}.${passing ? " It may work later." : ""}`);
    }
    const bytes = await readBody(response, MAX_FILE_BYTES);
    if (!bytes) throw new Error(TOO_LARGE);
    const mediaType = response.headers.get("content-type")?.toLowerCase();
    return { name: response.url, url: response.url, mediaType, bytes };
  } catch (error) {
    signal.throwIfAborted();
    throw new Error(`${url} cannot be read. ${timeout.aborted ? `It took more than ${SECONDS} s.` : reasonOf(error)}`);
  }
}
