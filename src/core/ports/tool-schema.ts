// A provider rejects a whole request for one tool's schema, so every schema is put in a form that all of them take.
// That form may allow more than the original. The tool, or its server, still checks the arguments.

import { isRecord, type JsonSchema, requiredOf } from "../messages.ts";

const LISTS_OF_SCHEMAS = ["anyOf", "oneOf", "allOf", "prefixItems"];
/** References that refer to each other many times over would otherwise fill the prompt. */
const MOST_REFERENCES = 200;

export function portable(schema: JsonSchema): JsonSchema {
  return asOneObject(selfContained(schema));
}

function schemasIn(value: unknown): JsonSchema[] {
  return Array.isArray(value) ? value.filter(isRecord) : [];
}

/** Writes out references, which Ollama and Gemini do not follow, and gives each array the `items` that OpenAI needs. */
function selfContained(root: JsonSchema): JsonSchema {
  let left = MOST_REFERENCES;

  function visit({ $ref, $defs: _, definitions: __, ...schema }: JsonSchema, within: string[]): JsonSchema {
    if (typeof $ref === "string") {
      const target = within.includes($ref) || left-- <= 0 ? {} : resolve(root, $ref);
      return visit({ ...target, ...schema }, [...within, $ref]);
    }
    const inner = (value: unknown): unknown => (isRecord(value) ? visit(value, within) : value);
    for (const [keyword, value] of Object.entries(schema)) {
      if (keyword === "properties" && isRecord(value))
        schema.properties = Object.fromEntries(Object.entries(value).map(([name, one]) => [name, inner(one)]));
      if (keyword === "items" || keyword === "additionalProperties" || LISTS_OF_SCHEMAS.includes(keyword))
        schema[keyword] = Array.isArray(value) ? value.map(inner) : inner(value);
    }
    if ([schema.type].flat().includes("array") && !isRecord(schema.items)) {
      const tuple = schemasIn(schema.prefixItems ?? schema.items);
      schema.items = tuple.length > 0 ? { anyOf: tuple } : {};
    }
    return schema;
  }
  return visit(root, ["#"]);
}

function resolve(root: JsonSchema, reference: string): JsonSchema {
  const keys = reference.startsWith("#/") ? reference.slice(2).split("/") : [""];
  const target = keys.reduce<unknown>(
    (node, key) => Object(node)[key.replaceAll("~1", "/").replaceAll("~0", "~")],
    root,
  );
  return isRecord(target) ? target : {};
}

/** No provider takes a union at the top, so its branches' arguments are listed together, and the choice is described. */
function asOneObject({ allOf, anyOf, oneOf, not: _, enum: __, ...own }: JsonSchema): JsonSchema {
  const parts = [own, ...schemasIn(allOf).map(asOneObject)];
  const choices = [...schemasIn(anyOf), ...schemasIn(oneOf)].map(asOneObject);
  if (parts.length + choices.length === 1) return own;

  const variants = new Map<string, Map<string, unknown>>();
  for (const [name, schema] of [...parts, ...choices].flatMap(({ properties }) => Object.entries(properties ?? {})))
    variants.set(name, (variants.get(name) ?? new Map()).set(JSON.stringify(schema), schema));
  const properties = Object.fromEntries(
    [...variants].map(([name, all]) => [name, all.size === 1 ? [...all.values()][0] : { anyOf: [...all.values()] }]),
  );
  const needs = choices.map(requiredOf);
  const always = needs[0]?.filter((name) => needs.every((names) => names.includes(name))) ?? [];
  const required = [...new Set([...parts.flatMap(requiredOf), ...always])];
  const sets = needs.map((names) => `(${names.join(", ")})`).join(" or ");
  const advice = needs.some((names) => names.length > always.length) ? `Give ${sets}.` : "";
  const description = [own.description, advice].filter(Boolean).join(" ");
  return { ...own, type: "object", properties, required, ...(description && { description }) };
}
