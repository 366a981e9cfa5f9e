// The checks of `doctor --live`, which post in a channel and hold a whole exchange with the model.
import { randomInt } from "node:crypto";
import { allowsChannel } from "../../chat/intake/access.ts";
import { allowsServer } from "../../chat/platform.ts";
import { selfTest, type TestChannel } from "../../chat/self-test.ts";
import { UserError } from "../../core/errors.ts";
import type { Message } from "../../core/messages.ts";
import type { Settings } from "../../settings/index.ts";
import { type CheckResult, fail, ok, quiet, warn } from "./check.ts";
import { modelToCheck, PROBE } from "./model.ts";

const DISCORD_CHANNEL = /^(?:https:\/\/[\w.]*discord(?:app)?\.com\/channels\/\d+\/|<#)?(\d+)(?:>|\/\d*)?$/;
const SLACK_CHANNEL = /^(?:https:\/\/[\w.-]+\.slack\.com\/(?:archives|client\/\w+)\/)?([CG][A-Z0-9]+)(?:[/?].*)?$/;

async function openChannel(given: string, settings: Settings): Promise<TestChannel> {
  const [discord, slack] = [DISCORD_CHANNEL, SLACK_CHANNEL].map((form) => form.exec(given.trim())?.[1]);
  if (discord && settings.DISCORD_TOKEN)
    return (await import("../../chat/discord/self-test.ts")).discordTestChannel(discord, settings, quiet);
  if (slack && settings.SLACK_BOT_TOKEN)
    return (await import("../../chat/slack/self-test.ts")).slackTestChannel(slack, settings, quiet);
  if (discord) throw new UserError("That is a Discord channel, and DISCORD_TOKEN is not set.");
  if (slack) throw new UserError("That is a Slack channel, and SLACK_BOT_TOKEN is not set.");
  throw new UserError(`"${given}" is not a channel's link or id. Right-click the channel, and copy its link.`);
}

export async function checkChannel(given: string, settings: Settings): Promise<CheckResult> {
  const channel = await openChannel(given, settings);
  const steps = await selfTest(channel);
  const lines = steps.map(({ name, failure }) => `${name}: ${failure ? `failed. ${failure}` : "works."}`);
  const { ALLOWED_SERVERS, ALLOWED_CHANNELS } = settings;
  const { server, channel: id } = channel.place;
  if (!allowsServer(ALLOWED_SERVERS, server))
    lines.push(`The bot ignores people here. Add ${server} to ALLOWED_SERVERS.`);
  if (!allowsChannel(ALLOWED_CHANNELS, channel.place))
    lines.push(`The bot ignores people here. Add ${id} to ALLOWED_CHANNELS.`);
  const judge = steps.some(({ failure }) => failure) ? fail : lines.length > steps.length ? warn : ok;
  return judge(lines.join("\n"));
}

/** A provider may accept a first request and refuse the one that carries its own call back, so this makes both. */
export async function checkToolRoundTrip(name: string, settings: Settings): Promise<CheckResult> {
  const model = modelToCheck(name, settings);
  const { signal } = new AbortController();
  const { text, calls: made, opaque } = await model.complete(PROBE, signal);
  if (made.length === 0)
    return fail(`${model.name} did not call its tool. Try MODEL_PROTOCOL=text, or a larger model.`);
  const degrees = randomInt(11, 30);
  const calls = made.map((call, index) => ({ ...call, id: call.id || `call_${index}` }));
  const messages: Message[] = [
    ...PROBE.messages,
    { role: "assistant", text, calls, opaque },
    ...calls.map(({ id, name }) => ({ role: "tool", callId: id, name, text: `${degrees} °C` }) as const),
  ];
  const answer = await model.complete({ ...PROBE, messages }, signal);
  return answer.text.includes(String(degrees))
    ? ok(`${model.name} called a tool, and answered from its result.`)
    : fail(
        `${model.name} called a tool, but did not answer from its result. Try MODEL_PROTOCOL=text, or a larger model.`,
      );
}
