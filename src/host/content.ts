/** The text of one of Pi's messages or tool results, without its images, thinking and calls. */
export const textOf = (content: string | readonly { type: string; text?: string }[]): string =>
  typeof content === "string" ? content : content.map(({ type, text }) => (type === "text" ? text : "")).join("");
