// Reads a time zone as people name it: Europe/Paris, PST, UTC+2 or "Berlin time".
import { UserError } from "../../core/errors.ts";
import type { Person } from "../../core/thread/place.ts";

/** Someone who writes PST in July means the clocks of that region, so each name stands for a place. */
const COMMON_NAMES: Record<string, string> = {
  UTC: "utc gmt",
  "America/Los_Angeles": "pt pst pdt pacific california",
  "America/Denver": "mst mdt mountain",
  "America/Chicago": "cdt central",
  "America/New_York": "et est edt eastern",
  "Europe/London": "bst uk british",
  "Europe/Paris": "cet cest central_european france french",
  "Europe/Berlin": "mez mesz germany german",
  "Europe/Athens": "eet eest eastern_european",
  "Europe/Moscow": "msk",
  "Asia/Kolkata": "india indian kolkata delhi mumbai",
  "Asia/Shanghai": "china beijing",
  "Asia/Hong_Kong": "hkt",
  "Asia/Singapore": "sgt",
  "Asia/Seoul": "kst korea",
  "Asia/Tokyo": "jst japan",
  "Australia/Sydney": "aest aedt",
  "Pacific/Auckland": "nzst nzdt new_zealand",
};
const ABBREVIATION = /^(?:utc|gmt|[pe][sd]?t|m[sd]t|cdt|bst|[ce]es?t|mes?z|msk|hkt|sgt|[kj]st|(?:ae|nz)[sd]t)$/i;
/** These name several zones, or may as well be the first word of a goal. */
const UNCLEAR =
  /^(?:[CM]T|WES?T|[ACGHINS]ST|[AN]DT|A[CKW][SD]T|SAST|BRT|cst|ist|(?:UTC|GMT|utc|gmt)?[+−-]\d\d?(?::?\d\d)?)$/;
const AREA = /^(?:Africa|America|Antarctica|Arctic|Asia|Atlantic|Australia|Europe|Indian|Pacific|Etc)\//i;
const END = String.raw`\)?[,:]?(?: |$)`;
const ONE_WORD = new RegExp(String.raw`^(?:in )?\(?((?:utc|gmt) ?[+−-] ?[\d:]+|\S{2,60}?)(?: time)?${END}`, "i");
const PLACE_TIME = new RegExp(
  String.raw`^(?:in )?\(?(?:us )?(\p{L}+(?: \p{L}+){0,2}?)(?: standard| daylight| summer)? time(?: ?zone)?${END}`,
  "iu",
);
const ZONE_LAST = /^(.+?),?(?: in)? \(?([\w/-]{1,60})\)?\.?$/;
const KINDS_OF_TIME =
  /\b(?:screen|real|prime|full|part|lead|down|response|travel|delivery|build|load|wait|run|first|best|free)$/i;
const BY_CITY = "Name the time zone by its city, as in America/New_York, right after the time.";

/** The person's own zone, or else the process's, which TZ sets. */
export function zoneOf(person?: Person): string {
  return (person?.timezone && validZone(person.timezone)) || (validZone(undefined) ?? "UTC");
}

/** The record of the zone that a person has named. */
export function zoneKey(platform: string, person: string): string {
  return `zone:${platform}:${person}`;
}

/** The zone that a text starts or ends with, if any, and the rest of the text. */
export function zoneAt(text: string): [zone: string | undefined, rest: string] {
  const [oneWord = "", word = ""] = ONE_WORD.exec(text) ?? [];
  const named = zoneNamed(word.replaceAll(" ", ""));
  if (named) return [named, text.slice(oneWord.length)];

  const [placeTime = "", place = ""] = PLACE_TIME.exec(text) ?? [];
  const local = zoneOfPlace(place);
  if (local) return [local, text.slice(placeTime.length)];
  // "Munich time" names a zone, and "screen time" begins a goal.
  if (/^(?:(?:\p{Lu}\p{L}* ?)+|my|our|local|my local)$/u.test(place) && !KINDS_OF_TIME.test(place))
    throw new UserError(`I do not know which zone "${place} time" is. ${BY_CITY}`);
  const [, goal = "", last = ""] = ZONE_LAST.exec(text) ?? [];
  const trailing = AREA.test(last) && validZone(last);
  return trailing ? [trailing, goal] : [undefined, text];
}

/** Takes off a zone that comes last, in up to four words. */
export function withoutZone(when: string): [string, string?] {
  const words = when.replace(/ (?:my|local) time$/i, "").split(/\s+/);
  for (let count = Math.min(4, words.length - 1); count > 0; count--) {
    const tail = words.slice(-count).join(" ");
    if (/^(?:\d|[ap]m\b|at\b|noon|midnight|\w+days?\b|tomorrow|morning|afternoon|evening|night)/i.test(tail)) continue;
    const [zone, rest] = zoneAt(tail);
    if (zone && !rest) return [words.slice(0, -count).join(" "), zone];
  }
  return [words.join(" ")];
}

function zoneNamed(word: string): string | undefined {
  // EST/EDT names one zone twice.
  const names = word.split("/");
  if (names.every((name) => ABBREVIATION.test(name)) && new Set(names.map(zoneOfPlace)).size === 1)
    return zoneOfPlace(names[0] ?? "");
  // The database counts its offsets in the opposite direction.
  const [, sign, hours] = /^(?:utc|gmt)([+−-])0?(\d\d?)(?::?00)?$/i.exec(word) ?? [];
  const offset = hours && validZone(`Etc/GMT${sign === "+" ? "-" : "+"}${hours}`);
  if (offset) return offset;
  if (UNCLEAR.test(word)) throw new UserError(`${word} is ambiguous. ${BY_CITY}`);
  const zone = word.includes("/") ? validZone(word) : undefined;
  if (!zone && AREA.test(word)) throw new UserError(`${word} is not a valid time zone. ${BY_CITY}`);
  // Intl may answer with an older name, such as Calcutta for Kolkata.
  return zone && (zone.toLowerCase() === word.toLowerCase() ? zone : word);
}

function zoneOfPlace(place: string): string | undefined {
  const name = place.toLowerCase().normalize("NFD").replace(/\p{M}/gu, "").replaceAll(" ", "_");
  return (
    Object.keys(COMMON_NAMES).find((zone) => COMMON_NAMES[zone]?.split(" ").includes(name)) ??
    Intl.supportedValuesOf("timeZone").find((zone) => zone.toLowerCase().endsWith(`/${name}`))
  );
}

/** Intl's name for a zone, or for the process's own when none is given. */
function validZone(timeZone: string | undefined): string | undefined {
  try {
    const name = new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone;
    return name === "Etc/Unknown" ? undefined : name;
  } catch {
    return undefined;
  }
}

/** In minutes ahead of UTC. */
export function offsetIn(timeZone: string, at: number): number {
  const clock = new Date(at).toLocaleString("sv-SE", { timeZone }).replace(" ", "T");
  return Math.round((Date.parse(`${clock}Z`) - at) / 60_000);
}
