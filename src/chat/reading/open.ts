// The chat as one reader may see it. All reading goes through here, and so through the privacy rule.
import { UserError } from "../../core/errors.ts";
import type { ChatLocation, Place } from "../../core/thread/place.ts";
import { type Privacy, type Reader, type Rule, ruleFor } from "../../memory/privacy.ts";
import type { ChatHistory, ChatMessage } from "../history.ts";
import { type Access, isAllowedPlace, mayUse } from "../intake/access.ts";
import type { Member, Platform } from "../platform.ts";

/** The same words serve for a place that does not exist and one that is closed, so that neither can be told from the other. */
export const NOT_HERE =
  "I cannot read that from here. I read this channel, and public ones that I am in and that everyone here can read.";

export interface ChatParts {
  platforms: Platform[];
  access: Access;
}

/** A message whose words may reach the model. */
export type Heard = ChatMessage & { author: Member };

export interface Chat {
  history: ChatHistory;
  place: Place;
  mayRead: Rule;
  isHeard(message: ChatMessage): message is Heard;
  /** Such as "#general". */
  nameOf(channel: string): Promise<string>;
}

export function privacyOf(parts: ChatParts): Privacy {
  return (reader) => ruleOn(parts, reader, historyFor(parts, reader));
}

export function openChat(parts: ChatParts, reader: Reader, signal: AbortSignal): Chat {
  const history = historyFor(parts, reader, signal);
  if (!history) throw new UserError("There is no chat to read here.");
  return {
    history,
    place: reader.place,
    mayRead: ruleOn(parts, reader, history),
    isHeard: (message): message is Heard =>
      message.author !== undefined &&
      mayUse(parts.access, message.author, reader.place) &&
      Boolean(message.text || message.attachments?.length),
    async nameOf(channel) {
      const name = (await history.look({ channel }))?.name;
      return name ? `#${name}` : "this conversation";
    },
  };
}

/** The channels that may be read, this one first. */
export async function readableChannels({ history, place, mayRead }: Chat): Promise<{ id: string; name: string }[]> {
  const listed = await history.channels();
  const all = [listed.find(({ id }) => id === place.channel) ?? { id: place.channel, name: "" }];
  all.push(...listed.filter(({ id }) => id !== place.channel));
  const allowed = await Promise.all(all.map(({ id }) => mayRead({ channel: id })));
  return all.filter((_, at) => allowed[at]);
}

export async function checked(chat: Chat, location: ChatLocation | undefined): Promise<ChatLocation> {
  if (!location || !(await chat.mayRead(location))) throw new UserError(NOT_HERE);
  return location;
}

function historyFor({ platforms }: ChatParts, reader: Reader, signal?: AbortSignal): ChatHistory | undefined {
  return platforms.find(({ name }) => name === reader.place.platform)?.history?.(reader, signal);
}

function ruleOn({ access }: ChatParts, { place }: Reader, history: ChatHistory | undefined): Rule {
  return ruleFor(place, history, (source) => isAllowedPlace(access, source));
}
