// The least that connects to both platforms.
import { App } from "@slack/bolt";
import { Client, Events, GatewayIntentBits as Intent } from "discord.js";

const { DISCORD_TOKEN, DISCORD_API_URL, SLACK_BOT_TOKEN, SLACK_APP_TOKEN, SLACK_API_URL } = process.env;
const discord = new Client({
  intents: [
    Intent.Guilds,
    Intent.GuildMessages,
    Intent.GuildMessageReactions,
    Intent.DirectMessages,
    Intent.DirectMessageReactions,
    Intent.MessageContent,
  ],
  rest: { api: DISCORD_API_URL },
});
const clientOptions = { slackApiUrl: SLACK_API_URL };
const slack = new App({
  token: SLACK_BOT_TOKEN,
  appToken: SLACK_APP_TOKEN,
  socketMode: true,
  clientOptions,
  installerOptions: { clientOptions },
});

await Promise.all([
  new Promise((resolve) => discord.once(Events.ClientReady, resolve)),
  discord.login(DISCORD_TOKEN),
  slack.start(),
]);
console.error('"ready"');
