import { describe, expect, it } from "vitest";
import { needsBubblewrap } from "../needs.ts";
import type { Thread } from "../stand-ins/chat.ts";
import { eventually } from "../stand-ins/loopback.ts";
import { play, reportResult, shell } from "./script.ts";
import { createWorld, PLATFORMS, type World } from "./world.ts";

/** Each scene appends a line to the file of its name, so the file tells how often the command ran. */
function touching(...names: string[]) {
  return Object.fromEntries(names.map((name) => [name, [shell(`echo ran >> ${name}`), reportResult]]));
}

async function request({ chat, approval }: World, cue: string, thread?: Thread) {
  const sent = chat.mention("ana", cue, { thread });
  const reply = await approval(sent.thread, thread ? cue : "");
  return { ...(reply as NonNullable<typeof reply>), thread: sent.thread };
}

describe.each(PLATFORMS)("approvals on %s", (platform) => {
  needsBubblewrap();

  it("runs what it showed, and only on the first decision of the run's owner", async () => {
    const world = await createWorld(platform);
    const { chat, sees, workspaceFile } = world;
    const odd = "echo '``` `id` \u202egnp.exe \u001b[2K' > odd";
    const long = `echo ${"x".repeat(5000)} > long`;
    play(world.model, {
      ...touching("approved", "denied", "stopped", "cleared"),
      odd: [shell(odd), reportResult],
      long: [shell(long), reportResult],
    });
    await world.start();
    const [approved, denied, stopped, cleared, shown, attached] = await Promise.all([
      request(world, "approved"),
      request(world, "denied"),
      request(world, "stopped"),
      request(world, "cleared"),
      request(world, "odd"),
      request(world, "long"),
    ]);
    expect(approved.text).toMatch(/For “approved”.*echo ran >> approved.*no network.*Ana may approve/s);
    expect(approved.pings).toEqual([chat.idOf("ana")]);
    expect(chat.reactionsOn(approved).slice(0, 2)).toEqual(["yes", "no"]);

    chat.react("ben", denied, "yes");
    chat.react("otherBot", denied, "yes");
    chat.react("ana", denied, "party");
    chat.react("ana", denied, "down");
    await sees(denied.thread, "Denied by Ana");
    chat.react("ana", denied, "yes");
    await sees(denied.thread, "Result: Error from shell: Ana denied");

    chat.mention("ana", "stop", stopped);
    chat.mention("ana", "clear", cleared);
    for (const voided of [stopped, cleared]) {
      expect(await sees(voided.thread, "Cancelled")).toMatchObject({ id: voided.id });
      chat.react("ana", voided, "yes");
    }

    expect(shown.text).toContain("`id` ⟨U+202E⟩gnp.exe ⟨U+001B⟩[2K");
    await eventually("the file", () =>
      chat.replies(attached.thread).some(({ files }) => String(files[0]?.bytes) === long),
    );
    chat.react("ana", shown, "yes");
    chat.react("ana", approved, "upWithSkinTone");
    chat.react("ana", approved, "yes");
    await Promise.all([sees(approved.thread, "Result: Exit code 0"), sees(shown.thread, "Result: Exit code 0")]);
    expect(await sees(approved.thread, "Approved by Ana")).toMatchObject({ id: approved.id });
    expect(workspaceFile("odd")).toBe("``` `id` \u202egnp.exe \u001b[2K\n");
    expect(["approved", "denied", "stopped", "cleared", "long"].map(workspaceFile)).toEqual(["ran\n", "", "", "", ""]);
  });

  it("follows APPROVERS by user and by role, across a restart", async () => {
    const world = await createWorld(platform);
    const { chat, sees, workspaceFile } = world;
    play(world.model, touching("first", "second"));
    await world.start({ APPROVERS: chat.idOf("ben") });
    const [first, second] = await Promise.all([request(world, "first"), request(world, "second")]);
    expect(first.text).toContain("Ben may approve");
    chat.react("ana", first, "no");
    chat.react("ben", first, "yes");
    await sees(first.thread, "Result: Exit code 0");

    await world.kill();
    await world.start({ APPROVERS: chat.reviewersRole });
    chat.react("ana", second, "no");
    chat.react("ben", second, "up");
    await sees(second.thread, "Result: Exit code 0");
    expect(await sees(second.thread, "Approved by Ben")).toMatchObject({ id: second.id });
    // The request, a word to Ana, the step and the answer. Slack sends the new file as a message with no text.
    expect(chat.replies(second.thread).filter(({ text }) => text)).toHaveLength(4);
    expect(world.transcript(second.thread)).toMatch(/Ana: Only .* can decide that/);
    expect(chat.replies(second.thread).flatMap(({ files }) => files.map(({ name }) => name))).toEqual(["second"]);
    expect(["first", "second"].map(workspaceFile)).toEqual(["ran\n", "ran\n"]);
  });
});

describe("an approval request", () => {
  needsBubblewrap();

  it("expires, and its late approval is never taken for the next one's", async () => {
    const world = await createWorld("slack", { env: { APPROVAL_MINUTES: "0.015" } });
    play(world.model, { twice: [shell("echo 1 >> ran"), shell("echo 2 >> ran"), reportResult] });
    await world.start();
    const { thread } = world.chat.mention("ana", "twice");
    const expired = await world.sees(thread, "Expired");
    await world.sees(thread, "echo 2");
    world.chat.react("ana", expired as { id: string }, "yes");

    await world.sees(thread, "Result: Error from shell: nobody approved");
    expect(world.workspaceFile("ran")).toBe("");
  });
});
