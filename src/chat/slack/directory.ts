import type { webApi } from "@slack/bolt";
import { LRUCache } from "lru-cache";
import { messageOf } from "../../core/errors.ts";
import type { Log } from "../../core/ports/store.ts";
import type { Place } from "../../core/thread/place.ts";
import { type Member, PlatformError } from "../platform.ts";
import type { Identity } from "./client.ts";
import { codeOf, fail, toPlatformError } from "./errors.ts";
import { readPages } from "./messages.ts";

/** Looks up people and channels. When Slack does not answer, it gives the most cautious result. */
export interface Directory {
  member(user: string): Promise<Member>;
  isBot(user: string): Promise<boolean>;
  /** Rejects when that cannot be told. */
  isColleague(user: string, channel: string, of: Organisation): Promise<boolean>;
  /** Takes the id of a user, a user group or a channel. */
  nameOf(id: string): Promise<string>;
  visibilityOf(channel: string): Promise<Place["visibility"]>;
}

type Channel = webApi.ConversationsInfoResponse["channel"];
type Organisation = Pick<Identity, "team" | "enterprise">;

function belongsTo({ team, enterprise }: Organisation, user: NonNullable<webApi.UsersInfoResponse["user"]>): boolean {
  return user.team_id === team || (Boolean(enterprise) && user.enterprise_user?.enterprise_id === enterprise);
}

export function isOursAlone(channel: Channel): boolean {
  return channel !== undefined && !channel.is_shared && !channel.is_ext_shared && !channel.is_pending_ext_shared;
}

export function visibilityOf(id: string, channel: Channel): Place["visibility"] {
  if (id.startsWith("D")) return "direct";
  return isOursAlone(channel) && channel?.is_private === false && !channel.is_mpim ? "public" : "private";
}

export function isGroupId(id: string): boolean {
  return /^S[A-Z0-9]+$/.test(id);
}

/** Slack cannot list a user's groups, so `groups` names the ones that matter. */
export function createDirectory(client: webApi.WebClient, groups: string[], onOutage: () => void, log: Log): Directory {
  function cached<Value extends object>(
    minutes: number,
    read: (id: string) => Promise<Value | undefined>,
  ): (id: string) => Promise<Value | undefined> {
    const cache = new LRUCache<string, Value>({ max: 5000, ttl: minutes * 60_000, fetchMethod: (id) => read(id) });
    return (id) =>
      cache.fetch(id).catch((error: unknown) => {
        log.warn({ id, error: messageOf(error) }, "A Slack look-up failed");
        if (toPlatformError(error).kind === "temporary") onOutage();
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
      return {
        id,
        name,
        timezone: (await user(id))?.tz,
        roles: groups.filter((_, index) => members[index]?.includes(id)),
      };
    },
    async isBot(id) {
      return (await user(id))?.is_bot === true;
    },
    async isColleague(id, where, organisation) {
      const found = await user(id);
      if (found) return belongsTo(organisation, found);
      if (!where.startsWith("D") && isOursAlone(await channel(where))) return true;
      throw new PlatformError("temporary", "Slack did not say who that is. Try again in a moment.");
    },
    visibilityOf: async (id) => visibilityOf(id, await channel(id)),
  };
}

/** The person, if they can still read the place. This asks Slack afresh, because a cautious guess would end their work. */
export async function memberIn(
  client: webApi.WebClient,
  organisation: Organisation,
  groups: string[],
  { channel, thread }: Place,
  id: string,
): Promise<Member | undefined> {
  try {
    const { user } = await client.users.info({ user: id });
    const { channel: where } = await client.conversations.info({ channel });
    if (!user || user.deleted || !belongsTo(organisation, user) || where?.is_archived) return undefined;
    if (where?.is_private || user.is_restricted) {
      const pages = (await readPages(client, "conversations.members", { channel })) as { members: string[] }[];
      if (!pages.some(({ members }) => members.includes(id))) return undefined;
    }
    if (thread) await client.conversations.replies({ channel, ts: thread, limit: 1 });
    const lists = await Promise.all(
      groups.map((usergroup) => client.usergroups.users.list({ usergroup }).catch(unlessUnknown)),
    );
    return { id, name: user.name ?? id, roles: groups.filter((_, index) => lists[index]?.users?.includes(id)) };
  } catch (error) {
    return unlessUnknown(error);
  }
}

function unlessUnknown(error: unknown): undefined {
  return /_not_found$|^not_in_channel$|^no_such_subteam$/.test(codeOf(error) ?? "") ? undefined : fail(error);
}
