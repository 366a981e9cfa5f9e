import { expect, it } from "vitest";
import { textOf } from "./reader.ts";
import { pdf } from "./samples.ts";

const EMAIL = `From: =?iso-8859-1?Q?Zo=EB?= <zoe@example.org>
Date: Tue, 3 Mar 2026 23:00:00 -0800
Subject: Berths
MIME-Version: 1.0
Content-Type: multipart/mixed; boundary=b

--b
Content-Type: text/html; charset=iso-8859-1
Content-Transfer-Encoding: quoted-printable

<p>The fee is =A340 a <b>ni=
ght</b>.</p>
--b
Content-Type: application/pdf; name=tides.pdf
Content-Transfer-Encoding: base64

${pdf(["High water"]).toString("base64")}
--b
Content-Type: application/rtf; name=rules.rtf

{\\rtf1 a}
--b--
`;

it.each(["saved.eml", "saved"])(
  "decodes the email %s with its attachments, and says which it cannot read",
  async (name) => {
    expect((await textOf(name, EMAIL)).split("\n\n")).toEqual([
      "From: Zoë <zoe@example.org>\nDate: Tue, 3 Mar 2026 23:00:00 -0800\nSubject: Berths",
      "The fee is £40 a **night**.",
      "## Attachment: tides.pdf\nHigh water",
      expect.stringMatching(/^## Attachment: rules.rtf\n.*cannot be read.*Rich Text/),
    ]);
  },
);

it("leaves an email as it is when it is asked for as plain text", async () => {
  expect(await textOf("saved.eml", EMAIL, { mediaType: "text/plain" })).toBe(EMAIL);
});
