import type { FileInfo, ThreadId } from "../thread/place.ts";

/** The largest file that is taken in, read or handed back. */
export const MAX_FILE_BYTES = 25 * 1024 * 1024;

/** Each thread's lasting folder. No path or symlink leads out of it. A refusal is a UserError. */
export interface Workspace {
  read(thread: ThreadId, path: string): Promise<Uint8Array>;
  /** Makes any missing folders. */
  write(thread: ThreadId, path: string, bytes: Uint8Array): Promise<FileInfo>;
  /** Regular files by path, without packages, caches or dotfiles. */
  list(thread: ThreadId): Promise<FileInfo[]>;
  /** A file that is not there is no error. */
  removeFile(thread: ThreadId, path: string): Promise<void>;
  remove(thread: ThreadId): Promise<void>;
}
