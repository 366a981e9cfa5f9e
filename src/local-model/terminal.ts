import { reasonOf } from "../http/index.ts";

export type Consent = "ask" | "yes" | "never";
export type Report = (bytesDone: number) => void;

export function say(line: string): void {
  process.stderr.write(`${line}\n`);
}

/** Gives the reason for a failure on one line. */
export function causeOf(error: unknown): string {
  return reasonOf(error).replace(/\s+/g, " ");
}

export function formatSize(bytes: number): string {
  return bytes >= 1e9 ? `${(bytes / 1e9).toFixed(1)} GB` : `${Math.ceil(bytes / 1e6)} MB`;
}

export async function agrees(consent: Consent, question: string): Promise<boolean> {
  if (consent === "ask") {
    const { confirm } = await import("@clack/prompts");
    return (await confirm({ message: question, output: process.stderr })) === true;
  }
  if (consent === "yes") say(`${question} Yes.`);
  return consent === "yes";
}

/** Shows a bar on a terminal, and elsewhere a line for each tenth. */
export async function withProgress(
  title: string,
  totalBytes: number,
  work: (report: Report) => Promise<void>,
): Promise<void> {
  const heading = `${title} (${formatSize(totalBytes)})`;
  const { progress } = await import("@clack/prompts");
  const bar = process.stderr.isTTY ? progress({ max: 100, output: process.stderr }) : undefined;
  const step = bar ? 1 : 10;
  let shown = 0;
  if (bar) bar.start(heading);
  else say(heading);
  try {
    await work((bytesDone) => {
      const percent = Math.floor((100 * bytesDone) / totalBytes / step) * step;
      if (percent <= shown) return;
      if (bar) bar.advance(percent - shown, `${heading} ${percent}%`);
      else say(`  ${percent}%`);
      shown = percent;
    });
    bar?.stop(heading);
  } catch (error) {
    bar?.error(heading);
    throw error;
  }
}
