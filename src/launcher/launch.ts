import { setFlagsFromString } from "node:v8";
import { nextSession } from "../host/dialogs/away.ts";
import { findPi, loadPi } from "../host/find-pi.ts";
import { TESTED_PI } from "../host/pi-version.ts";
import { takeAddedFolders } from "./add-dir.ts";
import { takeAgentDir } from "./agent-dir.ts";
import { announceLeftOut } from "./extensions/left-out.ts";
import { findTrustedExtensions } from "./extensions/trusted.ts";
import { guardFlags, planTools, refuseSubcommand, takeAway } from "./flags.ts";
import { offerProjectContent } from "./project-content.ts";
import { redirectResuming } from "./resume-hint.ts";
import { type LaunchOptions, Verifier } from "./verifier.ts";

/** Runs the operator's Pi in this process, with Pi's own arguments. It takes over the process, so call it once. */
export async function launch(args: readonly string[], options: LaunchOptions = {}): Promise<void> {
  const { agentDir, rest: withFolders } = takeAgentDir(args);
  const { addedFolders, rest: withAway } = takeAddedFolders(withFolders, agentDir);
  const { isAway, rest } = takeAway(withAway);
  refuseSubcommand(rest);
  const installed = await findPi();
  const piModule = loadPi(installed);
  if (!TESTED_PI.includes(installed.version)) {
    const { requireBehaviours } = await import("./untested-pi.ts");
    await requireBehaviours(installed, piModule);
  }
  const flags = piModule.parseArgs(rest);
  const trusted = await findTrustedExtensions(piModule, flags);
  const tools = planTools(flags, trusted);
  const tellLeftOut = flags.noExtensions ? undefined : await announceLeftOut(piModule, trusted);
  const extensionFactories = new Verifier(piModule, tools, options, addedFolders).extensions((pi) => {
    offerProjectContent(pi, piModule, flags);
    redirectResuming(pi);
    tellLeftOut?.(pi);
  });
  nextSession.startsAway = isAway;
  actAsPi();
  optimizeOnlyHotWebAssembly();
  await piModule.main([...guardFlags(tools), ...rest], { extensionFactories });
  // Once nothing is left to do, Node would still take its heap apart.
  process.once("beforeExit", () => process.exit());
}

/** What Pi's own program does before `main`, and what it leaves undone. */
function actAsPi(): void {
  // A title also hides the arguments, such as --api-key, from `ps`.
  process.title = "pi-automode";
  Object.assign(process.env, { PI_CODING_AGENT: "true", AI_AGENT: "pi" });
  process.emitWarning = () => {};
  // With this token a terminal that restarts would bring the session back in plain `pi`.
  delete process.env.OSC7577_TOKEN;
  // Pi shuts down in order on SIGTERM, but dies on SIGINT without stopping its commands.
  process.on("SIGINT", () => {
    process.once("exit", () => {
      process.exitCode = 130;
    });
    process.kill(process.pid, "SIGTERM");
  });
}

/**
 * By its second reply, V8 would spend 40 ms and 20 MB to optimize Pi's HTTP parser, and an exit waits for that. This is
 * ten times V8's own budget. It comes after Pi has loaded, since Node compiles its own modules anew once a flag differs.
 */
function optimizeOnlyHotWebAssembly(): void {
  setFlagsFromString("--wasm-tiering-budget=130000000");
}
