// Left to itself, a small model answers from a table's first rows, or reaches for a shell. So when a question is about
// the thread's tables, code asks it for a query, runs that, and puts the answer together.
import type { Call, Message } from "../../../core/messages.ts";
import { isOn, isOnSmallModel, type Rules } from "../../../core/ports/services.ts";
import { record, type Step } from "../../../core/ports/step.ts";
import { type EventOf, is } from "../../../core/thread/events.ts";
import type { RunningState } from "../../../core/thread/state.ts";
import { codeSpan } from "../../../markdown/text.ts";
import { jsonIn } from "../../judgement.ts";
import { fileAskedFor } from "../wanted-file.ts";
import { answerFrom, askForSentence, linesOf, TOOL, withTableWarnings } from "./answer.ts";
import { askForQuery, figuresFor, queryShape, tablesNamedIn } from "./prompt.ts";
import { type KnownTable, tablesIn } from "./schema.ts";

export { withTableWarnings };

declare module "../../../core/thread/events.ts" {
  interface Purposes {
    tables: "query" | "figure";
  }
}

const MOST_ATTEMPTS = 3;
const RECENT_MESSAGES = 5;
const ASKS_FOR_FIGURES =
  /\b(?:how (?:many|much)|totals?|sum(?! up)|average|count|most|least|top|(?:bigg|larg|small|high|low|few|cheap|long|short|b)est|per|share|percent\w*|chart|plot|graph|spen[dt]|sell|sold|earn\w*)\b/i;
const ASKS = /\?|^(?:wh\w+|how|list|show|give|find|compare|save|export|and)\b/i;
/** These need more than one query, or another tool. */
const WANTS_MORE =
  /\b(?:python|javascript|script|shell|search|web|online|summar\w+|remember|remind|why|explain|report|then)\b|https?:/i;
const ABOUT_THE_CHAT = /\b(?:decided?|agreed?|discuss\w*|sa(?:y|id)|talk\w*|mention\w*|chat|library|catch)\b|#\p{L}/iu;
const WANTS_A_CHART = /\b(?:chart|plot|graph)\b/i;
const FOLLOWS_UP = /^(?:and|now|(?:what|how) about)\b|\b(?:those|them|same|instead|(?:it|that) (?:by|per|for each))\b/i;
const REUSES =
  /^(?:please |now |can you )*(?:chart|plot|graph|save|export|put) (?:that|it|those|them|the result)\b(?! (?:by|per|for each) )/i;

/** The next step of a question about tables, or nothing when the model is to choose its own. */
export function tableStep(state: RunningState, rules: Rules): Step | undefined {
  const { log, task } = state.run;
  const isOurs = log.every((event) =>
    event.type === "reply" ? event.purpose === "query" || event.purpose === "figure" : event.type !== "answer",
  );
  if (!isOurs || !isOnSmallModel(rules, state) || !isOn(rules, state, TOOL)) return undefined;
  const messages = [...state.transcript, ...state.waiting].map(({ message }) => message);
  const tables = tablesIn(messages);
  const calls = log.filter(is("calls")).flatMap((event) => event.calls);
  const earlier = messages
    .flatMap((message) => (message.role === "assistant" ? message.calls : []))
    .findLast(({ id, name }) => name === TOOL && !calls.some((call) => call.id === id))?.args.sql;
  const followed = earlier && FOLLOWS_UP.test(task) ? [`The question follows on from this query: ${earlier}`] : [];
  const last = log.findLast((event) => event.type === "reply" || event.type === "result");

  if (!last) {
    if (typeof earlier === "string" && REUSES.test(task) && isRecent(messages)) return runQuery(state, earlier);
    if (!isAboutTables(task, tables, messages)) return undefined;
    const named = followed.length > 0 ? [] : tablesNamedIn(task, tables);
    return askForQuery(task, named.length > 0 ? named : tables, followed);
  }

  const attempts = log.filter(is("reply")).filter(({ purpose }) => purpose === "query");
  const { figure = "", sql = "" } = attempts.map((reply) => jsonIn(reply, queryShape)).at(-1) ?? {};
  // The model says well what it wants to work out, so after a slip it is shown only the table that has that.
  const holders = tables.filter((table) => figuresFor(task, [table]).includes(figure));
  const [meant] = attempts.length === 1 && holders.length === 1 && tables.length > 1 ? holders : [];
  if (last.type === "reply" && last.purpose === "query") {
    if (sql && meant && !sql.includes(meant.name.replace(/_joined$/, ""))) return askForQuery(task, [meant], followed);
    if (sql.trim()) return runQuery(state, withExactDivision(sql));
  }

  const query = calls.findLast(({ name }) => name === TOOL);
  const result = log.filter(is("result")).find(({ callId }) => callId === query?.id);
  if (!query || !result) return undefined;
  const isEmpty = result.status === "ok" && linesOf(result).length === 0;
  const problem = isEmpty ? "No rows match it." : result.text.replace(/^Error from \w+: |\n[\s\S]*/g, "");
  const mayRetry = isEmpty ? attempts.length < 2 : result.status !== "ok" && attempts.length < MOST_ATTEMPTS;
  if (last === result && mayRetry) {
    if (meant && !isEmpty) return askForQuery(task, [meant], followed);
    return askForQuery(task, tables, [...followed, `This did not work: ${query.args.sql}`, `The reason: ${problem}`]);
  }
  // The question may only share a word with the tables. But one for figures stays here, or the model makes them up.
  if (
    (isEmpty || result.status !== "ok") &&
    !ASKS_FOR_FIGURES.test(task) &&
    !isRecent(messages.slice(0, -2 * calls.length))
  )
    return undefined;
  if (result.status !== "ok")
    return finish(state, `I could not get that from the tables: ${codeSpan(problem)} Try naming the columns to use.`);
  return presentStep(state, rules, query, result);
}

