/** What programs import, by its name in dist: its source, and how its file gets at the bundled code. */
export const PUBLIC_MODULES = {
  index: { source: "src/index.ts", from: 'requireBundle("supervisor")' },
  automode: { source: "src/extensions/automode.ts", from: 'requireBundle("extensions").automodeModule()' },
  launcher: { source: "src/launcher/index.ts", from: 'requireBundle("extensions").launcherModule()' },
};
