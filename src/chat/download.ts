import { joinBytes } from "../core/pace.ts";
import { MAX_FILE_BYTES } from "../core/ports/workspace.ts";
import { type FetchOptions, httpClient, type ProxySettings, reasonOf } from "../http/index.ts";
import { PlatformError } from "./platform.ts";

const TIMEOUT_MS = 120_000;

interface Download extends Pick<FetchOptions, "headersFor"> {
  signal: AbortSignal;
  /** May refuse the response, by throwing, before its body is read. */
  check?(response: Response): void;
}

/** Fetches an attachment once, and counts the bytes that really arrive. */
export async function downloadFile(
  settings: ProxySettings,
  url: string,
  { signal, headersFor, check }: Download,
): Promise<Uint8Array> {
  const ended = new AbortController();
  const timer = setTimeout(() => ended.abort(new Error("it took too long")), TIMEOUT_MS);
  try {
    const options = { headersFor, signal: AbortSignal.any([signal, ended.signal]) };
    const response = await httpClient(settings).fetch(url, options);
    const { ok, status, body, headers } = response;
    if (status === 408 || status === 429 || status >= 500)
      throw notNow(`HTTP ${status}`, Number(headers.get("retry-after")) * 1000 || undefined);
    check?.(response);
    if (!ok) throw new PlatformError("missing", `The file is no longer there (HTTP ${status}). Attach it again.`);
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of body ?? []) {
      size += chunk.length;
      if (size > MAX_FILE_BYTES)
        throw new PlatformError("rejected", `The file is over the limit of ${MAX_FILE_BYTES / 2 ** 20} MB.`);
      chunks.push(chunk);
    }
    return await joinBytes(chunks);
  } catch (error) {
    throw error instanceof PlatformError || signal.aborted ? error : notNow(reasonOf(error));
  } finally {
    clearTimeout(timer);
    ended.abort();
  }
}

function notNow(reason: string, retryAfterMs?: number): PlatformError {
  return new PlatformError("temporary", `The file could not be downloaded (${reason}). Attach it again.`, retryAfterMs);
}
