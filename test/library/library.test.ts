import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, it, onTestFinished } from "vitest";
import { erase } from "../../src/chat/changes/erase.ts";
import type { Place } from "../../src/core/thread/place.ts";
import { createLibrary } from "../../src/library/index.ts";
import { libraryTool } from "../../src/library/tool.ts";
import { createLog } from "../../src/runtime/log.ts";
import { parseSettings } from "../../src/settings/index.ts";
import { openSqlite } from "../../src/store/sqlite/index.ts";
import { startAgent } from "../scenarios/in-process.ts";
import { listen, sendJson } from "../stand-ins/loopback.ts";
import { emptyFolder } from "../store/folder.ts";

const LEASE = "The lease of the north depot ends on 30 June 2029.";
const ana = { id: "ana", name: "Ana" };
const general: Place = { platform: "discord", server: "1", channel: "general", thread: "t", visibility: "public" };
const staff: Place = { ...general, channel: "staff", visibility: "private" };
const KINDS = ["file", "page", "finding", "report"] as const;

/** A library over journals that the test writes by hand. */
async function start(env: Record<string, string> = {}) {
  const store = await openSqlite(emptyFolder());
  const refused = new Set<string>();
  const privacy =
    () =>
    async ({ channel }) =>
      !refused.has(channel);
  const library = createLibrary({
    store,
    privacy,
    recheck: async () => [],
    settings: parseSettings(env),
    log: createLog("silent"),
  });
  onTestFinished(() => library.close().then(store.close));

  /** Journals a research run that the message `id` asks for. Sources with a `text` get their record. */
  async function run(place: Place, id: string, events: object[], attachments?: object[]) {
    const thread = `discord-${place.channel}-${place.thread}`;
    const asked = { type: "message", id, place, author: ana, text: "depot terms", addressed: true, mode: "research" };
    await store.journal.append(thread, [{ ...asked, attachments }]);
    const seq = (await store.journal.read(thread)).length;
    for (const event of events.filter(({ type }) => type === "source")) {
      event.key = `${thread}:source:${crypto.randomUUID()}`;
      await store.records.set(event.key, event.text);
    }
    const begin = { type: "run", message: seq, mode: "research", owner: ana, budget: {} };
    await store.journal.commit(thread, [begin, ...events, { type: "finished", outcome: "answered" }], seq);
    return thread;
  }
  return {
    store,
    library,
    refused,
    run,
    share: (place: Place, id: string, text: string, more: object[] = []) =>
      run(
        place,
        id,
        [{ type: "attached", file: { path: `${id}.txt` } }, source(1, `${id}.txt`, text), ...more],
        [{ name: `${id}.txt`, url: id }],
      ),
    find: async (query: string, place = general) =>
      (await library.search({ place, asker: "ben" }, query)).map(
        ({ item, passages }) => `${item.kind}: ${passages[0].text}`,
      ),
    all: async (place = general) =>
      (await Promise.all(KINDS.map((kind) => library.list({ place, asker: "ben" }, kind, 9)))).flat(),
  };
}

const source = (number: number, address: string, text: string, more = {}) => ({
  ...{ type: "source", number, address, title: address, text },
  ...more,
});
const page = (text: string, more = {}) => source(1, "https://example.com/a", text, { tool: "read_page", ...more });
const finding = (number: number, claim: string, from = 1, more = {}) => ({
  ...{ type: "finding", number, claim, source: from, quote: "ends on 30 June 2029" },
  ...more,
});

