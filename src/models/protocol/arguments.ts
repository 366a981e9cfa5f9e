import { isRecord, type JsonSchema, requiredOf, type ToolSpec } from "../../core/messages.ts";
import { parseLiteral } from "./literal.ts";
import { bareArgument, propertiesOf, typesOf } from "./signature.ts";

type Args = Record<string, unknown>;

export const ARGUMENTS_KEY = /^(?:(?:action|tool|function)_?)?(?:arguments|args|parameters|params|inputs?)$/i;

/** Names match whatever their case, separators or namespace. */
export function findTool(tools: ToolSpec[], name: string): ToolSpec | undefined {
  const last = plain(name.slice(name.lastIndexOf(".") + 1));
  return tools.find((tool) => tool.name === name) ?? tools.find((tool) => plain(tool.name) === last);
}

/** The arguments that an input stands for: an object, its JSON, a list in the declared order, or a bare value. */
export function argumentsFor(tool: ToolSpec, input: unknown): Args {
  const properties = propertiesOf(tool.parameters);
  const bare = bareArgument(tool);
  if (typeof input === "string") {
    const parsed = parseInput(input, tool);
    if (isRecord(parsed)) return argumentsFor(tool, parsed);
    return bare && input.trim() ? coerceObject({ [bare]: parsed ?? input }, tool.parameters) : {};
  }
  if (Array.isArray(input) && !(bare && typesOf(properties.get(bare) ?? {}).includes("array"))) {
    if (input.length === 1 && isRecord(input[0])) return argumentsFor(tool, input[0]);
    return coerceObject(byPosition(tool, input), tool.parameters);
  }
  if (!isRecord(input)) return bare ? coerceObject({ [bare]: input }, tool.parameters) : {};
  const [key = "", ...others] = Object.keys(input).filter((name) => name !== "type" || properties.has(name));
  const wrapped = ARGUMENTS_KEY.test(key) || key === "properties" || key === tool.name;
  if (wrapped && others.length === 0 && !properties.has(key)) return argumentsFor(tool, input[key]);
  return coerceObject(input, tool.parameters);
}

export function byPosition(tool: ToolSpec, values: unknown[]): Args {
  const names = [...propertiesOf(tool.parameters).keys()];
  return Object.fromEntries(names.slice(0, values.length).map((name, index) => [name, values[index]]));
}

export function missingArgument(tool: ToolSpec, args: Args): string | undefined {
  const isBlank = (name: string): boolean => name === bareArgument(tool) && args[name] === "";
  return requiredOf(tool.parameters).find((name) => args[name] === undefined || isBlank(name));
}

/** An input is JSON or `key="value"` pairs only when it names the tool's own arguments. Otherwise it is as typed. */
function parseInput(input: string, tool: ToolSpec): unknown {
  const text = input.trim();
  if (/^["']/.test(text)) return bareArgument(tool) ? parseLiteral(text) : parseLiteral(`[${text}]`);
  const parsed = parseLiteral(/^\w+ ?[=:] ?["'\d]/.test(text) ? `{${text}}` : text);
  if (!isRecord(parsed)) return undefined;
  const names = [...propertiesOf(tool.parameters).keys()];
  const isJson = /^\{\s*(?:"|\}$)/.test(text);
  return isJson || Object.keys(parsed).some((key) => names.includes(key)) ? parsed : undefined;
}

function coerceObject(given: Args, schema: JsonSchema): Args {
  const properties = propertiesOf(schema);
  const absent = [...properties.keys()].filter((name) => !(name in given));
  const entries = Object.entries(given).flatMap(([key, value]): [string, unknown][] => {
    const meant = absent.filter((name) => key && plain(name).startsWith(plain(key)));
    const name = properties.has(key) || meant.length !== 1 ? key : (meant[0] ?? key);
    const property = properties.get(name);
    const coerced = property ? coerce(value, property, name) : value;
    return coerced === undefined ? [] : [[name, coerced]];
  });
  return Object.fromEntries(entries);
}

/** Converts only where the meaning is plain. What is left wrong, the tool's own validation reports. */
function coerce(value: unknown, schema: JsonSchema, name: string): unknown {
  const types = typesOf(schema);
  if (types.length === 0) return value;
  if (value === null || value === undefined) return types.includes("null") ? value : undefined;
  if (isRecord(value)) {
    if (types.includes("object")) return coerceObject(value, schema);
    if (isSchemaLike(value)) return coerce(valueInSchema(value, schema, name), schema, name);
  }
  if (typeof value === "string") {
    const choices: unknown[] = Array.isArray(schema.enum) ? schema.enum : [];
    const choice = choices.find((option) => String(option).toLowerCase() === value.toLowerCase());
    if (types.includes("string")) return choices.includes(value) ? value : (choice ?? value);
    const parsed = parseLiteral(`[${value}]`);
    if (Array.isArray(parsed) && parsed.length === 1 && typeof parsed[0] !== "string") {
      return coerce(parsed[0], schema, name);
    }
  }
  if (types.includes("array") && (Array.isArray(value) || types.length === 1)) {
    const items = isRecord(schema.items) ? schema.items : {};
    return (Array.isArray(value) ? value : [value]).map((item) => coerce(item, items, name) ?? item);
  }
  if (types.includes(typeof value) || (types.includes("integer") && Number.isInteger(value))) return value;
  if (Array.isArray(value) && value.length === 1 && typeof value[0] !== "object") return coerce(value[0], schema, name);
  return types.includes("string") ? JSON.stringify(value) : value;
}

function isSchemaLike(value: Args): boolean {
  const keys = Object.keys(value);
  return keys.every((key) => ["type", "description", "title", "value"].includes(key));
}

/** Models copy an argument's schema and put the value inside it, or only echo its description. */
function valueInSchema(wrapper: Args, schema: JsonSchema, name: string): unknown {
  if ("value" in wrapper) return wrapper.value;
  const { description } = wrapper;
  if (typeof description !== "string" || description === schema.description) return undefined;
  return description.toLowerCase().split(/\W/).includes(name.toLowerCase()) ? undefined : description;
}

function plain(name: string): string {
  return name.toLowerCase().replace(/[\s_\\-]/g, "");
}
