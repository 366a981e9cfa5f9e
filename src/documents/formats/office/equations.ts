// Writes Word's equations on one line, as in (a+b)/2, x^2 and sqrt(y).
import { childOf, settingOf, type XmlElement } from "./xml.ts";

export function equationText(element: XmlElement): string {
  const { name, children } = element;
  const all = (wanted: string): string[] => children.filter((child) => child.name === wanted).map(equationText);
  const part = (wanted: string): string => all(wanted).join("");
  const setting = (wanted: string): string | undefined => settingOf(element, `${name}Pr`, wanted);
  const script = (mark: string, wanted: string): string => part(wanted) && mark + grouped(part(wanted));
  const scripts = (): string => script("_", "sub") + script("^", "sup");
  switch (name) {
    case "t":
      return element.text;
    case "del":
      return "";
    case "f":
      if (setting("type") === "noBar") return `${part("num")} choose ${part("den")}`;
      return `(${grouped(part("num"))}/${grouped(part("den"))})`;
    case "sSub":
    case "sSup":
    case "sSubSup":
      return `${grouped(part("e"))}${scripts()} `;
    case "sPre":
      return `${scripts()} ${part("e")}`;
    case "rad":
      return part("deg") ? `(${part("e")})^(1/${grouped(part("deg"))})` : `sqrt(${part("e")})`;
    case "nary":
      return `${setting("chr") ?? "∫"}${scripts()} ${part("e")}`;
    case "d":
      return (setting("begChr") ?? "(") + all("e").join(setting("sepChr") ?? "|") + (setting("endChr") ?? ")");
    case "func":
      return `${part("fName")} ${grouped(part("e"))}`;
    case "limLow":
      return part("e") + script("_", "lim");
    case "limUpp":
      return part("e") + script("^", "lim");
    case "acc":
      return grouped(part("e")) + (setting("chr") ?? "\u0302");
    case "bar":
      return `bar(${part("e")})`;
    case "m":
      return `[${all("mr").join("; ")}]`;
    case "mr":
      return all("e").join(", ");
    case "eqArr":
      return all("e").join("; ");
    default:
      return childOf(element, "rPr", "del") ? "" : children.map(equationText).join("").trimEnd();
  }
}

/** Brackets go around anything but one number, one letter, or what is already in them. */
function grouped(text: string): string {
  return /^(?:[\d.]+|.|\([^()]*\))$/u.test(text) ? text : `(${text})`;
}
