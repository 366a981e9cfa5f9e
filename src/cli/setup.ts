import { readFileSync } from "node:fs";
import { confirm, intro, isCancel, log, multiselect, outro, password, select, text } from "@clack/prompts";
import { messageOf, UserError } from "../core/errors.ts";
import { prepareModel } from "../local-model/prepare.ts";
import { chooseSandbox } from "../sandbox/index.ts";
import { loadSettings, loadVariables, parseSettings, type Settings } from "../settings/index.ts";
import { DEFAULT_MODEL, HOSTED, type Provider, parseModelName } from "../settings/model-names.ts";
import { attempt, type Check, type CheckResult, fail, quiet } from "./checks/check.ts";
import { overridden } from "./checks/env-file.ts";
import { checkModel } from "./checks/model.ts";
import { checkDiscord, checkSlackBot, checkSlackEvents } from "./checks/platforms.ts";
import { checkSandbox } from "./checks/services.ts";
import { type Changes, saveEnv } from "./save-env.ts";

const PROVIDERS: Record<Provider, string> = {
  ollama: "Ollama: free, on this machine",
  anthropic: "Anthropic",
  openai: "OpenAI",
  gemini: "Google Gemini",
  openrouter: "OpenRouter",
  deepseek: "DeepSeek",
  azure: "Azure OpenAI",
  custom: "Another Chat Completions server: llama.cpp, vLLM, LM Studio",
};

const IMPLY_A_MODEL = ["OPENAI_MODEL", ...Object.values(HOSTED).flatMap(({ keys }) => keys)];

const DISCORD_STEPS = `1. At https://discord.com/developers/applications, choose New Application.
2. Under Bot, turn on Message Content Intent and save.
3. On the same page choose Reset Token, and copy the token.`;

/** Each answer is tried, and saved as soon as it works, so leaving halfway loses nothing. */
export async function setup(): Promise<void> {
  if (!process.stdin.isTTY) {
    throw new UserError("Setup asks questions, so it needs a terminal. Or copy .env.example to .env and edit that.");
  }
  const { MODEL, DISCORD_TOKEN, SLACK_BOT_TOKEN } = loadSettings();
  intro("Threadwright setup");
  if (!MODEL || (await agrees(`Check or change the model (${MODEL})?`))) await settle(askModel, checkChosenModel);

  if (await agrees(DISCORD_TOKEN ? "Check or change the Discord token?" : "Connect Discord?")) {
    log.message(DISCORD_STEPS);
    await settle((known) => askSecret("DISCORD_TOKEN", "Discord bot token", known), checkDiscord);
  }
  if (await agrees(SLACK_BOT_TOKEN ? "Check or change the Slack tokens?" : "Connect Slack?")) {
    log.message(`1. Create the app with this link:\n${slackManifestLink()}`);
    log.message("2. Under OAuth & Permissions, install it and copy the Bot User OAuth Token.");
    if (await settle((known) => askSecret("SLACK_BOT_TOKEN", "Bot token (xoxb-…)", known), checkSlackBot)) {
      log.message("3. Under Basic Information, generate an App-Level Token with the scope connections:write.");
      const label = "App-level token (xapp-…)";
      await settle(
        (known) => askSecret("SLACK_APP_TOKEN", label, known, "SLACK_SIGNING_SECRET" in known),
        checkSlackEvents,
      );
    }
  }
  await allowServers(loadSettings());
  await offerSandbox(loadSettings());
  outro("Start with `threadwright`, or `npm start` in a clone. `threadwright doctor` checks every part.");
}

async function answered<Answer>(prompt: Promise<Answer>): Promise<Exclude<Answer, symbol>> {
  const answer = await prompt;
  if (isCancel(answer)) throw new UserError("Setup stopped. What was saved so far is in .env.");
  return answer as Exclude<Answer, symbol>;
}

function agrees(message: string): Promise<boolean> {
  return answered(confirm({ message, initialValue: false }));
}

function report({ level, text }: CheckResult): void {
  ({ ok: log.success, warn: log.warn, fail: log.error })[level](text);
}

/** Asks until the answers pass the check, and saves them. `known` holds what is set and the last try's answers. */
async function settle(ask: (known: Changes) => Promise<Changes>, check: Check): Promise<boolean> {
  for (let changes: Changes = {}; ; ) {
    changes = await ask({ ...loadVariables(), ...changes });
    const finding = await tryOut(check, changes);
    report(finding);
    const options = ["Try again", "Skip this", ...(finding.invalid ? [] : ["Save it anyway"])].map((value) => ({
      value,
    }));
    const next = finding.level === "fail" && (await answered(select({ message: "What now?", options })));
    if (next === "Skip this") return false;
    if (next === "Try again") continue;
    save(changes);
    return true;
  }
}

function save(changes: Changes): void {
  saveEnv(changes);
  const names = Object.keys(changes).filter((name) => changes[name]);
  if (names.length > 0) log.message(`Saved ${names.join(", ")} in .env.`);
  for (const problem of overridden(changes)) log.warn(problem);
}

async function tryOut(check: Check, changes: Changes): Promise<CheckResult & { invalid?: boolean }> {
  try {
    const settings = parseSettings({ ...loadVariables(), ...changes });
    log.step("Trying it…");
    return await attempt(check, settings);
  } catch (error) {
    return { ...fail(messageOf(error).replace(/\nCorrect it .*/, "")), invalid: true };
  }
}

async function askText(message: string, usual = ""): Promise<string> {
  const validate = (value?: string): string | undefined => (value?.trim() || usual ? undefined : "This is needed.");
  return (await answered(text({ message, placeholder: usual, defaultValue: usual, validate }))).trim() || usual;
}

