import * as tickets from "../specs/tickets.ts";
import { defineGate, type Gate } from "./types.ts";

/** In the order of the help. A gate whose name extends another's comes after it. */
export const GATES: readonly Gate[] = [defineGate(tickets.INIT, async () => (await import("../init.ts")).init)];
