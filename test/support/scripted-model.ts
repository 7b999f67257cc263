// A stand-in for the model, served on loopback in OpenAI's streaming format.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import type { Sandbox } from "./sandbox.ts";

export type Call = { tool: string; input: object };
export type ModelRequest = { messages: { role: string; content: unknown }[]; tools?: { function: { name: string } }[] };
/** Text, one call, the calls of one message, or all that with a token count or an HTTP error. */
export type Reply =
  string | Call | Call[] | { text?: string; calls?: Call[]; promptTokens?: number; httpStatus?: number };
export type Step = Reply | ((request: ModelRequest) => Reply | Promise<Reply>);

export const CONTEXT_WINDOW = 200_000;
export const MODEL_KEY = "scripted-model-key";

export const call = (tool: string, input: object): Call => ({ tool, input });
export const bash = (command: string, timeout?: number): Call => call("bash", { command, timeout });

export type ScriptedModel = Awaited<ReturnType<typeof serveModel>>;

/** Serves the model and makes it the sandbox's default. Use with `await using`. */
export async function serveModel(sandbox: Sandbox, settings: object = {}) {
  let callCount = 0;
  const server = createServer(async (incoming, response) => {
    const request = (await json(incoming).catch(() => undefined)) as ModelRequest | undefined;
    if (!request) return;
    model.requests.push(request);
    const step = model.aside(request) ?? model.steps.shift() ?? model.fallback;
    const {
      text,
      calls = [],
      promptTokens = 100,
      httpStatus,
    } = expand(typeof step === "function" ? await step(request) : step);
    if (httpStatus) return void response.writeHead(httpStatus).end('{"error":{"message":"scripted failure"}}');
    const tool_calls = calls.map(({ tool, input }, index) => ({
      index,
      id: `call_${++callCount}`,
      type: "function",
      function: { name: tool, arguments: JSON.stringify(input) },
    }));
    const delta = { role: "assistant", content: text, ...(calls.length > 0 && { tool_calls }) };
    const chunk = {
      choices: [{ index: 0, delta, finish_reason: calls.length > 0 ? "tool_calls" : "stop" }],
      usage: { prompt_tokens: promptTokens, completion_tokens: 1, total_tokens: promptTokens + 1 },
    };
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const model = {
    /** Each request takes the next step, and `fallback` when there is none. */
    steps: [] as Step[],
    fallback: "Done." as Step,
    /** Answers a request that is no turn of the session, such as a reviewer's, and so takes no step. */
    aside: (_request: ModelRequest): Step | undefined => undefined,
    requests: [] as ModelRequest[],
    async [Symbol.asyncDispose]() {
      server.closeAllConnections();
      await once(server.close(), "close");
    },
  };
  const provider = {
    api: "openai-completions",
    baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    apiKey: MODEL_KEY,
    models: [{ id: "script", contextWindow: CONTEXT_WINDOW }],
  };
  sandbox.write(join(sandbox.agentDir, "models.json"), JSON.stringify({ providers: { scripted: provider } }));
  const defaults = { defaultProvider: "scripted", defaultModel: "script", retry: { enabled: false } };
  sandbox.write(join(sandbox.agentDir, "settings.json"), JSON.stringify({ ...defaults, ...settings }));
  return model;
}

function expand(reply: Reply) {
  if (typeof reply === "string") return { text: reply };
  if (Array.isArray(reply)) return { calls: reply };
  return "tool" in reply ? { calls: [reply] } : reply;
}
