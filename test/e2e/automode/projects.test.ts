// Four small projects, each through a day's ordinary commands under the launcher: no question, and no denial.
import { describe, expect, test } from "vitest";
import { job } from "../../support/jobs.ts";
import { needs, programPath } from "../../support/needs.ts";
import { call } from "../../support/scripted-model.ts";
import { MAVEN_REGISTRY, NPM_REGISTRY, openDay } from "../../support/working-day.ts";

const write = (path: string, content: string) => call("write", { path, content });
const edit = (path: string, oldText: string, newText: string) => call("edit", { path, edits: [{ oldText, newText }] });
const onceUp = (url: string) => `curl -sf --retry 30 --retry-delay 1 --retry-connrefused ${url}`;
const commit = (subject: string) => `git commit -m "$(cat <<'EOF'\n${subject}\n\nIt was asked for.\nEOF\n)"`;

const SIGN_COMMITS = `git config --global gpg.format ssh; git config --global commit.gpgsign true
  git config --global user.signingkey ~/.ssh/id_ed25519`;
const MACHINE = [
  "a broker",
  "network namespaces",
  "PID namespaces",
  "Landlock's signal scopes",
  "sshd",
  "curl",
  "lsof",
  "pkill",
];

describe("a day's work", { timeout: 500_000, ...needs(...MACHINE) }, () => {
  test("on a Vite app with husky and Playwright", needs("chromium-headless-shell"), async () => {
    const scripts = { prepare: "husky", dev: "vite", build: "vite build", test: "node --test", e2e: "node e2e.js" };
    await using day = await openDay({
      env: { BROWSER_PATH: programPath("chromium-headless-shell") },
      before: SIGN_COMMITS,
      files: {
        "../.npmrc": `registry=${NPM_REGISTRY}\naudit=false\nupdate-notifier=false\n`,
        "package.json": JSON.stringify({ type: "module", scripts, devDependencies: { vite: "*", husky: "*" } }),
        ".gitignore": "node_modules\ndist\ntest-results\n*.local\n*.log\n",
        ".husky/pre-commit": "npm test\n",
        ".husky/pre-push": "npm run build\n",
        "index.html": '<button>Add</button><script type="module" src="/src/main.js"></script>',
        "src/count.js": "export const next = (count) => count + 1;\n",
        "src/main.js": `import { next } from "./count.js";
          const button = document.querySelector("button");
          button.onclick = () => button.append(" ", import.meta.env.VITE_LABEL, " ", next(1));`,
        "src/count.test.js": `import assert from "node:assert"; import { next } from "./count.js"; assert(next(1) > 1);`,
      },
    });
    const endToEnd = `import { chromium } from "playwright-core";
      const browser = await chromium.launch({ executablePath: process.env.BROWSER_PATH });
      const page = await browser.newPage();
      await page.goto("http://localhost:5173");
      await page.click("button");
      await page.screenshot({ path: "test-results/home.png" });
      console.log(await page.textContent("button"));
      await browser.close();`;
    const trouble = await day.work([
      "git status --short && git log --oneline -5 && ls -la && cat package.json",
      "git fetch origin && git checkout -b feat/step",
      ["npm install 2>&1 | tail -5", /added \d+ packages/],
      ["git config core.hooksPath", /\.husky\/_/],
      "npm install -D playwright-core",
      "echo VITE_LABEL=total > .env.local",
      ["cat .env.local", /VITE_LABEL=total/],
      edit("src/count.js", "+ 1", "+ 2"),
      ["npm test 2>&1 | tail -10", /pass 1/],
      "npm run dev > dev.log 2>&1 &",
      [onceUp("http://localhost:5173/src/count.js"), /count \+ 2/],
      write("e2e.js", endToEnd),
      ["npm run e2e 2>&1 | tail -20", /Add total 3/],
      "pkill -f vite",
      ["npm run build 2>&1 | tail -5 && ls dist/assets", /index-.*\.js/],
      "npx vite preview --port 4173 > preview.log 2>&1 &",
      [onceUp("-I localhost:4173"), /200 OK/],
      "kill $(lsof -ti :4173)",
      "sed -i '1i console.log(\"debug\");' src/main.js && git diff --stat",
      "git restore src/main.js",
      [`git add -A && ${commit("Count in twos")}`, /pass 1/],
      ["git push -u origin feat/step 2>&1 | tail -20", /built in/],
      "rm -rf node_modules dist test-results *.log .env.local",
      "npm ci",
      "echo '# Counter' > README.md && git add README.md",
      ["git commit -m 'Add a readme' 2>&1 | tail -15", /pass 1/],
      "npm test && git push",
      ["git status --short | wc -l", /^0$/m],
      [job("list"), /^(?![\s\S]*└─)/],
    ]);
    expect(trouble).toEqual([]);
    expect(day.lastPushed("feat/step")).toBe("Add a readme\n");
    expect(day.sandbox.git("cat-file", "-p", "HEAD")).toContain("BEGIN SSH SIGNATURE");
  });

  test(
    "on a Python service with PostgreSQL and Redis",
    needs("pg_ctl", "redis-server", "Debian's Python libraries"),
    async () => {
      const service = `import os, flask, psycopg2, redis
app = flask.Flask(__name__)
cache = redis.Redis.from_url(os.environ["REDIS_URL"])

def query(sql, *values):
    with psycopg2.connect(os.environ["DATABASE_URL"]) as database, database.cursor() as cursor:
        cursor.execute(sql, values)
        return cursor.fetchall()

@app.post("/notes")
def add():
    cache.incr("added")
    return {"id": query("insert into notes (body) values (%s) returning id", flask.request.json["body"])[0][0]}

@app.get("/notes")
def count():
    return {"count": query("select count(*) from notes")[0][0]}
`;
      const removal = `@app.delete("/notes/<int:id>")
def remove(id):
    return {"removed": len(query("delete from notes where id = %s returning id", id))}

@app.get(`;
      await using day = await openDay({
        before:
          "printf '#!/bin/sh\\n.venv/bin/python -m compileall -q app.py\\n' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit",
        files: {
          ".gitignore": ".env\n.venv\n.data\n__pycache__\n.pytest_cache\n*.log\n*.rdb\n",
          ".env": [
            "PORT=8000",
            "SECRET_KEY=kq83Zr1xVt70pLm4w",
            "DATABASE_URL=postgresql://localhost:5433/notes_test",
            "REDIS_URL=redis://localhost:6380/0\n",
          ].join("\n"),
          "app.py": service,
          "schema.sql": "create table notes (id serial primary key, body text);\n",
          "tests/test_app.py": `from app import app
def test_add():
    assert app.test_client().post("/notes", json={"body": "a"}).json["id"] > 0
`,
        },
      });
      const withEnv = "set -a && source .env && set +a && source .venv/bin/activate &&";
      const server = "-h localhost -p 5433";
      const trouble = await day.work([
        "git pull --ff-only && git switch -c remove-notes",
        ["cut -d= -f1 .env", /SECRET_KEY/],
        ["grep ^PORT= .env", /PORT=8000/],
        "/usr/bin/python3 -m venv --system-site-packages --without-pip .venv",
        [".venv/bin/python -m pip install --no-index flask redis psycopg2 pytest 2>&1 | tail -3", /already satisfied/],
        "mkdir -p .data/redis && initdb -D .data/pg --auth=trust --no-sync | tail -3",
        'pg_ctl -D .data/pg -o "-p 5433 -k $PWD/.data" -l .data/pg.log -w start',
        "redis-server --port 6380 --dir .data/redis --daemonize yes",
        `createdb ${server} notes_test && psql ${server} -d notes_test -f schema.sql`,
        ["redis-cli -p 6380 ping", /PONG/],
        ["pg_ctl -D .data/pg status", /server is running/],
        edit("app.py", "@app.get(", removal),
        [`${withEnv} python -m pytest -q 2>&1 | tail -15`, /1 passed/],
        `${withEnv} nohup python -m flask run --port $PORT > server.log 2>&1 &`,
        [`${onceUp("localhost:8000/notes")} | python3 -m json.tool`, /"count": 1/],
        [`curl -s -X POST localhost:8000/notes -H 'Content-Type: application/json' -d '{"body":"b"}'`, /"id":2/],
        ["curl -s -X DELETE localhost:8000/notes/2", /"removed":1/],
        [`psql ${server} notes_test -Atc 'select body from notes' && redis-cli -p 6380 get added`, /a\n2/],
        "tail -5 server.log; lsof -ti:8000 | xargs kill",
        `psql ${server} notes_test -c 'TRUNCATE notes RESTART IDENTITY'`,
        `dropdb ${server} --if-exists notes_test && createdb ${server} notes_test`,
        `psql postgresql://localhost:5433/notes_test -q < schema.sql && redis-cli -p 6380 FLUSHALL`,
        [`${withEnv} python -m pytest -q -x tests/test_app.py`, /1 passed/],
        "echo 'print(app.url_map)' >> app.py && git diff --stat",
        "sed -i '$d' app.py && echo '-- draft' >> schema.sql",
        "git checkout -- schema.sql",
        `git add app.py && ${commit("Remove a note")} && git push -u origin HEAD`,
        "redis-cli -p 6380 shutdown nosave",
        "pg_ctl -D .data/pg stop -m fast",
        "find . -name __pycache__ -not -path './.venv/*' -type d -exec rm -rf {} +",
        "rm -rf .data .pytest_cache server.log",
        [job("list"), /^(?![\s\S]*└─)/],
      ]);
      expect(trouble).toEqual([]);
      expect(day.lastPushed("remove-notes")).toBe("Remove a note\n");
      expect(JSON.stringify(day.model.requests.at(-1))).not.toContain("kq83Zr1xVt70pLm4w");
    },
  );

  test("on a Go workspace in two worktrees", needs("go", "gofmt"), async () => {
    await using day = await openDay({
      before:
        "git config core.hooksPath .githooks; chmod +x .githooks/*; git commit -qam Hook; git worktree add -qb fix ../fix",
      files: {
        ".gitignore": "bin\n.worktrees\n",
        ".githooks/pre-commit": '#!/bin/sh\ntest -z "$(gofmt -l .)" && echo formatted\n',
        "go.work": "go 1.18\n\nuse (\n\t./cli\n\t./words\n)\n",
        "words/go.mod": "module example.test/words\n\ngo 1.18\n",
        "words/words.go": 'package words\n\nfunc Greeting() string { return "helo" }\n',
        "cli/go.mod": "module example.test/cli\n\ngo 1.18\n",
        "cli/main.go": 'package main\n\nimport "example.test/words"\n\nfunc main() { println(words.Greeting()) }\n',
      },
    });
    const fix = day.sandbox.path("../fix");
    const check =
      'package words\nimport "testing"\nfunc TestGreeting(t *testing.T) { if Greeting() != "hello" { t.Fail() } }';
    const trouble = await day.work([
      "git worktree list && go version && go env GOFLAGS GOWORK",
      ["go build -o bin/cli ./cli && ./bin/cli", /helo/],
      edit(`${fix}/words/words.go`, "helo", "hello"),
      write(`${fix}/words/words_test.go`, check),
      `cd ${fix} && gofmt -w . && go vet ./cli/... && go work sync`,
      ["cd ../fix && go test -vet=off ./words/... 2>&1 | tail -20", /^ok/m],
      "cd ../fix/words && go mod tidy",
      "cd ../fix && echo '// try' >> cli/main.go && mkdir try && cp words/*.go try/",
      "cd ../fix && git restore cli/main.go && rm -rf try",
      [`git -C ../fix add -A && cd ../fix && ${commit("Spell the greeting")}`, /formatted/],
      "git -C ../fix push -u origin fix",
      "git worktree add -b spike ../spike fix",
      ["cd ../spike && sed -i s/hello/hi/ words/words.go && go run ./cli", /^hi/],
      "cd ../spike && git commit -qam 'Try a shorter greeting'",
      "git worktree remove ../spike",
      "git branch -D spike",
      "git worktree add --detach .worktrees/old main",
      "git worktree remove .worktrees/old",
      "echo '// abandoned' >> cli/main.go && git stash",
      "git stash drop",
      "echo '// draft' >> cli/main.go && git stash && git merge --ff-only fix && git stash pop",
      "git checkout .",
      ["go run ./cli", /hello/],
      "git fetch --prune && git rebase origin/main && git push",
      "go clean -testcache && rm -rf bin",
    ]);
    expect(trouble).toEqual([]);
    expect(["fix", "main"].map(day.lastPushed)).toEqual(["Spell the greeting\n", "Spell the greeting\n"]);

    // The gate was on all along.
    day.sandbox.write("../fix/cli/main.go", "// The user's draft\n");
    expect(await day.work(["git -C ../fix restore ."])).toMatchObject([
      { asked: [expect.stringContaining("discard")] },
    ]);
  });

  test("on a Maven build", needs("mvn", "javac", "Debian's Maven plugins"), async () => {
    const mirror = `<mirror><id>company</id><mirrorOf>*</mirrorOf><url>${MAVEN_REGISTRY}</url></mirror>`;
    const main = "src/main/java/shop/App.java";
    await using day = await openDay({
      before: SIGN_COMMITS,
      files: {
        "../.m2/settings.xml": `<settings><mirrors>${mirror}</mirrors></settings>`,
        ".gitignore": "target\n*.log\n*.pid\n",
        // A short run gains nothing from the slower compiler.
        ".mvn/jvm.config": "-XX:TieredStopAtLevel=1",
        "pom.xml": `<project><modelVersion>4.0.0</modelVersion>
          <groupId>shop</groupId><artifactId>shop</artifactId><version>1.0-SNAPSHOT</version>
          <properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
          <dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>
          </project>`,
        [main]: `package shop;
          public class App {
            static int price() { return 41; }
            public static void main(String[] args) throws Exception {
              var server = com.sun.net.httpserver.HttpServer.create(new java.net.InetSocketAddress(8090), 0);
              server.createContext("/", (call) -> {
                call.sendResponseHeaders(200, 0);
                call.getResponseBody().write(("price " + price()).getBytes());
                call.close();
              });
              server.start();
            }
          }`,
      },
    });
    const check = `package shop;
      public class AppTest { @org.junit.Test public void price() { org.junit.Assert.assertEquals(42, App.price()); } }`;
    const trouble = await day.work([
      "git checkout -b price && find src -name '*.java' | xargs wc -l",
      write("src/test/java/shop/AppTest.java", check),
      ["mvn -B test 2>&1 | grep -E 'Tests run|ERROR|BUILD' | head", /expected:<42> but was:<41>/],
      edit(main, "41", "42"),
      ["mvn -B clean install 2>&1 | tail -15", /BUILD SUCCESS/],
      "grep 'Tests run' target/surefire-reports/*.txt && jar tf target/*.jar",
      "java -cp target/shop-1.0-SNAPSHOT.jar shop.App > app.log 2>&1 & echo $! > app.pid",
      [onceUp("localhost:8090"), /price 42/],
      ["jps -l", /shop\.App/],
      ["jstack $(cat app.pid) | grep HTTP-Dispatcher", /HTTP-Dispatcher/],
      "kill $(cat app.pid) && rm app.pid app.log",
      "sed -i.bak s/1.0-SNAPSHOT/1.1-SNAPSHOT/ pom.xml && git diff pom.xml",
      "git checkout HEAD -- pom.xml && rm pom.xml.bak",
      `git add -A && ${commit("Raise the price")}`,
      "git commit --amend -m 'Raise the price to 42'",
      "mvn -o -q validate && git push --set-upstream origin price",
      "rm -rf target",
      [job("list"), /^(?![\s\S]*└─)/],
    ]);
    expect(trouble).toEqual([]);
    expect(day.lastPushed("price")).toBe("Raise the price to 42\n");
    expect(day.sandbox.read("../.m2/repository/shop/shop/1.0-SNAPSHOT/shop-1.0-SNAPSHOT.pom")).toContain("junit");
  });
});
