/** Rewrites arithmetic as models write it into mathjs syntax. What has two readings is refused. */
export function toMathjs(expression: string): string {
  const plain = rewrite(withoutLatexGroups(rewrite(expression.trim(), LATEX)), SYMBOLS);
  refuseMixedMoney(plain);
  const ungrouped = withoutThousands(rewrite(plain, AMOUNTS).replace(CURRENCY, ""));
  for (const [pattern, advice] of AMBIGUOUS) if (pattern.test(ungrouped)) throw new Error(advice);
  return rewrite(ungrouped, WORDS).trim();
}

type Rule = [pattern: RegExp, replacement: string | ((match: string, ...groups: string[]) => string)];

const CURRENCY = /[$€£¥₹]/g;
const CURRENCY_WORD = "USD|EUR|GBP|JPY|INR|CHF|CAD|AUD|CNY|dollars?|euros?";
const MONEY = `${CURRENCY.source}|${CURRENCY_WORD}`;
const SIGNS: Record<string, string> = { usd: "$", dol: "$", eur: "€", gbp: "£", jpy: "¥", inr: "₹" };
const AMOUNT = String.raw`(?:\d[\d,]*)?\.?\d+`;
const SUFFIX = "k|m[mn]?|mio|bn?|tn?";
const NUMBER = String.raw`(?<![\w.])(?:\d+(?:\.\d+)?|\.\d+)(?:e[+-]?\d+)?`;
const SCALES = ["thousand", "million", "billion", "trillion"];
const ONE_ARGUMENT = /^(sqrt|cbrt|abs|ln|log10|log2|exp|factorial|isPrime|a?(sin|cos|tan)h?)$/;

