import type { Note } from "../core/ports/notes.ts";
import type { Place } from "../core/thread/place.ts";

const PUBLIC = "public/";

/** The scopes that a place may read, the one that it writes to first. When in doubt, a place keeps to itself. */
export function scopesOf(place: Place): [own: string, ...shared: string[]] {
  const { platform, server, channel, thread = "", visibility, privateThread, readsPublic } = place;
  const path = (...parts: string[]): string => parts.map(encodeURIComponent).join("/");
  const everyone = PUBLIC + path(platform, server);
  if (server && visibility === "public" && !privateThread) return [everyone];
  const own = `private/${path(platform, server, channel, ...(privateThread ? [thread] : []))}`;
  return server && readsPublic ? [own, everyone] : [own];
}

export function isPrivate({ scope }: Pick<Note, "scope">): boolean {
  return !scope.startsWith(PUBLIC);
}
