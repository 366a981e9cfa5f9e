// An Office file is a zip archive of XML parts, which point to one another through relationship files.
import { posix } from "node:path";
import { strFromU8, type UnzipFileInfo, unzipSync } from "fflate";
import { elementsIn } from "./xml.ts";

const MAX_UNPACKED_MB = 100;
const DAMAGED = "It is damaged or incomplete. Open it and save it again.";

/** The XML parts of an archive, by their paths. */
export type Archive = Record<string, Uint8Array>;

/** The paths in an archive, found without unpacking it. */
export function partsOf(bytes: Uint8Array): string[] {
  const names: string[] = [];
  unzip(bytes, ({ name }) => names.push(name) < 0);
  return names;
}

/** Pictures and other media stay packed. An archive that lies about its size meets the isolate's memory cap. */
export function unpack(bytes: Uint8Array): Archive {
  const limit = MAX_UNPACKED_MB * 2 ** 20;
  let size = 0;
  const archive = unzip(bytes, ({ name, originalSize }) => {
    if (!/\.(?:xml|rels)$/i.test(name)) return false;
    size += originalSize;
    return size <= limit;
  });
  if (size > limit)
    throw new Error(`It unpacks to more than the limit of ${MAX_UNPACKED_MB} MB. Send the part that matters.`);
  return archive;
}

function unzip(bytes: Uint8Array, filter: (entry: UnzipFileInfo) => boolean): Archive {
  try {
    return unzipSync(bytes, { filter });
  } catch (cause) {
    throw new Error(DAMAGED, { cause });
  }
}

/** The text of a part that the file cannot do without. */
export function xmlAt(archive: Archive, path: string | undefined): string {
  const part = archive[path ?? ""];
  if (!part) throw new Error(DAMAGED);
  return strFromU8(part);
}

export interface Relationship {
  id: string;
  /** The last word of its type, such as "worksheet" or "header". */
  type: string;
  /** Its path in the archive, or the address of a hyperlink. */
  path: string;
}

/** The other parts of the archive that a part points to, and its hyperlinks. */
export function relationshipsOf(archive: Archive, path: string): Relationship[] {
  const { dir, base } = posix.parse(path);
  const list = posix.join(dir, "_rels", `${base}.rels`);
  return elementsIn(archive[list] ? xmlAt(archive, list) : "", "Relationship")
    .map(({ attributes: { Id = "", Type = "", Target = "" } }) => ({
      id: Id,
      type: posix.basename(Type),
      path: Type.endsWith("/hyperlink") ? Target : posix.resolve("/", dir, Target).slice(1),
    }))
    .filter(({ type, path }) => type === "hyperlink" || path in archive);
}
