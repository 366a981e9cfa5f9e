/** A web address, with balanced brackets inside it and without the punctuation that follows it. */
export const LINK =
  /https?:\/\/(?:[^\s<>()[\]"`|\\—“”\u3000-\u303f\uff01-\uff1f]|\([^\s<>()"`]{0,200}\)){1,2000}(?<![.,;:!?'’”*_~])/gi;

export function linksIn(text: string): string[] {
  return text.includes("://") ? (text.match(LINK) ?? []) : [];
}

/** Gives two spellings of one address the same key. The fragment never reaches a server, so it is left out. */
export function linkKey(link: string): string {
  if (!URL.canParse(link)) return link;
  const { href, hash } = new URL(link);
  return href.slice(0, href.length - hash.length).replace(/\/$/, "");
}

/** These scripts put no space between a link and the next word. After a slash, only Hiragana is sure to be prose. */
const RUNS_ON = /\p{sc=Hiragana}|(?<![/=])[\p{sc=Han}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}]/gu;

/** The keys that a link in prose may have: the whole link's, and one for each point where the prose may have begun. */
export function readingsOf(link: string): string[] {
  const cuts = [...link.slice(0, 300).matchAll(RUNS_ON)].map(({ index }) => link.slice(0, index));
  return [link, ...cuts].map(linkKey);
}
