import { UserError } from "../core/errors.ts";
import type { Image } from "../core/messages.ts";
import type { Isolate } from "../isolate/index.ts";
import { jobAt } from "../isolate/job.ts";
import { formatOf, headerOf } from "./header.ts";

export const PICTURE_JOB = jobAt<typeof import("./job.ts")>("./job.ts", import.meta.url);
const MAX_MEGAPIXELS = 52;
export const PICTURE_MS = 20_000;

/** An attachment at a size that every provider takes. Its bytes decide its format, never its name. */
export async function fitImage(isolate: Isolate, bytes: Uint8Array, signal: AbortSignal): Promise<Image> {
  try {
    const header = headerOf(bytes);
    if (!header) {
      const format = formatOf(bytes);
      const what = format ? `That picture is in the ${format} format, and` : "That is";
      throw new UserError(`${what} not a PNG, JPEG, GIF or WebP image. Save it as one of those.`);
    }
    if (header.pixels > MAX_MEGAPIXELS * 1e6) {
      throw new UserError(`That image has more than ${MAX_MEGAPIXELS} megapixels. Scale it down and send it again.`);
    }
    if (!header.whole) throw new UserError("That image is damaged: its end is missing. Send it again.");
    const fitted = await isolate.run(PICTURE_JOB, { image: bytes }, { signal, timeoutMs: PICTURE_MS });
    return { mediaType: headerOf(fitted)?.mediaType ?? "image/png", base64: Buffer.from(fitted).toString("base64") };
  } catch (error) {
    if (error instanceof UserError || signal.aborted) throw error;
    throw new UserError("That image could not be read: it may be damaged. Save it again and resend it.", {
      cause: error,
    });
  }
}
