import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { gather, mergeByRank } from "../../../src/web/search/merge.ts";

const at = (url: string, more = {}) => ({ title: "T", url, snippet: "", ...more });

it("lists an address once, at its best rank, with the date and text of any copy", () => {
  const paper = { date: "2024", text: "Abstract" };
  const web = [at("javascript:1"), at("http://www.a.example/1/#top"), at("https://b.example/?p=1")];
  const papers = [at("https://b.example/?p=2"), at("https://a.example/1", paper)];
  expect(mergeByRank([web, papers])).toEqual([at("http://www.a.example/1/#top", paper), papers[0], web[2]]);
});

describe("a slow source", () => {
  beforeEach(() => void vi.useFakeTimers());
  afterEach(() => void vi.useRealTimers());
  const found = [at("https://a.example/")];

  async function gatherAfter(...answers: [seconds: number, results: typeof found][]) {
    const searches = answers.map(([seconds, results], n) => {
      return [`${n}`, new Promise<typeof found>((resolve) => setTimeout(resolve, seconds * 1000, results))] as const;
    });
    const lists = gather(new Map(searches), new AbortController().signal);
    await vi.runAllTimersAsync();
    return lists;
  }

  it("is left behind soon after another has results", async () => {
    expect(await gatherAfter([11, found], [5, found], [1, found])).toEqual([[], found, found]);
  });

  it("is waited for while no other has any", async () => {
    expect(await gatherAfter([11, found], [1, []])).toEqual([found, []]);
  });
});

it("reports a source that failed, though another found something", async () => {
  const searches = new Map([
    ["web", Promise.reject(new Error("DuckDuckGo: blocked."))],
    ["wikipedia", Promise.resolve([at("https://a.example/")])],
  ]);
  const missing: string[] = [];
  expect((await gather(searches, new AbortController().signal, (reason) => missing.push(reason))).flat()).toHaveLength(
    1,
  );
  expect(missing).toEqual(["DuckDuckGo: blocked."]);
});
