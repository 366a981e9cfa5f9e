import OpenAI from "openai";
import type { Settings } from "../../settings/index.ts";
import type { Endpoint } from "../endpoint.ts";
import { modelFetch, SDK_OPTIONS } from "./http.ts";

export function clientFor({ url, key }: Endpoint, settings: Settings): OpenAI {
  // Left undefined, the key and account would be read from OpenAI's variables and sent to another company.
  return new OpenAI({
    ...SDK_OPTIONS,
    fetch: modelFetch(settings),
    baseURL: url,
    apiKey: key ?? "none",
    organization: null,
    project: null,
    defaultHeaders: key ? undefined : { Authorization: null },
  });
}
