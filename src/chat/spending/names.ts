import type { Spending } from "../../core/ports/store.ts";
import type { Payer } from "../../core/thread/events.ts";
import type { Place } from "../../core/thread/place.ts";
import type { ChatServices } from "../intake/services.ts";

/** Names are not worth keeping the reply waiting through a rate limit. */
const LOOKUP_MS = 5000;

/** The name of a person or a channel, or its id when none is known. */
export type Names = (whose: keyof Payer, id: string) => string;

/** People's names come from the journal. Channels' come from their platform, if this process is connected to it. */
export async function namesOf(services: ChatServices, rows: Spending[], asker: string): Promise<Names> {
  const signal = AbortSignal.timeout(LOOKUP_MS);
  const servers = new Map<string, { id: string; name: string }[]>();

  async function channelName(place: Place): Promise<string> {
    if (place.platform === "terminal") return "terminal";
    const platform = services.platforms.find(({ name }) => name === place.platform);
    const key = `${place.platform}:${place.server}`;
    if (!servers.has(key)) {
      const listing = platform?.history?.({ place, asker }, signal).channels();
      servers.set(key, (await listing?.catch(() => undefined)) ?? []);
    }
    const name = servers.get(key)?.find(({ id }) => id === place.channel)?.name;
    return name ? `#${name}` : `${place.platform} ${place.channel}`;
  }

  const names = { person: new Map<string, string>(), channel: new Map<string, string>() };
  for (const { person, channel } of rows) {
    if (!names.person.has(person))
      names.person.set(person, (await services.journal.lastSeen("person", person))?.person.name ?? person);
    if (names.channel.has(channel)) continue;
    const place = (await services.journal.lastSeen("channel", channel))?.place;
    const direct = place?.visibility === "direct" && `DM with ${names.person.get(person)}`;
    names.channel.set(channel, direct || (place ? await channelName(place) : channel));
  }
  return (whose, id) => names[whose].get(id) ?? id;
}
