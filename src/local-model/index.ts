import { messageOf, UserError } from "../core/errors.ts";
import type { Settings } from "../settings/index.ts";
import { HUB_MODELS, importedName } from "./catalogue.ts";
import { findBestWeights } from "./hub.ts";
import { importFromHub } from "./import.ts";
import { ensureServer, pull } from "./server.ts";
import { agrees, type Consent, causeOf, formatSize, say } from "./terminal.ts";

interface Wanted {
  model: string;
  /** The user named this model, so no other will do. */
  configured: boolean;
}

/** Gets Ollama running with a model in it, and returns the name of the model to use. */
export async function prepareOllama(settings: Settings, wanted: Wanted, consent: Consent): Promise<string> {
  const present = await ensureServer(settings, consent).catch((error: unknown) => {
    if (error instanceof UserError) throw error;
    throw new UserError(`Ollama did not start: ${messageOf(error)}.\nRun "ollama serve" yourself, then try again.`);
  });
  const names = new Set(present.map((name) => name.toLowerCase()));
  const imports = wanted.configured ? [] : HUB_MODELS.map(({ repository }) => importedName(repository));
  const ready = [wanted.model, ...imports].find(
    (name) => names.has(name.toLowerCase()) || names.has(`${name.toLowerCase()}:latest`),
  );
  if (ready) return ready;

  try {
    await pull(settings, wanted.model);
    return wanted.model;
  } catch (error) {
    const failure = `Ollama could not download ${wanted.model}: ${causeOf(error)}.`;
    if (!wanted.configured) return offerImport(settings, failure, consent);
    throw new UserError(`${failure}\nCheck the network, or set MODEL in .env to a name that "ollama list" shows.`);
  }
}

async function offerImport(settings: Settings, failure: string, consent: Consent): Promise<string> {
  if (consent === "never") {
    throw new UserError(`${failure}\nRun "npm start -- chat" in a terminal to import a model, or set MODEL in .env.`);
  }
  const weights = await findBestWeights(settings).catch((error: unknown) => {
    const fix = "Check the network, or set MODEL and a provider's key in .env.";
    throw new UserError(`${failure}\nNo model can be had from Hugging Face either: ${causeOf(error)}. ${fix}`);
  });
  say(failure);
  const question = `Import the smaller ${weights.repository} (${formatSize(weights.bytes)}) from Hugging Face instead?`;
  if (await agrees(consent, question)) return importFromHub(settings, weights);
  throw new UserError("There is no model to use.\nSet MODEL in .env to a model of yours, or try again and say yes.");
}
