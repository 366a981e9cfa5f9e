import { describe, expect, it } from "vitest";
import { Toolbox } from "../../../src/core/ports/toolbox.ts";
import { asking, ben, call, clear, MINUTE, says, stop, TOOLS, tool } from "../journal.ts";

const shell = (command: string) => call("shell", { command });
const send = (to: string) => call("send", { to });

/** A run in which `ls` waits for approval. */
function requesting(setup = {}) {
  const thread = asking("go", setup);
  thread.reply(shell("ls"));
  expect(thread.awaitsApproval()).toBe("ls");
  return thread;
}

describe("an approval", () => {
  it("covers one call, and no later one", () => {
    const thread = requesting();
    thread.decide("approved");
    thread.run();
    thread.reply(shell("ls"));
    expect(thread.awaitsApproval()).toBe("ls");
  });

  it("cannot follow a denial", () => {
    const thread = requesting();
    const callId = thread.state.run.open[0].call.id;
    thread.decide("denied", ben);
    thread.add({ type: "decision", id: "late", callId, verdict: "approved", by: ben });
    expect(thread.next().do).toBe("model");
    expect(thread.prompt().at(-1)).toContain("Ben denied this");
  });

  it("expires 30 minutes after its request was posted, or after the latest restart", () => {
    const thread = requesting();
    thread.wait(60 * MINUTE);
    expect(thread.next()).toEqual({ do: "wait" });
    thread.add({ type: "posted", id: "p", callId: thread.state.run.open[0].call.id });
    expect(thread.next()).toEqual({ do: "wait", until: 90 * MINUTE });
    thread.rules.startedAt = 70 * MINUTE;
    expect(thread.next()).toEqual({ do: "wait", until: 100 * MINUTE });
    thread.wait(40 * MINUTE);
    thread.next();
    expect(thread.events.at(-1)).toMatchObject({ type: "result", status: "expired" });
  });

  it("is void once the bot has been restarted with no sandbox", () => {
    const thread = requesting();
    thread.decide("approved");
    const approval = () => ({ command: "ls", language: "bash", sandboxed: false, network: "open" }) as const;
    thread.rules.tools = new Toolbox([tool("shell", "once", { approval })]);
    expect(thread.next().do).toBe("model");
    expect(thread.prompt().at(-1)).toContain("the sandbox has changed");
  });

  it("is void after a stop, even when the run is resumed", () => {
    const thread = requesting();
    thread.decide("approved");
    thread.stopAndResume();
    thread.reply(shell("ls"));
    expect(thread.awaitsApproval()).toBe("ls");
  });

  it.each([
    ["goes on when its giver writes", (thread) => thread.add(says("and more")), undefined],
    ["ends when someone else addresses the run", (thread) => thread.add(says("more", { author: ben })), "pwd"],
    ["ends at a stop", (thread) => thread.stopAndResume(), "pwd"],
    ["ends at an unknown outcome", (thread) => [thread.reply(shell("make")), thread.start()], "pwd"],
  ])("by ⏩ %s", (_, meanwhile, asked) => {
    const thread = requesting();
    thread.decide("all");
    thread.run();
    meanwhile(thread);
    thread.reply(shell("pwd"));
    expect(thread.awaitsApproval()).toBe(asked);
  });
});

describe("after a call whose outcome is unknown", () => {
  /** The call has started, and the next decision finds it without a result, as it would after a crash. */
  function crashedIn(first, setup = {}) {
    const thread = asking("go", setup);
    thread.reply(first);
    if (thread.awaitsApproval()) thread.decide("approved");
    thread.start();
    return thread;
  }

  it("the next unsafe call needs approval, and later ones do not", () => {
    const thread = crashedIn(send("Ben"));
    thread.reply(send("Cy"));
    expect(thread.prompt().join()).toContain("its outcome is unknown");
    thread.decide("approved");
    thread.run();
    thread.reply(send("Di"));
    expect(thread.next().do).toBe("tools");
  });

  it("approving a call that changes nothing does not stand in for that approval", () => {
    const approval = () => ({ command: "a link", language: "", sandboxed: false, network: "guarded" }) as const;
    const thread = crashedIn(send("Ben"), { tools: [...TOOLS, tool("open", "none", { approval })] });
    thread.reply(call("open"));
    thread.decide("approved");
    thread.run();
    thread.reply(send("ben"));
    expect(thread.awaitsApproval()).toContain("ben");
  });

  it("the same call needs its own approval even under ⏩, and needs it once", () => {
    const thread = crashedIn(shell("make"));
    thread.reply(shell("ls"));
    thread.decide("all");
    thread.run();
    thread.reply(shell("make"));
    expect(thread.awaitsApproval()).toBe("make");
    thread.decide("approved");
    thread.run();
    thread.reply(shell("make"));
    expect(thread.next().do).toBe("tools");
  });

  it("the same call needs approval in a later run too, until the thread is cleared", () => {
    const thread = crashedIn(send("Ben"));
    thread.add(stop, says("carry on"));
    thread.reply(send("Ben"));
    expect(thread.awaitsApproval()).toContain("Ben");
    thread.add(clear, says("write to Ben"));
    thread.reply(send("Ben"));
    expect(thread.next().do).toBe("tools");
  });
});
