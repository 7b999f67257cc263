import type { Decision, PolicyContext } from "./types.ts";

const ask = (part: string): Decision => ({
  verdict: "ask",
  findings: [{ verdict: "ask", harm: "unreadable", part, reason: "It was not read." }],
  reason: "It was not read.",
  secret: false,
  unread: true,
  canWrite: true,
  destroys: [],
  credentials: [],
  onlySignalsOwn: false,
  rules: [],
  unfenced: false,
  proposal: [],
});

export const decideCommand = async (command: string, _context: PolicyContext): Promise<Decision> => ask(command);

export const decideFile = (_tool: string, path: string, _context: PolicyContext): Decision => ask(path);

export const decideOtherTool = (tool: string, _context: PolicyContext): Decision => ask(tool);
