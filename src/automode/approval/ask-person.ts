import type { ExtensionContext, ExtensionUIDialogOptions } from "@earendil-works/pi-coding-agent";
import { type Choice, detailPages, presentQuestion, type Question } from "./question.ts";

export type Answer =
  | { kind: "once" | "session" | "unanswered" }
  | { kind: "decline"; reason: string | undefined }
  | Extract<Choice, { kind: "always" }>;

type Ui = ExtensionContext["ui"];

export async function askPerson(ui: Ui, question: Question, options: () => ExtensionUIDialogOptions): Promise<Answer> {
  const { title, choices } = presentQuestion(question);
  for (;;) {
    const choice = choices.get((await ui.select(title, [...choices.keys()], options())) ?? "");
    if (!choice) return { kind: "unanswered" };
    if (choice.kind === "always") return choice;
    if (choice.kind === "once" || choice.kind === "session") return { kind: choice.kind };
    if (choice.kind === "inspect") {
      await showPages(ui, detailPages(question), options);
      continue;
    }
    const reason = choice.kind === "explain" ? await ui.input("What should the model know?", "", options()) : undefined;
    return { kind: "decline", reason: reason?.trim() };
  }
}

async function showPages(ui: Ui, pages: string[], options: () => ExtensionUIDialogOptions): Promise<void> {
  for (const [index, page] of pages.entries()) {
    const choices = index + 1 < pages.length ? ["Next page", "Back"] : ["Back"];
    if ((await ui.select(`${page}\n\nPage ${index + 1} of ${pages.length}`, choices, options())) !== "Next page")
      return;
  }
}
