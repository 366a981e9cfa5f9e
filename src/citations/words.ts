// Words as the claim check compares them. Only English is known in any depth.

const setOf = (words: string): Set<string> => new Set(words.split(/\s+/));

/** Frequent in English, and in few other languages. */
const ENGLISH = setOf(`the of and is was were are be been has have had it its he she his her they their that this
  these those which who with from for by at as not but or than will would can does did about after into there`);
/** Frequent in other languages that are written in Latin letters. */
const FOREIGN = setOf(`der die das und ist ein eine von mit den dem im wurde nicht auf le la les des du et est une
  dans au sur el los las del en es una por con que y se il di che della da em um uma com foi het een van zijn de och
  att og er av ett til det na w z jest je ja oli ve bir yang dan`);
/** They say nothing that a source could lack: grammar, hedges, and the verbs that introduce a source. */
const EMPTY = setOf(`a an in on to i we you me us him them our your my so if no nor yes all any both each either some
  such other another same own more most less much many few very too also only just even still yet then now here when
  where while why how what whom whose do done being having could may might must shall should up down out off over under
  before during since until between among through against within without across around upon per via because however
  although though therefore thus hence overall indeed additionally addition furthermore moreover meanwhile instead
  including well like roughly nearly almost approximately currently recently later never cannot one
  according source sources page article document say says said states stated notes noted reports reported writes wrote
  shows mentions explains describes suggests confirms see`);

/** Comparing this much of a word lets "migration" find "migrated". */
const STEM_LETTERS = 5;
const IRREGULAR = new Map(
  `began:begin begun:begin became:become built:build bought:buy brought:bring came:come chose:choose died:die death:die
  fell:fall found:find gave:give given:give grew:grow grown:grow held:hold kept:keep knew:know known:know led:lead
  left:leave lost:lose made:make met:meet paid:pay ran:run rose:rise risen:rise sang:sing saw:seen sent:send sold:sell
  spent:spend spoke:speak stood:stand taught:teach told:tell took:take taken:take went:go won:win men:man women:woman
  children:child`
    .split(/\s+/)
    .map((pair) => pair.split(":") as [string, string]),
);

/** Without accents, possessives, or the dots of "U.S.". Case is kept. */
export function wordsIn(text: string): string[] {
  const bare = text
    .normalize("NFKD")
    .replace(/\p{M}|(?<=\p{L})['’](?:s|ll|re|ve|d)\b|(?<=\b[A-Z])\.(?=[A-Z]\b)/gu, "")
    .replace(/(?<=\p{Ll})-\n(?=\p{Ll})/gu, "")
    .replace(/\b(?:ca|wo)n['’]t\b|n['’]t\b/gi, " not");
  return bare.match(/\p{L}{1,60}/gu) ?? [];
}

export function isEmpty(word: string): boolean {
  const lower = word.toLowerCase();
  return word.length < 2 || (word !== "US" && (ENGLISH.has(lower) || EMPTY.has(lower)));
}

export function stemOf(word: string): string {
  const lower = word.toLowerCase();
  const base = (IRREGULAR.get(lower) ?? lower)
    .replace(/(?<=..)(?:ies|ied|y)$/, "i")
    .replace(/(?<=...)(?:ing|ed|es|(?<!s)s|e)$/, "")
    .replace(/(?<=..)(.)\1$/, "$1");
  return base.slice(0, STEM_LETTERS);
}

/** The stems of the words that carry a text's meaning. */
export function termsIn(text: string): string[] {
  return [...new Set(wordsIn(text).flatMap((word) => (isEmpty(word) ? [] : stemOf(word))))];
}

/** Above zero for English, below for another language, and zero when there is no telling. */
export function englishness(text: string): number {
  const words = text.slice(0, 50_000).match(/\p{L}{1,60}/gu) ?? [];
  // A capital may belong to a name or a title, which keeps its own language.
  const plain = words
    .map((word, at) => (at === 0 ? word.toLowerCase() : word))
    .filter((word) => !/^\p{Lu}/u.test(word));
  const english = plain.filter((word) => ENGLISH.has(word) || /^[a-z]{3,20}(?:ly|ed)$/.test(word)).length;
  const foreign = plain.filter((word) => FOREIGN.has(word) || /[^a-z]/.test(word)).length;
  return english > foreign && english < words.length / 30 ? 0 : english - foreign;
}
