import { statSync } from "node:fs";
import { parse } from "dotenv";
import { ENV_FILE, operatorEnvironment, PROXY_VARIABLES, readEnvFile, settingsSchema } from "../../settings/index.ts";
import { type CheckResult, warn } from "./check.ts";

const SETTINGS = Object.keys(settingsSchema.shape);
const READ_BY_COMPOSE = ["COMPOSE_PROFILES", "POSTGRES_PASSWORD"];
const SIMILAR = 0.6;

/** Finds what is legal in `.env` but probably not meant. `alsoUsed` names variables that the config file reads. No value is shown. */
export function lintEnvFile(alsoUsed: string[]): CheckResult[] {
  const text = readEnvFile();
  const values = parse(text);
  const problems: string[] = [];
  const known = [...SETTINGS, ...PROXY_VARIABLES.map((name) => name.toLowerCase()), ...READ_BY_COMPOSE, ...alsoUsed];
  const seen = new Set<string>();
  const insideValues = Object.values(values).flatMap((value) => value.split("\n").slice(1));

  for (const [at, line] of text.split(/\r\n?|\n/).entries()) {
    if (/^\s*(#|$)/.test(line) || insideValues.some((part) => part && line.startsWith(part))) continue;
    const say = (problem: string): number => problems.push(`Line ${at + 1} of .env ${problem}`);
    const [name, value = ""] = Object.entries(parse(line))[0] ?? [];
    if (!name) say("is ignored. Write it as NAME=value.");
    else if (seen.has(name)) say(`sets ${name} again, and replaces the earlier value. Delete one of them.`);
    else if (value && line.includes(`${value}#`)) say(`is cut short at its #. Put the value of ${name} in 'quotes'.`);
    else if (!known.includes(name)) say(`sets ${name}, which is no setting. ${hint(name)}`);
    if (name) seen.add(name);
  }
  problems.push(...overridden(values));
  if (text && process.platform !== "win32" && statSync(ENV_FILE).mode & 0o044) {
    problems.push("Other users of this machine can read .env. Run `chmod 600 .env`.");
  }
  return problems.map(warn);
}

export function overridden(values: Record<string, string>): string[] {
  return Object.entries(values).flatMap(([name, value]) => {
    const other = operatorEnvironment()[name]?.trim();
    if (!value || !other || other === value.trim()) return [];
    return `${name} has another value in the environment, which wins over .env. Unset it there.`;
  });
}

/** Suggests the setting whose name shares the most letter pairs with this one. */
function hint(name: string): string {
  const pairsOf = (word: string): Set<string> => new Set([...` ${word}`].map((letter, at) => letter + word.charAt(at)));
  const given = pairsOf(name.toUpperCase());
  const scored = SETTINGS.map((setting) => {
    const pairs = pairsOf(setting);
    return { setting, score: (2 * [...pairs].filter((pair) => given.has(pair)).length) / (pairs.size + given.size) };
  });
  const best = scored.reduce((one, other) => (other.score > one.score ? other : one));
  return best.score >= SIMILAR ? `Did you mean ${best.setting}?` : "See docs/settings.md.";
}
