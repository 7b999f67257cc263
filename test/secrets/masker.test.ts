// Every value here is made up.
import { createHash, generateKeyPairSync } from "node:crypto";
import { rmSync } from "node:fs";
import { inspect } from "node:util";
import { expect, test } from "vitest";
import { Masker } from "../../src/secrets/masker.ts";
import { createSandbox } from "../support/sandbox.ts";

const KEY = "q7Zr2LmX9vKd4TbW8nYc3HsF";
const PEM = generateKeyPairSync("rsa", { modulusLength: 1024 })
  .privateKey.export({ type: "pkcs8", format: "pem" })
  .toString();
const PEM_LINES = PEM.split("\n").slice(1, -2);

function maskerOf(files: Record<string, string> = {}) {
  using sandbox = createSandbox({ files, git: false });
  const masker = new Masker(sandbox.workspace, sandbox.home);
  masker.files.refresh();
  return (text: string) => masker.maskAtOnce(text);
}

test.each([
  [".env", "A_TOKEN=pale-Green-door\n", "A_TOKEN"],
  [".env", '\uFEFFexport A_TOKEN="pale-Green-door" # mine\r\n', "A_TOKEN"],
  [".env", "A_TOKEN = pale-Green-door  \r\nB=1", "A_TOKEN"],
  [".env", "A=1\rA_TOKEN=pale-Green-door\rB=1", "A_TOKEN"],
  [".env", "# A_TOKEN=pale-Green-door\n", "A_TOKEN"],
  ["a/b/prod.env", 'A_TOKEN="first line here\npale-Green-door"\n', "A_TOKEN"],
  [".env", "URL=redis://:pale%2DGreen-door@cache:6379\n", "URL"],
  [".env", "AZURE_STORAGE_KEY=pale-Green-door\n", "AZURE_STORAGE_KEY"],
  ["secrets.yaml", "db:\n  password: pale-Green-door\n", "password"],
  ["credentials.json", '{"client_secret":"pale-Green-door"}', "client_secret"],
  [".netrc", "machine a login b password pale-Green-door\n", ".netrc"],
  [".pgpass", "db:5432:*:app:pale-Green-door\n", ".pgpass"],
  ["secrets/db", "pale-Green-door\n", "db"],
  ["../.zshrc", "export A_TOKEN='pale-Green-door'\n", "A_TOKEN"],
])("learns from %s: %j", (path, text, name) => {
  expect(maskerOf({ [path]: text })("got pale-Green-door.")).toBe(`got [secret: ${name}].`);
});

test("a known value is masked however it is encoded, and wherever it starts", () => {
  const value = `p4"ss/w\\ö rd&'$9xQ+z7`;
  const mask = maskerOf({ ".env": `A_TOKEN=\`${value}\`` });
  const encodings = [
    value,
    JSON.stringify(value).slice(1, -1),
    encodeURIComponent(value),
    new URLSearchParams({ a: value }).toString().slice(2),
    value.replaceAll("'", "'\\''"),
    Buffer.from(value).toString("hex"),
  ];
  for (let indent = 0; indent < 12; indent++) {
    const lead = " ".repeat(indent);
    for (const encoded of encodings) expect(mask(`${lead}${encoded};`)).toBe(`${lead}[secret: A_TOKEN];`);
    const wrapped = Buffer.from(`${lead}${value}`).toString("base64").replace(/.{20}/g, "$&\n");
    expect(mask(wrapped)).toMatch(/^(?:ICAg)*.{0,4}(?:\n?\[secret: A_TOKEN\])+\n?.{0,3}\n?$/);
  }
});

test("a value that was cut shows at most seven characters", () => {
  const mask = maskerOf({ ".env": `STRIPE=${KEY}` });
  for (let length = 8; length < KEY.length; length++) {
    expect(mask(`a ${KEY.slice(0, length)}... [truncated]`)).toBe("a [secret: STRIPE]... [truncated]");
    expect(mask(`${KEY.slice(-length)} b`)).toBe("[secret: STRIPE] b");
  }
});

test("a short or plain password is masked beside its name only", () => {
  const mask = maskerOf({ ".env": "DB_PASSWORD=orange\n" });
  expect(mask("{ DB_PASSWORD: 'orange' } is an orange")).toBe("{ DB_PASSWORD: '[secret: DB_PASSWORD]' } is an orange");
});

const WAYS_TO_PRINT: Record<string, (value: string) => string> = {
  JSON: (value) => JSON.stringify(value).slice(1, -1),
  "JSON inside JSON": (value) => JSON.stringify(JSON.stringify(value).slice(1, -1)).slice(1, -1),
  "console.log": (value) => inspect(value).slice(1, -1),
  "single quotes": (value) => value.replaceAll("\\", "\\\\").replaceAll("'", "\\'"),
  "a shell's quotes": (value) => value.replaceAll("'", "'\\''"),
  "a URL": encodeURIComponent,
};

test.each(Object.entries(WAYS_TO_PRINT))("a value of any length is masked after its name in %s", (_how, print) => {
  for (const value of ["k9\\Zq2", 'k8"Zq3', "k7'Z\\q\"", "k6 Zq\\", 'k5\\Zq"-pale-Green', "k4\\Z'q\"-pale-Green"]) {
    const mask = maskerOf({ ".env": `DB_PASSWORD=\`${value}\`\n` });
    expect(mask(`DB_PASSWORD -> ${print(value)};`)).toBe("DB_PASSWORD -> [secret: DB_PASSWORD];");
  }
});

