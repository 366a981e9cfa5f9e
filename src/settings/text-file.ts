import { isUtf8 } from "node:buffer";
import { readFileSync } from "node:fs";
import { messageOf, UserError } from "../core/errors.ts";

/** A file that the operator wrote, without its byte-order mark. */
export function readTextFile(path: string): string {
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    throw new UserError(`Cannot read ${path}: ${messageOf(error)}`);
  }
  if (isUtf8(bytes) && !bytes.includes(0)) return new TextDecoder().decode(bytes);
  throw new UserError(
    `${path} is not UTF-8 text. Notepad's "Unicode" and PowerShell's > write UTF-16. Open it and save it as UTF-8.`,
  );
}
