// Makes test/fixtures/format-N.sqlite by running the built program on a scripted model. A released one never changes.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { json } from "node:stream/consumers";
import { promisify } from "node:util";
import { openSqlite } from "../dist/src/store/sqlite/index.js";

const call = (name, args) => ({
  tool_calls: [{ index: 0, id: name, type: "function", function: { name, arguments: JSON.stringify(args) } }],
});
const replies = [
  call("calculate", { expression: "6 * 7" }),
  call("memory_write", { key: "café", value: "The turbine has 42 blades. 東京" }),
  { content: "It has 42 blades." },
  { content: "Hello, Zoë." },
  { content: "Noted." },
  call("search_library", { query: "depot lease" }),
  { content: "It ends on 30 June 2029 [1]." },
];
const server = createServer(async (request, response) => {
  const { input } = await json(request);
  if (input) {
    const data = input.map((_, index) => ({ index, embedding: [3, -4] }));
    return response.setHeader("content-type", "application/json").end(JSON.stringify({ data }));
  }
  const delta = replies.shift();
  const choices = [{ index: 0, delta, finish_reason: delta.content ? "stop" : "tool_calls" }];
  const chunk = JSON.stringify({ choices, usage: { prompt_tokens: 100, completion_tokens: 10 } });
  response.setHeader("content-type", "text/event-stream").end(`data: ${chunk}\n\ndata: [DONE]\n\n`);
});
await once(server.listen(0, "127.0.0.1"), "listening");

const folder = mkdtempSync(join(tmpdir(), "threadwright-"));
const env = {
  DATA_DIR: folder,
  SANDBOX: "off",
  MODEL: "custom/scripted",
  EMBEDDING_MODEL: "custom/scripted",
  MODEL_URL: `http://127.0.0.1:${server.address().port}/v1`,
};
writeFileSync(join(folder, "lease.txt"), "The lease of the north depot ends on 30 June 2029.");
const requests = {
  turbine: ["How many blades?"],
  greeting: ["I am Zoë."],
  lease: ["Keep this.", "--file", "lease.txt"],
  depot: ["When does our lease end?"],
};
for (const [thread, request] of Object.entries(requests)) {
  const args = [resolve("dist/app/cli/main.js"), "ask", "--thread", thread, ...request];
  await promisify(execFile)(process.execPath, args, { env, cwd: folder });
}
server.close();

const { sql, close } = await openSqlite(folder);
const [{ user_version }] = await sql("PRAGMA user_version");
await sql("PRAGMA page_size = 1024");
await sql("VACUUM INTO ?1", `test/fixtures/format-${user_version}.sqlite`);
await close();
rmSync(folder, { recursive: true });
