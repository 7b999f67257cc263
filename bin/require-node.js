// Runs before anything that an old Node could not parse.
export function requireNode(program) {
  const [major, minor] = process.versions.node.split(".").map(Number);
  if (major > 22 || (major === 22 && minor >= 19)) return;
  console.error(`${program}: Node ${process.versions.node} is too old, so install Node 22.19 or newer, as Pi needs.`);
  process.exit(1);
}
