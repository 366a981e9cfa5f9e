/** What each source is good for, as the model is told. */
export const SOURCE_HINTS = {
  web: "the whole web",
  wikipedia: "encyclopedia articles",
  arxiv: "preprints in physics, maths and computing",
  crossref: "published papers in any field",
  pubmed: "medical and life-science papers",
  hackernews: "discussions of technology",
  stackexchange: "programming questions and answers",
  github: "software repositories",
};

export type SourceName = keyof typeof SOURCE_HINTS;
/** A source with an API of its own, which is every one but the web. */
export type ApiName = Exclude<SourceName, "web">;

export function isSourceName(name: string): name is SourceName {
  return Object.hasOwn(SOURCE_HINTS, name);
}
