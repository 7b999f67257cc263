import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { messageOf, visibleLine, visibleText } from "../../common/text.ts";
import { noticesOf } from "../../host/session.ts";
import { adlcDirectory } from "../root.ts";
import { appendEvidence } from "./append.ts";

export const GATE_EVENT = "adlc-gate-event";
const GATE_NOTICE = "adlc-gate-notice";

export const isRefusal = ({ type }: { type: string }): boolean => /-(?:deny|revert)$/.test(type);

/** What an event was about. */
export const placeOf = ({ path, paths, tool, gate }: Record<string, unknown>): string =>
  String(path ?? paths ?? tool ?? gate ?? "");

export interface GateEvent {
  root: string;
  type: string;
  ticketId: string | undefined;
  detail: Record<string, unknown>;
}

export function noteGateEvent(pi: ExtensionAPI, { type, ticketId, detail }: Omit<GateEvent, "root">): void {
  pi.appendEntry(GATE_EVENT, { type, ticketId: ticketId ?? null, at: new Date().toISOString(), ...detail });
}

/** Puts an event in the session and in the evidence. A gate's verdict never waits on that, so a failure only warns. */
export function recordGateEvent(pi: ExtensionAPI, ctx: ExtensionContext, event: GateEvent): Promise<void> {
  const { root, type, ticketId, detail } = event;
  noteGateEvent(pi, event);
  if (isRefusal(event)) {
    // The call's own result has the reason. This reminds the model at the next prompt.
    const content = visibleLine(`ADLC ${type}: ${placeOf(detail)}`, 200);
    pi.sendMessage({ customType: GATE_NOTICE, content, display: false }, { deliverAs: "nextTurn" });
  }
  // Taken now, since a context throws once its session is replaced.
  const notices = noticesOf(ctx);
  return appendEvidence(adlcDirectory(root), { gate: `pi-${type}`, ticket: ticketId, data: detail }).then(
    () => {},
    (error) => notices.tellUser(`ADLC did not record ${type}: ${visibleText(messageOf(error))}`, "warning"),
  );
}
