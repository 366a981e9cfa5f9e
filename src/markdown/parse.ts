import { getDefaults, Lexer, type Token, Tokenizer, type Tokens } from "marked";
import { asIntended } from "./intent.ts";

// marked recurses on nesting, and rescans a paragraph at each mark. Past these limits, text stays as typed.
const MAX_DEPTH = 8;
const MAX_MARKS = 400;
const MAX_TABLE_HEADER = 1000;
const OVERLONG_ADDRESS = /^(?:http|ftp|www)\S{2000}/i;

export function parse(markdown: string): Token[] {
  return new BoundedLexer({ ...getDefaults(), tokenizer: new ChatTokenizer() }).lex(markdown);
}

/** HTML and link definitions stay as text, because a chat would otherwise show nothing of them. */
class ChatTokenizer extends Tokenizer {
  override html(): undefined {}
  override tag(): undefined {}
  override def(): undefined {}

  /** As in a chat, a quote ends at the first line with no `>`. */
  override blockquote(source: string): Tokens.Blockquote | undefined {
    return super.blockquote(/^(?: {0,3}>[^\n]*\n?)+/.exec(source)?.[0] ?? "");
  }

  override url(source: string): Tokens.Link | undefined {
    return OVERLONG_ADDRESS.test(source) ? undefined : super.url(source);
  }

  override table(source: string): Tokens.Table | undefined {
    if (source.indexOf("\n") > MAX_TABLE_HEADER) return undefined;
    const table = super.table(source);
    if (!table) return undefined;
    // Markdown drops the cells that have no column. Here they join the last one.
    const lines = table.raw.split("\n").slice(2);
    table.rows.forEach((row, index) => {
      const cells = (lines[index] ?? "")
        .trim()
        .replace(/^\||\|$/g, "")
        .split(/(?<!\\)\|/);
      if (cells.length <= row.length) return;
      const text = cells
        .slice(row.length - 1)
        .join("|")
        .trim();
      row.splice(-1, 1, { text, tokens: this.lexer.inline(text), header: false, align: null });
    });
    return table;
  }
}

class BoundedLexer extends Lexer {
  #depth = 0;

  override blockTokens<List extends Token[]>(source: string, tokens?: List, continues?: boolean): List {
    const list = tokens ?? ([] as Token[] as List);
    this.#depth++;
    if (this.#depth > MAX_DEPTH) list.push(asTyped(source));
    else super.blockTokens(source, list, continues);
    this.#depth--;
    return list;
  }

  override inlineTokens(source: string, tokens: Token[] = []): Token[] {
    if ((source.match(/[*_~[`<\\!]/g)?.length ?? 0) <= MAX_MARKS) return super.inlineTokens(asIntended(source), tokens);
    // A long paragraph is read in halves, so only a span that crosses the middle loses its formatting.
    const middle = [source.lastIndexOf("\n", source.length / 2), source.lastIndexOf(". ", source.length / 2)].find(
      (index) => index > source.length / 4,
    );
    if (middle) {
      this.inlineTokens(source.slice(0, middle), tokens);
      return this.inlineTokens(source.slice(middle), tokens);
    }
    const code = this.options.tokenizer?.codespan(source);
    tokens.push(code?.raw === source ? code : asTyped(source));
    return tokens;
  }
}

function asTyped(text: string): Tokens.Text {
  return { type: "text", raw: text, text };
}
