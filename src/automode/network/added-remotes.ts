// The addresses that the agent has put into git's settings, so that a later session does not take them for the user's.
// Each is an empty file, named by a hash: no lock is needed, and a password in an address is not kept.
import { hash } from "node:crypto";
import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { ignoring, resolveExisting, stateDirectory, UNWRITABLE, unlessMissing } from "../../common/files.ts";
import { addressesOf } from "../../git/remotes.ts";
import type { Setting } from "../../git/settings.ts";
import { pushedAddresses } from "../../policy/network/other-repositories.ts";
import { isOneOf, leavesThisFolder } from "../../policy/network/remotes.ts";
import type { Reading } from "../../shell/types.ts";

const NAMES_ADDRESS = /^(?:remote|submodule)\..*\.(?:push)?url$|^remote\.pushdefault$|^branch\..*\.(?:push)?remote$/s;
const REWRITES_TO = /^url\.(.*)\.(?:push)?insteadof$/s;

const folder = (...name: string[]): string => stateDirectory("added-remotes", ...name);
const nameFor = (file: string, address: string): string => hash("sha256", `${resolveExisting(file)}\0${address}`);

function addressIn({ key, value }: Setting): string | undefined {
  const address = NAMES_ADDRESS.test(key) ? value : REWRITES_TO.exec(key)?.[1];
  return address !== undefined && leavesThisFolder(address) ? address : undefined;
}

/** For a file of settings that the agent has changed. A full disk must not keep a hook from being put back. */
export function noteAddedRemotes(file: string, before: readonly Setting[], after: readonly Setting[]): void {
  const known = new Set(before.map(addressIn));
  for (const address of after.map(addressIn)) {
    if (address === undefined || known.has(address)) continue;
    ignoring(UNWRITABLE, () => {
      mkdirSync(folder(), { recursive: true, mode: 0o700 });
      writeFileSync(folder(nameFor(file, address)), "");
    });
  }
}

/** Returns the test of whether a setting holds an address that the agent had added by now. */
export function readAddedRemotes(): (setting: Setting) => boolean {
  const names = new Set(unlessMissing(() => readdirSync(folder())));
  return (setting) => {
    const address = names.size > 0 ? addressIn(setting) : undefined;
    return address !== undefined && setting.file !== undefined && names.has(nameFor(setting.file, address));
  };
}

/** The user has let this command push, so its remotes are theirs from the next session on. */
export function adoptPushedRemotes(reading: Reading): void {
  for (const run of reading.gitRuns.filter(({ activities }) => activities.includes("push"))) {
    const { settings } = run.setup;
    const pushed = pushedAddresses(run, reading);
    for (const setting of settings) {
      const address = addressIn(setting);
      if (address === undefined || setting.file === undefined) continue;
      const isPushedTo = addressesOf(settings, address).some((rewritten) => isOneOf(rewritten, pushed));
      if (isPushedTo) rmSync(folder(nameFor(setting.file, address)), { force: true });
    }
  }
}
