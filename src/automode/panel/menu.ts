import type { ExtensionContext, ExtensionUIDialogOptions } from "@earendil-works/pi-coding-agent";
import type { Gate } from "../gate.ts";

/** A label, what choosing it does, and whether the menu then closes. */
export type MenuItem = [label: string, act: () => Promise<unknown>, then?: "close"];

const CLOSE = "Close";

/** The panel's dialogs take their turn with approvals, so that neither replaces the other. */
export const inTurn = <Result>(
  gate: Gate,
  show: (options: ExtensionUIDialogOptions) => Promise<Result>,
): Promise<Result> => gate.dialogs.inTurn({}, (options) => show(options()));

/** Shows a menu, built afresh after each choice, until it is closed. */
export async function menu(
  gate: Gate,
  ctx: ExtensionContext,
  build: () => { title: string; items: MenuItem[] },
): Promise<void> {
  for (;;) {
    const { title, items } = build();
    const labels = [...items.map(([label]) => label), CLOSE];
    const picked = await inTurn(gate, (options) => ctx.ui.select(title, labels, options));
    const [, act, then] = items.find(([label]) => label === picked) ?? [];
    await act?.();
    if (!act || then) return;
  }
}
