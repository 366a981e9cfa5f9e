import type { Spending } from "../../core/ports/store.ts";
import type { Names } from "./names.ts";

const HEADER = "day,person,person_id,channel,channel_id,model,tokens,dollars,unpriced_tokens";
/** Without it, Excel misreads names that are not ASCII. */
const BYTE_ORDER_MARK = "\ufeff";

export function spendingCsv(rows: Spending[], names: Names): string {
  const lines = rows.map(({ day, person, channel, model, tokens, dollars, unpriced }) => {
    const who = [names("person", person), person, names("channel", channel), channel, model].map(textCell);
    // An empty cell, since a zero would say that it was free.
    const cost = unpriced > 0 && unpriced === tokens ? "" : dollars.toFixed(6);
    return [new Date(day).toISOString().slice(0, 10), ...who, tokens, cost, unpriced].join(",");
  });
  return `${BYTE_ORDER_MARK}${[HEADER, ...lines].join("\r\n")}\r\n`;
}

/** People choose their own names, and a spreadsheet would run one that starts like a formula. */
function textCell(text: string): string {
  // Where the list separator is a semicolon, a cell may start after one too.
  const safe = text.replace(/(^|[;\t\r\n])(?=[\s"]*[=+\-@])/g, "$1'");
  return /[",;\t\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}
