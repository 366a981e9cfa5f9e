// The project's own parsers, for test/fuzz.test.ts and bench/parsers.mjs.

const words = (text) => text.split("¦");

/** `usual` is a typical input's length, and `marks` are the pieces that mean something to the parser. */
export const PARSERS = {
  "model replies": {
    usual: 1000,
    marks: words(
      `Thought: ¦\nAction: ¦\nAction Input: ¦\nObservation: ¦Final Answer: ¦<think>¦</think>¦<tool_call>¦</tool_call>¦<|im_end|>¦shell¦shell(¦shell[¦command=¦{"name":"shell","arguments":¦{"command":¦{¦}¦[¦]¦)¦"¦'¦\\¦,¦<¦\`\`\`json\n¦<function=shell>¦I will `,
    ),
  },
  placeholders: {
    usual: 500,
    marks: words(`{{a.output}}¦{{¦}}¦"¦'¦"""¦\`¦\\¦#¦//¦/*¦r¦$(¦;¦python ¦<<¦'{{a.output}}'`),
  },
  Markdown: {
    usual: 2000,
    marks: words(
      "*¦**a¦_a ¦~~¦`¦```¦\n```\n¦> ¦\n- ¦\n1. ¦# ¦|¦\n|a|b|\n|-|-|\n¦[¦](¦)¦![¦<¦&#¦\\¦http://a.b/¦a@¦a¦👩‍👩‍👧¦\n\n¦\t¦<@1>",
    ),
  },
  commands: { usual: 200, marks: words("/¦/agent ¦clear¦research ¦watch¦a") },
  schedules: {
    usual: 100,
    marks: words(
      `daily ¦hourly ¦monday ¦every ¦09:00 ¦25:61 ¦9pm ¦* ¦0 * * * * ¦*/0 ¦1-¦,¦/¦31 2 ¦Europe/Paris ¦Asia/¦"¦goal`,
    ),
  },
  citations: {
    usual: 2000,
    marks: words(
      `[1]¦[¦]¦[1-9]¦1,¦"¦“¦”¦'a¦«¦\n> ¦"tides rise" [1] ¦...¦. ¦\`¦\n\`\`\`\n¦http://a.b/¦](¦(¦)¦a¦\nSources:\n¦\n1. ¦\n[2] ¦|¦ (⚠️ unverified)`,
    ),
  },
  claims: {
    usual: 2000,
    marks: words("1¦,000¦.5¦ million¦twenty-¦ km¦%¦May ¦3 ¦/¦Aa ¦A.¦of ¦the ¦not ¦n't ¦. ¦about ¦-\n¦[1]"),
  },
  quotes: { usual: 2000, marks: words(`](¦(¦)¦[1]¦\\¦...¦.¦a¦1¦-¦"¦a ¦ﬃ`) },
  links: { usual: 2000, marks: words("http://¦https://a.b/¦(¦)¦.¦#¦%¦@¦:¦[¦a") },
};

/** `load` imports a module by its path from the project's root, so that the source and the build can both be used. */
export async function parsersFrom(load) {
  const paths = `src/models/protocol/index src/modes/plan/placeholders src/chat/discord/markup src/chat/slack/markup
    src/markdown/text src/chat/intake/command src/modes/schedule/recurring src/citations/review src/citations/quotes
    src/modes/schedule/words src/core/thread/links src/core/errors`;
  const ours = Object.assign({}, ...(await Promise.all(paths.split(/\s+/).map(load))));
  const parameters = { type: "object", properties: { command: { type: "string" } }, required: ["command"] };
  const request = { thread: "t", system: "", messages: [], tools: [{ name: "shell", description: "", parameters }] };
  const gathered = { sources: [{ number: 1, address: "http://a.b/", title: "A", keys: ["k"] }], links: new Map() };

  const modelSaying = (text) => ({
    name: "test/model",
    async complete(_request, _signal, onText) {
      for (let at = 0; at < text.length; at += 5) onText(text.slice(at, at + 5));
      return { text, calls: [], usage: { input: 1, output: 1 } };
    },
  });

  return {
    async "model replies"(text) {
      for (const protocol of ["text", "native"])
        await ours.withProtocol(modelSaying(text), protocol).complete(request, new AbortController().signal, () => {});
    },
    placeholders(text) {
      const args = { command: text, code: text };
      ours.unsafeUse("shell", args);
      for (const tool of ["shell", "python", "javascript", "think"]) ours.fill(tool, args, new Map([["a", "it's"]]));
    },
    Markdown(text) {
      ours.layoutForDiscord(text);
      ours.layoutForSlack(text);
      for (const write of [ours.escapeMarkdown, ours.disableLinks, ours.codeBlock, ours.codeSpan]) write(text);
    },
    commands: (text) => ours.parseCommand(text, [{ name: "clear" }, { name: "research" }]),
    schedules(text) {
      try {
        ours.recurrenceInWords(
          ours.recurs(text) && text.length % 2 ? ours.recurrenceOf(text, "UTC") : ours.parseWatch(text),
        );
      } catch (error) {
        // This is how it tells a person what is wrong.
        if (!(error instanceof ours.UserError)) throw error;
      }
    },
    citations: (text) => ours.review({ get: async () => "Here tides rise twice a day." }, gathered, text),
    claims: (text) => ours.review({ get: async () => text }, gathered, `The ${text.slice(0, 200)} is absent [1].`),
    quotes(text) {
      const source = ours.plain(text);
      for (const quote of [text.slice(0, 200), `${text.slice(0, 20)} ... absent`]) ours.occursIn(source, quote);
    },
    links: (text) => ours.linksIn(text).map(ours.linkKey),
  };
}
