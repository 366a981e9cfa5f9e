import { messageOf } from "../core/errors.ts";
import { PlatformError } from "./platform.ts";

const LARGEST_MB = 25;
const TIMEOUT_MS = 120_000;

/** Fetches an attachment, counting the bytes that really come. `check` may refuse the response first. */
export async function downloadFile(
  url: string,
  request: { signal: AbortSignal; headers?: Record<string, string> },
  check?: (response: Response) => void,
): Promise<Uint8Array> {
  const ended = new AbortController();
  const timer = setTimeout(() => ended.abort(new Error("it took too long")), TIMEOUT_MS);
  try {
    const response = await fetch(url, { ...request, signal: AbortSignal.any([request.signal, ended.signal]) });
    const { ok, status, body } = response;
    if (status === 429 || status >= 500) throw new Error(`HTTP ${status}`);
    check?.(response);
    if (!ok) throw new PlatformError("missing", `The file is no longer there (HTTP ${status}). Attach it again.`);
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of body ?? []) {
      size += chunk.length;
      if (size > LARGEST_MB * 2 ** 20)
        throw new PlatformError("rejected", `The file is over the limit of ${LARGEST_MB} MB.`);
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  } catch (error) {
    if (error instanceof PlatformError || request.signal.aborted) throw error;
    throw new PlatformError("temporary", `The file could not be downloaded (${messageOf(error)}).`);
  } finally {
    clearTimeout(timer);
    ended.abort();
  }
}
