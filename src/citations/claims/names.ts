// Finds names by their capitals, and looks for them in their short and inflected forms too.
import { isEmpty, stemOf, wordsIn } from "../words.ts";

const WORD = String.raw`\p{Lu}(?:[\p{L}\p{M}]|['’.-](?=\p{Lu}|t\b)){0,40}`;
const RUN = new RegExp(
  String.raw`(?<![\p{L}\d])${WORD}(?:\.?(?<=\b\p{Lu}\.) ${WORD}| (?:of (?:the )?)?${WORD}){0,9}`,
  "gu",
);
const OPENS = /(?:^|[.!?:|—–\n])[^\p{L}\d,]{0,8}$/u;
/** Capitalised, but no name: the calendar, which is checked as dates, and titles. */
const NO_NAME =
  /^(?:Jan(?:uary)?|Feb(?:ruary)?|March|April|June|July|Aug(?:ust)?|Sept?|Oct|Nov|Dec|(?:Septem|Octo|Novem|Decem)ber|\w{3,6}day|Mrs?|Ms|Dr|Prof|Jr|Inc|Ltd|BCE?|AD|CE|[AP]M|USD|EUR|GBP|Celsius|Fahrenheit|[kKMGT](?:Wh?|B|Hz))$/;
/** The forms of one country's name that share no stem. */
const COUNTRIES = [
  "US USA America States",
  "UK Britain British Kingdom England English",
  "France French",
  "Spain Spanish",
  "Netherlands Dutch Holland",
  "Switzerland Swiss",
  "Denmark Danish",
  "Ireland Irish",
  "Wales Welsh",
  "Poland Polish",
  "Finland Finnish",
  "Greece Greek",
].map((forms) => forms.split(" ").map(stemOf));

/** Whether a text has a word with this stem. */
type Has = (stem: string) => boolean;

const partsOf = (name: string): string[] => wordsIn(name).filter((word) => !isEmpty(word) && !NO_NAME.test(word));
const initialsOf = (parts: string[]): string => parts.map((part) => part[0]).join("");

/** Any word may open a sentence with a capital, so there it takes more to be a name. */
export function namesToCheck(text: string): string[] {
  const names = [...text.matchAll(RUN)].flatMap(({ 0: run, index }) => {
    const parts = partsOf(run);
    const opens = OPENS.test(text.slice(Math.max(index - 10, 0), index));
    const certain = /.\p{Lu}/u.test(run) || /^['’]s\b/.test(text.slice(index + run.length, index + run.length + 3));
    if (parts.length === 0 || (opens && !certain)) return [];
    return run.replace(/^(\p{L}{1,12}) /u, (opening, word) => (isEmpty(word) ? "" : opening));
  });
  return [...new Set(names)];
}

/** In Title Case, as a work's name is and a sentence is not. */
export function isTitle(text: string): boolean {
  const parts = partsOf(text);
  return parts.length > 1 && /\p{Ll}/u.test(text) && parts.every((part) => /^\p{Lu}/u.test(part));
}

/** What the names of a text may be shortened to, as stems. */
export function acronymsIn(text: string): string[] {
  const long = [...new Set(text.match(RUN))].filter((run) => run.includes(" "));
  const initials = long.flatMap((run) => [run, ...run.split(" of ")]).map((name) => initialsOf(partsOf(name)));
  return initials.filter(({ length }) => length > 1).map(stemOf);
}

/** A person may go by a surname alone, and a body by its initials or by most of its name. */
export function hasName(name: string, has: Has, hasAcronym: Has): boolean {
  const parts = partsOf(name);
  const found = parts.map((part) => hasWord(part, has) || (/^\p{Lu}+s?$/u.test(part) && hasAcronym(stemOf(part))));
  const most = found.filter(Boolean).length > parts.length / 2;
  // An address runs "BBC News" together.
  const short = [initialsOf(parts), ...(/^\p{Lu}{2,3}$/u.test(parts[0] ?? "") ? [parts.join("")] : [])];
  return most || found.at(-1) === true || (parts.length > 1 && short.map(stemOf).some(has));
}

function hasWord(word: string, has: Has): boolean {
  const stem = stemOf(word);
  // "Chinese" finds "China", and "Italy" finds "Italian".
  const root = word.replace(/(?<=...)(?:ese|ian|an|ish|ic|ia|sm|[aeiouy])$/, "");
  const relatives = ["", "a", "ia", "y", "ese", "ian", "an", "ish"].map((ending) => stemOf(root + ending));
  return [stem, ...relatives, ...(COUNTRIES.find((forms) => forms.includes(stem)) ?? [])].some(has);
}
