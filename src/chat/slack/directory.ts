import type { webApi } from "@slack/bolt";
import { LRUCache } from "lru-cache";
import { messageOf } from "../../core/errors.ts";
import type { Place } from "../../core/place.ts";
import type { Log } from "../../core/ports.ts";
import type { Member } from "../platform.ts";

/** Who and where. Nothing here rejects: what Slack does not tell gets the most cautious answer. */
export interface Directory {
  member(user: string): Promise<Member>;
  isBot(user: string): Promise<boolean>;
  /** Of a user, a user group or a channel. */
  nameOf(id: string): Promise<string>;
  visibility(channel: string): Promise<Place["visibility"]>;
}

export function isGroupId(id: string): boolean {
  return /^S[A-Z0-9]+$/.test(id);
}

/** Slack cannot list a user's groups, so `groups` names the ones that matter. */
export function createDirectory(client: webApi.WebClient, groups: string[], log: Log): Directory {
  function cached<Value extends object>(
    minutes: number,
    read: (id: string) => Promise<Value | undefined>,
  ): (id: string) => Promise<Value | undefined> {
    const cache = new LRUCache<string, Value>({ max: 5000, ttl: minutes * 60_000, fetchMethod: (id) => read(id) });
    return (id) =>
      cache.fetch(id).catch((error: unknown) => {
        log.warn({ id, error: messageOf(error) }, "A Slack look-up failed");
        return undefined;
      });
  }

  const user = cached(15, async (id) => (await client.users.info({ user: id })).user);
  const group = cached(15, async (id) => (await client.usergroups.list()).usergroups?.find((each) => each.id === id));
  // These two decide who may do and see what, so they are kept only briefly.
  const channel = cached(1, async (id) => (await client.conversations.info({ channel: id })).channel);
  const usersIn = cached(1, async (id) => (await client.usergroups.users.list({ usergroup: id })).users);

  async function nameOf(id: string): Promise<string> {
    if (isGroupId(id)) return (await group(id))?.name ?? id;
    if (/^[CG]/.test(id)) return (await channel(id))?.name ?? id;
    const found = /^[UW]/.test(id) ? await user(id) : undefined;
    return found?.profile?.display_name || found?.profile?.real_name || found?.name || id;
  }

  return {
    nameOf,
    async member(id) {
      const [name, members] = await Promise.all([nameOf(id), Promise.all(groups.map(usersIn))]);
      return { id, name, roles: groups.filter((_, index) => members[index]?.includes(id)) };
    },
    async isBot(id) {
      return (await user(id))?.is_bot === true;
    },
    async visibility(id) {
      if (id.startsWith("D")) return "direct";
      const found = await channel(id);
      return found?.is_private === false && !found.is_mpim ? "public" : "private";
    },
  };
}
