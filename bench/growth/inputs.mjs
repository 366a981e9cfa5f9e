// Made-up files and pages of a given size.
import { pick, random, word } from "../words.mjs";

export const MB = 2 ** 20;
export const FACT = "The north depot closed in May 2019 after 47 years";

function filled(bytes, piece) {
  const pieces = [];
  for (let size = 0; size < bytes; size += Buffer.byteLength(pieces.at(-1))) pieces.push(piece(pieces.length));
  return pieces.join("");
}

const phrase = () => `${pick(["the", "of the", "and", "with the"])} ${word().replace(/\d/g, (d) => "aeiouaeiou"[d])}`;
export const sentence = () => `It had ${Math.floor(random() * 1e6)} ${Array.from({ length: 6 }, phrase).join(" ")}.`;

/** The fact comes last, so that a check has to read everything. The dash makes it a string of two bytes a character. */
export function prose(bytes) {
  const text = filled(bytes, () => `${sentence()} ${sentence()} – ${sentence()}\n\n`);
  return { name: "minutes.txt", bytes: Buffer.from(`${text}${FACT}.\n`) };
}

export function table(bytes) {
  const rows = filled(bytes, (n) => `ORD-${n},2026-03-${10 + (n % 18)},${n % 97},${n * 7}.50,${sentence()}\n`);
  return { name: "orders.csv", bytes: Buffer.from(`order,day,count,amount,note\n${rows}ORD-0,,,,${FACT}.\n`) };
}

export function page(bytes) {
  const paragraph = (n) => `<p>${sentence()} <a href="/more/${n}">${phrase()}</a> <b>${sentence()}</b></p>\n`;
  const body = filled(bytes, (n) => (n % 10 ? paragraph(n) : `<h2>Part ${n}</h2>\n`));
  return `<!doctype html><html><head><title>Depots</title></head><body><main><p>${FACT}.</p>${body}</main></body></html>`;
}
