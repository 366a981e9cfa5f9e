// Keywords from a question, and dates from a result.
const MAX_KEYWORDS = 12;
/** Punctuation stays only where it is part of a name, as in GPT-4, Node.js and C++. */
const WORD = /[\p{L}\p{N}][\p{L}\p{M}\p{N}]*(?:[-._'][\p{L}\p{M}\p{N}]+)*(?:\+\+|#)?/gu;
const OPERATOR = /^(and|or|not|andnot)$/i;
const STOP_WORDS = new Set(
  `a about an any are aren't as at be been being between but by can can't could did didn't do does doesn't don't explain
  for from had has have how i i'm if in into is isn't it its many me much my of on our please should so some tell than
  that the their them there these they this those to us versus vs was we were what when where which who whom whose why
  will with would you your`.split(/\s+/),
);

/** The words of a question that are worth searching for, with nothing that a service could read as an operator. */
export function searchWordsOf(query: string): string[] {
  const words = (query.replaceAll("’", "'").match(WORD) ?? [])
    .map((word) => word.replace(/'s$/i, ""))
    .filter((word) => !OPERATOR.test(word));
  // WHO and US are names, unless the whole question is in capitals.
  const isAcronym = (word: string): boolean => /^[A-Z]{2,}$/.test(word) && /[a-z]/.test(query);
  const telling = words.filter((word) => isAcronym(word) || !STOP_WORDS.has(word.toLowerCase()));
  return [...new Set((telling.length > 0 ? telling : words).map((word) => word.toLowerCase()))].slice(0, MAX_KEYWORDS);
}

/** The longest words, which tend to be the rarest, in their first order. */
export function longest(words: string[], count: number): string[] {
  const kept = words.toSorted((one, other) => other.length - one.length).slice(0, count);
  return words.filter((word) => kept.includes(word));
}

const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

type Part = string | number | null | undefined;

/** YYYY-MM-DD, or as much of it as is given and valid. The month may be a name. */
export function dateFromParts(year?: Part, month?: Part, day?: Part): string | undefined {
  if (!/^[12]\d{3}$/.test(String(year))) return undefined;
  const monthNumber = Number(month) || MONTHS.indexOf(String(month).slice(0, 3).toLowerCase()) + 1;
  if (monthNumber < 1 || monthNumber > 12) return String(year);
  const date = new Date(Date.UTC(Number(year), monthNumber - 1, Number(day)));
  if (date.getUTCMonth() === monthNumber - 1) return date.toISOString().slice(0, 10);
  return `${year}-${String(monthNumber).padStart(2, "0")}`;
}

/** The day as written in an ISO 8601 or RFC 2822 time. `Date.parse` would shift zones and guess at anything else. */
export function dateFromText(text: string | null | undefined): string | undefined {
  const iso = text?.match(/^(\d{4})(?:-(\d\d)(?:-(\d\d))?)?(?:$|T| \d\d:)/)?.slice(1);
  const rfc = text?.match(/^(?:\w{3}, )?(\d\d?) ([a-z]{3}) (\d{4})\b/i)?.slice(1);
  const date = dateFromParts(...(iso ?? rfc?.reverse() ?? []));
  // A missing timestamp often arrives as zero.
  return date === "1970-01-01" ? undefined : date;
}
