// Citations and links that the thread never had.
import type { Gathered } from "../core/thread/gathered.ts";
import { LINK, readingsOf } from "../core/thread/links.ts";
import type { Flaw } from "./marks.ts";
import { referencesIn } from "./references.ts";
import { type Citation, citationsIn } from "./syntax.ts";

/** After one of these, brackets hold a value or a label. */
const INTRODUCES_VALUE =
  /\b(?:is|are|be|was|becomes?|returns?|gives?|yields?|prints?|outputs?|gets?|equals|like|as|to|into|of|with|and|or|list|step|option|item|press|choose|select|index|range|shape)(?: you)?:? $|[:→>,([] ?$/i;
const ABOUT_CODE =
  /\ufffc|\b(?:arrays?|lists?|tuples?|vectors?|index|indices|elements?|functions?|loops?|sort(?:ed|ing)?)\b/i;
const INTRODUCES_SOURCE = /\b(?:according to|see|sources?:?|cited in) $/i;

/** `strays` has the model's own number for each reference that was given another. */
export function invented(
  prose: string,
  { sources, links }: Pick<Gathered, "sources" | "links">,
  strays: Map<number, number>,
): Flaw[] {
  const referred = new Set(
    referencesIn(prose).all.flatMap(
      ({ start, end }) =>
        prose
          .slice(start, end)
          .match(/(?<=\[\^?|^)\d{1,4}/gm)
          ?.map(Number) ?? [],
    ),
  );
  const citations = citationsIn(prose).flatMap((citation): Flaw[] => {
    const unknown = citation.numbers.find((number) => !sources[number - 1]);
    if (!unknown || !(referred.has(unknown) || isMeantToCite(prose, citation, sources.length > 0))) return [];
    const own = strays.get(unknown);
    const problem = `${own ? `Your reference [${own}]` : `[${unknown}]`} is not a source of this thread.`;
    return [{ at: citation.end, mark: "unverified", problem }];
  });
  // An answer from memory that cites nothing may link to a well-known page.
  if (sources.length === 0 && citations.length === 0) return [];

  const unseen = [...prose.matchAll(LINK)].flatMap(({ 0: link, index }): Flaw[] => {
    if (readingsOf(link).some((key) => links.has(key))) return [];
    const end = index + link.length;
    const closed = /^(?: "[^"\n]{0,200}")?[)>]/.exec(prose.slice(end, end + 210))?.[0].length ?? 0;
    return [{ at: end + closed, mark: "unverified", problem: `No tool or person gave the link ${link}` }];
  });
  return [...citations, ...unseen];
}

/** Where there are no sources, brackets must stand as a citation does: after a statement, at the end of its clause. */
function isMeantToCite(prose: string, { start, end, numbers }: Citation, hasSources: boolean): boolean {
  const before =
    prose
      .slice(Math.max(start - 80, 0), start)
      .split("\n")
      .at(-1) ?? "";
  if (/source|【|\^|http/i.test(prose.slice(start, end)) || INTRODUCES_SOURCE.test(before)) return true;
  if (numbers.length > 1 && (INTRODUCES_VALUE.test(before) || ABOUT_CODE.test(before))) return false;
  if (hasSources) return true;
  const closes =
    /[.!?] ?$/.test(before) ||
    /^(?: ?\[\d{1,3}\]){0,9}(?:[.,;:!?)。]| ?\(?<?http| ?\|| {0,2}$)/.test(
      prose.slice(end, end + 60).split("\n")[0] ?? "",
    );
  return (
    closes &&
    /\p{L}/u.test(before) &&
    !INTRODUCES_VALUE.test(before) &&
    !/[\w\ufffc]$/.test(ABOUT_CODE.test(before) ? before : "")
  );
}
