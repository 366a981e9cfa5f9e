// Who can read what on Slack, as of now.
import type { webApi } from "@slack/bolt";
import { z } from "zod";
import type { Reader, Viewpoint } from "../../../memory/privacy.ts";
import { remembered } from "../../history.ts";
import type { Scan } from "../../platform.ts";
import { isOursAlone, visibilityOf } from "../directory.ts";
import { codeOf, fail } from "../errors.ts";
import { readPages } from "../messages.ts";

/** Up to this many people are looked up one by one. For more, the workspace's whole list takes fewer requests. */
const FEW = 20;

const userSchema = z.object({
  id: z.string(),
  team_id: z.string().nullish(),
  deleted: z.boolean().nullish(),
  is_restricted: z.boolean().nullish(),
  is_ultra_restricted: z.boolean().nullish(),
  is_stranger: z.boolean().nullish(),
});
const usersPage = z.object({ members: z.array(userSchema) });
const membersPage = z.object({ members: z.array(z.string()) });

export function viewpointOf(client: webApi.WebClient, { place, asker }: Reader, call: Scan["call"]): Viewpoint {
  const info = remembered(async (channel) => {
    const found = await call(() =>
      client.conversations
        .info({ channel })
        .catch((error: unknown) => (codeOf(error) === "channel_not_found" ? undefined : fail(error))),
    );
    return found?.channel;
  });
  const user = remembered(async (id) =>
    userSchema.parse((await call(() => client.users.info({ user: id }).catch(fail))).user),
  );
  const membersOf = remembered(async (channel) =>
    (await readPages(client, "conversations.members", { channel }, call)).flatMap(
      (page) => membersPage.parse(page).members,
    ),
  );
  /** A guest reads only the channels that they were added to. */
  const isFull = (one: z.output<typeof userSchema>): boolean =>
    one.team_id === place.server && !one.is_restricted && !one.is_ultra_restricted && !one.is_stranger;

  return {
    async look({ channel: id }) {
      const [channel, person] = await Promise.all([info(id), user(asker)]);
      if (!channel || person.deleted) return undefined;
      const visibility = visibilityOf(id, channel);
      const reads = (visibility === "public" && isFull(person)) || (await membersOf(id)).includes(asker);
      return reads
        ? {
            platform: "slack",
            server: place.server,
            channel: id,
            visibility,
            name: channel.is_mpim ? undefined : channel.name,
          }
        : undefined;
    },
    readsPublic: remembered(async () => {
      if (!isOursAlone(await info(place.channel))) return false;
      const ids = await membersOf(place.channel);
      const people =
        ids.length <= FEW
          ? await Promise.all(ids.map(user))
          : (await readPages(client, "users.list", {}, call)).flatMap((page) => usersPage.parse(page).members);
      const full = new Set(people.filter(isFull).map(({ id }) => id));
      return ids.every((id) => full.has(id));
    }),
  };
}
