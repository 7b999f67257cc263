import { FENCE_ABI, SIGNAL_SCOPE_ABI } from "./fence.ts";
import { systemError } from "./launch-error.ts";
import { type Addon, findNative } from "./native/addon.ts";
import { probeBroker } from "./native/broker-probe.ts";
import type { NetworkCapability } from "./network/types.ts";
import { portableContainment } from "./portable/child-tree.ts";
import type { Containment } from "./types.ts";

export interface Capabilities {
  backend: "native" | "portable";
  /** Why the back end is not the native one. */
  reason?: string;
  containment: Containment;
  pidfd: boolean;
  closeRange: boolean;
  fence: { available: true; abi: number; scopesSignals: boolean } | { available: false; reason: string };
  /** Whether a fence can limit the network. It is probed when it is first read. */
  readonly network: NetworkCapability;
}

type KernelFeatures = ReturnType<Addon["probe"]>;

let knownFeatures: KernelFeatures | undefined;

/** What this process can promise here. Kernel features are found by calling them. */
export function capabilities(): Capabilities {
  const native = findNative();
  if (typeof native === "string") {
    const fence = { available: false, reason: `it needs the native back end, and ${native}` } as const;
    return {
      backend: "portable",
      reason: native,
      containment: portableContainment(),
      pidfd: false,
      closeRange: false,
      fence,
      network: fence,
    };
  }
  const { pidfd, closeRange, landlock } = probeKernel(native.addon);
  const fence = describeFence(landlock);
  return {
    backend: "native",
    containment: "tree",
    pidfd,
    closeRange,
    fence,
    get network() {
      return fence.available ? probeBroker(native) : fence;
    },
  };
}

/** Every call needs the answer several times, so it is kept. */
function probeKernel(addon: Addon): KernelFeatures {
  const features = knownFeatures ?? addon.probe();
  // A passing shortage of descriptors looks like a lack of pidfd, and must not be remembered.
  if (features.pidfd) knownFeatures = features;
  return features;
}

function describeFence(abi: number): Capabilities["fence"] {
  if (abi < 0) return { available: false, reason: `the kernel refuses Landlock (${systemError("", abi).code})` };
  if (abi < FENCE_ABI) return { available: false, reason: `Landlock ABI ${abi} is too old; it needs Linux 5.19` };
  return { available: true, abi, scopesSignals: abi >= SIGNAL_SCOPE_ABI };
}
