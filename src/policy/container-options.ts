// Splits a container engine's options. Those after the image are the container's own, and `Arguments` cannot find the
// image without a list of the hundred options that take a value.
import { isAmong } from "../shell/tables.ts";

export interface ContainerOption {
  name: string;
  value: string;
}

/** Any other option is taken to have a value. If it has none, the image is passed over and more is read, never less. */
const SWITCHES = `-d -i -t -P -q -T --detach --interactive --tty --rm --init --privileged --read-only --publish-all --quiet
  --no-healthcheck --oom-kill-disable --use-api-socket --no-deps --service-ports --build --remove-orphans --replace`;

/** The options among the words, up to the first operand for which `endsOptions` holds. */
export function containerOptions(
  words: readonly string[],
  endsOptions: (operand: string) => boolean,
): ContainerOption[] {
  const options: ContainerOption[] = [];
  for (let at = 0; at < words.length; at++) {
    const word = words[at] as string;
    if (!word.startsWith("-")) {
      if (endsOptions(word)) break;
      continue;
    }
    const { name, value } = splitOption(word);
    const takesNext = value === undefined && !isAmong(name, SWITCHES) && words[at + 1]?.startsWith("-") === false;
    options.push({ name, value: (takesNext ? words[++at] : value) ?? "" });
  }
  return options;
}

/** Of a cluster such as `-itv`, only the letter after the switches matters. */
function splitOption(word: string): { name: string; value: string | undefined } {
  if (word.startsWith("--")) {
    const [name = "", ...value] = word.split("=");
    return { name, value: value.length > 0 ? value.join("=") : undefined };
  }
  let at = 1;
  while (at < word.length - 1 && isAmong(`-${word[at]}`, SWITCHES)) at++;
  return { name: `-${word[at]}`, value: word.slice(at + 1).replace(/^=/, "") || undefined };
}
