// What a page states in JSON-LD. Shops and event sites often show their prices and dates only with scripts.
import { jsonrepair } from "jsonrepair";
import type { Page } from "./markdown.ts";

const MOST_LINES = 60;
const FACT =
  /^(?:price|lowPrice|highPrice|priceCurrency|priceRange|priceValidUntil|availability|startDate|endDate|doorTime|eventStatus|validFrom|validThrough|datePosted|dateModified|releaseDate|uploadDate|openingHours|currency|minValue|maxValue|unitText)$/;

export type Thing = Record<string, unknown>;

/** The things that the page itself is about, without those nested in them, such as reviews. */
export function structuredData(page: Page): Thing[] {
  return [...page.querySelectorAll('script[type="application/ld+json" i]')]
    .flatMap((script) => thingsIn(parsed(script.textContent ?? "")))
    .flatMap((thing) => [thing, ...thingsIn(thing["@graph"])]);
}

/** Hand-written blocks often have a trailing comma or a raw line break. One that is past mending is passed over. */
function parsed(json: string): unknown {
  try {
    return JSON.parse(jsonrepair(json));
  } catch {
    return undefined;
  }
}

function thingsIn(value: unknown): Thing[] {
  return [value].flat().filter((one): one is Thing => typeof one === "object" && one !== null);
}

/** The prices and dates, a line for each thing that has any, as in "Kettle: price 39.90, price currency EUR". */
export function factsIn(things: Thing[]): string {
  const lines = [...new Set(things.flatMap((thing) => linesOf(thing, [])))];
  const more = lines.length > MOST_LINES ? [`(and ${lines.length - MOST_LINES} more)`] : [];
  return lines.length ? ["From the page's structured data:", ...lines.slice(0, MOST_LINES), ...more].join("\n") : "";
}

/** An offer seldom has a name of its own, so it goes by the `names` of the things that it is part of. */
function linesOf(thing: Thing, names: string[]): string[] {
  const path = typeof thing.name === "string" ? [...new Set([...names, thing.name.slice(0, 150)])] : names;
  const entries = Object.entries(thing).filter(([key]) => !/^(?:@graph|reviews?|comment)$/.test(key));
  const facts = entries.flatMap(([key, value]) => {
    const isFact = FACT.test(key) || (key === "value" && ("currency" in thing || "unitText" in thing));
    const values = [value].flat().filter((one) => typeof one === "number" || (typeof one === "string" && one));
    if (!isFact || values.length === 0) return [];
    const label = key.replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);
    return `${label} ${values
      .join(", ")
      .replace(/https?:\/\/schema\.org\//g, "")
      .slice(0, 100)}`;
  });
  const own = facts.length ? [`- ${path.length ? `${path.join(", ")}: ` : ""}${facts.join(", ")}`] : [];
  return [...own, ...entries.flatMap(([, value]) => thingsIn(value).flatMap((inner) => linesOf(inner, path)))];
}