test.each(["hex", "base64", "base64url"] as const)("a short password is masked after its name in %s", (encoding) => {
  const mask = maskerOf({ ".env": "DB_PASSWORD=k9?Zq2~\n" });
  expect(mask(`DB_PASSWORD -> ${Buffer.from("k9?Zq2~").toString(encoding)};`)).toBe(
    "DB_PASSWORD -> [secret: DB_PASSWORD];",
  );
});

test.each([
  ["as it is", PEM],
  ["by grep -n", PEM.replace(/^(?=.)/gm, "keys/a.txt:12:")],
  ["by cat -n", PEM.replace(/^(?=.)/gm, "    12\t")],
  ["in a diff with CRLF", PEM.replace(/^(?=.)/gm, "-").replaceAll("\n", "\r\n")],
  ["in JSON", JSON.stringify({ a: PEM })],
  ["without its start", PEM.slice(100)],
  ["without its end", PEM.slice(0, 400)],
])("a private key that nobody told of is masked %s", (_how, text) => {
  const masked = maskerOf()(text);
  expect(PEM_LINES.filter((line) => masked.includes(line.slice(0, 12)))).toEqual([]);
  expect(masked.split("\n")).toHaveLength(text.split("\n").length);
});

test("one line of a known key is masked", () => {
  for (const files of [{ "a.pem": PEM }, { ".env": `SIGNING_KEY=${JSON.stringify(PEM)}` }]) {
    expect(maskerOf(files)(`7: ${PEM_LINES[5]}`)).toMatch(/^7: \[secret: [\w ]+\]$/);
  }
});

test.each([
  [`export SERVICE_TOKEN=${KEY}`, KEY],
  [`  "clientSecret": "${KEY}",`, KEY],
  [`root 12 node server.js --api-key ${KEY} --port 1`, KEY],
  [`root 12 mysql -u app -p${KEY}`, KEY],
  [`> Authorization: Bearer ${KEY}`, KEY],
  [`GET /a?access_token=${KEY}&b=1`, KEY],
  [`{"text":"A_TOKEN=${KEY}\\nPORT=1"}`, KEY],
  [`found ghp_${KEY}`, `ghp_${KEY}`],
  [`https://${KEY}@host/a.git`, KEY],
  ["AKIAJ4Q7ZR2LMX9VKD4T", "AKIAJ4Q7ZR2LMX9VKD4T"],
  ["mongodb+srv://app:blue-Horse@cluster/a", "blue-Horse"],
  ["DB_PASSWORD=Summer2031", "Summer2031"],
])("recognises the secret in %j", (text, value) => {
  expect(maskerOf()(text).replace(/\[secret: [^\]]+\]/, "…")).toBe(text.replace(value, "…"));
});

test("leaves alone what is no secret", () => {
  const env = `PORT=3000\nNODE_ENV=production\nDB_PASSWORD=postgres\nAPI_KEY=your-api-key-here\nJWT_SECRET=changeme
TOKEN_TTL=3600\nAUTH_DOMAIN=shop.firebaseapp.com\nSIGNING_KEY=./keys/signing\nDATABASE_URL=postgres://postgres:postgres@localhost:5432/app\nNEXT_PUBLIC_KEY=${KEY}\n`;
  const text = `${env}"integrity": "sha512-${createHash("sha512").digest("base64")}",
commit ${createHash("sha1").digest("hex")}
const token = await getAccessTokenV2(oauth2Client);
this._passThroughOptions = !!passThrough;
gpg --recv-keys ${createHash("sha1").digest("hex").toUpperCase()}
Sec-WebSocket-Key: ${createHash("md5").digest("base64")}
let apiKey=apiKey===void 0,A_TOKEN="x-ec2-metadata-token",b={PassThrough:PassThrough2,keys:"ctrl+alt+]"};
"token-plan.json": "${KEY}",
password: process.env.DB2_PASSWORD_V2,
url = \`postgres://\${user}:\${password}@host\`; // http://localhost:3000/@scope
if (pem.startsWith("-----BEGIN PRIVATE KEY-----")) return "ghp_xxxxxxxxxxxxxxxxxxxxxxxx";`;
  expect(maskerOf({ ".env": env, ".env.example": "A_TOKEN=getAccessTokenV2" })(text)).toBe(text);
});

test("follows files that appear, change and go, and remembers their old values", () => {
  using sandbox = createSandbox({ git: false });
  const masker = new Masker(sandbox.workspace, sandbox.home);
  for (const value of ["first-Value-of-it", "other-Value-of-it"]) {
    masker.files.refresh();
    sandbox.write("a/.env", `A_TOKEN=${value}`);
  }
  masker.files.refresh();
  rmSync(sandbox.path("a"), { recursive: true });
  masker.files.refresh();
  expect(masker.maskAtOnce("first-Value-of-it other-Value-of-it")).toBe("[secret: A_TOKEN] [secret: A_TOKEN]");
});

test("masks a copy of nested data, and names what it hid", async () => {
  const masker = new Masker("/nonexistent", "/nonexistent");
  masker.learnEnvironment({ A_TOKEN: KEY, PATH: "/bin" }, []);
  const data = Object.freeze({ list: [1, { [KEY]: KEY }], url: new URL(`http://a/${KEY}`), plain: ["/bin"] });
  const masked = await masker.mask(data, async () => new Set());
  const mask = "[secret: A_TOKEN]";
  expect(masked.data).toEqual({ list: [1, { [mask]: mask }], url: `http://a/${mask}`, plain: ["/bin"] });
  expect([...masked.names]).toEqual(["A_TOKEN"]);
});
