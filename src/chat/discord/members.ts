import { type APIGuildMember, type Client, RESTJSONErrorCodes as Code, Routes } from "discord.js";
import { LRUCache } from "lru-cache";
import type { Settings } from "../../settings/index.ts";
import { hasCode, retrying } from "./errors.ts";

/** Who belongs where. Both reject when Discord does not say, so that nobody is let in or turned away on a guess. */
export interface Members {
  find(server: string, user: string): Promise<APIGuildMember | undefined>;
  mayWriteDirect(user: string): Promise<boolean>;
}

/** The SDK's own cache never learns that someone left or lost a role, because that takes a privileged intent. */
export function createMembers(client: Client, access: Settings["DM_ACCESS"]): Members {
  const answers = new LRUCache<string, { member?: APIGuildMember }>({ max: 10_000, ttl: 60_000 });

  async function ask(server: string, user: string): Promise<{ member?: APIGuildMember }> {
    try {
      return { member: (await client.rest.get(Routes.guildMember(server, user))) as APIGuildMember };
    } catch (error) {
      if (hasCode(error, Code.UnknownMember, Code.UnknownUser, Code.UnknownGuild)) return {};
      throw error;
    }
  }

  async function find(server: string, user: string): Promise<APIGuildMember | undefined> {
    const key = `${server}:${user}`;
    const answer = answers.get(key) ?? (await retrying("View Channel", () => ask(server, user)));
    if (!answers.has(key)) answers.set(key, answer);
    return answer.member;
  }

  return {
    find,
    async mayWriteDirect(user) {
      if (access !== "members") return access === "anyone";
      const [likely, others] = client.guilds.cache.partition((guild) => guild.members.cache.has(user));
      for (const server of [...likely.keys(), ...others.keys()]) if (await find(server, user)) return true;
      return false;
    },
  };
}
