// What code does for a small model when a question is about tables, or asks for a document.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { askForQuery } from "../../../src/modes/ask/tables/prompt.ts";
import { fileAskedFor } from "../../../src/modes/ask/wanted-file.ts";
import { startAgent } from "../../scenarios/in-process.ts";

const FILES = {
  "orders.csv": Buffer.from(
    "customer,kg,amount\nAlder,1.200,10\nAlder,2.500,20\nBirch,1.000,5\nBirch,3.000,7\nAlder,1.100,1",
  ),
  "customers.csv": Buffer.from("customer,country\nAlder,France\nBirch,Spain\nCedar,Spain\nDeal,Italy"),
};
const sql = (text: string, figure = "total amount") => JSON.stringify({ figure, sql: text });
const sentence = (answer: string) => JSON.stringify({ answer });

/** Gives a function that makes a request. The model must give exactly the replies that follow it. */
async function thread(files = {}) {
  const agent = await startAgent();
  for (const [name, bytes] of Object.entries<Buffer>(files)) {
    writeFileSync(join(agent.folder, name), bytes);
    await agent.say(`/attach ${join(agent.folder, name)}`);
  }
  return async (text: string, ...replies: string[]) => {
    const [turns, posts] = [agent.model.turns.length, agent.posts.length];
    agent.replies(replies);
    const [answer] = (await agent.say(text)).split("\n\n**Sources**");
    const prompts = agent.model.turns.slice(turns).map(({ all }) => all);
    expect(prompts).toHaveLength(replies.length);
    const views = agent.posts.slice(posts).map(({ view }) => view);
    const actions = views.flatMap((view) => view.steps ?? []).flatMap((step) => step.actions);
    const calls = [...new Map(actions.map(({ callId, input }) => [callId, input])).values()];
    return { answer, prompts, calls, files: views.flatMap((view) => view.files ?? []).map(({ path }) => path) };
  };
}

