import { isEmpty, stemOf, wordsIn } from "../words.ts";

const NEGATION = /^(?:not|no|never|cannot|neither|nor|none|nobody|nothing)$/i;
/** A paraphrase may say "not" with one of these. */
const IMPLIED =
  /\b(?:without|(?:fail|refus|declin|lack|den[iy]|prohibit|forbid|prevent|reject|exclud|avoid|stop|ceas|doubt)\w{0,5}|ban(?:s|ned)?|un(?!der|i[tov])\w{3,20}|non\w{0,20}|\w{3,20}less|impossible|in(?:effective|sufficient)|absen\w{1,3}|free|only|few|little|rarely|seldom|hardly|yet|except|instead|rather|false|zero)\b/i;
/** These look like a negation, and deny nothing. */
const IDIOM = /\bnot (?:only|just|until)\b|\bno (?:more|less|fewer|later) than\b|\bor not\b|\bno\.? ?(?=\d)/gi;

/** Whether the text denies anything in so many words. */
function negates(text: string): boolean {
  return wordsIn(text.replace(IDIOM, " ")).some((word) => NEGATION.test(word));
}

/** The stem of the first telling word after each negation. One with a capital, in mid-sentence, is part of a title. */
function denied(text: string): string[] {
  const words = wordsIn(
    text
      .replace(IDIOM, " ")
      .replace(/(?<=[\p{L},] ["“]?)\p{Lu}\p{Ll}{1,9}(?:n['’]t)?/gu, (word) => (negates(word) ? "" : word)),
  );
  return words.flatMap((word, at) => {
    const next = NEGATION.test(word) && words.slice(at + 1, at + 5).find((one) => !isEmpty(one) && one !== "longer");
    return next ? stemOf(next) : [];
  });
}

/** Whether one text denies what the other, in the same word, affirms. */
export function disagree(claim: string, passage: string): boolean {
  const reverses = (denying: string, other: string): boolean => {
    const stems = new Set(denied(denying));
    const clauses = other.split(/;|,? but |, (?:and|while|though|although|whereas) /);
    const about = clauses.filter((clause) => wordsIn(clause).some((word) => stems.has(stemOf(word))));
    // "Dogs are allowed, but cats are not allowed" has the word both ways.
    const twice = wordsIn(denying).filter((word) => stems.has(stemOf(word))).length > denied(denying).length;
    return !twice && about.length > 0 && about.every((clause) => !negates(clause) && !IMPLIED.test(clause));
  };
  return reverses(claim, passage) || reverses(passage, claim);
}
