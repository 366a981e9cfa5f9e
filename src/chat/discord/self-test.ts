import { type APIChannel, type APIMessage, ChannelType, Routes } from "discord.js";
import { UserError } from "../../core/errors.ts";
import type { Log } from "../../core/ports/store.ts";
import type { Settings } from "../../settings/index.ts";
import { ThreadGoneError } from "../platform.ts";
import type { TestChannel } from "../self-test.ts";
import { restClient } from "./connection.ts";
import { once, TO_READ } from "./errors.ts";
import { attachmentsOf } from "./inbound/message-text.ts";
import { partsOf } from "./messages.ts";
import { createDiscord } from "./platform.ts";

export async function discordTestChannel(id: string, settings: Settings, log: Log): Promise<TestChannel> {
  const rest = restClient(settings);
  const channel = (await once("View Channel", () => rest.get(Routes.channel(id))).catch((error: Error) => {
    const cause = error instanceof ThreadGoneError ? "Discord knows no such channel. Check its id." : error.message;
    throw new UserError(cause);
  })) as APIChannel;
  if (channel.type !== ChannelType.GuildText && channel.type !== ChannelType.GuildAnnouncement)
    throw new UserError("That is not a text channel of a server. Choose one in which threads can be opened.");
  return {
    platform: createDiscord(settings, log),
    place: { platform: "discord", server: channel.guild_id ?? "", channel: id, visibility: "private" },
    threadOn: (message) => partsOf(message)[1],
    async read({ thread = id }) {
      const messages = (await once(TO_READ, () => rest.get(Routes.channelMessages(thread)))) as APIMessage[];
      return messages.map((message) => ({ text: message.content, attachments: attachmentsOf(message) }));
    },
  };
}
