// The bot on whichever platforms the environment names, with the benchmark's tool.
import { startBot } from "../dist/app/index.js";
import { tools } from "./loops/ours.mjs";

await startBot({ tools });
