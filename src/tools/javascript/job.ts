import { readFile } from "node:fs/promises";
import { EvalFlags, JSException, type JSValueHandle, QuickJS } from "quickjs-wasi";
import { messageOf } from "../../core/errors.ts";
import { callIntl, GLOBALS } from "./globals.ts";

const MEMORY_MB = 64;
const MAX_PRINTED = 100_000;
const PENDING = 0;
const NO_HOST = "There are no modules, files or network here.";

const asset = (name: string): Promise<Buffer> => readFile(new URL(import.meta.resolve(`quickjs-wasi/${name}`)));
const wasm = await asset("quickjs.wasm");
const extensions = await Promise.all(
  ["encoding", "structured-clone"].map(async (name) => ({ name, wasm: await asset(`${name}.so`) })),
);

export interface Evaluation {
  printed: string;
  value?: string;
  error?: string;
}

/** Each script gets a fresh engine. What it printed is kept even when it fails. */
export async function run({ code, timeoutMs }: { code: string; timeoutMs: number }): Promise<Evaluation> {
  let deadline = Number.POSITIVE_INFINITY;
  let printed = "";
  const rejections = new Map<number, JSValueHandle>();
  const stopReason = (): string | undefined => {
    if (printed.length > MAX_PRINTED) return `It was stopped: it printed more than ${MAX_PRINTED} characters.`;
    return Date.now() > deadline ? `It was stopped: it took more than ${timeoutMs / 1000} s.` : undefined;
  };
  const vm = await QuickJS.create({
    wasm,
    extensions,
    memoryLimit: MEMORY_MB * 2 ** 20,
    maxStackSize: 512 << 10,
    timezoneOffset: 0,
    interruptHandler: () => stopReason() !== undefined,
    onUnhandledRejection(promise: JSValueHandle, reason: JSValueHandle, handled: boolean): void {
      if (handled) rejections.delete(promise.identity);
      else rejections.set(promise.dup().identity, reason.dup());
    },
  });
  const print = vm.newFunction("print", (line) => {
    if (printed.length <= MAX_PRINTED) printed += `${line}\n`;
    return vm.undefined;
  });
  const intl = vm.newFunction("intl", (request) => vm.newString(callIntl(request.toString())));
  const hooks = vm.callFunction(vm.evalCode(GLOBALS), vm.undefined, print, intl);
  const hook = (name: string, ...args: JSValueHandle[]): JSValueHandle =>
    vm.callFunction(hooks.getProp(name), vm.undefined, ...args);

  async function settle(promise: JSValueHandle): Promise<JSValueHandle> {
    do vm.executePendingJobs();
    while (hook("fireTimer").toBoolean());
    if (promise.promiseState === PENDING) throw new Error("It awaits a promise that never settles.");
    const result = await vm.resolvePromise(promise);
    if ("error" in result) throw new JSException(result.error);
    return result.value;
  }

  let outcome: Omit<Evaluation, "printed">;
  try {
    deadline = Date.now() + timeoutMs;
    const last = (await settle(start(vm, code))).getProp("value");
    const value = last.isPromise ? await settle(last) : last;
    for (const reason of rejections.values()) throw new JSException(reason);
    outcome = { value: value.isUndefined ? undefined : hook("show", value).toString() };
    if (outcome.value && outcome.value.length > MAX_PRINTED) {
      throw new Error(`Its value is longer than ${MAX_PRINTED} characters.`);
    }
  } catch (error) {
    outcome = { error: stopReason() ?? explain(error).slice(0, 1000) };
  }
  vm.dispose();
  if (printed.length > MAX_PRINTED) outcome = { error: stopReason() };
  return { printed: printed.slice(0, MAX_PRINTED).replace(/\n$/, ""), ...outcome };
}

/** A script has a last value, but only a function may `return`. */
function start(vm: QuickJS, code: string): JSValueHandle {
  try {
    return vm.evalCode(code, "script", EvalFlags.ASYNC);
  } catch (error) {
    if (/^\s*import [\w{*]/m.test(code)) throw new Error(NO_HOST);
    if (!messageOf(error).includes("return not in a function")) throw error;
    return vm.evalCode(`(async () => {${code}\n})()`, "script", EvalFlags.ASYNC);
  }
}

function explain(error: unknown): string {
  if (!(error instanceof JSException)) return messageOf(error);
  if (error.message === "out of memory") return `It was stopped: it needed more than ${MEMORY_MB} MB of memory.`;
  const line = error.stack?.match(/script:(\d+)/)?.[1];
  const wantsHost = /^(require|fetch|process|document|window) is not defined|load module/.test(error.message);
  const hint = wantsHost ? `. ${NO_HOST}` : "";
  return `${error.name}: ${error.message}${line ? ` (line ${line})` : ""}${hint}`;
}