describe("what the library holds", () => {
  it("has files, findings and reports, without their thread's source numbers, and keeps them after a clear", async () => {
    const { share, find, store } = await start();
    const answer = { type: "answer", text: "We must leave the depot in 2029 [1]." };
    const thread = await share(general, "lease", LEASE, [finding(1, "The depot is ours until 2029."), answer]);
    await store.journal.append(thread, [{ type: "clear", by: ana }]);
    expect((await find("depot 2029")).sort()).toEqual([
      `file: ${LEASE}`,
      "finding: The depot is ours until 2029.\n“ends on 30 June 2029” (lease.txt)",
      "report: We must leave the depot in 2029.",
    ]);
  });

  it("keeps no index of the chat, even through a finding or a report that cites it", async () => {
    const { run, find } = await start();
    await run(general, "1", [
      page("Depots are large."),
      source(2, "https://discord.com/channels/1/2/3", "the walrus ends on 30 June 2029", { tool: "search_chat" }),
      finding(1, "The walrus ends.", 2),
      { type: "answer", text: "Depots are large [1].\nThe walrus ends [2]." },
    ]);
    expect(await find("walrus")).toEqual([]);
    expect(await find("depots large")).toContain("report: Depots are large.");
  });

  it("takes a page from an event of format 1, which names no tool", async () => {
    const { run, find } = await start();
    const calls = { type: "calls", text: "", calls: [{ id: "1", name: "web_search", args: {} }] };
    await run(general, "1", [calls, page("Tides turn twice a day.", { tool: undefined })]);
    expect(await find("tides")).toEqual(["page: Tides turn twice a day."]);
  });

  it("gives a page once, as it was last read, and removes every thread's copy", async () => {
    const { run, find, all, library } = await start();
    await run({ ...general, thread: "u" }, "1", [page("The toll is 3 euros.")]);
    await run(general, "2", [page("The toll is 4 euros.")]);
    await run(general, "3", [page("The toll is 5 euros."), page("The toll is…", { snippet: true })]);
    expect(await find("toll")).toEqual(["page: The toll is 5 euros."]);
    const [only, ...others] = await all();
    expect(others).toEqual([]);
    await library.remove({ place: general, asker: "ben" }, only.id);
    expect(await find("toll")).toEqual([]);
  });

  it("drops a finding that was replaced, and marks one that is disputed", async () => {
    const { run, find, store } = await start();
    const thread = await run(general, "1", [page(LEASE), finding(1, "Rent is low.")]);
    expect(await find("rent")).toHaveLength(1);
    await run(general, "2", [finding(2, "Rent is high.", 1, { supersedes: 1 })]);
    await store.journal.append(thread, [{ type: "vote", finding: 2, disputed: true, by: ana }]);
    expect(await find("rent")).toEqual([expect.stringContaining("Disputed: Rent is high.")]);
  });

  it.each([true, false])("forgets a message's file and all that cites it (indexed first: %s)", async (indexed) => {
    const { share, run, all, library, store } = await start();
    const thread = await share(general, "lease", LEASE);
    await run(general, "2", [finding(1, "It is ours."), { type: "answer", text: "It is ours [1]." }]);
    await share({ ...general, thread: "u" }, "menu", "Soup.");
    if (indexed) expect(await all()).toHaveLength(4);
    await store.journal.append(thread, [{ type: "changed", id: "x", message: "lease" }]);
    await erase({ ...store, workspace: { removeFile: async () => {} } }, thread);
    await library.reindex(thread);
    await store.journal.commit(thread, [{ type: "erased" }], 99);
    expect((await all()).map(({ title }) => title)).toEqual(["menu.txt"]);
  });
});

describe("who finds an item", () => {
  it("keeps a private place's items there, and asks again at each use", async () => {
    const { share, find, all, refused, library } = await start();
    await share(general, "open", "The price is 12 euros.");
    await share(staff, "merger", "The price is 40 million.");
    expect(await find("price")).toEqual(["file: The price is 12 euros."]);
    expect(await find("price", { ...general, server: "2" })).toEqual([]);
    const [merger, open] = await all(staff);
    expect(await library.remove({ place: general, asker: "ben" }, merger.id)).toBeUndefined();
    await expect(library.remove({ place: staff, asker: "ben" }, open.id)).rejects.toThrow(/public channel/);

    refused.add("general");
    expect([await find("price"), await all()]).toEqual([[], []]);
    expect(await library.remove({ place: general, asker: "ben" }, open.id)).toBeUndefined();
    expect(await find("price", staff)).toEqual(["file: The price is 40 million."]);
  });

  it("marks as private what came from a file or a private place, and leaves out the asking thread", async () => {
    const { share, run, library } = await start();
    await run(general, "1", [page("Tides turn.")]);
    await run(staff, "2", [page("Mergers fail.")]);
    const own = await share({ ...general, thread: "u" }, "lease", LEASE);
    const call = (query: string, id = "another") =>
      libraryTool(library).run(
        { query },
        { state: { id, place: staff, run: { owner: ana } }, maxTokens: 500, cite: async () => 1 },
      );
    const results = await Promise.all(["tides", "mergers", "depot"].map((query) => call(query)));
    expect(results.map(({ origin }) => origin)).toEqual([undefined, "team", "team"]);
    expect(await call("depot", own)).toEqual({ text: "Nothing in the library matches." });
  });
});

