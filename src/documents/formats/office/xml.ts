import { Parser } from "htmlparser2";

/** Names come without their namespace prefixes, which each program chooses for itself. */
export interface XmlElement {
  name: string;
  attributes: Record<string, string | undefined>;
  children: XmlElement[];
  /** The text directly inside it. */
  text: string;
}

/** Visits each outermost element that has one of these names. Only one is in memory at a time, as a sheet may be huge. */
export function eachElement(xml: string, names: string[], visit: (element: XmlElement) => void): void {
  const open: XmlElement[] = [];
  const local = (name: string): string => name.slice(name.indexOf(":") + 1);
  const handlers = {
    onopentag(tag: string, given: Record<string, string>): void {
      if (open.length === 0 && !names.includes(local(tag))) return;
      const element: XmlElement = { name: local(tag), attributes: {}, children: [], text: "" };
      for (const name in given) element.attributes[local(name)] = given[name];
      open.at(-1)?.children.push(element);
      open.push(element);
    },
    ontext(text: string): void {
      const element = open.at(-1);
      if (element) element.text += text;
    },
    onclosetag(): void {
      const element = open.pop();
      if (element && open.length === 0) visit(element);
    },
  };
  new Parser(handlers, { xmlMode: true }).end(xml);
}

export function elementsIn(xml: string, name: string): XmlElement[] {
  const elements: XmlElement[] = [];
  eachElement(xml, [name], (element) => elements.push(element));
  return elements;
}

/** The element at the end of a path of names. */
export function childOf(element: XmlElement | undefined, ...path: string[]): XmlElement | undefined {
  return path.reduce((parent, name) => parent?.children.find((child) => child.name === name), element);
}

/** The `val` attribute at the end of a path of names, which is where Office keeps most settings. */
export function settingOf(element: XmlElement | undefined, ...path: string[]): string | undefined {
  return childOf(element, ...path)?.attributes.val;
}

/** The text that an element shows. Phonetic guides, and the second copy of a drawing for older programs, are left out. */
export function shownText({ name, text, children }: XmlElement): string {
  if (name === "t") return text;
  if (name === "tab" || name === "br") return " ";
  if (name === "rPh" || name === "Fallback") return "";
  return children.map(shownText).join("") + (name === "p" ? "\n" : "");
}
