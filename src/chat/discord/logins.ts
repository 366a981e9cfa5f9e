import { setTimeout as sleep } from "node:timers/promises";
import { type APIGatewayBotInfo, type Client, Routes } from "discord.js";
import type { Log } from "../../core/ports/store.ts";

/** Discord resets the token when a day's logins run out. Once half are used, the rest are spread until they return. */
export function loginDelayMs({ shards, session_start_limit: limit }: APIGatewayBotInfo): number {
  if (limit.remaining > limit.total / 2) return 0;
  const forReconnecting = limit.total / 10;
  const starts = (limit.remaining - forReconnecting) / shards;
  return Math.ceil(limit.reset_after / Math.max(starts, 1));
}

/** Discord does the counting, so this holds across crashes and with no data folder. */
export async function waitForLogin(client: Client, token: string, signal: AbortSignal, log: Log): Promise<void> {
  const info = (await client.rest.setToken(token).get(Routes.gatewayBot())) as APIGatewayBotInfo;
  const delayMs = loginDelayMs(info);
  if (delayMs === 0) return;
  log.warn(
    {},
    `Only ${info.session_start_limit.remaining} of today's Discord logins are left, so the bot waits ${Math.ceil(delayMs / 1000)} s before it connects. Find out why it keeps restarting.`,
  );
  await sleep(delayMs, undefined, { signal });
}
