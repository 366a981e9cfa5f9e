import { Cursor } from "./cursor.ts";
import { Mistake } from "./mistakes.ts";

// JSON and Python literals as models write them. A repair library will not do: it completes cut-off strings,
// and guesses at stray quotes, and either would run something that the model never wrote.

const MAX_DEPTH = 32;
const GAP = /(?:[\s,]|\/\/[^\n]*)*/y;
/** The end of the reply, or of the wrapper around a call. */
const END = /$|```|<\/|<\|(?!")|<tool_call|\n?Observation:/y;
const KEY = /(?:"([^"\n]{1,80})"|'([^'\n]{1,80})'|([\p{L}_$][\p{L}\d_$-]{0,80}))\s*[:=]\s*/uy;
const QUOTE = /<\|"\|>|<escape>|"""|'''|["'“]/y;
const AFTER_STRING = /\s*(?:[,})\]<`]|\/\/|$|["']\w{1,80}["']\s*:)|[ \t]*\n/y;
const ESCAPES: Record<string, string> = { n: "\n", t: "\t", r: "\r", b: "\b", f: "\f" };
const WORDS = new Map<string, unknown>(Object.entries({ true: true, false: false, null: null, none: null }));

/** Reads one value, repairing its structure but never its content. Throws a Mistake. */
export function readLiteral(cursor: Cursor, depth = 0): unknown {
  if (depth > MAX_DEPTH) throw new Mistake({ kind: "malformed" });
  if (cursor.take(/\s*\{+/y)) return readMembers(cursor, depth).named;
  if (cursor.take(/\s*[[(]/y)) return readMembers(cursor, depth).listed;
  const quote = cursor.take(QUOTE)?.[0];
  return quote ? readString(cursor, quote) : readWord(cursor);
}

/** The value that a whole text spells, if it does. */
export function parseLiteral(text: string): unknown {
  const cursor = new Cursor(text.trim(), 0, true);
  try {
    const value = readLiteral(cursor);
    return /^\}*$/.test(cursor.rest) ? value : undefined;
  } catch (error) {
    if (error instanceof Mistake) return undefined;
    throw error;
  }
}

/** The inside of an object, a list or a Python call, up to and including its closing bracket. */
export function readMembers(cursor: Cursor, depth = 0): { named: Record<string, unknown>; listed: unknown[] } {
  const inObject = cursor.text[cursor.at - 1] === "{";
  const named: [string, unknown][] = [];
  const listed: unknown[] = [];
  for (;;) {
    const gap = cursor.take(GAP)?.[0] ?? "";
    if (cursor.take(/[})\]]/y)) break;
    if (cursor.peek(END)) {
      // A missing last brace loses nothing. After a comma or in an open list, more was still to come.
      const whole = named.length > 0 || typeof listed.at(-1) === "object";
      if (cursor.cutOff || gap.includes(",") || !whole) throw new Mistake({ kind: "cutOff" });
      break;
    }
    const key = cursor.take(KEY);
    if (!key && inObject) throw new Mistake({ kind: /[})]/.test(cursor.rest) ? "malformed" : "cutOff" });
    const value = readLiteral(cursor, depth + 1);
    if (key) named.push([key[1] ?? key[2] ?? key[3] ?? "", value]);
    else listed.push(value);
  }
  return { named: Object.fromEntries(named), listed };
}

function readString(cursor: Cursor, quote: string): string {
  const { text, at: start } = cursor;
  const verbatim = quote.startsWith("<");
  const closer = quote === "“" ? "”" : quote;
  while (!text.startsWith(closer, cursor.at)) {
    if (cursor.at >= text.length) throw new Mistake({ kind: "cutOff" });
    cursor.at += text[cursor.at] === "\\" && !verbatim ? 2 : 1;
  }
  const body = text.slice(start, cursor.at);
  cursor.at += closer.length;
  if (!cursor.peek(AFTER_STRING)) throw new Mistake({ kind: "malformed" });
  if (verbatim) return body;
  return body.replace(/\\(?:u([\da-fA-F]{4})|([ntrbf"'\\/]))/g, (_, hex, mark) =>
    hex ? String.fromCharCode(Number.parseInt(hex, 16)) : (ESCAPES[mark] ?? mark),
  );
}

function readWord(cursor: Cursor): unknown {
  const word = cursor.take(/[^,{}()[\]\n"<]*/y)?.[0].trim() ?? "";
  if (cursor.peek(/\s*$/y)) throw new Mistake({ kind: "cutOff" });
  if (!word || !cursor.peek(/[,})\]\n]/y)) throw new Mistake({ kind: "malformed" });
  if (WORDS.has(word.toLowerCase())) return WORDS.get(word.toLowerCase());
  // A longer integer would lose digits as a number.
  return /^-?\d{1,15}(?:\.\d+)?(?:e[+-]?\d+)?$/i.test(word) ? Number(word) : word;
}
