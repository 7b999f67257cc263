import { createRequire } from "node:module";
import { dirname } from "node:path";

/** The folder that holds this package, whether this code runs from `src` or from `dist`. */
export const packageRoot: string = dirname(createRequire(import.meta.url).resolve("pi-tether/package.json"));