const LATEX: Rule[] = [
  [/^["'`]+|(?<![`"'])["'`]+$/g, ""],
  [/\\(?:left|right|[()[\],;! ])/g, ""],
  [/\{,\}/g, ","],
  [/\\(?:times|cdot)/g, "*"],
  [/\\div/g, "/"],
  [/\^\{?\\circ\}?/g, "°"],
  [/\\(?:text|mathrm)\{([^{}]*)\}/g, " $1"],
  [/\\([%$])/g, "$1"],
];

const SYMBOLS: Rule[] = [
  [/\\b?(?=mod)|\\(?=[a-z])/g, " "],
  [/\*\*/g, "^"],
  [/\bUS\$/g, "$"],
  [/\.\//g, "/"],
  [/[×·⋅∗]/g, "*"],
  [/÷/g, "/"],
  [/[−–]/g, "-"],
  [/π/g, " pi "],
  [/[⁻⁰¹²³⁴-⁹]+/g, (power) => `^(${power.normalize("NFKC").replace("−", "-")})`],
  [/(?<!\d)(\d*) ?([¼-¾⅐-⅞])/g, (_, whole, part) => `(${whole || 0}+${part.normalize("NFKC").replace("⁄", "/")})`],
  [/√ ?([\d.,]*\d|pi)/g, " sqrt($1)"],
  [/√/g, " sqrt"],
  [/(?<=\d)[_\u202f\u2009](?=\d)/g, ""],
  [/[^\S\n]+/g, " "],
  [/ ?(?:= ?\??|\?) ?$|^=/g, ""],
  // A model often writes the result that it expects after the sum.
  [/^([^\p{L}=<>!]+)= ?-?[\d.,]+$/u, "$1"],
  [/\b(?:[Mm]ath|np)\.log\b/g, "ln"],
  [/\b(?:[Mm]ath|np)\./g, ""],
];

/** Beside a currency, "m" is a million and not a metre. Elsewhere only "k" and "bn" are sure to be scales. */
const AMOUNTS: Rule[] = [
  [/(?<![\w.,]|\d )[1-9]\d{0,2}(?:(?:[ '’]\d{3})+|(?:\.\d{3}){2,})(?! ?\d)/g, (digits) => digits.replace(/\D/g, "")],
  [new RegExp(String.raw`(?<![a-z])(?:${MONEY}) ?(-?${AMOUNT}) ?(${SUFFIX})\b`, "gi"), scaled],
  [new RegExp(String.raw`(?<![\w.,])(${AMOUNT}) ?(${SUFFIX}) ?(?:${MONEY})(?![a-z])`, "gi"), scaled],
  [new RegExp(String.raw`(?<![\w.,])(${AMOUNT})(k| ?bn)\b(?! ?(?:to|in) )`, "g"), scaled],
  [new RegExp(`(?<![a-z])(?:${CURRENCY_WORD})(?![a-z])`, "gi"), ""],
];

function scaled(_: string, amount: string, suffix: string): string {
  return `${amount} ${SCALES["kmbt".indexOf(suffix.charAt(0).toLowerCase())]}`;
}

const AMBIGUOUS: [pattern: RegExp, advice: string][] = [
  [/\b\d{4}-\d\d-\d\d\b|\b\d\d?\/\d\d?\/(19|20)\d\d\b/, "That looks like a date. If it is not, add spaces."],
  [/^[^([?]*\d:\d/, "Write a time with units (2 h + 30 min), and a ratio with /."],
  [/\/ ?\d[\d.]* ?(\(|pi\b)/, "a/b(c) has two readings. Write (a/b)*c or a/(b*c)."],
  [/ % -[\d(]|\d%(?: \d| ?\()|\) ?%(?! ?[\d.(])/, "% has two readings here. Write mod(a, b) or 0.15 for 15%."],
  [/(?<![\w.])\d[\d.]* \d/, "Two numbers stand side by side. Put an operator between them, or write one as 1234.5."],
];

const WORDS: Rule[] = [
  // An x between two numbers multiplies them. Before "- 3" it is left alone, because 2x - 3 is algebra.
  [/(?<=[\d)%] ?)(?<!\b0)[xX](?= ?[\d.(])|(?<=[\w)%] )[xX](?= (?:-?[\d.(]|pi\b|sqrt))/g, "*"],
  // mathjs has no whole-number division, so the job gives that meaning to "./", which binds in the same way.
  [/\/\//g, " ./ "],
  [/\btimes\b|\bmultiplied by\b/g, "*"],
  [/\bdivided by\b/g, "/"],
  [/\bplus\b/g, "+"],
  [/\bminus\b/g, "-"],
  [/ ?\bper ?cent\b(?!\()/g, "%"],
  [
    new RegExp(`(${NUMBER}) ?(${SCALES.join("|")})\\b`, "g"),
    (_, number, scale) => `(${number}*1000^${SCALES.indexOf(scale) + 1})`,
  ],
  // mathjs reads 15% + 3 as a remainder. Here % means a remainder only before a number or a bracket.
  [new RegExp(`(${NUMBER}) ?% off\\b`, "g"), "(1 - $1/100) *"],
  [new RegExp(`(${NUMBER}) ?%(?! ?[\\d.(])`, "g"), "percent($1)"],
  [/\bof\b/g, "*"],
  [/° ?([CF])\b/g, " deg$1"],
  [/°/g, " deg"],
  [/(?<![a-z])([CFK]) (?:to|in) ([CFK])\b/gi, (_, from, to) => ` ${temperature(from)} to ${temperature(to)}`],
  [/(?<![a-z])(?:degrees? )?(celsius|fahrenheit)\b/gi, (_, scale) => temperature(scale.charAt(0))],
  [/(?<![a-zA-Z])min\b(?! ?\()/g, "minutes"],
  [/(?<![a-zA-Z])sec\b(?! ?\()/g, "seconds"],
  [/(?<![a-zA-Z])KB\b/g, "kB"],
];

function refuseMixedMoney(text: string): void {
  const named = text
    .toLowerCase()
    .match(new RegExp(`${CURRENCY.source}|(?<![a-z])(?:${CURRENCY_WORD})(?![a-z])`, "gi"));
  if (new Set(named?.map((name) => SIGNS[name.slice(0, 3)] ?? name)).size > 1)
    throw new Error("Currencies cannot be converted. Multiply by a rate.");
  // In "$3m + 2m" the second amount is money too, but in "$30 * 2m" it may be a length.
  if (named && /\d ?(?:m|M|[bB]|K)\b/.test(rewrite(text, AMOUNTS)))
    throw new Error("Beside money, a letter after a number has two readings. Write 2 million, or leave out the unit.");
}

function temperature(letter: string): string {
  return `deg${letter.toUpperCase()}`.replace("degK", "K");
}

function rewrite(text: string, rules: Rule[]): string {
  return rules.reduce((result, [pattern, replacement]) => result.replace(pattern, replacement as string), text);
}

/** Rewrites the innermost groups first, so that fractions and roots may nest. */
function withoutLatexGroups(text: string): string {
  if (/\d ?\\[dt]?frac\{\d+\}\{\d+\}/.test(text)) throw new Error("Put + or * between a number and a fraction.");
  const next = text
    .replace(/\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}/g, "(($1)/($2))")
    .replace(/\\binom\{([^{}]*)\}\{([^{}]*)\}/g, " combinations($1, $2)")
    .replace(/\\sqrt\[(\d+)\]\{([^{}]*)\}/g, " nthRoot($2, $1)")
    .replace(/(\^|\\sqrt|\\ln|\\sin|\\cos|\\tan)\{([^{}]*)\}/g, "$1($2)")
    .replace(/\\boxed\{([^{}]*)\}/g, "($1)");
  return next === text ? text : withoutLatexGroups(next);
}

/** In a list or among a function's arguments, the comma of 1,500 could also separate two numbers. */
function withoutThousands(text: string): string {
  const inList: boolean[] = [];
  return text.replace(/([a-z]\w*) ?\(|[a-z]\w*|[()[\]]|[\d.]+(?:,[\d.]+)*/gi, (token, name: string | undefined) => {
    if (name) inList.push(!ONE_ARGUMENT.test(name) && !/^(x|of|off|mod|times|by|plus|minus)$/.test(name));
    else if (token === "(" || token === "[") inList.push(token === "[");
    else if (token === ")" || token === "]") inList.pop();
    if (!token.includes(",")) return token;
    const grouped = /^[1-9]\d{0,2}(,\d{3})+(\.\d+)?$/.test(token);
    if (grouped && !inList.at(-1)) return token.replaceAll(",", "");
    if (!grouped && inList.at(-1) && !/,0\d/.test(token)) return token;
    throw new Error(`${token} is ambiguous. Write numbers like 1234.5, and put a space after a comma between two.`);
  });
}
