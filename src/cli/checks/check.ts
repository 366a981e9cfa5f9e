import { messageOf } from "../../core/errors.ts";
import { createLog } from "../../runtime/log.ts";
import { type Settings, secretsOf } from "../../settings/index.ts";
import { redactor } from "../../settings/secrets.ts";

const SHORTEST_PASSWORD = 8;

/** The text of a warning or a failure includes its fix. */
export interface CheckResult {
  level: "ok" | "warn" | "fail";
  text: string;
}

/** A check that rejects has failed, and its error's message is shown. */
export type Check = (settings: Settings) => Promise<CheckResult>;

export const ok = (text: string): CheckResult => ({ level: "ok", text });
export const warn = (text: string): CheckResult => ({ level: "warn", text });
export const fail = (text: string): CheckResult => ({ level: "fail", text });
export const quiet = createLog("silent");

/** People paste these reports into bug reports, so no secret stays in one. */
export async function attempt(check: Check, settings: Settings, moreSecrets: string[] = []): Promise<CheckResult> {
  const { level, text } = await check(settings).catch((error: unknown) => fail(messageOf(error)));
  return { level, text: redactor([...secretsOf(settings), ...moreSecrets], SHORTEST_PASSWORD)(text) };
}
