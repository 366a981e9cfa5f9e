import { isRecord, type JsonSchema, requiredOf, type ToolSpec } from "../../core/messages.ts";

export function propertiesOf(schema: JsonSchema): Map<string, JsonSchema> {
  const entries = Object.entries(isRecord(schema.properties) ? schema.properties : {});
  return new Map(entries.map(([name, property]) => [name, isRecord(property) ? property : {}]));
}

export function typesOf(schema: JsonSchema): unknown[] {
  const options = schema.anyOf ?? schema.oneOf;
  return Array.isArray(options) ? options.filter(isRecord).flatMap(typesOf) : [schema.type ?? []].flat();
}

/** The argument that a bare input stands for: the one required, or the only one there is. */
export function bareArgument({ parameters }: ToolSpec): string | undefined {
  const required = requiredOf(parameters);
  const names = required.length > 0 ? required : [...propertiesOf(parameters).keys()];
  return names.length === 1 ? names[0] : undefined;
}

/** How a call is written in the text protocol, such as `calculate[expression]`. */
export function signature(tool: ToolSpec): string {
  const properties = propertiesOf(tool.parameters);
  if (properties.size === 0) return `${tool.name}[]`;
  const json = `${tool.name}[${sketch(tool.parameters)}]`;
  const bare = bareArgument(tool);
  if (!bare || sketch(properties.get(bare) ?? {}) !== "string") return json;
  return properties.size === 1 ? `${tool.name}[${bare}]` : `${tool.name}[${bare}] or ${json}`;
}

/** A schema in far fewer tokens than its JSON. */
function sketch(schema: JsonSchema): string {
  if (Array.isArray(schema.enum)) return schema.enum.map((value) => JSON.stringify(value)).join("|");
  if (isRecord(schema.items)) return `[${sketch(schema.items)}]`;
  const fields = [...propertiesOf(schema)].map(
    ([name, property]) => `"${name}"${requiredOf(schema).includes(name) ? "" : "?"}: ${sketch(property)}`,
  );
  return fields.length > 0 ? `{${fields.join(", ")}}` : typesOf(schema).join("|") || "any";
}
