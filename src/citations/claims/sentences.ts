// Cuts an answer into claims: the words that each citation stands for.
import { LINK } from "../../core/thread/links.ts";
import { sentencesOf } from "../../markdown/sentences.ts";
import { CITATION, type Citation, citationsIn, type Span } from "../syntax.ts";

const LONGEST_CLAIM = 1000;
/** A citation that is part of the grammar comes before its claim: "According to [1], …" or "[1] says …". */
const LEADS = /(?:^|\b(?:according to|in|per|from|by|and|but|while|whereas|sources?))[\s*_(>,-]{0,6}$/i;
/** A source cannot be searched for what it is said not to have. */
const ABSENCE = new RegExp(
  [
    String.raw`(?:^|\b(?:sources?|pages?|articles?|documents?|reports?|study|paper|text|file|it|they|I|which) )(?:\w{1,9} ){0,2}(?:\w{0,6}(?:not|n['’]t)|never) (?:\w{1,12}ly )?(?:say|mention|specif|state|discuss|address|list|give|provide|report|confirm|indicate|find)`,
    String.raw`(?:not|n['’]t) (?:\w{1,12} )?(?:mention|specif|stated|given|listed|discussed)|\b(?:neither|none of the) sources?`,
    String.raw`\bno (?:\w{1,20} )?(?:mention|information|details?|data|figures?|sources?)\b|\b(?:unclear|silent on|says? nothing)\b`,
  ].join("|"),
  "i",
);
const POINTER = /^\W{0,4}(?:see|for (?:more|further|details)|read more|more (?:details|information))\b/i;
/** A list's marker, and a label in bold, which is the model's own. */
const OPENING = /^[\s>#]{0,12}(?:(?:[-*+•]|\d{1,3}[.)]) )?(?:\*\*[^*\n]{1,60}(?::\*\*|\*\*:))?/;

export interface Claim extends Span {
  /** Without citations, links, code or Markdown. */
  text: string;
  /** The sources that it cites, and those that its whole sentence does. */
  numbers: number[];
  beside: number[];
  /** Where its mark goes. */
  at: number;
  /** It is a table's cell or a heading. */
  fragment: boolean;
}

export function claimsIn(prose: string): Claim[] {
  return sentencesOf(prose).flatMap(({ start: offset, text: sentence }) => {
    const groups = groupsIn(sentence);
    const beside = [...new Set(groups.flatMap(({ numbers }) => numbers))];
    const row = sentence.startsWith("|");
    let from = OPENING.exec(sentence)?.[0].length ?? 0;
    return groups.flatMap((group, nth) => {
      const before = sentence.slice(from, group.start);
      const leads = !row && (LEADS.test(before.slice(-30)) || from > group.start);
      // A cell with nothing but a citation stands for its row.
      const cell = row ? before.lastIndexOf("|") + 1 : 0;
      const start = /[\p{L}\d]/u.test(before.slice(cell)) ? from + cell : from;
      const end = leads ? clauseEnd(sentence, group.end, groups[nth + 1]?.start) : group.end;
      from = end;
      const text = wordingOf(sentence.slice(start, end));
      if (text.length > LONGEST_CLAIM || !/[\p{L}\d]/u.test(text) || ABSENCE.test(text) || POINTER.test(text))
        return [];
      const at = offset + (leads ? start + sentence.slice(start, end).replace(/[\s.,;!?]{1,9}$/, "").length : end);
      const fragment = row || sentence.startsWith("#");
      return { start: offset + start, end: offset + end, text, numbers: group.numbers, beside, at, fragment };
    });
  });
}

/** Citations that stand side by side, as one. */
function groupsIn(sentence: string): Citation[] {
  const groups: Citation[] = [];
  for (const citation of citationsIn(sentence)) {
    const last = groups.at(-1);
    if (last && /^[\s,;[]{0,3}(?:and )?$/.test(sentence.slice(last.end, citation.start))) {
      last.end = citation.end;
      last.numbers.push(...citation.numbers);
    } else groups.push(citation);
  }
  return groups;
}

/** A leading citation's claim runs to the last break before the next citation, or else to the end. */
function clauseEnd(sentence: string, from: number, next?: number): number {
  if (next === undefined) return sentence.length;
  const breaks = [...sentence.slice(from, next).matchAll(/;|,? (?:and|but|while|whereas) /g)];
  return from + (breaks.at(-1)?.index ?? 0);
}

function wordingOf(markdown: string): string {
  return markdown
    .replace(LINK, "")
    .replace(CITATION, "")
    .replace(/\]?\(\)|<>|[*\\[\]]|\ufffc|(?<![\p{L}\d])_|_(?![\p{L}\d])/gu, "")
    .replace(/\s+/g, " ")
    .replace(/ (?=[.,;])|^(?:[ ,;:|]|and |but |while ){1,9}|[ |]{1,9}$/g, "")
    .replace(/\.$/, "");
}
