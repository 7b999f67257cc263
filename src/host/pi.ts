import type * as Pi from "@earendil-works/pi-coding-agent";

/** Pi's exports. Entry files hand them in, because importing them here would load a second Pi. */
export type PiModule = typeof Pi;
