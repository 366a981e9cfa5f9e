import type { DailyBudgets } from "../../core/ports/services.ts";
import type { Spending } from "../../core/ports/store.ts";
import { amount } from "../../core/thread/budget.ts";
import { escapeMarkdown } from "../../markdown/text.ts";
import type { Names } from "./names.ts";

/** The rows of one table. The CSV has the rest. */
const LISTED = 10;
const NO_MODEL = "summaries, asides";

type Amounts = Pick<Spending, "tokens" | "dollars">;
type Total = Amounts & Pick<Spending, "unpriced">;

/** When the UTC day and the UTC month began. */
export interface Periods {
  today: number;
  month: number;
}

export function periodsAt(now: number): Periods {
  const today = new Date(now).setUTCHours(0, 0, 0, 0);
  return { today, month: new Date(today).setUTCDate(1) };
}

export function ownLines(rows: Spending[], periods: Periods, cap: Amounts): string[] {
  const { today, month } = totalsOf(rows, periods);
  return [
    `**You, today (UTC):** ${inWords(today)}. Daily cap: ${againstCap(today, cap) ?? "none"}.`,
    `**You, this month:** ${inWords(month)}.`,
  ];
}

/** With no cap there is no line. With no `used`, it gives the cap alone. */
export function channelLine(used: Amounts | undefined, cap: Amounts): string[] {
  const text = againstCap(used, cap);
  return text ? [`**This channel's daily cap:** ${text}.`] : [];
}

/** Everyone's totals, and a table each for people, channels and models, as paragraphs. */
export function breakdown(rows: Spending[], periods: Periods, names: Names, daily: DailyBudgets): string[] {
  const { today, month } = totalsOf(rows, periods);
  const by = (field: "person" | "channel" | "model"): Map<string, Spending[]> => {
    const groups = new Map<string, Spending[]>(rows.map((row) => [row[field], []]));
    for (const row of rows) groups.get(row[field])?.push(row);
    return groups;
  };
  return [
    `**Everyone, today:** ${inWords(today)}.\n**Everyone, this month:** ${inWords(month)}.`,
    table("Person", by("person"), periods, (id) => names("person", id), daily.person),
    table("Channel", by("channel"), periods, (id) => names("channel", id), daily.channel),
    table("Model", by("model"), periods, (model) => model || NO_MODEL),
  ];
}

export function unpricedNote(rows: Spending[]): string {
  const { unpriced } = sum(rows);
  if (unpriced === 0) return "";
  return `The price of ${count(unpriced)} tokens this month is not known. Costs leave them out, and so do caps in dollars.`;
}

function table(
  heading: string,
  groups: Map<string, Spending[]>,
  periods: Periods,
  nameOf: (id: string) => string,
  cap?: Amounts,
): string {
  const totals = [...groups]
    .map(([id, rows]) => ({ id, ...totalsOf(rows, periods) }))
    .sort((a, b) => b.month.dollars - a.month.dollars || b.month.tokens - a.month.tokens);
  const capped = cap && cappedKinds(cap).length > 0;
  const header = [heading, "Today", "Cost", ...(capped ? ["Cap"] : []), "Month", "Cost"];
  const body = totals.slice(0, LISTED).map(({ id, today, month }) => {
    const share = capped ? [percent(Math.max(...cappedKinds(cap).map((kind) => today[kind] / cap[kind])))] : [];
    const name = escapeMarkdown(nameOf(id).replace(/\s+/g, " "));
    return [name, count(today.tokens), costOf(today), ...share, count(month.tokens), costOf(month)];
  });
  const rule = header.map((_, column) => (column === 0 ? "---" : "--:"));
  const rest = totals.length > LISTED ? `\n\nThe CSV has ${totals.length - LISTED} more.` : "";
  return [header, rule, ...body].map((cells) => `| ${cells.join(" | ")} |`).join("\n") + rest;
}

function againstCap(used: Amounts | undefined, cap: Amounts): string | undefined {
  const kinds = cappedKinds(cap);
  if (kinds.length === 0) return undefined;
  const parts = kinds.map((kind) => {
    const limit = kind === "tokens" ? `${count(cap.tokens)} tokens` : amount(kind, cap.dollars);
    return used ? `${percent(used[kind] / cap[kind])} of ${limit}` : limit;
  });
  const spent = used && kinds.some((kind) => used[kind] >= cap[kind]);
  return `${parts.join(" and ")}${used ? " used" : ""}${spent ? ". It is spent, and returns at 00:00 UTC" : ""}`;
}

function cappedKinds(cap: Amounts): (keyof Amounts)[] {
  return (["tokens", "dollars"] as const).filter((kind) => cap[kind] > 0);
}

function totalsOf(rows: Spending[], { today }: Periods): Record<keyof Periods, Total> {
  return { today: sum(rows.filter(({ day }) => day >= today)), month: sum(rows) };
}

function sum(rows: Spending[]): Total {
  const of = (field: keyof Total): number => rows.reduce((total, row) => total + row[field], 0);
  return { tokens: of("tokens"), dollars: of("dollars"), unpriced: of("unpriced") };
}

function inWords(total: Total): string {
  return `${count(total.tokens)} tokens, cost ${costOf(total)}`;
}

function costOf({ tokens, dollars, unpriced }: Total): string {
  const known = dollars === 0 ? "$0" : amount("dollars", dollars);
  return unpriced === 0 ? known : unpriced === tokens ? "unknown" : `${known} + unknown`;
}

function count(tokens: number): string {
  return tokens.toLocaleString("en-US");
}

/** Rounds down, so that 100% always means that the cap is spent. */
function percent(share: number): string {
  return `${Math.floor(share * 100 + 1e-9)}%`;
}
