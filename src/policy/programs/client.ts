// A program's command line, as the checks for service clients see it.
import { wordsOfName } from "../service-verbs.ts";

export interface CommandLine {
  /** The program's file name. */
  name: string;
  args: readonly string[];
  env: ReadonlyMap<string, string>;
}

/** How certain it is that a program is a service's client. `unknown` means that nothing shows it to be one. */
export type Certainty = "sure" | "likely" | "unknown";

export interface Client extends CommandLine {
  /** The text on its standard input. */
  input: string | undefined;
  certainty: Certainty;
}

/** `--host=db` gives `--host`. */
export const withoutValue = (option: string): string => option.split("=", 1)[0] ?? "";

const OPTION_BEFORE_VALUE = /^--[\w-]+=/;

/** `--host=db` gives `db`. Any other argument stays as it is. */
export const withoutOption = (arg: string): string => arg.replace(OPTION_BEFORE_VALUE, "");

/** The last word of `NOMAD_ADDR` or `--db-password`, in lower case. */
export const lastWordOf = (name: string): string | undefined => wordsOfName(name).at(-1);
