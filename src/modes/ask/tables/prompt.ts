// Asks a small model for one query. Code first matches the question's words to the tables, so that less is left to guess.
import { z } from "zod";
import type { ModelStep } from "../../../core/ports/step.ts";
import { head } from "../../../core/tokens.ts";
import { phraseOf, termsOf } from "../../../documents/terms.ts";
import { judgement } from "../../judgement.ts";
import { declarationOf, type KnownTable, valuesOf } from "./schema.ts";

export const queryShape = z.object({ figure: z.string().default(""), sql: z.string() });

const SYSTEM = `You write one SQLite query that answers a question, and reply in JSON. Add no condition that the question does not ask for.

For example, with this table:
CREATE TABLE trips (day DATE, driver TEXT, city TEXT, km NUMBER, fare NUMBER);
How much did we earn in Oslo? {"figure": "total fare", "sql": "SELECT SUM(fare) FROM trips WHERE city = 'Oslo'"}
Who earned the most? {"figure": "total fare", "sql": "SELECT driver, SUM(fare) FROM trips GROUP BY driver ORDER BY 2 DESC LIMIT 1"}
Which city had the fewest trips? {"figure": "number of trips", "sql": "SELECT city, COUNT(*) FROM trips GROUP BY city ORDER BY 2 LIMIT 1"}
List the trips over 50 km. {"figure": "none", "sql": "SELECT * FROM trips WHERE km > 50"}
What is the capital of Peru? {"figure": "none", "sql": ""}`;
const MONTHS = "January February March April May June July August September October November December".split(" ");
const RANKS = /\b(?:which|who)\b.*\b(?:most|least|top|\w{2,}est|worst)\b/i;
const KINDS: [string, RegExp][] = [
  ["average", /\b(?:average|mean|typical)/i],
  ["highest", /\b(?:highest|largest|biggest|max\w*|most \w+(?:ive|ly))\b/i],
  ["lowest", /\b(?:lowest|smallest|cheapest|min|minimum|least \w+(?:ive|ly))\b/i],
];
const MOST_FIGURES = 30;
const TABLES_SHOWN = 4;
const REPLY_TOKENS = 250;

/** The tables that share a word with the question. Shown one that it does not need, a small model finds a use for it. */
export function tablesNamedIn(question: string, tables: KnownTable[]): KnownTable[] {
  const terms = [...termsOf(question)];
  return tables.filter((table) => {
    const words = [table.name.replace(/_joined$/, ""), ...table.columns.flatMap((one) => [one.name, ...valuesOf(one)])];
    const known = termsOf(words.join(" ").replaceAll("_", " "));
    return terms.some((term) => known.has(term));
  });
}

/** `context` is what else the model must know: the query that a follow-up refers to, or one that failed. */
export function askForQuery(question: string, tables: KnownTable[], context: string[]): ModelStep {
  const shown = tables.slice(-TABLES_SHOWN);
  const figures = figuresFor(question, shown);
  const lines = [
    ...shown.map(declarationOf),
    ...(shown.length > 1 ? ["Use one table if it has all the columns that you need."] : []),
    ...valueHints(question, shown),
    ...dateHints(question, shown),
    `The figure is one of: ${figures.join(", ")}.`,
    ...rankHints(question, shown),
    ...context,
    head(question, 200),
  ];
  const step = judgement(
    "query",
    lines.join("\n"),
    z.object({ figure: z.enum(figures), sql: z.string() }),
    REPLY_TOKENS,
  );
  return { ...step, standalone: { system: SYSTEM, maxTokens: REPLY_TOKENS } };
}

/** A model that first says in plain words what it will work out picks the right function, and the right table. */
export function figuresFor(question: string, tables: KnownTable[]): string[] {
  const kinds = KINDS.filter(([, pattern]) => pattern.test(question)).map(([kind]) => kind);
  const figures = tables.flatMap(({ name, columns }) => [
    ...columns
      .filter((column) => column.type === "NUMBER" && !/(?:^|_)id$/.test(column.name))
      .flatMap((column) => ["total", ...kinds].map((kind) => `${kind} ${column.name}`)),
    `number of ${name
      .replace(/_joined$/, "")
      .split("_")
      .at(-1)}`,
  ]);
  return [
    ...new Set(figures.slice(0, MOST_FIGURES)),
    ...(/\b(?:share|percent\w*|proportion)\b/i.test(question) ? ["percentage"] : []),
    "none",
  ];
}

function rankHints(question: string, tables: KnownTable[]): string[] {
  if (!RANKS.test(question)) return [];
  const asked = /\bwhich (\p{L}+)/iu.exec(question)?.[1]?.toLowerCase() ?? "";
  const labels = tables.flatMap(({ columns }) => columns.flatMap(({ name, type }) => (type === "TEXT" ? name : [])));
  const group = [...labels, "month", "year"].find((name) => name === asked);
  return [
    group
      ? `Use GROUP BY ${group}, and select the ${group} and its figure.`
      : "Use GROUP BY, and select the name and its figure.",
  ];
}

function valueHints(question: string, tables: KnownTable[]): string[] {
  const asked = phraseOf(question);
  const hints = tables.flatMap(({ columns }) =>
    columns.flatMap((column) =>
      valuesOf(column)
        .filter((value) => value.length > 3 && asked.includes(phraseOf(value)) && phraseOf(value).trim())
        .map((value) => `For ${value}, write ${column.name} = '${value}'.`),
    ),
  );
  return [...new Set(hints)];
}

/** A model that is always told how to select a month selects one when nobody asked. */
function dateHints(question: string, tables: KnownTable[]): string[] {
  const dates = new Set(
    tables.flatMap(({ columns }) => columns.flatMap(({ name, type }) => (type === "DATE" ? name : []))),
  );
  if (dates.size === 0) return [];
  const column = dates.size === 1 ? [...dates].join() : "the_date";
  const write = (what: string, parts: string, value?: string): string =>
    `For ${what}, write strftime('${parts}', ${column})${value ? ` = '${value}'` : ""}.`;
  const year = /\b(?:in|of|for|during|[A-Z][a-z]+) ((?:19|20)\d\d)\b/.exec(question)?.[1];
  const hints = MONTHS.flatMap((month, at) => {
    // "May" is a month only with its capital, and not as the first word.
    const isNamed = month === "May" ? /.\bMay\b/.test(question) : phraseOf(question).includes(phraseOf(month));
    const number = String(at + 1).padStart(2, "0");
    return !isNamed ? [] : year ? write(month, "%Y-%m", `${year}-${number}`) : write(month, "%m", number);
  });
  if (hints.length === 0 && year) hints.push(write(year, "%Y", year));
  if (/\b(?:by|per|each|which|what) month\b|\bmonthly\b/i.test(question)) hints.push(write("the month", "%Y-%m"));
  if (/\b(?:by|per|each|which|what) year\b|\byearly\b/i.test(question)) hints.push(write("the year", "%Y"));
  return hints;
}
