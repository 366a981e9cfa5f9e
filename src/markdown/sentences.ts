const ABBREVIATION = String.raw`(?<![\p{L}\d])(?:\p{Lu}|Dr|Mrs?|Ms|Prof|St|Mt|Jr|Sr|Gen|Lt|Col|Sgt|Rev|Sen|Gov|Inc|Ltd|Co|Corp|Bros|No|Vol|Fig|Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec|vs?|al|approx|ca?|pp?|e\.g|i\.e)`;
/** Closing quotes, brackets, emphasis and citations stay with the sentence that they follow. */
const TRAILER = String.raw`["”’'»)*_]{0,3}(?: ?\\?\[\^?[\d, –-]{1,20}\\?\](?:\([^\s()]{1,2000}\))?(?!\()){0,9}`;
/** A line that is wrapped, as in a PDF, stops in the middle of a sentence and is followed by more prose. */
const WRAP = String.raw`(?<=[^\n]{30}[\p{L},;-])\n(?=\p{Ll})|(?<=[^\n]{45}(?:,| (?:of|the|and|in|to|by|a|for|with)))\n(?=[\p{L}\d])`;
const END = new RegExp(
  String.raw`(?:(?<!${ABBREVIATION}|^ {0,9}\d{1,3})\.|[!?])${TRAILER}(?=\s+[^\p{Ll}\s[—]|\s+\[\p{L})|[。！？]${TRAILER}|(?=\n)(?!${WRAP})`,
  "gmu",
);

export interface Sentence {
  start: number;
  end: number;
  /** The unchanged slice from `start` to `end`. */
  text: string;
}

/**
 * A text's sentences, headings, list items and table rows. Intl.Segmenter is not used, because it cuts after "Dr." and
 * "J.", before a citation, and at every line break.
 */
export function sentencesOf(text: string): Sentence[] {
  const ends = [...text.matchAll(END)].map(({ 0: mark, index }) => index + mark.length);
  return [...ends, text.length].flatMap((end, at) => {
    const piece = text.slice(ends[at - 1] ?? 0, end).trimStart();
    const [start, trimmed] = [end - piece.length, piece.trimEnd()];
    return trimmed ? { start, end: start + trimmed.length, text: trimmed } : [];
  });
}