async function askSecret(name: string, label: string, known: Changes, optional = false): Promise<Changes> {
  const message = known[name] ? `${label}. Enter keeps the present one` : label;
  const validate = (value?: string): string | undefined =>
    value?.trim() || known[name] || optional ? undefined : "Paste it here, or press Ctrl-C to stop.";
  return { [name]: (await answered(password({ message, validate })))?.trim() || (known[name] ?? "") };
}

async function askModel(all: Changes): Promise<Changes> {
  const present = parseModelName(all.MODEL ?? DEFAULT_MODEL);
  const options = Object.entries(PROVIDERS).map(([value, label]) => ({ value, label }));
  const message = "Where does the model run?";
  const provider = (await answered(select({ message, options, initialValue: present.provider as string }))) as Provider;
  // These belong to one provider. Left in place, they would send the new key to the old address.
  const changes: Changes = provider === present.provider ? {} : { MODEL_URL: "", MODEL_API_KEY: "" };
  const known = { ...all, ...changes };
  let usual = provider === "ollama" ? parseModelName(DEFAULT_MODEL).model : undefined;
  if (provider === "custom") {
    changes.MODEL_URL = await askText("Its address", known.MODEL_URL || "http://localhost:8080/v1");
    Object.assign(changes, await askSecret("MODEL_API_KEY", "Its key, if it needs one", known, true));
  } else if (provider !== "ollama") {
    if (provider === "azure") changes.AZURE_OPENAI_ENDPOINT = await askText("Endpoint", known.AZURE_OPENAI_ENDPOINT);
    const { keys, model } = HOSTED[provider];
    const name = ["MODEL_API_KEY", ...keys].find((key) => known[key]) ?? keys[0];
    Object.assign(changes, await askSecret(name, "API key", known));
    usual = model;
  }
  const label = provider === "azure" ? "Deployment" : "Model";
  const MODEL = `${provider}/${await askText(label, provider === present.provider ? present.model : usual)}`;
  // Left unset, the default may give way to an imported model where Ollama's library is out of reach.
  const implied = MODEL === DEFAULT_MODEL && !IMPLY_A_MODEL.some((name) => known[name]);
  return { MODEL: implied ? "" : MODEL, ...changes };
}

async function checkChosenModel(settings: Settings): Promise<CheckResult> {
  return checkModel(await prepareModel(settings, "ask", log.info), settings);
}

/** Fills in ALLOWED_SERVERS. The list binds both platforms, so once it has a server it needs the Slack workspace too. */
async function allowServers(settings: Settings): Promise<void> {
  const { ALLOWED_SERVERS, DISCORD_TOKEN, SLACK_BOT_TOKEN } = settings;
  const failed = (error: unknown): undefined => void log.warn(`ALLOWED_SERVERS may be incomplete. ${messageOf(error)}`);
  const ids = new Set([...ALLOWED_SERVERS, ...(DISCORD_TOKEN ? await chooseDiscordServers(settings, failed) : [])]);
  if (ids.size > 0 && SLACK_BOT_TOKEN) {
    const workspace = await (await import("../chat/slack/client.ts")).checkBotToken(settings, quiet).catch(failed);
    if (workspace) ids.add(workspace.team);
  }
  if (ids.size > new Set(ALLOWED_SERVERS).size) save({ ALLOWED_SERVERS: [...ids].join(",") });
}

/** The servers to add. Anyone can invite a public bot, so only a first and only server is taken without asking. */
async function chooseDiscordServers(settings: Settings, failed: (error: unknown) => undefined): Promise<string[]> {
  const app = await (await import("../chat/discord/connection.ts")).checkDiscordApp(settings).catch(failed);
  if (!app) return [];
  if (app.servers.length === 0) {
    log.message(`Add the bot to your Discord server with this link:\n${app.invite}`);
    const added = await answered(confirm({ message: "Have you added it? It will then work only there." }));
    if (added) return chooseDiscordServers(settings, failed);
    log.warn("Run setup again once it is in your server, so that it works only there.");
    return [];
  }
  const [first, ...others] = app.servers;
  if (first && others.length === 0 && settings.ALLOWED_SERVERS.length === 0) {
    log.message(`On Discord, the bot will work only in ${first.name}.`);
    return [first.id];
  }
  const unlisted = app.servers.filter(({ id }) => !settings.ALLOWED_SERVERS.includes(id));
  if (unlisted.length === 0) return [];
  const options = unlisted.map(({ id, name }) => ({ value: id, label: name, hint: id }));
  const required = unlisted.length === app.servers.length;
  return answered(multiselect({ message: "Which of these Discord servers may use the bot?", options, required }));
}

async function offerSandbox(settings: Settings): Promise<void> {
  report(await attempt(checkSandbox, settings));
  if (settings.SANDBOX !== "auto" || process.platform === "win32" || (await chooseSandbox(settings)).sandbox) return;
  if (!(await agrees("Run approved commands on this machine, with no sandbox?"))) return;
  const onChat = settings.DISCORD_TOKEN || settings.SLACK_BOT_TOKEN;
  const ask = async ({ APPROVERS }: Changes): Promise<Changes> => ({
    SANDBOX: "host",
    ...(onChat && { APPROVERS: await askText("Ids of the users or roles who may approve them", APPROVERS) }),
  });
  await settle(ask, checkSandbox);
}

function slackManifestLink(): string {
  const manifest = JSON.parse(readFileSync(new URL("../../../slack-manifest.json", import.meta.url), "utf8"));
  return `https://api.slack.com/apps?new_app=1&manifest_json=${encodeURIComponent(JSON.stringify(manifest))}`;
}
