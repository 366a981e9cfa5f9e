// Word stores no clause numbers, only the rules for counting them, and people refer to a clause by its number.
import { childOf, elementsIn, settingOf, type XmlElement } from "./xml.ts";

const NUMERALS = Object.entries({
  m: 1000,
  cm: 900,
  d: 500,
  cd: 400,
  c: 100,
  xc: 90,
  l: 50,
  xl: 40,
  x: 10,
  ix: 9,
  v: 5,
  iv: 4,
  i: 1,
});

/** Gives the label of each paragraph in turn from its properties, such as "4.2" or "(b)". A bullet has none. */
export function createNumbering(numberingXml: string, stylesXml: string): (properties: XmlElement) => string {
  const byId = (xml: string, name: string, key: string): Map<string | undefined, XmlElement> =>
    new Map(elementsIn(xml, name).map((element) => [element.attributes[key], element]));
  const lists = byId(numberingXml, "num", "numId");
  const definitions = byId(numberingXml, "abstractNum", "abstractNumId");
  const styles = byId(stylesXml, "style", "styleId");
  const counters = new Map<XmlElement, number[]>();
  const begun = new Set<XmlElement>();

  /** A paragraph may take its numbering from its style, or from one that the style is based on. */
  function inherited(properties: XmlElement, name: string): string | undefined {
    let value = settingOf(properties, "numPr", name);
    let style = styles.get(settingOf(properties, "pStyle") ?? "");
    for (let depth = 0; value === undefined && style && depth < 10; depth++) {
      value = settingOf(style, "pPr", "numPr", name);
      style = styles.get(settingOf(style, "basedOn") ?? "");
    }
    return value;
  }

  return (properties) => {
    const list = lists.get(inherited(properties, "numId") ?? "");
    const definition = definitions.get(settingOf(list, "abstractNumId") ?? "");
    if (!list || !definition) return "";
    const depth = Math.min(Number(inherited(properties, "ilvl")) || 0, 8);
    const at = (parent: XmlElement, level: number): XmlElement | undefined =>
      parent.children.find(({ attributes }) => attributes.ilvl === String(level));
    const ruleAt = (level: number): XmlElement | undefined => childOf(at(list, level), "lvl") ?? at(definition, level);
    const startAt = (level: number): number => Number(settingOf(ruleAt(level), "start") ?? 1);

    // Lists that share a definition count on from one another, unless one says where it starts.
    const before = counters.get(definition) ?? [];
    const restart = begun.has(list) ? undefined : settingOf(at(list, depth), "startOverride");
    const counts = Array.from({ length: depth }, (_, level) => before[level] ?? startAt(level));
    counts.push(Number(restart ?? (before[depth] ?? startAt(depth) - 1) + 1));
    counters.set(definition, counts);
    begun.add(list);

    if (settingOf(ruleAt(depth), "numFmt") === "bullet") return "";
    const styleAt = (level: number): string =>
      childOf(ruleAt(depth), "isLgl") ? "decimal" : (settingOf(ruleAt(level), "numFmt") ?? "decimal");
    const pattern = settingOf(ruleAt(depth), "lvlText") ?? "";
    return pattern.replace(/%([1-9])/g, (_, level) => written(counts[level - 1] ?? 1, styleAt(level - 1)));
  };
}

function written(count: number, style: string): string {
  if (style === "none") return "";
  if (!/Letter|Roman/.test(style) || !(count >= 1 && count < 4000)) return String(count);
  const letters = String.fromCharCode(97 + ((count - 1) % 26)).repeat(Math.ceil(count / 26));
  const lower = style.endsWith("Roman") ? roman(count) : letters;
  return style.startsWith("upper") ? lower.toUpperCase() : lower;
}

function roman(count: number): string {
  const [numeral, value] = NUMERALS.find(([, each]) => each <= count) ?? [];
  return value ? numeral + roman(count - value) : "";
}