describe("a question about tables", () => {
  it("is answered from one query, cited, and can be followed up, charted and saved", async () => {
    const ask = await thread(FILES);
    const first = await ask(
      "How much did we sell to France?",
      sql("SELECT SUM(amount) FROM orders_joined WHERE country = 'France'"),
      sentence("we sold $31 to France"),
    );
    expect(first.prompts[0]).toMatch(/orders_joined \(.*amount NUMBER,\n {2}country TEXT.*write country = 'France'/s);
    expect(first.answer).toBe("We sold 31 to France. [3]");

    const next = await ask("and by country?", sql("SELECT country, SUM(amount) FROM orders_joined GROUP BY 1"));
    expect(next.prompts[0]).toContain("follows on from this query: SELECT SUM(amount)");
    expect(next.answer).toBe(
      "The result: [4]\n\n| country | total_amount |\n| --- | --- |\n| France | 31 |\n| Spain | 12 |",
    );
    expect((await ask("chart that")).files).toEqual(["total-amount-by-country.png"]);
    expect((await ask("save that as a spreadsheet")).files).toEqual(["result.xlsx"]);
  });

  it("divides counts exactly, but rounds a month down to its quarter", async () => {
    const ask = await thread({ "orders.csv": Buffer.from("day,amount\n2026-01-15,1\n2026-02-15,2\n2026-04-15,4") });
    const query = "SELECT (strftime('%m', day)+2)/3 AS q, COUNT(*)/4 AS share FROM orders GROUP BY 1";
    expect((await ask("What share of orders per quarter?", sql(query))).answer).toContain("| 1 | 0.5 |\n| 2 | 0.25 |");
  });

  it("charts every row after a question for the largest", async () => {
    const ask = await thread(FILES);
    const largest = sql("SELECT country, SUM(amount) FROM orders_joined GROUP BY 1 ORDER BY 2 DESC LIMIT 1");
    await ask("Which country bought the most?", largest, sentence("France did."));
    const { files, answer } = await ask("chart it by country", largest);
    expect([files, answer]).toEqual([["total-amount-by-country.png"], expect.stringContaining("| Spain | 12 |")]);
  });

  it("never gives a figure that the query did not, and repeats the reader's warnings", async () => {
    const ask = await thread(FILES);
    const wrong = await ask(
      "What is the total kg?",
      sql("SELECT SUM(kg) FROM orders", "total kg"),
      sentence("It is 88."),
    );
    expect(wrong.answer).toMatch(/^The result: \[3\]\n\n.*\| 8\.8 \|\n\n⚠️ kg is ambiguous.*may mean 1200\.$/s);

    const failed = await ask("What is the total tax?", ...Array(3).fill(sql("SELECT tax FROM orders", "none")));
    expect(failed.prompts[1]).toContain("The reason: no such column: tax.");
    expect(failed.answer).toMatch(/^I could not get that from the tables: `no such column: tax\.`/);

    const share = sql("SELECT SUM(customer = 'Birch') / COUNT(*) FROM orders", "percentage");
    expect((await ask("What share of orders is Birch's?", share, sentence("It is 0.4."))).answer).toMatch(
      /^It is 0\.4\./,
    );
  });

  it("is asked again of the table that the model meant, and other questions are left to the model", async () => {
    const ask = await thread(FILES);
    const count = (table: string) =>
      sql(`SELECT COUNT(*) FROM ${table} WHERE country = 'Italy'`, "number of customers");
    const counted = await ask(
      "How many customers are in Italy?",
      count("orders_joined"),
      count("customers"),
      sentence("1 is."),
    );
    expect(counted.prompts[1]).not.toContain("orders");
    expect(counted.calls).toHaveLength(1);

    expect((await ask("What language do they speak in Spain?", sql("", "none"), "Mostly their own.")).answer).toBe(
      "Mostly their own.",
    );
    expect((await ask("Thanks!", "You are welcome.")).calls).toEqual([]);
  });

  it.each([
    ["What did we sell in March?", "strftime('%m', day) = '03'"],
    ["What did we sell in May 2025?", "strftime('%Y-%m', day) = '2025-05'"],
    ["Which month sold the most?", "strftime('%Y-%m', day).\n"],
    ["May I have the total?", undefined],
  ])("is told how to select a date only when it names one: %s", (question, hint) => {
    const { instruction } = askForQuery(
      question,
      [{ name: "t", columns: [{ name: "day", type: "DATE", remark: "" }] }],
      [],
    );
    expect(instruction.match(/strftime.*?(?:'\d[\d-]+'|\.\n)/)?.[0]).toBe(hint);
  });
});

describe("a request for a document", () => {
  it("has the model write only the text, and takes an earlier answer as it is", async () => {
    const ask = await thread();
    const written = await ask(
      "Write a Word document about tides",
      "Sure:\n```markdown\n# The tides\n\nThe moon.\n```\nEnjoy!",
    );
    expect(written).toMatchObject({ files: ["tides.docx"], answer: "Here is `tides.docx`." });
    expect(written.calls).toEqual(["tides.docx\nmarkdown: # The tides\n\nThe moon."]);
    expect(written.prompts[0]).toContain("only the file's content");

    expect(await ask("Make a PDF", "Of what?")).toMatchObject({ files: [], answer: "Of what?" });
    await ask("Say hello in Japanese", "こんにちは");
    expect((await ask("Put that in a PDF")).answer).toMatch(/^こんにちは\n\n⚠️ I could not make `document.pdf`.*\.docx/);
    await ask("Name a sea", "The Baltic.");
    expect((await ask("save that as seas.docx")).calls).toEqual(["seas.docx, markdown: The Baltic."]);
  });

  it.each([
    ["Export the orders to Excel", "new.xlsx"],
    ["Turn offer.pdf into a Word document", "new.docx"],
    ["Write a one-page PDF on tides, and call it tides.pdf", "tides.pdf"],
    ["Give me a summary of the PDF", undefined],
    ["Give me a summary of offer.pdf", undefined],
    ["Give me a summary of Annual Report.pdf", undefined],
    ["Give me three tips for pivot tables in Excel", undefined],
    ["Write an email asking Bob to send a PDF of the invoice", undefined],
    ["Give me a word for a small boat", undefined],
    ["How do I save a page as PDF?", undefined],
    ["Write a Python script that reads a CSV", undefined],
    ["Write a function to convert a spreadsheet to JSON", undefined],
  ])("is told from a mention of one: %s", (task, path) => {
    const state = {
      run: { task },
      files: new Map(),
      sources: [{ address: "offer.pdf" }, { address: "Annual Report.pdf" }],
    };
    expect(fileAskedFor(state as never, "new")).toBe(path);
  });
});
