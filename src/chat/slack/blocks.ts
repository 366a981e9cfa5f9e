// The parts of a Slack message or view that are more than text.
import type { types } from "@slack/bolt";
import { type Button, FORMS, type Post } from "../platform.ts";
import type { TableView } from "../views.ts";
import { layoutForSlack } from "./markup.ts";

const SECTION_CHARS = 3000;
export const INPUT = "words";

interface Layout {
  blocks: types.KnownBlock[];
  attachments: { blocks: types.KnownBlock[] }[];
}

/** Blocks take the text's place, so the text is repeated in one. An attachment follows a text that is too long for that. */
export function layoutOf(text: string, { buttons = [], table }: Pick<Post, "buttons" | "table">): Layout {
  const extras = [...(table ? [tableOf(table)] : []), ...(buttons.length > 0 ? [actionsOf(buttons)] : [])];
  if (extras.length === 0) return { blocks: [], attachments: [] };
  return text.length <= SECTION_CHARS
    ? { blocks: [sectionOf(text), ...extras], attachments: [] }
    : { blocks: [], attachments: [{ blocks: extras }] };
}

/** Without `verbatim`, Slack would turn a typed @here into a mention. */
function sectionOf(text: string): types.SectionBlock {
  return { type: "section", text: { type: "mrkdwn", text, verbatim: true } };
}

/** A button holds only its choice. What it refers to is looked up by its message, and each click is authorised. */
function actionsOf(buttons: Button[]): types.ActionsBlock {
  const elements = buttons.map(
    ({ choice, label, style }): types.Button => ({
      type: "button",
      action_id: choice,
      text: { type: "plain_text", text: label },
      style,
    }),
  );
  return { type: "actions", elements };
}

function tableOf({ rows, rightAligned }: TableView): types.TableBlock {
  const cellOf = (runs: TableView["rows"][0][0], bold: boolean): types.RichTextBlock => {
    // Slack refuses an empty text.
    const elements = (runs.length > 0 ? runs : [{ text: " " }]).map(
      ({ text, url }): types.RichTextElement =>
        url ? { type: "link", url, text } : { type: "text", text, style: { bold } },
    );
    return { type: "rich_text", elements: [{ type: "rich_text_section", elements }] };
  };
  return {
    type: "table",
    rows: rows.map((row, at) => row.map((cell) => cellOf(cell, at === 0))),
    column_settings: rightAligned.map((right) => ({ align: right ? "right" : "left", is_wrapped: true })),
  };
}

export function formOf(form: keyof typeof FORMS, metadata: object): types.ModalView {
  const { title, label, most } = FORMS[form];
  const plain = (text: string): types.PlainTextElement => ({ type: "plain_text", text });
  const element = { type: "plain_text_input", action_id: INPUT, multiline: true, max_length: most } as const;
  return {
    type: "modal",
    callback_id: form,
    private_metadata: JSON.stringify(metadata),
    title: plain(title),
    submit: plain("Send"),
    blocks: [{ type: "input", block_id: INPUT, optional: true, label: plain(label), element }],
  };
}

export function homeOf(markdown: string): types.HomeView {
  return {
    type: "home",
    blocks: markdown
      .split("\n\n")
      .flatMap((part) => layoutForSlack(part, SECTION_CHARS))
      .slice(0, 100)
      .map(sectionOf),
  };
}
