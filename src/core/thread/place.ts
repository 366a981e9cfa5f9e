export type ThreadId = string;

export interface Person {
  id: string;
  /** The display name. */
  name: string;
}

/** Where a conversation happens. */
export interface Place {
  platform: string;
  /** The server or workspace. Empty for a Discord DM. */
  server: string;
  /** The channel that holds the thread, never the thread itself. */
  channel: string;
  /** The platform's thread id, which is that of its first message. Absent where the channel is the conversation. */
  thread?: string;
  /** `public` only when every member of the server can read it. */
  visibility: "public" | "private" | "direct";
  /** A thread with members of its own, apart from its channel's. */
  privateThread?: boolean;
  /** For a place that is not public: everyone in it can read the server's public channels. */
  readsPublic?: boolean;
}

/** A file on a person's message. */
export interface Attachment {
  name: string;
  size: number;
  mediaType: string;
  /** Where the platform serves it. */
  url: string;
}

/** The id is also a folder name and a key prefix, so it holds no slash or colon. */
export function threadIdOf({ platform, channel, thread }: Place): ThreadId {
  return [platform, channel, thread].flatMap((part) => (part ? [encodeURIComponent(part)] : [])).join("-");
}

export interface FileInfo {
  /** Relative to the workspace, with forward slashes. */
  path: string;
  size: number;
  /** Milliseconds since 1970. */
  modified: number;
}
