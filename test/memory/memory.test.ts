import { describe, expect, it, onTestFinished } from "vitest";
import { memoryCommand } from "../../commands/memory.ts";
import type { CommandContext } from "../../src/chat/intake/command.ts";
import { specOf, type Tool, type ToolContext } from "../../src/core/ports/tool.ts";
import type { Place } from "../../src/core/thread/place.ts";
import { createMemory } from "../../src/memory/index.ts";
import { ruleFor } from "../../src/memory/privacy.ts";
import { createLog } from "../../src/runtime/log.ts";
import { parseSettings } from "../../src/settings/index.ts";
import { openSqlite } from "../../src/store/sqlite/index.ts";
import { memoryTools } from "../../src/tools/memory.ts";
import { listen, sendJson } from "../stand-ins/loopback.ts";
import { emptyFolder } from "../store/folder.ts";

const ana = { id: "ana", name: "Ana" };
const general: Place = { platform: "discord", server: "1", channel: "general", thread: "t", visibility: "public" };
const staff: Place = { ...general, channel: "staff", visibility: "private" };

/** The platform's side of the rule: only the channel `guests` has someone who cannot read the public ones. */
const privacy = ({ place }) =>
  ruleFor(
    place,
    {
      look: async ({ channel }) => ({
        ...place,
        channel,
        visibility: ["general", "random"].includes(channel) ? "public" : "private",
      }),
      readsPublic: async () => place.channel !== "guests",
    },
    () => true,
  );

async function start(env: Record<string, string> = {}, folder = emptyFolder()) {
  const { notes, close } = await openSqlite(folder);
  const memory = createMemory({ notes, privacy, settings: parseSettings(env), log: createLog("silent") });
  onTestFinished(() => memory.close().then(close));
  const command = memoryCommand(memory);
  function call(name: string, args: object, place = general) {
    const tool = memoryTools(memory).find((one) => one.name === `memory_${name}`) as Tool;
    return tool.run(tool.schema.parse(args), { state: { place, run: { owner: ana } } } as ToolContext);
  }
  return {
    memory,
    call,
    write: async (key: string, value: unknown, place = general) => (await call("write", { key, value }, place)).text,
    search: async (query: string) => (await call("search", { query })).text,
    slash: async (argument: string, place = general) =>
      "run" in command ? (await command.run({ place, argument, caller: ana } as CommandContext)).text : "",
  };
}

/** Both embedding APIs. A text's vector counts its words on each topic; the model `other` has them in reverse. */
async function startEmbeddings() {
  const topics = [/\b(car|automobile|vehicle)\b/g, /\b(lunch|meal)\b/g, /\btide\b/g];
  const stand = { failing: false, requests: [] as { path?: string; key?: string; input: string[] }[] };
  const { url, close } = await listen(({ url: path, headers }, body, response) => {
    const { model, input, encoding_format } = JSON.parse(body.toString());
    stand.requests.push({ path, key: headers.authorization, input });
    if (stand.failing) return sendJson(response, { error: "out of memory" }, 500);
    if (input.some((text: string) => Buffer.byteLength(text) > 2000))
      return sendJson(response, { error: "the input length exceeds the context length" }, 400);
    const embeddings = (input as string[]).map((text) =>
      (model === "other" ? topics.toReversed() : topics).map((topic) => (text.match(topic)?.length ?? 0) * 3),
    );
    if (path === "/api/embed") return sendJson(response, { embeddings });
    if (path !== "/v1/embeddings" || encoding_format !== "float") return sendJson(response, { error: "no" }, 400);
    sendJson(response, { data: embeddings.map((embedding, index) => ({ index, embedding })).reverse() });
  });
  onTestFinished(close);
  const env = (model: string) => ({
    EMBEDDING_MODEL: model,
    OLLAMA_HOST: url,
    OPENAI_BASE_URL: `${url}/v1`,
    OPENAI_API_KEY: "sk-test",
  });
  return Object.assign(stand, { env });
}

