import { addHole } from "./holes.ts";
import type { Reading, Stream } from "./types.ts";

export const SILENCE: Stream = { text: "", from: [] };

export const linesOf = (stream: Stream | undefined): readonly string[] | undefined =>
  stream?.text?.split("\n").filter(Boolean) ?? stream?.lines;

/** The output of commands that ran one after another, or, if not `certain`, of which some may not have run. */
export function joinStreams(all: readonly Stream[], certain = true): Stream {
  const streams = all.filter((stream) => stream.text !== "");
  if (streams.length <= 1) return streams[0] ?? SILENCE;
  const from = [...new Set(streams.flatMap((stream) => stream.from))];
  if (certain && streams.every((stream) => stream.text !== undefined)) {
    return { text: streams.map((stream) => stream.text).join(""), from };
  }
  const known = streams.every((stream) => stream.text !== undefined || stream.lines);
  return known ? { lines: streams.flatMap((stream) => linesOf(stream) ?? []), from } : { from };
}

/** A word that stands for any one line of the stream. */
export const anyLine = (reading: Reading, stream: Stream | undefined, source: string): string =>
  addHole(reading, { source, from: stream?.from, candidates: linesOf(stream) });
