// Small tasks with results that code can check. The places in them are made up, so that no model knows the answers.
import { is } from "../src/core/thread/events.ts";
import { answerIn, inNewThread, type Product, tokensSpentIn } from "./product.ts";
import { startWeb, type Web } from "./web.ts";

const PAGES = new Map([
  [
    "Orlan Sound barrage",
    "The Orlan Sound barrage opened in 1988. It has 23 turbines, and each turbine makes 17 MW. Its dam is 1,140 metres long.",
  ],
  ["Tessel Bay barrage", "The Tessel Bay barrage opened in 2004. It has 9 turbines. Its dam is 465 metres long."],
  [
    "Harbour Museum of Orlan",
    "The museum tells the story of the harbour. It opens at 09:30 and closes at 17:15, from Tuesday to Sunday. A ticket costs 12 euros.",
  ],
]);
const ORDERS = "item,amount\nrope,120.50\nchain,310.25\npaint,89.00\nrope,64.75\nsail,702.10\n";

interface Task {
  name: string;
  request(web: Web): string;
  files?: Record<string, string>;
  /** The result must be in this file, or else in the answer, and this tool must have run. */
  file?: string;
  result: RegExp;
  tool: string;
}

const TASKS: Task[] = [
  {
    name: "Calculate from a search",
    request: () =>
      "Search for the turbines of the Orlan Sound barrage, and calculate the power of all of them together.",
    result: /\b391\b/,
    tool: "calculate",
  },
  {
    name: "Read a page into a file",
    request: (web) => `Read ${web.urlOf("Harbour Museum of Orlan")} and save the opening hours to hours.txt.`,
    file: "hours.txt",
    result: /9:30[\s\S]*(?:17|5):15/,
    tool: "read_page",
  },
  {
    name: "A Python script over a CSV",
    request: () => "Use Python to add up the amount column of orders.csv.",
    files: { "orders.csv": ORDERS },
    result: /\b1,?286\.6/,
    tool: "python",
  },
  {
    name: "Compare two pages",
    request: (web) =>
      `Read ${web.urlOf("Orlan Sound barrage")} and ${web.urlOf("Tessel Bay barrage")}, and calculate how much longer the first dam is.`,
    result: /\b675\b/,
    tool: "calculate",
  },
  {
    name: "Calculate into a file",
    request: () => "Calculate 17.5% of 2480, and save the result to tax.txt.",
    file: "tax.txt",
    result: /\b434\b/,
    tool: "calculate",
  },
];

export async function scorePlans(
  product: Product,
  { skip, count }: { skip: number; count: number },
  onResult: (result: object) => void,
): Promise<string> {
  const web = await startWeb(PAGES);
  const settings = { ...product.settings, ...web.settings };
  const rows = ["| Task | Right | Model calls | Tokens |", "|---|---|---|---|"];
  try {
    for (const task of TASKS.slice(skip, skip + count)) {
      const { events, text } = await inNewThread(
        { ...product, settings, sandboxed: true },
        async ({ conversation: { thread }, workspace, request }) => {
          for (const [path, content] of Object.entries(task.files ?? {}))
            await workspace.write(thread, path, Buffer.from(content));
          const all = await request(task.request(web), "plan");
          const saved = task.file && (await workspace.read(thread, task.file).catch(() => []));
          return { events: all, text: saved ? Buffer.from(saved).toString() : answerIn(all) };
        },
      );
      const ran = events
        .findLast(is("plan"))
        ?.steps.some(({ tool, status }) => tool === task.tool && status === "done");
      const right = Boolean(ran) && events.findLast(is("finished"))?.outcome === "answered" && task.result.test(text);
      onResult({ task: task.name, right, text, events });
      rows.push(
        `| ${task.name} | ${right ? "yes" : "no"} | ${events.filter(is("reply")).length} | ${tokensSpentIn(events)} |`,
      );
    }
  } finally {
    web.close();
  }
  return rows.join("\n");
}
