import { type ParserPlugin, parse } from "@babel/parser";
import type { BinaryExpression, LogicalExpression, Node } from "@babel/types";
import { messageOf } from "../../../../common/text.ts";
import { AdlcError } from "../../../errors.ts";
import { hasTokenMutants, tokenMutantsOf } from "./token-mutants.ts";

export interface Mutant {
  line: number;
  operator: string;
  /** The span of the source that `text` replaces. */
  start: number;
  end: number;
  text: string;
}

const INVERSES: Record<string, string> = { "===": "!==", "==": "!=", "<": ">=", ">": "<=" };
for (const [operator, inverse] of Object.entries(INVERSES)) INVERSES[inverse] = operator;

const IMPORT_OR_TYPE =
  /^(?:ImportDeclaration|TS(?:TypeAnnotation|TypeAlias\w+|Interface\w+|TypeParameter\w*|\w+Type|Declare\w+))$/;

/** Imports, types and what is marked `declare` do nothing that a test could observe. */
const isInert = (node: Node): boolean => IMPORT_OR_TYPE.test(node.type) || ("declare" in node && node.declare === true);

/** Syntax that Node or TypeScript takes, and Babel only when it is asked. */
const NEWER_SYNTAX: ParserPlugin[] = ["decoratorAutoAccessors", "deferredImportEvaluation", "sourcePhaseImports"];
/** Babel reads one style at a time, and each takes spellings that the other refuses. */
const DECORATOR_STYLES: ParserPlugin[] = ["decorators", "decorators-legacy"];

/** Every small break of a file, in the order of the source. */
export function mutantsOf(path: string, source: string): Mutant[] {
  if (hasTokenMutants(path)) return tokenMutantsOf(path, source);
  const mutants: Mutant[] = [];
  const pending: Node[] = [parseProgram(path, source)];
  for (const node of pending) {
    if (isInert(node)) continue;
    const mutant = mutate(node, source);
    if (mutant && mutant.text !== source.slice(mutant.start, mutant.end)) mutants.push(mutant);
    for (const child of Object.values(node).flat()) if (typeof child?.type === "string") pending.push(child);
  }
  return mutants.sort((a, b) => a.start - b.start);
}

function parseProgram(path: string, source: string): Node {
  const errors: unknown[] = [];
  for (const decorators of DECORATOR_STYLES) {
    const plugins = [...languageOf(path), ...NEWER_SYNTAX, decorators];
    try {
      return parse(source, { sourceType: "unambiguous", errorRecovery: true, attachComment: false, plugins }).program;
    } catch (error) {
      errors.push(error);
    }
  }
  throw new AdlcError("UNPARSABLE_SOURCE", `${path} cannot be parsed: ${messageOf(errors[0])}`);
}

function languageOf(path: string): ParserPlugin[] {
  // In a .ts file, `<T>x` is a cast and no element.
  if (path.endsWith("ts")) return ["typescript"];
  return path.endsWith("tsx") ? ["typescript", "jsx"] : ["jsx"];
}

type Mutations = { [Kind in Node as Kind["type"]]?: (node: Kind, source: string) => Mutant | undefined };

const MUTATIONS: Mutations = {
  BinaryExpression(node, source) {
    const inverse = INVERSES[node.operator];
    return inverse ? swapSign("invert-comparison", node, inverse, source) : undefined;
  },
  LogicalExpression(node, source) {
    if (node.operator === "??") return undefined;
    return swapSign("logic-swap", node, node.operator === "&&" ? "||" : "&&", source);
  },
  BooleanLiteral: (node) => replace("bool-flip", node, String(!node.value)),
  NumericLiteral: (node) =>
    node.value + 1 === node.value ? undefined : replace("off-by-one", node, `${node.value + 1} `),
  ReturnStatement(node) {
    if (!node.argument || node.argument.type === "NullLiteral") return undefined;
    return replace("null-return", node, "return null;");
  },
  ArrowFunctionExpression: ({ body }) =>
    body.type === "BlockStatement" ? undefined : replace("null-return", body, "null"),
  IfStatement({ test }, source) {
    // Inverting the comparison already negates such a guard.
    if (test.type === "BinaryExpression" && test.operator in INVERSES) return undefined;
    return replace("negate-guard", test, `!(${textOf(test, source)})`);
  },
  ArrayExpression(node, source) {
    const kept = node.elements.slice(0, -1).map((element) => (element ? `${textOf(element, source)},` : ","));
    return node.elements.length > 0 ? replace("array-shrink", node, `[${kept.join(" ")}]`) : undefined;
  },
  ConditionalExpression: ({ test }, source) => replace("ternary-swap", test, ` !(${textOf(test, source)})`),
};

function mutate(node: Node, source: string): Mutant | undefined {
  const mutation = MUTATIONS[node.type] as typeof mutate | undefined;
  return mutation?.(node, source);
}

const textOf = ({ start, end }: Node, source: string): string => source.slice(start ?? 0, end ?? 0);

function replace(operator: string, { start, end, loc }: Node, text: string): Mutant {
  return { line: loc?.start.line ?? 0, operator, start: start ?? 0, end: end ?? 0, text };
}

function swapSign(operator: string, node: BinaryExpression | LogicalExpression, sign: string, source: string): Mutant {
  const [start, end] = [node.left.end ?? 0, node.right.start ?? 0];
  const gap = source.slice(start, end).replace(/\/\*[\s\S]*?\*\/|\/\/.*/g, " ");
  return { ...replace(operator, node.right, gap.replace(node.operator, sign)), start, end };
}
