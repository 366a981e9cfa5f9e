import { describe, expect, it } from "vitest";
import { threadWith } from "./thread.ts";

const MARK = " (⚠️ unverified)";

describe("a model's own references", () => {
  const { reviewed, shown } = threadWith({ Wages: "Wages were flat.", Rents: "Rents rose by a tenth." });

  it.each([
    "Sources:\n[1] Rents https://example.org/rents",
    "## References\n1. [The page](https://example.org/rents)",
    "**Sources:**\n- [1] Rents",
  ])("are given the thread's numbers: %s", async (list) => {
    expect((await reviewed(`Rents rose [1].\n\n${list}`)).text).toBe(
      "Rents rose [2].\n\n**Sources**\n- [2] Rents <https://example.org/rents>",
    );
  });

  it.each([
    "Rents rose [¶](https://example.org/rents).",
    "Rents rose [^¶].\n\n[^¶]: https://example.org/rents",
    "Rents rose [¶].\nSource: [¶] https://example.org/rents",
  ])("are followed without a list: %s", async (text) => {
    expect(await shown(text.replaceAll("¶", "1"))).toBe(text.replaceAll("¶", "2"));
  });

  it("may swap two numbers", async () => {
    const list = "Sources:\n[1] https://example.org/rents\n[2] https://example.org/wages";
    expect(await shown(`Rents rose [1]. Wages were flat [2].\n\n${list}`)).toBe("Rents rose [2]. Wages were flat [1].");
  });

  it.each(["https://example.org/made-up", "Olsen et al. (2019), Housing Review"])(
    "never lend a source to %s",
    async (entry) => {
      const { text, problems } = await reviewed(`Wages were flat [1].\n\nSources:\n[1] ${entry}`);
      expect(text).toContain(`Wages were flat [3]${MARK}.`);
      expect(text).not.toContain("/wages");
      expect(problems).toContain("Your reference [1] is not a source of this thread.");
    },
  );

  it("come out the same when they are checked again", async () => {
    const list = "Sources:\n[1] https://example.org/rents\n[2] https://example.org/made-up";
    const { text } = await reviewed(`Rents rose [1]. Pay fell [2].\n\n${list}`);
    expect((await reviewed(text)).text).toBe(text);
  });
});

describe("a thread with no sources", () => {
  const { shown } = threadWith({});

  it.each([
    "The dam opened in 1966 [1]¶.",
    "The dam is old.[1]¶ It is also long[2]¶.",
    "According to [1]¶, the dam is old.",
    "A study [1]¶ found it.\n\n[1]¶ https://example.org/study¶",
    "It is old [1](https://example.org/study)¶.",
    "It is old [1]¶. See https://example.org/study¶.",
  ])("marks an invented citation: %s", async (text) => {
    expect(await shown(text.replaceAll("¶", ""))).toBe(text.replaceAll("¶", MARK));
  });

  it.each([
    "See https://docs.python.org/3/ for more.",
    "References:\n1. https://docs.python.org/3/",
    "Sorting gives you [1, 2, 3], and the rest is [4].",
    "Set x = [1], then read row[2] or sys.argv[1].",
    "[1] Open the file.\n[2] Save it, as in step [1].",
    "The function returns [1].",
  ])("leaves ordinary help alone: %s", async (answer) => {
    expect(await shown(answer)).toBe(answer);
  });
});
