import colors from "picocolors";
import { pino } from "pino";
import { messageOf, UserError } from "../core/errors.ts";
import type { Log } from "../core/ports/store.ts";
import type { Settings } from "../settings/index.ts";
import { redactor } from "../settings/secrets.ts";

const LEVEL_COLORS = { debug: colors.dim, info: colors.green, warn: colors.yellow, error: colors.red };

/** Writes JSON lines to stderr, or readable lines when stderr is a terminal. */
export function createLog(level: NonNullable<Settings["LOG_LEVEL"]>, secrets: string[] = []): Log {
  const redact = redactor(secrets);
  const describe = (error: unknown): unknown =>
    error instanceof Error && !(error instanceof UserError) && level === "debug" ? error.stack : messageOf(error);
  return pino(
    {
      level,
      base: undefined,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      // Only the message is logged, because an SDK's error object can hold the request, and with it a token.
      serializers: { err: describe },
    },
    { write: (line) => process.stderr.write(process.stderr.isTTY ? readable(redact(line)) : redact(line)) },
  );
}

function readable(line: string): string {
  const { time, level, msg, ...fields } = JSON.parse(line);
  const details = Object.entries(fields).map(([name, value]) => ` ${name}=${JSON.stringify(value)}`);
  const label = LEVEL_COLORS[level as keyof typeof LEVEL_COLORS](level.padEnd(5));
  return `${colors.dim(time.slice(11, 19))} ${label} ${msg}${colors.dim(details.join(""))}\n`;
}
