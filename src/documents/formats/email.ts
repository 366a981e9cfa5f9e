import PostalMime, { type Address, type Attachment } from "postal-mime";
import { messageOf } from "../../core/errors.ts";
import { markdownOf } from "./html/markdown.ts";
import type { RawDocument, ReadDocument } from "./job.ts";

type Read = (raw: RawDocument) => Promise<ReadDocument>;

/** A saved email: who wrote to whom, its body, and the text of the files that are attached to it. */
export async function readEmail(bytes: Uint8Array, read: Read): Promise<ReadDocument> {
  const email = await PostalMime.parse(bytes);
  const headers = Object.entries({
    From: namesOf(email.from && [email.from]),
    To: namesOf(email.to),
    Cc: namesOf(email.cc),
    // As it was written, because the day may be another in UTC.
    Date: email.headers.find(({ key }) => key === "date")?.value,
    Subject: email.subject,
  }).flatMap(([name, value]) => (value ? `${name}: ${value}` : []));
  // The plain version of a message is often only a request to open the other.
  const body = (email.html && (await markdownOf(email.html))) || email.text?.trim();
  const sections = [headers.join("\n"), body];
  for (const attachment of email.attachments.filter(({ related }) => !related))
    sections.push(await attachmentText(attachment, read));
  return { title: email.subject ?? "", text: sections.filter(Boolean).join("\n\n") };
}

function namesOf(addresses: Address[] = []): string {
  return addresses
    .flatMap((address) => address.group ?? address)
    .map(({ name, address }) => (name ? `${name} <${address}>` : address))
    .join(", ");
}

async function attachmentText({ filename, mimeType, content }: Attachment, read: Read): Promise<string> {
  const name = filename ?? mimeType;
  const text = await read({ name, mediaType: mimeType, bytes: Buffer.from(content as ArrayBuffer) }).then(
    (document) => document.text,
    (error: unknown) => `(It cannot be read. ${messageOf(error)})`,
  );
  return `## Attachment: ${name}\n${text}`;
}
