import type { Invocation, PathEffect, Reading } from "./types.ts";

const HARMLESS_DEVICE = /^\/dev\/(?:null|zero|full|u?random|tty|std(?:in|out|err)|fd\/\d+)$|^\/proc\/self\/fd\/\d+$/;

/** Writing to these changes no file. */
export const isHarmlessDevice = (path: string): boolean => HARMLESS_DEVICE.test(path);

export const changesPath = ({ action }: PathEffect): boolean => action !== "read" && action !== "list";

export const runsUnreadCode = (reading: Reading): boolean =>
  reading.unknowns.length > 0 || reading.invocations.some((invocation) => invocation.unread);

/** Whether the text proves that no file changes. */
export const isReadOnly = (reading: Reading): boolean =>
  !runsUnreadCode(reading) &&
  !reading.effects.some(changesPath) &&
  !reading.invocations.some((invocation) => invocation.mutates);

/** In the order of the text. A loop may also run later ones first. */
export const earlierThan = (by: Invocation, { invocations }: Reading): Invocation[] =>
  invocations.slice(0, invocations.indexOf(by));

/** In a loop, or by what starts it, as `xargs` does. */
export const mayRepeat = (by: Invocation, { hasLoop }: Reading): boolean => hasLoop || by.parent !== undefined;

/** A pager or an editor that does nothing. */
export const isInertHelper = (command: string): boolean => /^(?:cat|less|true|false|:|)$/.test(command);

/** All that a command says: the arguments of its programs, its inline code, and what it leaves to be expanded. */
export function wordsOf({ invocations, inlineCode, holes }: Reading): string[] {
  return [
    ...invocations.flatMap(({ argv }) => argv),
    ...inlineCode.map(({ text }) => text),
    ...holes.map(({ source }) => source),
  ];
}
