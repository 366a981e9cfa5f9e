import type { Attachment } from "../../core/thread/place.ts";
import type { Settings } from "../../settings/index.ts";
import { downloadFile } from "../download.ts";
import { PlatformError } from "../platform.ts";
import type { Message } from "./messages.ts";

const FILE_HOST = "https://files.slack.com";
const NEEDS_SCOPE = "Slack did not hand over the file. Give the app the files:read scope, then reinstall it.";

export function attachmentsOf({ files }: Message): Attachment[] {
  return files.map((file) => ({
    name: file.name ?? file.title ?? "file",
    size: file.size ?? 0,
    mediaType: file.mimetype ?? "application/octet-stream",
    url: file.url_private ?? "",
  }));
}

/** A file that is only linked, as from a cloud drive, has another company's address, which must not get the token. */
export function isSlackFile(url: string, apiUrl: string): boolean {
  return URL.canParse(url) && [FILE_HOST, new URL(apiUrl).origin].includes(new URL(url).origin);
}

export async function download(settings: Settings, file: Attachment, signal: AbortSignal): Promise<Uint8Array> {
  if (!isSlackFile(file.url, settings.SLACK_API_URL)) {
    throw new PlatformError("rejected", "Slack does not hold that file itself. Upload a copy of it.");
  }
  const request = { signal, headers: { authorization: `Bearer ${settings.SLACK_BOT_TOKEN}` } };
  return downloadFile(file.url, request, ({ ok, status, headers, redirected }) => {
    // Without the scope, Slack sends its sign-in page and calls that a success.
    const isPage = ok && headers.get("content-type")?.startsWith("text/html");
    const signIn = isPage && (redirected || file.mediaType !== "text/html");
    if (signIn || status === 401 || status === 403) throw new PlatformError("closed", NEEDS_SCOPE);
  });
}
