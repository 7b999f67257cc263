import { isWithin, resolveExisting } from "../common/files.ts";
import { worktreeRoot } from "../git/repository.ts";
import { alternativesOf, isKnown } from "../shell/holes.ts";
import { statOf } from "../shell/paths.ts";
import { isAmong, words } from "../shell/tables.ts";
import { spellingOf } from "../shell/wildcards.ts";
import type { CommandCheck } from "./command-check.ts";
import { isScratch } from "./paths.ts";

const TOOLS_FOLDERS = `node_modules dist _build htmlcov .tmp .cache __pycache__ venv .venv .tox .nox .eggs .pytest_cache
  .mypy_cache .ruff_cache .hypothesis .ipynb_checkpoints .next .nuxt .output .svelte-kit .turbo .parcel-cache .vite .angular
  .astro .docusaurus .expo .gradle .dart_tool .build .nyc_output .stack-work dist-newstyle .zig-cache zig-out .terraform _site
  CMakeFiles DerivedData Pods storybook-static test-results playwright-report`;
const TOOLS_NAME =
  /\.(?:py[co]|\*?py\[\w+\]|o|a|so|class|log|tmp|bak|orig|rej|swp|pid|prof|tsbuildinfo|egg-info|gc(?:da|no|ov)|whl)$|~$|^(?:\.DS_Store|\.coverage.*|\.eslintcache|CMakeCache\.txt|a\.out|package-lock\.json|yarn\.lock|pnpm-lock\.yaml)$/;
/** People use these for their own work too, as in `src/output` and `world.map`. */
const LIKELY_FOLDER = /^(?:build|out|output|target|obj|coverage|te?mp|(?:cmake-)?build[-_].*)$/;
const LIKELY_FILE = /\.(?:obj|out|test|map|tgz)$/;
/** What a tool leaves in a folder that it fills. */
const BUILD_MARKS = words("CMakeCache.txt build.ninja CACHEDIR.TAG maven-status lcov.info project.assets.json");

/** Whether a path in the workspace is, by its name, something that a build or a tool makes again. */
export const isOutput = (path: string, workspace: string): boolean =>
  somePart(path, workspace, (name, part) => isToolsName(name) || LIKELY_FILE.test(name) || isLikelyFolder(name, part));

/** The same where git does not ignore it, so that a likely name is not enough. */
export function isSurelyOutput(path: string, workspace: string): boolean {
  const isMarked = (folder: string) => BUILD_MARKS.some((mark) => statOf(`${folder}/${mark}`));
  return somePart(path, workspace, (name, part) => isToolsName(name) || (LIKELY_FOLDER.test(name) && isMarked(part)));
}

const isToolsName = (name: string): boolean => isAmong(name, TOOLS_FOLDERS) || TOOLS_NAME.test(name);

const isLikelyFolder = (name: string, path: string): boolean => LIKELY_FOLDER.test(name) && !statOf(path)?.isFile();

/** Tries each name beneath the workspace, with the path that ends in it. */
function somePart(path: string, workspace: string, matches: (name: string, part: string) => boolean): boolean {
  if (!isWithin(workspace, path)) return false;
  const names = path.slice(workspace.length).split("/");
  return names.some((name, at) => matches(spellingOf(name), workspace + names.slice(0, at + 1).join("/")));
}

/** A repository in a temporary folder is a trial, unless it is a worktree of a real one. */
export function isThrowawayRepository(directory: string, { reading, context: { places } }: CommandCheck): boolean {
  const addsWorktree = reading.invocations.some(({ program, argv }) => program === "git" && argv.includes("worktree"));
  const isThrowaway = (folder: string) =>
    isScratch(folder, { ...places, writable: [] }) && !statOf(`${worktreeRoot(folder) ?? folder}/.git`)?.isFile();
  return (
    !addsWorktree &&
    alternativesOf(reading, directory).every((folder) => isKnown(folder) && isThrowaway(resolveExisting(folder)))
  );
}
