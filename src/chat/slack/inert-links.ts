const CODE_OR_LINK = /(```[\s\S]*?```|`[^`\n]+`)|<([^<>@#!][^<>]*)>|(https?:\/\/[^\s<`]+)|`/gi;

/** chat.update cannot turn unfurling off, so an edit shows each address as code. Existing code is left alone. */
export function withInertLinks(mrkdwn: string): string {
  const matches = [...mrkdwn.matchAll(CODE_OR_LINK)];
  if (!matches.some(([, , link, address]) => link || address)) return mrkdwn;
  return mrkdwn.replace(CODE_OR_LINK, (_, code?: string, link?: string, address?: string) => {
    if (code) return code;
    if (address) return asCode(address);
    // A stray backtick could pair with one of ours and let an address out, so it becomes a look-alike.
    if (!link) return "ˋ";
    const [target = "", ...rest] = link.replaceAll("`", "ˋ").split("|");
    const label = rest.join("|");
    return label && label !== target ? `${withInertLinks(label)} ${asCode(target)}` : asCode(target);
  });
}

function asCode(address: string): string {
  return `\`${address}\``;
}
