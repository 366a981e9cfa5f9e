// A plain yes or no, typed where a button could have been pressed.
const FILLER = "please|thanks|thank you|it|that|this|(?:the )?(?:plan|reminder|watch)|then|to me";
const YES =
  "yes|yep|yeah|y|ok|okay|sure|fine|confirm(?:ed)?|start|go(?: ahead| on)?|run|do|(?:looks?|sounds?) (?:good|fine|right)|lgtm|👍|✅";
const NO = "no|nope|n|cancel|never ?mind|don['’]?t(?: do| start| run)?|do not(?: do| start| run)?|forget|👎|❌";
/** Slack sends an emoji by its name. */
const SHORTCODES: Record<string, string> = { ":+1:": "👍", ":white_check_mark:": "✅", ":-1:": "👎", ":x:": "❌" };

function isOnly(words: string, text: string): boolean {
  const bare = text
    .replace(/:[\w+-]{1,20}:/g, (code) => SHORTCODES[code] ?? (code.startsWith(":skin") ? "" : code))
    .replace(/[\p{P}\p{Sk}\p{M}\s]+/gu, (gap) => (/^['’]$/.test(gap) ? gap : " "))
    .trim();
  return bare.length < 80 && new RegExp(`^(?:please )?(?:${words})(?: (?:${words}|${FILLER}))*$`, "iu").test(bare);
}

export function agrees(text: string): boolean {
  return isOnly(YES, text) && !text.includes("?");
}

export function declines(text: string): boolean {
  return isOnly(NO, text) && !/(?:n['’]?t|not) (?:forget|cancel)/i.test(text);
}
