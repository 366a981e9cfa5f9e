import { strToU8, zipSync } from "fflate";
import mammoth from "mammoth";
import { markdownOf } from "../html/markdown.ts";
import type { ReadDocument } from "../job.ts";
import { type Archive, relationshipsOf, unpack, xmlAt } from "./archive.ts";
import { equationText } from "./equations.ts";
import { createNumbering } from "./numbering.ts";
import { childOf, elementsIn, shownText } from "./xml.ts";

/** A Word file as Markdown, as it reads once its tracked changes are accepted. */
export async function readDocx(bytes: Uint8Array): Promise<ReadDocument> {
  const archive = unpack(bytes);
  const main = Object.keys(archive).find((path) => /^word\/document\d*\.xml$/.test(path)) ?? "";
  const [document, parts] = [xmlAt(archive, main), relationshipsOf(archive, main)];
  const xmlOf = (...types: string[]): string[] =>
    parts.filter(({ type }) => types.includes(type)).map(({ path }) => xmlAt(archive, path));

  const numbered = withNumbers(document, xmlOf("numbering").join(""), xmlOf("styles").join(""));
  const rewritten: Archive = { ...archive, [main]: strToU8(withPlainRuns(numbered)) };
  for (const { type, path } of parts)
    if (type === "footnotes" || type === "endnotes") rewritten[path] = strToU8(withPlainRuns(xmlAt(archive, path)));

  const body = await markdownOf(await htmlOf(rewritten));
  const hasPictures = /<(?:pic:pic|c:chart|v:imagedata|w:altChunk)\b/.test(document);
  if (!body && hasPictures) throw new Error("It has pictures but no text. Run it through OCR, or attach the pictures.");
  const sections = [
    body,
    ...commentsOn(document, xmlOf("comments").join("")),
    listed("Headers and footers", xmlOf("header", "footer")),
    listed("Text in diagrams", xmlOf("diagramData")),
    /<w:(?:ins|del|moveTo) /.test(document) && "(It has tracked changes, and is shown as if they were accepted.)",
    hasPictures && "(Its pictures, charts and embedded files are not read.)",
  ];
  return { title: "", text: sections.filter(Boolean).join("\n\n") };
}

async function htmlOf(archive: Archive): Promise<string> {
  const buffer = Buffer.from(zipSync(archive, { level: 0 }));
  const convertImage = mammoth.images.imgElement(async () => ({ src: "" }));
  const { value } = await mammoth.convertToHtml({ buffer }, { convertImage }).catch((cause: unknown) => {
    throw new Error("It seems damaged. Open it and save it again.", { cause });
  });
  // Footnotes are marked as Markdown marks them, which the quote check knows to pass over.
  return value
    .replace(/<sup><a href="#(?:foot|end)note-[^>]*>\[(\d+)\]<\/a><\/sup>/g, "[^$1]")
    .replace(/ ?<a href="#(?:foot|end)note-ref-[^>]*>↑<\/a>/g, "")
    .replace(/<ol>(?=<li id="(?:foot|end)note-)/, "<p>Footnotes:</p><ol>");
}

/** Each comment, with its author and the words that it is about. */
function commentsOn(document: string, comments: string): string[] {
  return elementsIn(comments, "comment").map((comment) => {
    const { id, author = "someone" } = comment.attributes;
    const [start = -1, end = -1] = ["Start", "End"].map((side) =>
      document.indexOf(`<w:commentRange${side} w:id="${id}"`),
    );
    const about = elementsIn(start < 0 ? "" : document.slice(start, end), "t")
      .map(shownText)
      .join("")
      .slice(0, 100);
    return `Comment by ${author}${about && ` on "${about}"`}: ${shownText(comment).trim()}`;
  });
}

/** Mammoth drops equations and simple fields, such as the number in a caption, so they become ordinary text first. */
function withPlainRuns(xml: string): string {
  return xml
    .replace(/<m:oMath[ >].*?<\/m:oMath>/gs, (math) => runOf(elementsIn(math, "oMath").map(equationText).join("")))
    .replace(/<m:oMathParaPr>.*?<\/m:oMathParaPr>|<\/?(?:m:oMathPara|w:fldSimple|w:dir|w:bdo)\b[^>]*>/gs, "");
}

/** Mammoth would count every list afresh from 1, so each numbered paragraph gets its own label and leaves its list. */
function withNumbers(xml: string, numbering: string, styles: string): string {
  const labelOf = createNumbering(numbering, styles);
  // A tracked change of formatting holds the old properties inside the new.
  return xml.replace(/<w:pPrChange\b.*?<\/w:pPrChange>/gs, "").replace(/<w:pPr>.*?<\/w:pPr>/gs, (written) => {
    const [properties] = elementsIn(written, "pPr");
    const label = properties && !childOf(properties, "rPr", "del") && labelOf(properties);
    if (!label) return written;
    const unlisted = '<w:numPr><w:ilvl w:val="0"/><w:numId w:val="0"/></w:numPr></w:pPr>';
    return written.replace(/<w:numPr>.*?<\/w:numPr>/s, "").replace("</w:pPr>", unlisted) + runOf(`${label} `);
  });
}

function runOf(text: string): string {
  return `<w:r><w:t xml:space="preserve">${text.replaceAll("&", "&amp;").replaceAll("<", "&lt;")}</w:t></w:r>`;
}

/** The distinct paragraphs of some parts, under a label. A lone number is a page's. */
function listed(label: string, parts: string[]): string {
  const lines = parts.flatMap((xml) => elementsIn(xml, "p").map((paragraph) => shownText(paragraph).trim()));
  const distinct = [...new Set(lines)].filter((line) => !/^\d{0,3}$/.test(line));
  return distinct.length ? `${label}:\n${distinct.join("\n")}` : "";
}
