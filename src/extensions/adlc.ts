import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { addAdlc } from "../adlc/pi/extension.ts";
import type { PiModule } from "../host/pi.ts";
import { supervisor } from "./supervisor.ts";

export function adlc(pi: ExtensionAPI, piModule: PiModule): void {
  addAdlc(pi, piModule, supervisor(pi, piModule));
}
