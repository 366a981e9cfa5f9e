/** What scripts may call of the host's Intl, which QuickJS lacks. */
const INTL: Record<string, string[]> = {
  NumberFormat: ["format", "formatToParts", "formatRange", "resolvedOptions"],
  DateTimeFormat: ["format", "formatToParts", "formatRange", "resolvedOptions"],
  RelativeTimeFormat: ["format"],
  ListFormat: ["format"],
  PluralRules: ["select"],
  DisplayNames: ["of"],
  Collator: ["compare"],
};
const DATE_METHODS = ["toLocaleString", "toLocaleDateString", "toLocaleTimeString"] as const;

type Formatter = Record<string, (...args: unknown[]) => unknown>;
type Formatters = Record<string, new (locale: string, options: object) => Formatter>;
let recent: { key: string; formatter: Formatter } | undefined;

/** Only JSON crosses, in both directions. */
export function callIntl(request: string): string {
  const [kind, method, locale, given, args] = JSON.parse(request, (_, value) =>
    typeof value?.bigint === "string" ? BigInt(value.bigint) : value?.number ? Number(value.number) : value,
  );
  const settings: [string, object] = [locale?.length ? locale : "en-US", { timeZone: "UTC", ...given }];
  const dateMethod = DATE_METHODS.find((name) => name === method);
  if (dateMethod) return JSON.stringify(new Date(args[0])[dateMethod](...settings));
  const Kind = INTL[kind]?.find((name) => name === method) && (Intl as unknown as Formatters)[kind];
  if (!Kind) throw new Error(`Intl.${kind} is not available.`);
  // Making a formatter costs far more than using it, and a sort uses one many times.
  const key = JSON.stringify([kind, settings]);
  if (recent?.key !== key) recent = { key, formatter: new Kind(...settings) };
  return JSON.stringify(recent.formatter[method]?.(...args) ?? null);
}

/** Runs inside QuickJS before the script. Timers fire in order, without waiting. */
export const GLOBALS = `(print, intl) => {
  const show = (value, parents = []) => {
    if (typeof value === "string") return parents.length ? JSON.stringify(value) : value;
    if (typeof value === "function") return "[Function " + value.name + "]";
    if (value instanceof Date) return show(value.toJSON() ?? "Invalid Date", parents);
    if (Object(value) !== value || value instanceof Error || value instanceof RegExp) return String(value);
    if (parents.includes(value)) return "[Circular]";
    if (value instanceof Promise) return "[Promise]";
    const inner = (item) => show(item, [...parents, value]);
    if (!(value instanceof Map) && value[Symbol.iterator]) return "[" + Array.from(value, inner).join(", ") + "]";
    const entries = value instanceof Map ? [...value] : Object.entries(value);
    return "{" + entries.map(([key, item]) => inner(key) + ": " + inner(item)).join(", ") + "}";
  };
  const log = (...values) => {
    const fill = (mark, digits) =>
      !values.length ? mark : digits ? Number(values.shift()).toFixed(digits) : show(values.shift());
    const first = typeof values[0] === "string" ? [values.shift().replace(/%(?:[sdifoO]|\\.(\\d)f)/g, fill)] : [];
    print([...first, ...values].map((value) => show(value)).join(" "));
  };
  const levels = ["log", "info", "warn", "error", "debug", "table", "dir"];
  globalThis.console = Object.fromEntries(levels.map((level) => [level, log]));
  globalThis.print = log;

  const pack = (value) =>
    typeof value === "bigint" ? { bigint: String(value) }
    : typeof value === "number" || value instanceof Date ? { number: String(+value) } : value;
  const call = (kind, method, locale, options, args) =>
    JSON.parse(intl(JSON.stringify([kind, method, locale, options, args.map(pack)])));
  globalThis.Intl = {};
  for (const [kind, methods] of Object.entries(${JSON.stringify(INTL)})) {
    Intl[kind] = function (locale, options) {
      return Object.fromEntries(methods.map((method) => [method, (...args) =>
        call(kind, method, locale, options, args.slice(0, 2))]));
    };
  }
  for (const method of ${JSON.stringify(DATE_METHODS)}) {
    Date.prototype[method] = function (locale, options) { return call("Date", method, locale, options, [this]); };
  }
  Number.prototype.toLocaleString = BigInt.prototype.toLocaleString = function (locale, options) {
    return call("NumberFormat", "format", locale, options, [this.valueOf()]);
  };
  Array.prototype.toLocaleString = function (...settings) {
    return this.map((item) => item?.toLocaleString(...settings)).join();
  };
  String.prototype.localeCompare = function (other, locale, options) {
    return call("Collator", "compare", locale, options, [String(this), String(other)]);
  };

  let timers = [], now = 0, ids = 0;
  globalThis.setTimeout = (callback, delay, ...args) => {
    timers.push({ id: ++ids, at: now + (+delay || 0), fire: () => callback(...args) });
    return ids;
  };
  globalThis.clearTimeout = (id) => { timers = timers.filter((timer) => timer.id !== id); };
  const fireTimer = () => {
    const timer = timers.sort((a, b) => a.at - b.at).shift();
    if (timer) { now = timer.at; timer.fire(); }
    return Boolean(timer);
  };
  return { show, fireTimer };
}`;
