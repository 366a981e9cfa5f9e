import type { Log } from "../../core/ports/store.ts";
import type { Settings } from "../../settings/index.ts";
import type { TestChannel } from "../self-test.ts";
import { clientFor, identify } from "./client.ts";
import { attempt } from "./errors.ts";
import { attachmentOf } from "./files.ts";
import { locate, readMessages } from "./messages.ts";
import { createSlack } from "./platform.ts";

export async function slackTestChannel(channel: string, settings: Settings, log: Log): Promise<TestChannel> {
  const client = clientFor(settings.SLACK_BOT_TOKEN, settings, log);
  const { team, botId } = await identify(client, []);
  return {
    platform: createSlack(settings, log),
    place: { platform: "slack", server: team, channel, visibility: "private" },
    threadOn: (message) => locate(message).ts,
    async read(place) {
      const messages = (await readMessages(client, place, {})).map(async ({ text, files }) => ({
        text,
        attachments: await Promise.all(files.map((file) => attachmentOf(client, file))),
      }));
      return Promise.all(messages);
    },
    async deleteFiles(place) {
      const own = (await readMessages(client, place, {})).filter(({ user }) => user === botId);
      for (const { ts, files } of own) {
        for (const { id } of files) if (id) await attempt(client.files.delete({ file: id }));
        if (files.length > 0) await attempt(client.chat.delete({ channel, ts }), "message_not_found");
      }
    },
  };
}
