// Every road by which output reaches the model or Pi's transcript, each led through the stage that masks secrets.
import { StringDecoder } from "node:string_decoder";
import type {
  BashOperations,
  ExtensionContext,
  InputEventResult,
  MessageEndEvent,
  ToolResultEvent,
} from "@earendil-works/pi-coding-agent";
import { errorCode } from "../common/files.ts";
import type { Stage } from "./stage.ts";
import type { ToolCall } from "./tool-call.ts";

export type Result = Pick<ToolResultEvent, "content" | "structuredContent" | "isError"> & { details: unknown };
type Message = MessageEndEvent["message"];

/** Output with no line break is passed on in pieces of this length. */
const LONGEST_HELD = 1024 * 1024;

/** How Pi puts `@file` arguments into a prompt. It runs to the last end tag, since a file may hold one itself. */
const ATTACHED_FILES = /<file name=".*<\/file>\n/s;

/** Nothing that Pi calls here throws, since Pi would then pass the output on as it is. What cannot be masked is withheld. */
export class Masking {
  readonly #findStage: () => Stage | undefined;
  readonly #ctx: ExtensionContext;
  /** The parts of results that have been through `ofResult`. */
  readonly #done = new WeakSet<object>();

  constructor(findStage: () => Stage | undefined, ctx: ExtensionContext) {
    this.#findStage = findStage;
    this.#ctx = ctx;
  }

  async ofResult(result: Result, call?: ToolCall): Promise<Result> {
    // Pi keeps the old details where it is given none.
    const masked = await this.#mask(result, call, (text) => ({
      content: [{ type: "text" as const, text }],
      details: {},
      isError: true,
    }));
    for (const part of [...masked.content, masked.details]) if (isObject(part)) this.#done.add(part);
    return masked;
  }

  /** For our own refusals and notices, which quote commands and files. */
  async ofText(text: string): Promise<string> {
    return text && this.#mask(text, undefined, (withheld) => withheld);
  }

  /** The user has seen what they typed, but not always what a file or a pipe holds. Piped text comes first. */
  async ofPrompt(prompt: string, untypedLength: number): Promise<InputEventResult | undefined> {
    const unseen = prompt.slice(0, untypedLength) || ATTACHED_FILES.exec(prompt)?.[0];
    if (!unseen) return undefined;
    // Each file is masked apart, or a value at the end of piped text would run on into the file's tag.
    const pieces = unseen.split(/(?=<file name=")/);
    const masked = await this.#orWithheld(
      async (stage) => (await stage?.maskInput?.(pieces)) ?? pieces,
      (withheld) => [withheld],
    );
    return { action: "transform", text: prompt.replace(unseen, () => masked.join("")) };
  }

  /** For what we store, where even a secret that the model may see has no place. It rejects if masking fails. */
  async ofRecord<Data>(data: Data): Promise<Data> {
    const stage = this.#findStage();
    if (!stage?.isActive(this.#ctx)) return data;
    // This readies the stage, which `maskAtOnce` cannot wait for.
    await stage.mask?.("");
    return stage.maskAtOnce?.(data) ?? data;
  }

  /** Pi takes no answer to this event, but then hands the same object to the screen and to JSON and RPC clients. */
  ofUpdate(update: { content?: unknown; details?: unknown } | undefined): void {
    if (!isObject(update) || isBlank(update)) return;
    try {
      const masked = this.#activeStage()?.maskAtOnce?.(update) ?? update;
      if (masked !== update) Object.assign(update, masked);
    } catch {
      // Whatever went wrong, output that could not be masked is withheld.
      Object.assign(update, { content: [], details: undefined, structuredContent: undefined });
    }
  }

  /** For what had no `tool_result` of ours: other extensions' messages and refusals, and what they add after us. */
  async ofMessage(message: Message): Promise<{ message: Message } | undefined> {
    if (message.role !== "toolResult" && message.role !== "custom") return undefined;
    const { content, details } = message;
    const isDone = (part: unknown): boolean => part === undefined || (isObject(part) && this.#done.has(part));
    const parts: unknown[] = [details, ...(typeof content === "string" ? [content] : content)];
    if (parts.every(isDone)) return undefined;

    const unseen = parts.map((part) => (isDone(part) ? undefined : part));
    const masked = await this.#mask<unknown[] | string>(unseen, undefined, (withheld) => withheld);
    if (masked === unseen) return undefined;
    if (typeof masked === "string") {
      return { message: { ...message, content: [{ type: "text", text: masked }], details: undefined } };
    }
    const [newDetails, ...newContent] = parts.map((part, at) => masked[at] ?? part);
    const replaced = { details: newDetails, content: typeof content === "string" ? newContent[0] : newContent };
    return { message: { ...message, ...replaced } as Message };
  }

  /** Pi records the output of the user's `!` with no event, so it is masked as it comes, in whole lines. */
  ofOperations(operations: BashOperations): BashOperations {
    if (!this.#activeStage()) return operations;
    const exec: BashOperations["exec"] = async (command, cwd, options) => {
      const decoder = new StringDecoder();
      let held = "";
      let passed = Promise.resolve();
      const pass = (length: number): void => {
        const text = held.slice(0, length);
        held = held.slice(length);
        if (text) passed = passed.then(async () => options.onData(Buffer.from(await this.ofText(text))));
      };
      const onData = (chunk: Buffer): void => {
        held += decoder.write(chunk);
        pass(completeLength(held));
      };
      try {
        return await operations.exec(command, cwd, { ...options, onData });
      } finally {
        held += decoder.end();
        pass(held.length);
        await passed;
      }
    };
    return { exec };
  }

  #mask<Data>(data: Data, call: ToolCall | undefined, withheld: (notice: string) => Data): Promise<Data> {
    return this.#orWithheld(async (stage) => (await stage?.mask?.(data, call)) ?? data, withheld);
  }

  async #orWithheld<Data>(
    mask: (stage: Stage | undefined) => Promise<Data>,
    withheld: (notice: string) => Data,
  ): Promise<Data> {
    try {
      return await mask(this.#activeStage());
    } catch (error) {
      // The error's message could quote the output.
      const cause = errorCode(error) ?? (error instanceof Error ? error.name : "an error");
      return withheld(`pi-tether withheld this output, because masking its secrets failed (${cause}). Tell the user.`);
    }
  }

  #activeStage(): Stage | undefined {
    const stage = this.#findStage();
    return stage?.isActive(this.#ctx) ? stage : undefined;
  }
}

const isObject = (value: unknown): value is object => typeof value === "object" && value !== null;

/** Pi's `bash` begins with such an update. */
const isBlank = (update: object): boolean =>
  Object.values(update).every((part) => part === undefined || (Array.isArray(part) && part.length === 0));

/** Up to the last line break, or to a key that has begun and not ended, whose lines say nothing by themselves. */
function completeLength(text: string): number {
  if (text.length > LONGEST_HELD) return text.length;
  const keyStart = text.lastIndexOf("-----BEGIN ");
  if (keyStart > text.lastIndexOf("-----END ")) return keyStart;
  return Math.max(text.lastIndexOf("\n"), text.lastIndexOf("\r")) + 1;
}
