import { UserError } from "../../core/errors.ts";
import type { Attachment } from "../../core/thread/place.ts";
import { transcribe } from "../../models/transcription.ts";
import type { Settings } from "../../settings/index.ts";
import { type Platform, withRetries } from "../platform.ts";

const AUDIO_NAME = /\.(?:ogg|oga|opus|mp3|m4a|wav|flac)$/i;

export function isRecording({ mediaType, name, transcriptUrl }: Attachment): boolean {
  return mediaType.startsWith("audio/") || AUDIO_NAME.test(name) || transcriptUrl !== undefined;
}

/** The platform's own transcript comes first, since it costs nothing and sends the recording nowhere. */
export async function transcriptOf(
  { settings, platform }: { settings: Settings; platform?: Platform },
  attachment: Attachment,
  bytes: Uint8Array,
  signal: AbortSignal,
): Promise<string> {
  const url = attachment.transcriptUrl;
  const own =
    url &&
    (await withRetries(async () => platform?.download?.({ ...attachment, url }, signal), signal).catch(() => {}));
  const text =
    (own && spokenIn(new TextDecoder().decode(own))) || (await transcribe(settings, attachment.name, bytes, signal));
  if (!text.trim()) throw new UserError("I heard no words in that recording.");
  return text.replace(/\s+/g, " ").trim();
}

/** In WebVTT, a cue's words follow the line with its times. */
function spokenIn(vtt: string): string {
  const cues = vtt.split(/\r?\n\r?\n/).flatMap((block) => /-->.*\r?\n([\s\S]*)/.exec(block)?.[1] ?? []);
  return cues.map((cue) => cue.replace(/<[^<>]*>|^- /gm, "")).join(" ");
}
