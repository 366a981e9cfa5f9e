export type ThreadId = string;

export interface Person {
  id: string;
  /** The display name. */
  name: string;
  /** From their profile, or as they once told the bot. */
  timezone?: string;
}

/** Where a conversation happens. */
export interface Place {
  platform: string;
  /** The server or workspace. It is empty for a direct message that belongs to none. */
  server: string;
  /** The channel that holds the thread, never the thread itself. */
  channel: string;
  /** The platform's id for the thread and its first message. There is none where the channel is the conversation. */
  thread?: string;
  /** A place is `public` only when every member of the server can read it. */
  visibility: "public" | "private" | "direct";
  /** The thread has its own list of members, which may differ from its channel's. */
  privateThread?: boolean;
}

/** A channel, or a thread in one. */
export type ChatLocation = Pick<Place, "channel" | "thread" | "privateThread">;

/** A file on a person's message. */
export interface Attachment {
  name: string;
  size: number;
  mediaType: string;
  /** Where the platform serves it. */
  url: string;
  /** Where the platform serves its own transcript of a recording, as WebVTT. */
  transcriptUrl?: string;
}

/** The id is also a folder name and a key prefix, so it holds no slash or colon. */
export function threadIdOf({ platform, channel, thread }: Omit<Place, "server" | "visibility">): ThreadId {
  return [platform, channel, thread].flatMap((part) => (part ? [encodeURIComponent(part)] : [])).join("-");
}

/** The reverse of `threadIdOf`, on a platform whose ids have no dash. */
export function locationOf(id: ThreadId): ChatLocation {
  const [, channel = "", thread] = id.split("-").map(decodeURIComponent);
  return { channel, thread };
}

export interface FileInfo {
  /** The path is relative to the workspace, and has forward slashes. */
  path: string;
  size: number;
  /** Milliseconds since 1970. */
  modified: number;
}
