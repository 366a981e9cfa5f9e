import { messageOf } from "../../core/errors.ts";
import { createLog } from "../../runtime/log.ts";
import { type Settings, secretsOf } from "../../settings/index.ts";

/** The text of a warning or a failure includes its fix. */
export interface Finding {
  level: "ok" | "warn" | "fail";
  text: string;
}

/** Rejects to fail. */
export type Check = (settings: Settings) => Promise<Finding>;

export const ok = (text: string): Finding => ({ level: "ok", text });
export const warn = (text: string): Finding => ({ level: "warn", text });
export const fail = (text: string): Finding => ({ level: "fail", text });
export const quiet = createLog("silent");

/** People paste these reports into bug reports, so no secret stays in one. */
export async function attempt(check: Check, settings: Settings, moreSecrets: string[] = []): Promise<Finding> {
  const { level, text } = await check(settings).catch((error: unknown) => fail(messageOf(error)));
  const secrets = [...secretsOf(settings), ...moreSecrets].filter((secret) => secret.length >= 8);
  return { level, text: secrets.reduce((shown, secret) => shown.replaceAll(secret, "[secret]"), text) };
}
