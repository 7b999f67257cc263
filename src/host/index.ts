export { superviseBash } from "./supervise-bash.ts";
