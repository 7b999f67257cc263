import { join } from "node:path";
import { gitBytes, gitFailure } from "./run.ts";
import { splitNames } from "./status.ts";

const MARKERS = `package.json deno.json pyproject.toml setup.py Cargo.toml go.mod pom.xml build.gradle build.gradle.kts
  Gemfile composer.json mix.exs *.csproj .pi/** .adlc/**`.split(/\s+/);
const FROM_MARKER = /\/(?:\.(?:pi|adlc)\/.*|[^/]+)$/s;
const MOST_PACKAGES = 500;

/** The folders beneath a repository's root in which git tracks a manifest, `.pi` or `.adlc`. The nearest come first. */
export async function packagesIn(root: string): Promise<string[]> {
  const pathspecs = MARKERS.map((name) => `:(glob)*/**/${name}`);
  const result = await gitBytes(["ls-files", "-z", "--", ...pathspecs], { cwd: root, maxOutputBytes: Infinity });
  if (!result.ok) throw gitFailure(result);
  const folders = new Set(splitNames(result.stdout).map((path) => path.replace(FROM_MARKER, "")));
  const byDepth = [...folders].sort((one, other) => one.split("/").length - other.split("/").length);
  return byDepth.slice(0, MOST_PACKAGES).map((folder) => join(root, folder));
}