describe("search", () => {
  it("finds the passage deep in a long file, and nothing for one shared word of many", async () => {
    const { share, find } = await start();
    await share(general, "lease", `${"The tenant sweeps the yard.\n\n".repeat(3000)}${LEASE}`);
    expect(await find("When does the depot lease end?")).toEqual([expect.stringContaining(LEASE)]);
    expect(await find("how far north do narwhals swim")).toEqual([]);
  });

  it("finds by meaning once the passages are embedded", async () => {
    const { url, close } = await listen((_, body, response) => {
      const { input } = JSON.parse(body.toString());
      sendJson(response, { embeddings: input.map((text) => (/lease|tenancy/.test(text) ? [1, 0] : [0, 1])) });
    });
    onTestFinished(close);
    const { share, find, library } = await start({ EMBEDDING_MODEL: "ollama/e", OLLAMA_HOST: url });
    await share(general, "a", LEASE);
    await share({ ...general, thread: "u" }, "b", "Soup.");
    library.start();
    await expect.poll(() => find("tenancy")).toEqual([`file: ${LEASE}`]);
  });
});

describe("in the terminal", () => {
  async function withFile(name: string) {
    const agent = await startAgent();
    const path = join(agent.folder, name);
    writeFileSync(path, LEASE);
    agent.replies(["Noted."]);
    return { agent, path };
  }

  it("cites an attached file from another thread, and lists, searches and removes it", async () => {
    const { agent, path } = await withFile("lease.txt");
    expect(await agent.say("/library")).toMatch(/nothing here yet/);
    await agent.say(`/attach ${path}`);
    await agent.say("keep this");
    await agent.say("hello", "greeting");
    expect(JSON.stringify(agent.model.turns.at(-1).tools)).not.toMatch(/search_library/);

    agent.replies([{ calls: [["search_library", { query: "depot" }]] }, 'It says "ends on 30 June 2029" [1].']);
    expect(await agent.say("does our lease end soon?", "other")).toMatch(
      /2029" \[1\]\.\n\n\*\*Sources\*\*\n- \[1\] `lease.txt \(file shared by Ana on \d{4}-\d\d-\d\d, library \w{12}\)`$/,
    );
    expect(JSON.stringify(agent.model.turns.at(-2).tools)).toMatch(/search_library/);

    const [line, ...others] = (await agent.say("/library")).split("\n").slice(2);
    expect(others).toEqual([]);
    expect(await agent.say("/library depot")).toContain(`${line}\n  ${LEASE}`);
    expect(await agent.say("/library remove lease.txt")).toMatch(/by the id/);
    expect(await agent.say(`/library remove ${line.split(" ")[1]}`)).toMatch(/^Removed `lease.txt`/);
    await agent.say("thanks");
    await agent.restart();
    expect(await agent.say("/library depot")).toMatch(/Nothing in the library/);
  });

  it("takes a path as it is typed or dragged in, and says why it cannot take one", async () => {
    const { agent, path } = await withFile("Ana's lease #2.txt");
    const forms = [
      path,
      `"${path}"`,
      `'${path.replace("'", "'\\''")}'`,
      path.replace(/[ '#]/g, "\\$&"),
      pathToFileURL(path),
    ];
    for (const form of forms) expect(await agent.say(`/attach ${form} `)).toMatch(/^📎 Ana's lease #2.txt is attached/);
    mkdirSync(`${path}.d`);
    expect(await agent.say(`/attach ${path}.d`)).toMatch(/is a folder/);
    expect(await agent.say(`/attach ${path}x`)).toMatch(/no file at/);
    expect(await agent.say("/attach")).toMatch(/Say which file/);
    expect(agent.model.turns).toEqual([]);
  });
});
