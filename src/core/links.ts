/** A web address, with balanced brackets inside it and without the punctuation that follows it. */
export const LINK =
  /https?:\/\/(?:[^\s<>()[\]"`|\\—“”\u3000-\u303f\uff01-\uff1f]|\([^\s<>()"`]{0,200}\)){1,2000}(?<![.,;:!?'’”*_~])/gi;

export function linksIn(text: string): string[] {
  return text.includes("://") ? (text.match(LINK) ?? []) : [];
}

/** The same for two spellings of one address. The fragment never reaches a server, so it is left out. */
export function linkKey(link: string): string {
  if (!URL.canParse(link)) return link;
  const { href, hash } = new URL(link);
  return href.slice(0, href.length - hash.length).replace(/\/$/, "");
}
