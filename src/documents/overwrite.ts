import { posix } from "node:path";

/** Throws if saving under `path` would replace one of these files of the workspace. */
export function refuseToOverwrite(path: string, kept: string[]): void {
  if (kept.includes(posix.relative("/workspace", posix.resolve("/workspace", path))))
    throw new Error(`${path} is a source of this thread, and would be lost. Use another name.`);
}
