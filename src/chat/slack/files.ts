import { setTimeout as sleep } from "node:timers/promises";
import type { webApi } from "@slack/bolt";
import type { Attachment } from "../../core/thread/place.ts";
import type { Settings } from "../../settings/index.ts";
import { downloadFile } from "../download.ts";
import { type FileData, isFailure, PlatformError, withRetries } from "../platform.ts";
import { fail } from "./errors.ts";
import { fileSchema, type Message } from "./messages.ts";

const NEEDS_SCOPE = "Slack did not hand over the file. Give the app the files:read scope, then reinstall it.";
const SHARE_PAUSES_MS = [100, 200, 400, 800, 1500, 2000];

/** In a Slack Connect channel, an event gives only a file's id. */
export async function attachmentOf(client: webApi.WebClient, given: Message["files"][number]): Promise<Attachment> {
  let file = given;
  if (given.id && given.file_access === "check_file_info") {
    const query = { file: given.id };
    const info = await withRetries(() => client.files.info(query).catch(fail)).catch((error: unknown) => {
      if (isFailure(error, "temporary")) throw error;
    });
    file = fileSchema.parse(info?.file ?? given);
  }
  const name = file.name ?? file.title ?? "file";
  // A canvas is served as a web page, from its second address.
  if (file.filetype === "quip" || file.filetype === "canvas")
    return {
      name: `${file.title ?? name}.html`,
      size: 0,
      mediaType: "text/html",
      url: file.url_private_download ?? "",
    };
  return {
    name,
    size: file.size ?? 0,
    mediaType: file.mimetype ?? "application/octet-stream",
    url: file.url_private ?? "",
    ...(file.vtt && { transcriptUrl: file.vtt }),
  };
}

/** Only these hosts get the token. A file that is linked from a cloud drive has another company's address. */
export function isSlackFile(url: string, apiUrl: string): boolean {
  const { origin = "" } = URL.parse(url) ?? {};
  return /^https:\/\/files(-origin)?\.slack\.com$/.test(origin) || origin === new URL(apiUrl).origin;
}

export async function download(settings: Settings, file: Attachment, signal: AbortSignal): Promise<Uint8Array> {
  const { SLACK_API_URL, SLACK_BOT_TOKEN } = settings;
  if (!file.url) throw new PlatformError("rejected", "Slack does not let the bot see that file. Upload a copy of it.");
  if (!isSlackFile(file.url, SLACK_API_URL))
    throw new PlatformError("rejected", "Slack does not hold that file itself. Upload a copy of it.");
  return downloadFile(settings, file.url, {
    signal,
    // On Enterprise Grid, a file redirects to a second host of Slack's, which wants the token too.
    headersFor: ({ href }) =>
      isSlackFile(href, SLACK_API_URL) ? { authorization: `Bearer ${SLACK_BOT_TOKEN}` } : undefined,
    check({ ok, status, headers, url }) {
      // Without the scope, Slack sends its sign-in page and calls that a success.
      const isPage = ok && headers.get("content-type")?.startsWith("text/html");
      const signIn = isPage && (file.mediaType !== "text/html" || !new URL(url).pathname.startsWith("/files"));
      if (signIn || status === 401 || status === 403) throw new PlatformError("closed", NEEDS_SCOPE);
    },
  });
}

/** Slack shows an upload some time after it accepts it. This waits a little for that, so that later posts come after. */
export async function upload(
  client: webApi.WebClient,
  files: FileData[],
  channel: string,
  thread?: string,
): Promise<void> {
  const file_uploads = files.map(({ name, bytes }) => ({ filename: name, file: Buffer.from(bytes) }));
  const destination = thread ? { channel_id: channel, thread_ts: thread } : { channel_id: channel };
  const completed = await client.filesUploadV2({ ...destination, file_uploads });
  const id = completed.files.at(-1)?.files?.at(-1)?.id;
  for (const pauseMs of SHARE_PAUSES_MS) {
    const info = id ? await client.files.info({ file: id }).catch(() => undefined) : undefined;
    if (!info || Object.keys(info.file?.shares ?? {}).length > 0) return;
    await sleep(pauseMs);
  }
}
