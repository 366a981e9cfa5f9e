// What every store must do. A backend joins by calling `storeContract` with the settings of an empty store.
import { describe, expect, it, onTestFinished, vi } from "vitest";
import type { Hint } from "../../src/core/ports/store.ts";
import type { DriverEvent, InboundEvent } from "../../src/core/thread/events.ts";
import type { Settings } from "../../src/settings/index.ts";
import { openStore } from "../../src/store/index.ts";
import type { Job } from "../../src/store/store.ts";
import { gate } from "../scenarios/script.ts";
import { eventually } from "../stand-ins/loopback.ts";
import { notesContract } from "./notes-contract.ts";

export async function open(settings: Settings) {
  const store = await openStore(settings);
  onTestFinished(store.close);
  return store;
}

const ana = { id: "ana", name: "Ana" };
const answer: DriverEvent = { type: "answer", text: "Yes." };
const budget = { dollars: 0, tokens: 0, cycles: 0, toolCalls: 0, minutes: 0 };
const FAR = 8e15;

export function message(id: string, { text = id, channel = "general", author = ana } = {}): InboundEvent {
  const place = { platform: "test", server: "s", channel, visibility: "public" } as const;
  return { type: "message", id, place, author, text, addressed: true };
}

export function setClock(now: number) {
  vi.setSystemTime(now);
  onTestFinished(() => void vi.useRealTimers());
}

