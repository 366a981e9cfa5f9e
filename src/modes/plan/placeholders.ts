// An earlier step's output stays data. Code gets it in a variable, so it is never parsed as part of the program.
import { shellWord } from "../../core/ports/sandbox.ts";

type Args = Record<string, unknown>;

const PLACEHOLDER = /\{\{ {0,3}([\w-]{1,40})\.output {0,3}\}\}/g;
const MISSPELT = /\{\{ {0,3}(?:[\w-]{1,40}\.(?:output|result)[^{}]{0,60}|s(?:tep)?_?\d{1,3} {0,3})\}\}/;
const NUMBER = /^-?(0|[1-9]\d{0,14})(\.\d{1,40})?$/;

/** Matches commands in which bash would read a variable's value as a program or as arithmetic, or not expand it at all. */
const EVALUATES =
  /\b(eval|xargs|awk|sed|sudo)\b|(^|[;&|({`\n]|\bthen|\bdo) {0,9}(source|let|trap|declare|local|env|exec|command|time)\b|\(\(|\[\[|\$\[|(?<!<)<<(?!<)|(?<![\w.])((ba|da|z|k)?sh|python[\d.]{0,4}|node|perl|ruby|php)\b(?! {1,9}[\w./-]{1,200}\.\w)|(^|[;&|(`\n]) {0,9}["']?\{\{/;

const SHELL_PARTS = /\\[\s\S]|'[^']*'?|"(?:\\[\s\S]|[^"\\])*"?|[^\\'"]+/g;
const CODE_PARTS = {
  python:
    /#.*|\b[rRfFuU]{0,2}("""|''')[\s\S]*?(?:\1|$)|("""|''')[\s\S]*?(?:\2|$)|(?:\b[rRfFuU]{1,2})?(["'])(?:\\[\s\S]|(?!\3)[^\\\n])*\3?/g,
  javascript: /\/\/.*|\/\*[\s\S]*?(?:\*\/|$)|(["'`])(?:\\[\s\S]|(?!\1)[^\\])*\1?/g,
};

/** The ids of the steps whose output these arguments use. */
export function referencesIn(args: Args): string[] {
  return [...new Set([...JSON.stringify(args).matchAll(PLACEHOLDER)].map(([, id = ""]) => id))];
}

/** Why a placeholder in this call cannot be filled in, or kept as data, if so. */
export function unsafeUse(tool: string, args: Args): string | undefined {
  const { command } = args;
  const [misspelt] = MISSPELT.exec(JSON.stringify(args).replace(PLACEHOLDER, "")) ?? [];
  if (misspelt) return `${misspelt} is no placeholder. Write exactly {{ID.output}}, which is that step's whole output.`;
  if (tool !== "shell" || referencesIn({ command }).length === 0 || !EVALUATES.test(String(command))) return undefined;
  return "a placeholder in a shell command may only be a plain argument, away from eval, arithmetic, here-documents and inline programs. Use the python tool, or save it with write_file.";
}

export function fill(tool: string, args: Args, outputs: Map<string, string>): Args {
  if (tool === "shell") return { ...args, command: intoShell(String(args.command), outputs) };
  if (tool === "python" || tool === "javascript") return { ...args, code: intoCode(tool, String(args.code), outputs) };
  return JSON.parse(JSON.stringify(args), (_key, value) =>
    typeof value === "string" ? value.replace(PLACEHOLDER, (_, id: string) => outputs.get(id) ?? "") : value,
  );
}

function variable(id: string): string {
  return `_${id.replaceAll("-", "__")}_output`;
}

function intoShell(command: string, outputs: Map<string, string>): string {
  const body = command.replace(SHELL_PARTS, (part) =>
    part.replace(PLACEHOLDER, (_, id: string) => {
      const value = `\${${variable(id)}}`;
      return part.startsWith('"') ? value : part.startsWith("'") ? `'"${value}"'` : `"${value}"`;
    }),
  );
  return [...[...outputs].map(([id, text]) => `${variable(id)}=${shellWord(text.replaceAll("\0", ""))}`), body].join(
    "\n",
  );
}

function intoCode(language: "python" | "javascript", code: string, outputs: Map<string, string>): string {
  const named = (text: string): string => text.replace(PLACEHOLDER, (_, id: string) => variable(id));
  const body = code.replace(CODE_PARTS[language], (literal) => {
    const names = referencesIn({ literal }).map(variable);
    if (names.length === 0 || /^[#/]/.test(literal)) return literal;
    if (named(literal).replace(/^[a-z]{0,2}["'`]{1,3}|["'`]{1,3}$/gi, "") === names[0]) return names[0];
    const swap = (name: string): string =>
      language === "python" ? `.replace("${name}", ${name})` : `.replaceAll("${name}", () => ${name})`;
    return named(literal) + names.map(swap).join("");
  });
  const declared = [...outputs].map(([id, text]) =>
    language === "python"
      ? `${variable(id)} = ${JSON.stringify(text)}`
      : `const ${variable(id)} = ${JSON.stringify(text)};`,
  );
  // Outside quotes, a number is meant as one: "42" * 2 would be "4242".
  const bare = (_: string, id: string): string =>
    NUMBER.test(outputs.get(id) ?? "") ? `(${outputs.get(id)})` : variable(id);
  return [...declared, body.replace(PLACEHOLDER, bare)].join("\n");
}
