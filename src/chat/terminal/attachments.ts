import { type Stats, statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { messageOf, UserError } from "../../core/errors.ts";
import { MAX_FILE_BYTES } from "../../core/ports/workspace.ts";
import type { Attachment } from "../../core/thread/place.ts";
import { sizeOf } from "../delivery/compose.ts";

/** A local file as an attachment. One that cannot be sent is refused now, before any run starts. */
export function attachmentAt(given: string): Attachment {
  const path = readingsOf(given).find((one) => statOf(one));
  const stats = path && statOf(path);
  if (!path || !stats) throw new UserError(`There is no file at ${resolve(given)}. Check the path.`);
  if (!stats.isFile())
    throw new UserError(
      `${given} is ${stats.isDirectory() ? "a folder" : "not a plain file"}. Give the path of a file.`,
    );
  if (stats.size > MAX_FILE_BYTES)
    throw new UserError(
      `${given} is ${sizeOf(stats.size)}, and the limit is ${sizeOf(MAX_FILE_BYTES)}. Send a part of it.`,
    );
  return {
    name: basename(path),
    size: stats.size,
    mediaType: "application/octet-stream",
    url: pathToFileURL(path).href,
  };
}

export function readAttachment({ url }: Attachment, signal: AbortSignal): Promise<Uint8Array> {
  return readFile(new URL(url), { signal });
}

/** No shell reads the line, and a file that is dragged into a terminal arrives quoted, escaped or as an address. */
function readingsOf(given: string): string[] {
  const unquoted = given.replace(/^["'“‘](.*)["'”’]$/s, "$1");
  const address = URL.parse(unquoted);
  const local = address?.protocol === "file:" && !address.host ? [fileURLToPath(address)] : [];
  const paths = [given, unquoted, unquoted.replaceAll("'\\''", "'"), given.replace(/\\(.)/g, "$1"), ...local];
  return paths.map(withHome);
}

export function withHome(path: string): string {
  return path.replace(/^~(?=[/\\])/, homedir);
}

function statOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch (error) {
    throw new UserError(`${path} cannot be opened (${messageOf(error)}).`);
  }
}