export function storeContract(empty: () => Settings | Promise<Settings>) {
  /** Each `connect` is another connection to the same data. */
  async function createBackend() {
    const settings = await empty();
    return { connect: () => open(settings) };
  }
  const connect = async () => open(await empty());
  async function queueOf(job: Job) {
    const queue = (await connect()).queue("work", job);
    onTestFinished(queue.close);
    return queue;
  }

  notesContract(async () => (await connect()).notes);

  describe("Journal", () => {
    it("keeps any text, in order and by thread, for a later connection", async () => {
      const backend = await createBackend();
      const { journal } = await backend.connect();
      const odd = message("odd", { text: "'; DROP TABLE journal; ?1 $1 \0 😀 \ud83d" });
      const events = [odd, ...Array.from({ length: 101 }, (_, index) => message(`m${index}`))];
      await journal.append("a", events);
      await journal.append("b", [message("other")]);

      const later = (await backend.connect()).journal;
      expect(await later.read("a")).toMatchObject(events.map((event, index) => ({ seq: index + 1, event })));
      expect(await later.read("a", 101)).toMatchObject([{ seq: 102 }]);
      expect(await later.read("unknown")).toEqual([]);
    });

    it("takes an id once a thread and leaves no gap, however appends race", async () => {
      const backend = await createBackend();
      const { journal: one } = await backend.connect();
      const { journal: two } = await backend.connect();
      const ids = ["1", "2", "3", "4", "5"];
      const appends = [one, two].flatMap((journal) =>
        ids.map((id) => journal.append("a", [message(id), { type: "notice", text: id }], id)),
      );
      expect((await Promise.all(appends)).filter(Boolean)).toHaveLength(5);
      expect((await one.read("a")).map(({ seq }) => seq)).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9, 10]);
      expect([await one.holds("a", "1"), await one.holds("b", "1")]).toEqual([true, false]);
      expect(await one.append("b", [message("1")], "1")).toBe(true);
    });

    it("lets a driver commit past people's messages, but not past another driver", async () => {
      const { journal } = await connect();
      await journal.append("a", [message("1"), message("2")]);
      const results = await Promise.all([1, 1].map((seen) => journal.commit("a", [answer, answer], seen)));
      expect(results.filter(Boolean)).toEqual([await journal.read("a", 2)]);
      expect(await journal.commit("a", [answer], 4)).toMatchObject([{ seq: 5 }]);
    });

    it("keeps a thread due on each lane until that lane has seen everything", async () => {
      const { journal } = await connect();
      for (const [time, thread] of [
        [1000, "b"],
        [2000, "a"],
        [3000, "b"],
      ] as const) {
        setClock(time);
        await journal.append(thread, [message(String(time))]);
      }
      await journal.settle("work", "b", 1);
      expect(await journal.due("work", FAR)).toEqual(["b", "a"]);

      await journal.settle("work", "b", 2);
      await journal.settle("work", "a", 1, 9000);
      expect(await journal.due("work", 8999)).toEqual([]);
      expect(await journal.due("work", 9000)).toEqual(["a"]);
      expect(await journal.due("delivery", 3000)).toEqual(["b", "a"]);

      await journal.commit("a", [answer], 1);
      expect(await journal.due("work", 3000)).toEqual(["a"]);
    });

    it("finds a person's threads in a channel, and their recent runs", async () => {
      const { journal } = await connect();
      for (const [time, thread] of [
        [1000, "a"],
        [2000, "b"],
        [3000, "c"],
        [4000, "a"],
      ] as const) {
        setClock(time);
        await journal.append(thread, [message(String(time))]);
        await journal.commit(thread, [{ type: "run", message: 1, mode: "ask", owner: ana, budget }], 9);
      }
      await journal.append("d", [message("d", { channel: "other" })]);
      await journal.append("e", [message("e", { author: { id: "ben", name: "Ben" } })]);
      expect(await journal.threadsOf("ana", "general", 2)).toEqual([
        { thread: "a", at: 4000 },
        { thread: "c", at: 3000 },
      ]);
      expect(await journal.runsSince("ana", 2000)).toEqual([3000, 4000]);
      expect(await journal.runsSince("ben", 0)).toEqual([]);
    });

    it("splits what was spent by UTC day, person, channel and model, as the budgets count it", async () => {
      const { journal } = await connect();
      const DAY = 86_400_000;
      const payer = { person: "ana", channel: "general" };
      const reply = (model: string, cost?: number, person = "ana"): DriverEvent => {
        const asked = { purpose: "answer", model, seen: 0, estimate: 0, room: 0, payer: { ...payer, person } };
        const text = 'NUL \0, half \ud83d, C:\\users, "model":"other"';
        return { type: "reply", text, calls: [], usage: { input: 7, output: 3, cost }, ...asked } as DriverEvent;
      };
      const summary = { type: "compaction", seen: 0, through: 0, summary: "", payer } as const;
      setClock(DAY - 1);
      await journal.commit("t", [reply("a/old", 9)], FAR);
      setClock(2 * DAY - 1);
      await journal.commit("t", [reply("a/one", 0.25), reply("a/one"), reply("b/two", 1, "ben")], FAR);
      setClock(2 * DAY);
      await journal.commit("t", [summary, { ...summary, usage: { input: 4, output: 1, cost: 0.5 } }], FAR);
      const bens = { day: DAY, ...payer, person: "ben", model: "b/two", tokens: 10, dollars: 1, unpriced: 0 };
      expect(await journal.spending(DAY)).toEqual([
        { day: DAY, ...payer, model: "a/one", tokens: 20, dollars: 0.25, unpriced: 10 },
        bens,
        { day: 2 * DAY, ...payer, model: "", tokens: 5, dollars: 0.5, unpriced: 0 },
      ]);
      expect(await journal.spending(DAY, "ben")).toEqual([bens]);
      expect(await journal.spentSince("channel", "general", DAY)).toEqual({ dollars: 1.75, tokens: 35 });
    });

    it("knows a person's latest name, and where a channel is", async () => {
      const { journal } = await connect();
      await journal.append("t", [message("1"), message("2", { author: { ...ana, name: "Ana B" }, channel: "ops" })]);
      expect((await journal.lastSeen("person", "ana"))?.person.name).toBe("Ana B");
      expect((await journal.lastSeen("channel", "general"))?.place).toMatchObject({ platform: "test", server: "s" });
      expect(await journal.lastSeen("person", "ben")).toBeUndefined();
    });

    it("sums what was spent, and finds active and watched threads", async () => {
      const { journal } = await connect();
      const place = { platform: "test", server: "s", channel: "general", visibility: "public" } as const;
      const paid = (cost?: number): InboundEvent => {
        const [usage, payer] = [
          { input: 7, output: 3, cost },
          { person: "ana", channel: "general" },
        ];
        return { type: "command", id: "c", place, name: "query", by: ana, usage, payer };
      };
      setClock(1000);
      await journal.append("old", [message("1"), paid(9), { type: "watch", place, by: ana }]);
      setClock(2000);
      await journal.append("new", [message("2"), paid(0.25), paid()]);
      expect(await journal.spentSince("person", "ana", 2000)).toEqual({ dollars: 0.25, tokens: 20 });
      expect(await journal.spentSince("channel", "general", 0)).toEqual({ dollars: 9.25, tokens: 30 });
      expect(await journal.spentSince("person", "ben", 0)).toEqual({ dollars: 0, tokens: 0 });
      expect(await journal.activeThreads(1500)).toEqual(["new"]);
      expect(await journal.watchedThreads("general")).toEqual(["old"]);
    });

    it("hints at appends and drafts until unsubscribed, and journals no draft", async () => {
      const { journal } = await connect();
      const hints: Hint[] = [];
      const unsubscribe = journal.subscribe((hint) => hints.push(hint));
      await journal.append("a", [message("1")], "1");
      await journal.append("a", [message("1")], "1");
      await journal.commit("a", [answer], 1);
      journal.notify({ type: "draft", thread: "a", after: 2, text: "So" });
      await eventually("the hints", () => hints.length >= 3);
      unsubscribe();
      await journal.append("a", [message("2")]);
      expect(hints).toMatchObject([{ inbound: true }, { inbound: false }, { text: "So" }]);
      expect(await journal.read("a")).toHaveLength(3);
    });
  });

  describe("Records", () => {
    it("keeps JSON for a later connection, until it is deleted or expires", async () => {
      const backend = await createBackend();
      const { records } = await backend.connect();
      const value = { texts: [":colon", ":base64:AAAA", "😀\0"], none: null, count: 0 };
      setClock(1000);
      await records.set("a:kept", "replaced");
      await records.set("a:kept", value);
      await records.set("a:brief", 1, 500);
      await records.set("a:gone", 1);
      await records.delete("a:gone");

      const later = (await backend.connect()).records;
      const all = () => Promise.all(["a:kept", "a:brief", "a:gone"].map((key) => later.get(key)));
      expect(await all()).toEqual([value, 1, undefined]);
      setClock(1501);
      expect(await all()).toEqual([value, undefined, undefined]);
    });
  });

  describe("Queue", () => {
    it("runs one job a thread at a time, once more for wakes meanwhile, and other threads beside it", async () => {
      const [held, started] = [gate(), [] as string[]];
      const queue = await queueOf(async (thread) => {
        started.push(thread);
        if (thread === "a") await held.opened;
      });
      queue.wake("a");
      await eventually("the first job", () => started.length);
      for (const thread of ["a", "a", "b"]) queue.wake(thread);
      await eventually("the other thread", () => started.includes("b"));
      expect(started).toEqual(["a", "b"]);
      held.open();
      await eventually("the second job", () => started.length > 2);
      await queue.close();
      expect(started).toEqual(["a", "b", "a"]);
    });

    it("tries a failed job again, and on closing waits for it and takes no more", async () => {
      const [held, story] = [gate(), [] as string[]];
      const queue = await queueOf(async (thread) => {
        if (story.push(thread) === 1) throw Object.assign(new Error("busy"), { retryAfterMs: 1 });
        await held.opened;
        story.push("ended");
      });
      queue.wake("a");
      await eventually("the second try", () => story.length === 2);
      const closed = queue.close().then(() => story.push("closed"));
      queue.wake("b");
      setImmediate(held.open);
      await closed;
      expect(story).toEqual(["a", "a", "ended", "closed"]);
    });
  });
}
