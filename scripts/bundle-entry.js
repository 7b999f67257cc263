// What dist/extensions.cjs exports: the four extensions, `pi-automode`, and two of the public modules.
// They share nearly all their code. Each is evaluated only when it is asked for.
export * from "../src/extensions/index.ts";
export { main } from "../src/launcher/cli.ts";
export const automodeModule = () => require("../src/extensions/automode.ts");
export const launcherModule = () => require("../src/launcher/index.ts");
