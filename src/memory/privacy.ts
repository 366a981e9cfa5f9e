// Who may see what. Notes, the library and the chat all go by `ruleFor`.
import type { Note } from "../core/ports/notes.ts";
import type { ChatLocation, Person, Place } from "../core/thread/place.ts";
import type { ThreadState } from "../core/thread/state.ts";

const PUBLIC = "public/";

/** Where something is to be shown, and the id of the person who asks for it. */
export interface Reader {
  place: Place;
  asker: string;
}

/** A run shows things in its thread, and asks for its owner. */
export function readerOf({ place, run }: Readonly<ThreadState>): Reader & { owner: Person } {
  if (!place || !run) throw new Error("This needs to know where it is used, and for whom.");
  return { place, asker: run.owner.id, owner: run.owner };
}

/** A place as the platform says it is now. */
export interface Audience extends Place {
  /** Its channel's name, or nothing for a DM. */
  name?: string;
  /** Some who can see its new messages may not read its old ones. */
  hidesHistory?: boolean;
}

/** What the platform says about one reader. Both methods reject when it does not say. */
export interface Viewpoint {
  /** Gives nothing if the place is gone, or the asker cannot read it. */
  look(location: ChatLocation): Promise<Audience | undefined>;
  /** Whether everyone in the reader's place can read the server's public channels. */
  readsPublic(): Promise<boolean>;
}

/** Whether a thing from this place may be shown. It rejects only when the reader's own place cannot be looked up. */
export type Rule = (from: ChatLocation) => Promise<boolean>;
/** Makes the rule for one use. It must not be kept for another, because it remembers the platform's answers. */
export type Privacy = (reader: Reader) => Rule;

/**
 * A thing may be shown only if the asker can read it, and so can everyone who can read the place where it is shown.
 * `isAllowed` is the operator's list of places. With no platform to ask, a channel keeps to itself.
 */
export function ruleFor(to: Place, viewpoint: Viewpoint | undefined, isAllowed: (place: Place) => boolean): Rule {
  return async (from) => {
    const sameChannel = from.channel === to.channel;
    if (sameChannel && from.thread !== undefined && from.thread === to.thread) return true;
    if (from.privateThread) return false;
    if (!viewpoint) return sameChannel;
    if (!(await viewpoint.look(to))) return false;
    // A failure here would tell the asker that there is something to be refused.
    const source = await viewpoint.look({ channel: from.channel }).catch(() => undefined);
    if (!source || !isAllowed(source)) return false;
    return sameChannel ? !source.hidesHistory : source.visibility === "public" && viewpoint.readsPublic();
  };
}

export async function allowedOf<Thing>(
  rule: Rule,
  things: Thing[],
  from: (thing: Thing) => ChatLocation,
): Promise<Thing[]> {
  const verdicts = await Promise.all(things.map((thing) => rule(from(thing))));
  return things.filter((_, at) => verdicts[at]);
}

/** Where stored things are filed: the scope that a place writes to, and then any other that the rule may let it read. */
export function scopesOf(place: Place): [own: string, ...shared: string[]] {
  const { platform, server, channel, thread = "", visibility, privateThread } = place;
  const path = (...parts: string[]): string => parts.map(encodeURIComponent).join("/");
  const everyone = PUBLIC + path(platform, server);
  if (server && visibility === "public" && !privateThread) return [everyone];
  const own = `private/${path(platform, server, channel, ...(privateThread ? [thread] : []))}`;
  return server ? [own, everyone] : [own];
}

export function isPrivate({ scope }: Pick<Note, "scope">): boolean {
  return !scope.startsWith(PUBLIC);
}
