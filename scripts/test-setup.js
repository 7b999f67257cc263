// Pi loads the bundles in dist, so they must match the source before any test starts.
export default async function setup() {
  await import("./bundle.js");
}
