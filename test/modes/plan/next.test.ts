import { describe, expect, it } from "vitest";
import { is } from "../../../src/core/thread/events.ts";
import { asking, call, resume, says, stop, TOOLS, tool } from "../../core/journal.ts";
import { planOf } from "../../scenarios/plans.ts";

const ANALYSIS = "So far so good.";
const tools = [...TOOLS, tool("read", "none", { schema: TOOLS[0].schema.refine(({ page }) => page) })];

function planned(...steps: Parameters<typeof planOf>) {
  const thread = asking("go", { mode: "plan" });
  thread.reply(planOf(...steps));
  return {
    ...thread,
    /** The model analyses the next step, which then runs with this result. Gives its call. */
    step(...result: Parameters<typeof thread.run>) {
      expect(thread.reply(ANALYSIS).purpose).toBe("analysis");
      return thread.run(...result)[0];
    },
    statuses() {
      thread.next();
      return thread.events.findLast(is("plan")).steps.map(({ id, status }) => `${id} ${status}`);
    },
  };
}

describe("the next step of a plan", () => {
  it("takes the steps in order, hands on their outputs, and then writes the answer", () => {
    const plan = planned(["a", "look_up", {}], ["b", "look_up", { page: "see {{a.output}}" }]);
    plan.step({ text: "An excerpt.", output: "page two" });
    expect(plan.step().args).toEqual({ page: "see page two" });
    expect(plan.reply("<final>Done.</final>").purpose).toBe("report");
    expect(plan.finish()).toMatchObject({ outcome: "answered", answer: "Done." });
  });

  it.each([
    ["b is not an earlier step", planOf(["a", "look_up", { page: "{{b.output}}" }], ["b", "look_up", {}])],
    ["nothing is not an earlier step", planOf(["a", "look_up", { page: "{{nothing.output}}" }])],
    ["fly, which is not among the tools", planOf(["a", "look_up", {}], ["b", "fly", {}])],
    ["used twice", planOf(["a", "look_up", {}], ["a", "look_up", {}])],
    ["wrong arguments", planOf(["a", "read", {}])],
    ["not valid JSON", "First I would look it up."],
  ])("is a correction before anything runs: %s", (correction, bad) => {
    const thread = asking("go", { mode: "plan", tools });
    thread.reply(bad);
    const good = `Here:\n\`\`\`json\n${planOf(["a", "look_up", { page: "good" }])}\n\`\`\``;
    expect(thread.reply(good).instruction).toContain(correction);
    thread.reply(ANALYSIS);
    expect(thread.run()).toMatchObject([{ args: { page: "good" } }]);
  });

  it("does not answer its Start as a question when the Stop button ends it", () => {
    const plan = asking("go", { mode: "plan", config: { previews: true } });
    plan.reply(planOf(["a", "shell", { command: "ls" }]));
    plan.next();
    plan.add(says("Start"));
    expect(plan.next()).toMatchObject({ purpose: "analysis" });
    plan.add({ ...stop, run: plan.state.run.id });
    expect(plan.next().do).toBe("wait");
  });

  it("uses the arguments that the analysis chose from what was found", () => {
    const plan = planned(["a", "look_up", { page: "the best one" }]);
    plan.reply('It is tides. <arguments>{"page": "tides"}</arguments>');
    expect(plan.run()).toMatchObject([{ args: { page: "tides" } }]);
  });

  it("replaces a step at most twice and a run's steps three times, and says what failed", () => {
    const broken = (id: string) => [id, "look_up", {}] as const;
    const plan = planned(broken("a"), ["b", "look_up", { page: "{{a.output}}" }], broken("c"), broken("d"));
    for (const replacement of ["a", "a3", undefined, "c2", undefined, undefined]) {
      plan.step({ status: "failed" });
      if (replacement) expect(plan.reply(planOf(broken(replacement))).purpose).toBe("replan");
    }
    expect(plan.next().instruction).toContain("- Do a3 (failed)\n- Do b (skipped)\n- Do c2 (failed)\n- Do d (failed)");
  });

  it("skips what depends on a denied step, and offers no command to replace a later one", () => {
    const plan = planned(["a", "shell", {}], ["b", "look_up", { page: "{{a.output}}" }], ["c", "look_up", {}]);
    plan.reply(ANALYSIS);
    plan.decide("denied");
    plan.step({ status: "failed" });
    expect(plan.statuses()).toEqual(["a refused", "b skipped", "c replanning"]);
    expect(plan.next().instruction).not.toContain("shell");
  });
});

describe("a plan that is stopped and resumed", () => {
  it.each(["look_up", "shell"])("takes up a step of %s that had not begun", (name) => {
    const plan = planned(["a", "send", {}], ["b", name, {}]);
    plan.step();
    plan.reply(ANALYSIS);
    plan.next();
    plan.stopAndResume();
    expect(plan.statuses()).toEqual(["a done", "b waiting"]);
  });

  /** This is how format 1 journalled a stop in the middle of any call. */
  function stoppedInSend() {
    const plan = planned(["a", "send", { to: "Ben" }]);
    plan.reply(ANALYSIS);
    const [{ id }] = plan.start();
    plan.add(stop, { type: "result", callId: id, status: "stopped", text: "" });
    plan.add({ type: "finished", outcome: "stopped" }, resume);
    return plan;
  }

  it("does not take up a step that had begun, and asks before a replacement repeats it", () => {
    const plan = stoppedInSend();
    expect(plan.statuses()).toEqual(["a replanning"]);
    expect(plan.prompt().join()).toContain("its outcome is unknown");
    plan.reply(planOf(["a2", "send", { to: "Ben" }]));
    plan.reply(ANALYSIS);
    expect(plan.awaitsApproval()).toContain("Ben");
  });

  it("asks before it repeats a step that an older journal has already put back to waiting", () => {
    const plan = stoppedInSend();
    const { steps } = plan.events.findLast(is("plan"));
    plan.add({ type: "plan", steps: [{ ...steps[0], status: "waiting" }] });
    plan.reply(ANALYSIS);
    expect(plan.awaitsApproval()).toContain("Ben");
  });

  it("does not take up a step whose code has run and whose install was still to be approved", () => {
    const plan = planned(["a", "send", {}]);
    plan.step({ status: "failed" }, { type: "calls", text: "", calls: [call("shell", { command: "pip install" })] });
    expect(plan.awaitsApproval()).toBe("pip install");
    plan.stopAndResume();
    expect(plan.statuses()).toEqual(["a replanning"]);
  });
});
