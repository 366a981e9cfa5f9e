import { DOMParser } from "linkedom";

/** The part of the DOM that is used. The build has no DOM types. */
export interface XmlElement {
  tagName: string;
  textContent: string;
  getAttribute(name: string): string | null;
  querySelector(selector: string): XmlElement | null;
  querySelectorAll(selector: string): Iterable<XmlElement>;
}

/** Throws if the root is another element, as on an error page. */
export function parseXml(xml: string, rootName: string): XmlElement {
  const root: XmlElement | null = new DOMParser().parseFromString(xml, "text/xml").documentElement;
  if (root?.tagName !== rootName) throw new Error("its answer was not a list of results; check the network");
  return root;
}

/** The text of the first match, on one line. */
export function textAt(parent: XmlElement, selector: string): string {
  return parent.querySelector(selector)?.textContent.replace(/\s+/g, " ").trim() ?? "";
}
