import fc from "fast-check";
import { expect, it } from "vitest";
import { portable } from "../../../src/core/ports/tool-schema.ts";
import { everythingIn } from "../../stand-ins/models/dialect.ts";

const text = { type: "string" };
const needing = (properties: object) => ({ type: "object", properties, required: Object.keys(properties) });

it("leaves an ordinary schema exactly as it is, whatever its arguments are called", () => {
  const schema = needing({ $ref: text, anyOf: text, definitions: text, items: { type: "array", items: text } });
  expect(JSON.stringify(portable(schema))).toBe(JSON.stringify(schema));
});

it.each(["anyOf", "oneOf"])("lists the arguments of a top-level %s together, and describes the choice", (union) => {
  const branches = [needing({ by: { const: "id" }, id: text }), needing({ by: { const: "name" }, name: text })];
  expect(portable({ type: "object", [union]: branches })).toEqual({
    type: "object",
    properties: { by: { anyOf: [{ const: "id" }, { const: "name" }] }, id: text, name: text },
    required: ["by"],
    description: "Give (by, id) or (by, name).",
  });
});

it("requires every part of a top-level allOf, behind a reference too", () => {
  const schema = {
    allOf: [{ $ref: "#/$defs/Port" }, needing({ day: text })],
    $defs: { Port: needing({ port: text }) },
  };
  expect(portable(schema)).toEqual(needing({ port: text, day: text }));
});

it("gives every array its items, a tuple too", () => {
  const given = {
    any: { anyOf: [{ type: ["array", "null"] }] },
    pair: { type: "array", items: [text, { type: "array" }] },
  };
  expect(portable(needing(given)).properties).toEqual({
    any: { anyOf: [{ type: ["array", "null"], items: {} }] },
    pair: { type: "array", items: { anyOf: [text, { type: "array", items: {} }] } },
  });
});

it("writes a reference out once where it refers to itself", () => {
  const node = { $ref: "#/definitions/Node" };
  const schema = { ...needing({ tree: node }), definitions: { Node: needing({ child: node }) } };
  expect(portable(schema)).toEqual(needing({ tree: needing({ child: {} }) }));
});

it("gives any schema a form that providers take, and does not change the original", () => {
  const { schema } = fc.letrec((tie) => ({
    schema: fc.record(
      {
        type: fc.constantFrom("object", "array", "string"),
        $ref: fc.constantFrom("#", "#/$defs/a", "#/$defs/b", "#/properties/a", "#/nowhere", "other.json"),
        items: fc.oneof(fc.boolean(), tie("inner")),
        properties: fc.dictionary(fc.constantFrom("a", "b"), tie("inner")),
        $defs: fc.dictionary(fc.constantFrom("a", "b"), tie("inner")),
        anyOf: fc.array(tie("inner"), { maxLength: 2 }),
        allOf: fc.array(tie("inner"), { maxLength: 2 }),
      },
      { requiredKeys: [] },
    ),
    inner: fc.oneof({ maxDepth: 2 }, fc.constant({ type: "array" }), tie("schema")),
  }));
  const property = fc.property(schema, (given) => {
    const before = JSON.stringify(given);
    const made = portable(given);
    expect([made.anyOf, made.allOf, JSON.stringify(given)]).toEqual([undefined, undefined, before]);
    expect(everythingIn(made).filter((node) => node?.$ref || (node?.type === "array" && !node.items))).toEqual([]);
  });
  fc.assert(property, { seed: 3, numRuns: 200 });
});
