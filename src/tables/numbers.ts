// Reads a number as people and spreadsheets write it.
import type { Readings } from "./table.ts";

const CODES = new Set([...Intl.supportedValuesOf("currency"), "kr", "kr.", "zł", "Kč", "Ft", "Rs", "Rs.", "Fr."]);
const SIGN = /^[A-Z]{0,2}\p{Sc}$/u;
/** Most numbers are plain, and have either no fraction or one that cannot be a group of thousands. */
const PLAIN = /^-?\d+(\.(?:\d\d?|\d{4,}))?$/;
const FIGURE =
  /^([-+(]?) ?([A-Z]{0,2}\p{Sc}|\p{L}{2,3}\.?)? ?([-(]?)(\d(?:[\d.,' ]*\d)?|[.,]\d+)([eE][-+]?\d+)?(\)?) ?([%°\p{L}\p{Sc}][\p{L}\p{Sc}/²³.]{0,11})?(\)?)(-?)$/u;
const WITH_POINT = /^(?:[1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}|\d*)(?:\.\d+)?$/;
const WITH_COMMA = /^(?:[1-9]\d{0,2}(?:[.' ]\d{3})+|\d*)(?:,\d+)?$/;
const POWERS: Record<string, number | undefined> = { k: 3, m: 6, mn: 6, b: 9, bn: 9 };
const LONGEST = 48;

export function isCurrency(unit: string): boolean {
  return SIGN.test(unit) || CODES.has(unit);
}

export function isPlain(text: string): boolean {
  return text.length <= LONGEST && PLAIN.test(text);
}

/** The first reading takes a point as the decimal mark, and the second a comma. */
export function readNumber(written: string): Readings | undefined {
  if (written.length > LONGEST) return undefined;
  const plain = PLAIN.exec(written);
  if (plain) return { first: Number(written), second: plain[1] ? undefined : Number(written) };
  if (!/\p{Nd}/u.test(written)) return undefined;
  const text = written.replace(/[０-９．，－％]/g, (wide) => wide.normalize("NFKC"));
  const match = FIGURE.exec(
    text
      .replace(/[−–]/g, "-")
      .replaceAll("’", "'")
      .replace(/[.,]-$/, ""),
  );
  if (!match) return undefined;
  const [, outer, currency, inner, digits = "", exponent, closed, suffix, closedLast, minus] = match;
  const opened = outer === "(" || inner === "(";
  if ((currency && !isCurrency(currency)) || opened !== Boolean(closed || closedLast)) return undefined;
  // Without a currency, an m may be metres, and a K kelvin.
  const power = currency || suffix === "k" ? POWERS[suffix?.toLowerCase() ?? ""] : undefined;
  if ((currency && suffix && !power && !isCurrency(suffix)) || (power && exponent)) return undefined;
  const sign = opened || outer === "-" || inner === "-" || minus ? "-" : "";
  const value = (bare: string): number => Number(`${sign}${bare}${exponent ?? `e${power ?? 0}`}`);
  const first = WITH_POINT.test(digits) ? value(digits.replace(/[,' ]/g, "")) : undefined;
  // Nobody who writes $1,200 or £1,200 means a fraction.
  const mayBeComma = WITH_COMMA.test(digits) && !(/^[$£]$/.test(currency ?? "") && /^[1-9]\d{0,2},\d{3}$/.test(digits));
  const second = mayBeComma ? value(digits.replace(/[.' ]/g, "").replace(",", ".")) : undefined;
  if (!Number.isFinite(first ?? second)) return undefined;
  return { first, second, unit: currency ?? (power ? undefined : suffix) };
}

/** Digits that would change if they were stored as a number: 00123, a telephone number, or a card's sixteen. */
export function isCode(text: string): boolean {
  return /^(?:0\d[\d ]*|\+\d+ [\d ]{7,}|\+\d{10,}|\d{16,})$/.test(text);
}
