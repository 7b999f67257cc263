import { basename, dirname } from "node:path";
import { ignoring } from "../../common/files.ts";
import { EMPTY_CHAIN, type Head, headAt, linkFault, walkChain } from "./chain.ts";
import { type Entry, kindOf } from "./entry.ts";
import { manifestKey } from "./key.ts";
import { BROKEN, CUTOVER, chainPath, ROOT, readChainFile, readSegmentMarker, SEGMENT_NAME } from "./layout.ts";
import { asBuffer, lastLineOf, NEWLINE, withoutTornLine } from "./lines.ts";
import { isBeyondTheAgent } from "./phases/authority.ts";

export interface CheckedAppend {
  /** What the file should hold: the old bytes, and the new entries up to the first fault. */
  content: Uint8Array;
  problem?: string;
}

/** Whether a change to the chain at `path`, made by we know not whom, only added entries that may stand. */
export function checkAppend(before: Uint8Array, after: Uint8Array, path: string): CheckedAppend {
  const [kept, bytes] = [withoutTornLine(before), asBuffer(after)];
  if (bytes.equals(before)) return { content: after };
  const added = bytes.subarray(kept.length);
  const joinsLastLine = kept.length > 0 && kept.at(-1) !== NEWLINE && added[0] !== NEWLINE;
  if (joinsLastLine || !bytes.subarray(0, kept.length).equals(kept)) {
    return { content: before, problem: "earlier evidence was changed" };
  }
  const key = manifestKey();
  let end = 0;
  const { break: fault } = walkChain(
    added,
    (head, entry) =>
      linkFault(head, entry, { key, allowLegacyUnsigned: true }) ??
      authorityFault(head, entry, key) ??
      placeFault(head, entry, path),
    {
      from: headOf(kept),
      visit(_head, line) {
        end = line.end;
      },
    },
  );
  if (!fault) return { content: after };
  return { content: bytes.subarray(0, kept.length + end), problem: `an added entry is not valid: ${fault.reason}` };
}

function headOf(content: Uint8Array): Head {
  const last = lastLineOf(content);
  return last?.entry ? headAt(last.entry, last.raw) : EMPTY_CHAIN;
}

export const needsOperator = (entry: Entry): boolean => isBeyondTheAgent(entry) || kindOf(entry) === CUTOVER;

/** The agent has no key, so a signature that verifies is the only sign that an entry is not its own. */
function authorityFault(head: Head, entry: Entry, key: string | undefined): string | undefined {
  if (entry.sig === undefined && head.signed) return "it is unsigned, after a signed entry";
  const isVouchedFor = key !== undefined && entry.sig !== undefined;
  return needsOperator(entry) && !isVouchedFor ? `only the operator may record ${kindOf(entry)}` : undefined;
}

function placeFault(head: Head, entry: Entry, path: string): string | undefined {
  if (!SEGMENT_NAME.test(basename(path))) {
    if ("anchor" in entry) return "the root may not have an anchor";
    const isFrozen = head.kind === CUTOVER || ignoring([BROKEN], () => readSegmentMarker(dirname(path)));
    return isFrozen ? "the root is frozen, since the evidence is kept in segments" : undefined;
  }
  if (head.seq > 0) return undefined;
  const dir = dirname(dirname(path));
  const root = headOf(ignoring([BROKEN], () => readChainFile(chainPath(dir, ROOT))) ?? Buffer.alloc(0));
  if (root.kind !== CUTOVER && !ignoring([BROKEN], () => readSegmentMarker(dir)))
    return "the evidence is not kept in segments";
  const { anchor } = entry;
  const isAnchored = anchor
    ? anchor.segment === ROOT && anchor.seq === root.seq && anchor.lineHash === root.lineHash
    : anchor === null && root.seq === 0;
  return isAnchored ? undefined : "a new segment must be anchored to the end of the root";
}
