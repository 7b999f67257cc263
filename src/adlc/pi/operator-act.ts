import { existsSync } from "node:fs";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { messageOf, visibleText } from "../../common/text.ts";
import { dialogsOf, type Turn } from "../../host/dialogs.ts";
import { toolPath } from "../../host/paths.ts";
import { noticesOf } from "../../host/session.ts";
import type { CommandContext } from "../cli/types.ts";
import { AdlcError } from "../errors.ts";
import type { Draft } from "../evidence/entry.ts";
import { hashFile } from "../hash.ts";
import { operatorContext, type Project, projectOf } from "./session.ts";

export interface OperatorRequest extends Project {
  ctx: ExtensionContext;
  /** The absolute path that the operator named. */
  file: string;
  context: CommandContext;
  /** Asks the operator. It throws if one of `files` changed while the question was up. */
  confirm(title: string, lines: string[], files?: string[]): Promise<boolean>;
}

/** Evidence that is recorded if the operator agrees to the lines that describe it. */
export interface Proposal {
  lines: string[];
  draft: Draft;
}

/** A command that takes one file and needs a person. `act` resolves to what they are told. */
export const operatorAct =
  (usage: string, act: (request: OperatorRequest) => Promise<string>) =>
  async (typed: string, pi: ExtensionAPI, ctx: ExtensionContext): Promise<void> => {
    if (!ctx.hasUI) throw new Error(`${usage} needs the operator to confirm, and this Pi has no dialogs`);
    try {
      const name = typed
        .trim()
        .replace(/^@/, "")
        .replace(/^(["'])(.*)\1$/, "$2");
      if (name === "") throw new AdlcError("USAGE", `Usage: ${usage}`);
      const project = projectOf(pi, ctx);
      const file = findFile(name, [ctx.cwd, project.root]);
      const confirm: OperatorRequest["confirm"] = (...question) => confirmUnchanged(ctx, {}, ...question);
      noticesOf(ctx).tellUser(
        visibleText(await act({ ...project, ctx, file, context: operatorContext(project.root, ctx.cwd), confirm })),
        "info",
      );
    } catch (error) {
      noticesOf(ctx).tellUser(visibleText(messageOf(error)), "error");
    }
  };

/** The first place where it exists, or else the first place. */
export function findFile(name: string, folders: [string, ...string[]]): string {
  const places = folders.map((folder) => toolPath("read", name, folder));
  return places.find((path) => existsSync(path)) ?? (places[0] as string);
}

export async function confirmUnchanged(
  ctx: ExtensionContext,
  turn: Turn,
  title: string,
  lines: string[],
  files: string[] = [],
): Promise<boolean> {
  const before = files.map(hashFile);
  const agreed = await dialogsOf(ctx).inTurn(turn, (dialog) =>
    dialog.confirm(visibleText(title), visibleText(lines.join("\n"))),
  );
  const changed = files.find((path, at) => hashFile(path) !== before[at]);
  if (agreed && changed)
    throw new AdlcError("CHANGED", `${changed} changed while you were being asked. Nothing was recorded.`);
  return agreed;
}
