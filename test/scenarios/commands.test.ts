import { describe, expect, it } from "vitest";
import { eventually } from "../stand-ins/loopback.ts";
import { asked, echo, never, play, search } from "./script.ts";
import { createWorld, PLATFORMS } from "./world.ts";

describe.each(PLATFORMS)("commands on %s", (platform) => {
  it("runs /agent on the thread that is meant, and never guesses which one to clear", async () => {
    const { chat, model, start, sees, transcript } = await createWorld(platform);
    play(model, { "the code is 4711": [search("codes"), "Noted.", echo], "think forever": [never] });
    await start();
    const agent = async (...use: Parameters<typeof chat.command>) => (await chat.command(...use))();

    const help = await chat.command("ana", "help");
    await expect.poll(help).toMatch(/what did we decide.*ask.*stop.*history.*clear.*help/s);
    expect(await agent("ana", "history")).toContain("You have no thread");

    const { thread } = chat.mention("ana", "the code is 4711");
    await sees(thread, "Noted.");
    const history = await agent("ana", "history");
    expect(history).toMatch(/latest thread.*1\. \[user\].*4711.*2\. \[assistant\].*3\. \[tool\].*4\. \[assistant\]/s);
    expect(await agent("ana", "stop", "", { thread })).toContain("Nothing is running");
    expect(await agent("ana", "history", "", { channel: "other" })).toContain("You have no thread");

    expect(await agent("ana", "ask", "think forever")).toContain("Started");
    const [opened] = chat.channelPosts("general");
    if (!opened) throw new Error("the request was not shown to the channel");
    expect(opened.text).toMatch(/Ana.*think forever/);
    const turn = await asked(model, "think forever");
    expect(await agent("ana", "clear")).toMatch(/several threads.*https:.*https:/s);
    await agent("ana", "stop");
    await sees(opened.thread, "Stopped by Ana");
    await eventually("the model call to be cancelled", () => turn.cancelled);
    expect(chat.replies(thread)).toHaveLength(2);

    await agent("ben", "clear", "", { thread });
    await sees(thread, "Ben cleared");
    expect(transcript(opened.thread)).not.toContain("cleared");
    await agent("ana", "ask", "what is the code?", { thread });
    await sees(thread, "Heard: what is the code?");
    expect((await asked(model, "what is the code?")).all).not.toContain("4711");

    chat.mention("ana", `${"word ".repeat(380)}last`, { thread });
    await sees(thread, "last");
    const long = await chat.command("ana", "history", "", { thread });
    await eventually("the history's file", () => long().includes("4. [assistant]"));
    expect(long()).toContain("The file has all of it");
  });

  it("takes a bare word or a slash in a thread for a command, and a sentence for a question", async () => {
    const { chat, model, start, sees, transcript } = await createWorld(platform);
    play(model, { "think forever": [never] });
    await start();
    const first = chat.mention("ana", "history of Rome");
    const told = (text: string) =>
      eventually(text, () => [transcript(first.thread), ...chat.whispers("ana")].join("\n").includes(text));
    await sees(first.thread, "Heard: history of Rome");

    chat.mention("ana", "history", first);
    await told("2. [assistant] Heard: history of Rome");
    chat.mention("ana", "help", first);
    await told("list these commands");
    chat.mention("ana", "/ask", first);
    await told("/ask QUESTION");
    expect(model.turns).toHaveLength(1);

    chat.mention("ana", "/ask think forever", first);
    const turn = await asked(model, "think forever");
    expect(turn.latest).not.toContain("/ask");
    const clear = chat.mention("ana", "Clear", first);
    await sees(first.thread, "Ana cleared");
    await eventually("the model call to be cancelled", () => turn.cancelled);

    chat.say("ana", "afresh", first);
    await sees(first.thread, "Heard: afresh");
    chat.redeliver(clear);
    chat.say("ana", "still there?", first);
    await sees(first.thread, "Heard: still there?");
    expect((await asked(model, "still there?")).messages.map(({ text }) => text.split("\n").at(-1))).toEqual([
      "afresh",
      "Heard: afresh",
      "still there?",
    ]);
  });
});
