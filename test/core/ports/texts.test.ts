import Keyv from "keyv";
import { expect, it } from "vitest";
import { PART_CHARS, partsOf, redacted } from "../../../src/core/parts.ts";
import { dropText, getText, keyOfText, linkText, putText, startOfText } from "../../../src/core/ports/texts.ts";

// One character lies across the cut between two parts, and Keyv gives a leading colon a meaning.
const LONG = `:${"a".repeat(PART_CHARS - 2)}🌊:base64:${"b".repeat(PART_CHARS)}`;

function open() {
  const stored = new Map<string, unknown>();
  return { stored, records: new Keyv({ store: stored, useKeyPrefix: false }) };
}

it("gives a long text back unchanged, or only its start", async () => {
  const { records } = open();
  await putText(records, "long", partsOf(LONG));
  expect((await getText(records, "long"))?.join("") === LONG).toBe(true);
  expect((await startOfText(records, "long", PART_CHARS + 2))?.slice(-4)).toBe("a🌊:");
});

it("gives nothing, rather than a text with a hole, when a part is missing", async () => {
  const { records } = open();
  await putText(records, "long", partsOf(LONG));
  await records.delete("long:1");
  expect(await getText(records, "long")).toBeUndefined();
});

it("deletes what a text is made of, unless that is kept", async () => {
  const { records, stored } = open();
  await putText(records, "long", partsOf(LONG));
  for (const key of ["one", "two"]) await linkText(records, key, "Heading\n", ["long"]);
  await dropText(records, "one", new Set(["long"]));
  expect(await startOfText(records, "two", 10)).toBe("Heading\n:a");
  await dropText(records, "two", new Set());
  expect(stored.size).toBe(0);
});

it("gives long texts the same key only if they are the same throughout", async () => {
  const keys = await Promise.all(
    [LONG, LONG, `${LONG}.`, `.${LONG.slice(1)}`].map((text) => keyOfText("t", partsOf(text))),
  );
  expect(keys.map((key) => keys.indexOf(key))).toEqual([0, 0, 2, 3]);
});

it("hides a secret that lies across the cut between two parts", async () => {
  const hide = (text: string) => text.replaceAll("aaa🌊:base64", "[secret]");
  expect((await redacted(partsOf(LONG), hide)).join("|") === partsOf(hide(LONG)).join("|")).toBe(true);
});