describe("memory", () => {
  it("keeps a note for other threads, with who, where and when, until it is replaced or deleted", async () => {
    const { memory, call, write } = await start();
    const elsewhere = { ...general, channel: "random", thread: "u" };
    await write(" launch\ndate ", "March");
    await write("launch date", ["April", 4]);
    expect(await memory.list({ place: elsewhere, asker: "ben" }, 9)).toMatchObject([
      { key: "launch date", author: ana, thread: "discord-general-t", at: expect.closeTo(Date.now(), -6) },
    ]);
    expect(await call("read", { key: "launch date" }, elsewhere)).toMatchObject({ output: '["April",4]' });
    expect(await call("read", { key: "Launch_Date" })).toMatchObject({ failed: true, text: /"launch date"/ });
    await call("delete", { key: "launch date" }, elsewhere);
    expect((await call("list", {})).text).toBe("There are no notes yet.");
    expect(specOf(memoryTools(memory)[0] as Tool).parameters).toMatchObject({
      properties: { value: { type: "string" } },
      required: ["key", "value"],
    });
  });

  it("takes 50,000 characters, shows the part that matches, and keeps the note when more is refused", async () => {
    const { write, search } = await start();
    await write("long", `${"😀".repeat(49_000)} the narwhal sings `.padEnd(99_000, "x"));
    await expect(write("long", "x".repeat(50_001))).rejects.toThrow(/50,000/);
    await expect(write(" ", "x")).rejects.toThrow(/key/);
    expect(await search("narwhal")).toMatch(/^long \(Ana, [\d-]+\): …😀+ the narwhal sings x+…$/u);
  });

  it("saves a near-duplicate and says so, by word overlap", async () => {
    const { memory, write } = await start();
    const fact = "the staging database is backed up nightly at two";
    await write("one", fact);
    expect(await write("one", fact)).toBe('Saved "one".');
    expect(await write("two", `${fact} o'clock`)).toMatch(/90% similar to "one".*merging/s);
    expect(await write("three", fact.toUpperCase())).toMatch(/100% similar to "one".*Consolidate.*"two"/s);
    await write("ana likes tea", "yes");
    expect(await write("deploy frozen", "yes")).toBe('Saved "deploy frozen".');
    expect(await memory.list({ place: general, asker: "ana" }, 9)).toHaveLength(5);
  });

  it("lists, searches and deletes by command, and a second delete does no harm", async () => {
    const { write, slash } = await start();
    await write("list of tides", "**high** at noon");
    await write("lunch", "soup", staff);
    expect(await slash("", staff)).toMatch(/`lunch` \(Ana, [\d-]+, private\): soup\n.*\\\*\\\*high/);
    expect(await slash("list")).toContain("tides");
    expect(await slash("search noon", staff)).not.toContain("soup");
    await expect(slash("delete list of tides", staff)).rejects.toThrow(/public channels/);
    await expect(slash("delete")).rejects.toThrow(/KEY/);
    expect(await slash("Delete “list of tides”")).toBe("Deleted `list of tides`.");
    expect(await slash("delete list of tides")).toBe("No note here has that key.");
  });
});

