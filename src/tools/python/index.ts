import { z } from "zod";
import type { Call } from "../../core/messages.ts";
import { type Sandbox, shellWord } from "../../core/ports/sandbox.ts";
import { defineTool, type Tool, type ToolContext } from "../../core/ports/tool.ts";
import { type DriverEvent, is } from "../../core/thread/events.ts";
import type { ThreadState } from "../../core/thread/state.ts";
import type { Settings } from "../../settings/index.ts";
import { program, report, wantsNetwork } from "../shell.ts";
import { pythonCommand, withLastValue } from "./last-value.ts";
import { missingPackage } from "./modules.ts";

const MAX_REPAIRS = 2;
const INSTALL_SECONDS = 300;

/** A name with optional extras and version. Never an option, an address or a file. */
const REQUIREMENT = /^[a-z\d]([\w.-]{0,98}[a-z\d])?(\[[\w,-]{1,60}\])?((==|>=|<=|~=|<|>)\d[\w.*]{0,30})?$/i;
const requirement = z
  .string()
  .trim()
  .refine((text) => REQUIREMENT.test(text), "Give one package's name, such as pandas or pandas==2.2.3.")
  .refine((text) => !/\.(whl|zip|tar|t?gz|t?bz2?|t?xz|t?lz|lzma)(\[|$)/i.test(text), "Give a name, not a file.");

export function pythonTools(sandbox: Sandbox, settings: Pick<Settings, "PIP_INDEX_URL" | "COMMAND_SECONDS">): Tool[] {
  /** The step that installs what a failed run lacked, if that could help. */
  async function installFor(stderr: string, { state, signal }: ToolContext): Promise<DriverEvent[]> {
    const missing = missingPackage(stderr);
    if (!missing) return [];
    const { module, name } = missing;
    const installs = callsIn(state.run?.log ?? []).filter((call) => call.name === "pip_install");
    if (installs.some(({ args }) => args.package === name)) return [];
    const search = `find . -maxdepth 4 -name '.?*' -prune -o \\( -name ${module}.py -o -path '*/${module}/*.py' \\) -print`;
    if ((await sandbox.run(state.id, search, { network: false, signal })).stdout) return [];
    const call = { id: newId("install", state), name: "pip_install", args: { package: name } };
    return [{ type: "calls", text: `The module ${module} is missing, so I will install ${name}.`, calls: [call] }];
  }

  const python = defineTool({
    name: "python",
    group: "code",
    description: "Run Python. Print results. Files persist; variables do not.",
    schema: z.object({ code: program, network: wantsNetwork }),
    effect: "once",
    refusal: (_, state) =>
      failuresInARow(state) > MAX_REPAIRS
        ? `the code still failed after ${MAX_REPAIRS} repairs. Do not run it again. Say what went wrong.`
        : undefined,
    approval: ({ code, network = false }) => ({
      command: code,
      language: "python",
      sandboxed: sandbox.isolated,
      network: sandbox.network(network),
    }),
    async run({ code, network = false }, context) {
      const { state, signal } = context;
      const result = await sandbox.run(state.id, pythonCommand(code), { network, signal });
      const events = result.exitCode === 1 ? await installFor(result.stderr, context) : [];
      return {
        ...report({ ...result, stdout: withLastValue(result.stdout) }, sandbox.network(network) === "none"),
        events,
      };
    },
  });

  const pipInstall = defineTool({
    name: "pip_install",
    group: "code",
    description: "Install a Python package.",
    schema: z.object({ package: requirement }),
    effect: "once",
    approval: (args) => ({
      command: `pip install --only-binary :all: ${shellWord(args.package)}`,
      language: "bash",
      sandboxed: sandbox.isolated,
      network: sandbox.network(true),
    }),
    async run(args, { state, signal }) {
      const wanted = `--quiet --disable-pip-version-check --no-cache-dir --only-binary :all: ${shellWord(args.package)}`;
      const download = `python3 -m pip download --retries 1 ${indexOptions(settings.PIP_INDEX_URL)} ${wanted}`;
      // From the downloads' folder, so that no file of the workspace is mistaken for a module that pip imports.
      const install = `cd "$DOWNLOADS" && PIP_BREAK_SYSTEM_PACKAGES=1 python3 -m pip install --user --no-compile --no-index --find-links . ${wanted}`;
      const seconds = Math.max(settings.COMMAND_SECONDS, INSTALL_SECONDS);
      const result = await sandbox.run(state.id, install, { network: false, signal, download, seconds });
      return result.exitCode === 0 ? { text: `Installed ${args.package}.`, events: rerun(state) } : report(result);
    },
  });
  return [python, pipInstall];
}

function indexOptions(index: string | undefined): string {
  if (!index) return "";
  const { protocol, host } = new URL(index);
  return `--index-url ${shellWord(index)}${protocol === "http:" ? ` --trusted-host ${shellWord(host)}` : ""}`;
}

const callsIn = (log: DriverEvent[]): Call[] => log.flatMap((event) => ("calls" in event ? event.calls : []));

function newId(kind: "install" | "rerun", { callIds, seq }: Readonly<ThreadState>): string {
  let number = seq;
  while (callIds.has(`${kind}-${number}`)) number++;
  return `${kind}-${number}`;
}

/** The install that a failure led to. It is journalled right after that failure's result. */
function installAfter(log: DriverEvent[], position: number): Call | undefined {
  const next = log[position + 1];
  return next?.type === "calls" ? next.calls.find(({ id }) => id.startsWith("install-")) : undefined;
}

/** The step that runs the code again, when its failure is what led to the install that is now running. */
function rerun(state: Readonly<ThreadState>): DriverEvent[] {
  const log = state.run?.log ?? [];
  const running = state.run?.open[0]?.call.id;
  const failure = log.find((_, position) => running && installAfter(log, position)?.id === running);
  const call = callsIn(log).find(({ id }) => failure?.type === "result" && id === failure.callId);
  if (!call) return [];
  const again = { id: newId("rerun", state), name: call.name, args: call.args };
  return [{ type: "calls", text: "Running the code again.", calls: [again] }];
}

/** Runs of Python that ended in an error, since the last success, cycle or resume. A missing package is not one. */
function failuresInARow({ run }: Readonly<ThreadState>): number {
  const log = run?.log.slice(run.resumedFrom) ?? [];
  const python = new Set(callsIn(log).flatMap(({ id, name }) => (name === "python" ? id : [])));
  const ran = new Set(log.filter(is("started")).flatMap(({ callId }) => (python.has(callId) ? callId : [])));
  let failures = 0;
  for (const [position, event] of log.entries()) {
    if (event.type === "cycle") failures = 0;
    if (event.type !== "result" || !ran.has(event.callId)) continue;
    if (event.status === "ok") failures = 0;
    if (event.status === "failed" && !installAfter(log, position)) failures++;
  }
  return failures;
}
