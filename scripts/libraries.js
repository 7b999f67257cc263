/**
 * The libraries that `src` imports and `dist` holds. They are devDependencies, so that nobody installs them twice.
 * Those that are large and seldom needed each get a file of their own, which is read on first use.
 */
export const RARE_LIBRARIES = { "@babel/parser": "babel-parser", "markdown-it": "markdown-it", re2js: "re2js" };

export const LIBRARIES = [
  ...Object.keys(RARE_LIBRARIES),
  "dns-packet",
  "ignore",
  "p-map",
  "proxy-from-env",
  "strip-json-comments",
  "unbash",
  "zod",
];
