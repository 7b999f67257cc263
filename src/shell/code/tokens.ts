export interface Token {
  kind: "string" | "name" | "mark";
  text: string;
}

const QUOTED = ['"""', "'''", '"', "'", "`"];

/** Splits a program in a scripting language just far enough to tell code from strings and comments. */
export function tokenize(language: string, text: string): Token[] {
  const tokens: Token[] = [];
  const comment = language === "node" ? /\/\/.*|\/\*[\s\S]*?(?:\*\/|$)/y : /(?<!\$)#(?!\{).*/y;
  const name = /[$@]?\w+(?:(?:\.|::)\w+){0,8}/y;
  const match = (pattern: RegExp, at: number) => {
    pattern.lastIndex = at;
    return pattern.exec(text)?.[0];
  };
  for (let at = 0; at < text.length; ) {
    const character = text[at] as string;
    const quote = "\"'`".includes(character) ? QUOTED.find((mark) => text.startsWith(mark, at)) : undefined;
    if (quote) {
      const end = endOfString(text, at + quote.length, quote);
      // Outside JavaScript, backquotes run a command.
      if (quote === "`" && language !== "node") tokens.push({ kind: "name", text: "system" });
      if (/^[rbfu]{1,2}$/i.test(tokens.at(-1)?.text ?? "") && /\w/.test(text[at - 1] ?? "")) tokens.pop();
      tokens.push({ kind: "string", text: text.slice(at + quote.length, end).replace(/\\(["'\\])/g, "$1") });
      at = end + quote.length;
      continue;
    }
    const skipped = character === " " || character === "\t" ? character : match(comment, at);
    const word = skipped ? undefined : match(name, at);
    if (!skipped) tokens.push({ kind: word ? "name" : "mark", text: word ?? character });
    at += (skipped ?? word ?? character).length;
  }
  return tokens;
}

function endOfString(text: string, start: number, quote: string): number {
  const oneLine = quote === '"' || quote === "'";
  let at = start;
  while (at < text.length && !text.startsWith(quote, at) && !(oneLine && text[at] === "\n"))
    at += text[at] === "\\" ? 2 : 1;
  return at;
}

const LONGEST_EXPRESSION = 200;
export const isMark = (token: Token | undefined, marks: string): boolean =>
  token?.kind === "mark" && marks.includes(token.text);

/** The comma-separated expressions from `start` to the end of their bracket or statement. */
export function expressionsAt(tokens: readonly Token[], start: number, bracketed: boolean): Token[][] {
  const expressions: Token[][] = [[]];
  let depth = 0;
  for (const token of tokens.slice(start, start + LONGEST_EXPRESSION)) {
    if (isMark(token, "([{")) depth++;
    if (isMark(token, ")]}") && --depth < 0) break;
    if (
      depth === 0 &&
      !bracketed &&
      (isMark(token, ";\n") || (token.kind === "name" && /^(?:or|if|unless)$/.test(token.text)))
    )
      break;
    if (depth === 0 && isMark(token, ",")) expressions.push([]);
    else if (!isMark(token, "\n")) expressions.at(-1)?.push(token);
  }
  return expressions;
}

/** The expression whose method is called at `end`: `Path.home() / "x"` in `(Path.home() / "x").unlink()`. */
export function receiverBefore(tokens: readonly Token[], end: number): Token[] {
  let depth = 0;
  let at = end - 1;
  for (; at >= Math.max(0, end - LONGEST_EXPRESSION); at--) {
    const token = tokens[at];
    if (isMark(token, ")]")) depth++;
    else if (isMark(token, "([") && --depth < 0) break;
    else if (depth === 0 && token?.kind === "mark" && !isMark(token, "(.[")) break;
    else if (depth === 0 && token?.kind === "name" && !isMark(tokens[at - 1], ".")) return tokens.slice(at, end);
  }
  return tokens.slice(at + 1, end);
}
