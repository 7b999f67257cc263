export { firstCopyOnly } from "./first-copy.ts";
export { superviseBash } from "./supervise-bash.ts";
