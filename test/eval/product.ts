import { expect, onTestFinished } from "vitest";
import { createLog } from "../../src/runtime/log.ts";
import { parseSettings } from "../../src/settings/index.ts";
import { startModel } from "../stand-ins/model.ts";
import { emptyFolder } from "../store/folder.ts";

/** The product as an evaluation takes it, on a model that follows this script. */
export async function onStandIn(script) {
  const server = Object.assign(await startModel(), { script });
  onTestFinished(() => {
    server.close();
    expect(server.violations).toEqual([]);
  });
  const settings = parseSettings(server.env.ollama, { MODEL_RETRIES: "0", DATA_DIR: emptyFolder() });
  return { settings, model: "ollama/scripted", log: createLog("silent") };
}