describe("memory with embeddings", () => {
  it.each(["ollama/first", "openai/first"])("finds notes and duplicates by meaning through %s", async (model) => {
    const stand = await startEmbeddings();
    const { write, search } = await start(stand.env(model));
    await write("parking", "my car is outside");
    await write("noon", "lunch is at twelve");
    expect(await write("garage", "automobile, vehicle, meal")).toMatch(/89% similar to "parking".*merging/s);
    expect(await write("food", "a meal")).toMatch(/100% similar to "noon".*Consolidate/s);
    expect(await search("vehicle")).toMatch(/^garage .*\nparking [^\n]*$/);
    expect(await search("twelve")).toMatch(/^noon [^\n]*$/);
    expect(stand.requests[0]?.key).toBe(model.startsWith("openai") ? "Bearer sk-test" : undefined);
  });

  it("embeds the start of a note that is too long for the model, and the notes beside it", async () => {
    const stand = await startEmbeddings();
    const { write, search, memory } = await start(stand.env("first"));
    stand.failing = true;
    await write("tables", `tide ${"潮汐表".repeat(600)}`);
    await write("parking", "my car is outside");
    stand.failing = false;
    await memory.reindex();
    expect(await search("automobile")).toMatch(/^parking/);
  });

  it("goes by words while the model fails, and re-indexes afterwards and for a changed model", async () => {
    const [stand, folder] = [await startEmbeddings(), emptyFolder()];
    const first = await start(stand.env("first"), folder);
    stand.failing = true;
    await first.write("parking", "my car is outside");
    await first.write("sea", "the tide is out");
    expect(await first.write("again", "my car is outside")).toContain('"parking"');
    expect(await first.search("tide")).toMatch(/^sea/);
    await first.memory.reindex();
    stand.failing = false;
    await first.memory.reindex();
    expect(await first.search("automobile")).toContain("parking");

    const second = await start(stand.env("openai/other"), folder);
    expect(await second.search("automobile")).not.toContain("sea");
    await second.memory.reindex();
    expect((await second.search("automobile")).match(/^\w+/gm)?.sort()).toEqual(["again", "parking"]);
  });
});

describe.each(["words", "embeddings"])("privacy, with %s", (by) => {
  const hidden = { ...staff, channel: "general", privateThread: true };
  const dm = { platform: "discord", server: "", visibility: "direct" } as const;
  /** Each place, and whose notes it reads besides its own. */
  const places: Record<string, [Place, ...string[]]> = {
    general: [general, "random"],
    random: [{ ...general, channel: "random" }, "general"],
    staff: [staff, "stafftwo", "general", "random"],
    stafftwo: [{ ...staff, thread: "u" }, "staff", "general", "random"],
    staffthread: [{ ...staff, thread: "v", privateThread: true }, "general", "random"],
    guests: [{ ...staff, channel: "guests" }],
    hidden: [hidden, "general", "random"],
    hiddentwo: [{ ...hidden, thread: "u", visibility: "public" }, "general", "random"],
    dm: [{ ...dm, channel: "a" }],
    dmtwo: [{ ...dm, channel: "b" }],
    serverless: [{ ...dm, channel: "c", visibility: "public" }],
    server: [{ ...general, server: "2" }],
    lookalike: [{ ...staff, server: "1/staff", channel: "v" }],
    slack: [{ ...general, platform: "slack" }],
    slackstaff: [{ ...staff, platform: "slack" }, "slack"],
  };
  const open = ["general", "random", "server", "slack"];
  const namesIn = (text: string) => [...new Set(text.match(/(?<=key-)\w+/g))].sort();

  it("shows a place only its own notes and the public ones that it may read, and marks private results", async () => {
    const { call, write, slash, memory } = await start(
      by === "words" ? {} : (await startEmbeddings()).env("ollama/first"),
    );
    for (const [name, [place]] of Object.entries(places)) await write(`key-${name}`, "the car is very secret", place);

    for (const [name, [place, ...shared]] of Object.entries(places)) {
      const allowed = [name, ...shared].sort();
      const results = [
        await call("list", {}, place),
        await call("search", { query: "secret car" }, place),
        await call("read", { key: "secret car" }, place),
        await call("write", { key: `key-${name}`, value: "the car is very secret" }, place),
      ];
      for (const text of [...results.map(({ text }) => text), await slash("", place), await slash("car", place)])
        expect(namesIn(text)).toEqual(allowed);
      for (const { origin } of results) expect(origin).toBe(open.includes(name) ? undefined : "private");
      for (const other of Object.keys(places)) {
        const key = `key-${other}`;
        const { failed, origin } = await call("read", { key }, place);
        expect(!failed).toBe(allowed.includes(other));
        if (failed) expect(await memory.delete({ place, asker: "ana" }, key)).toBeUndefined();
        else expect(origin).toBe(open.includes(other) ? undefined : "private");
      }
    }
  });
});