function presentStep(state: RunningState, rules: Rules, query: Call, result: EventOf<"result">): Step {
  const { log, task } = state.run;
  const rows = linesOf(result).length - 2;
  const isCharted = log.some((event) => event.type === "calls" && event.calls[0]?.name === "chart");
  if (rows > 1 && WANTS_A_CHART.test(task) && !isCharted && isOn(rules, state, "chart")) {
    const type = /\b(?:pie|line|scatter)\b/i.exec(task)?.[0].toLowerCase() ?? "bar";
    return call(state, "chart", { type, sql: query.args.sql });
  }
  const sentence = log.filter(is("reply")).find(({ purpose }) => purpose === "figure");
  if (rows === 1 && !sentence) return askForSentence(task, result);
  return finish(state, answerFrom(task, result, sentence));
}

/** Whether it asks something in the tables' own words, or for figures when the tables were the last thing spoken of. */
function isAboutTables(task: string, tables: KnownTable[], messages: Message[]): boolean {
  const forFigures = ASKS_FOR_FIGURES.test(task);
  if (tables.length === 0 || WANTS_MORE.test(task) || ABOUT_THE_CHAT.test(task) || !(forFigures || ASKS.test(task)))
    return false;
  return tablesNamedIn(task, tables).length > 0 || (isRecent(messages) && (forFigures || FOLLOWS_UP.test(task)));
}

function isRecent(messages: Message[]): boolean {
  const recent = messages.slice(-RECENT_MESSAGES);
  return tablesIn(recent).length > 0 || recent.some((message) => message.role === "tool" && message.name === TOOL);
}

/** SQLite rounds down when it divides one count by another. That is meant only in a date, as for its quarter. */
function withExactDivision(sql: string): string {
  return sql.replace(
    /(strftime\([^()]*\)[\s\w+()-]{0,30}\/(?=\s*\d)|'[^']*'|\*\/)|\/(?!\*)/gi,
    (_, kept?: string) => kept ?? "* 1.0 /",
  );
}

function runQuery(state: RunningState, sql: string): Step {
  const path = fileAskedFor(state, "result");
  // A chart of "which is the largest" shows the others too.
  const whole = WANTS_A_CHART.test(state.run.task) ? sql.replace(/ LIMIT 1;?$/i, "") : sql;
  return call(state, TOOL, { sql: whole, ...(path && { save_as: path }) });
}

function call({ seq }: RunningState, name: string, args: Call["args"]): Step {
  return record({ type: "calls", text: "", calls: [{ id: `table_${seq}`, name, args }] });
}

function finish({ run }: RunningState, answer: string): Step {
  return { do: "finish", outcome: "answered", answer: withTableWarnings(run, answer), composed: true };
}
