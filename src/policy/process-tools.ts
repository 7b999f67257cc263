// Programs that work only on processes in their own Landlock domain.

const TOOLS = "p?kill|killall|lsof|netstat|fuser";
const IN_WORD = new RegExp(`\\b(?:${TOOLS}|killport|ss)\\b`);
/** In a script `ss` may be any name, and Python has calls of its own. */
const IN_SCRIPT = new RegExp(`\\b(?:${TOOLS}|ss -|killpg|psutil)\\b`, "i");

/** For any word of a command, as in `make kill`. */
export const namesProcessTool = (word: string): boolean => IN_WORD.test(word);

export const usesProcessTool = (script: string): boolean => IN_SCRIPT.test(script);
