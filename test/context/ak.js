#!/usr/bin/env node
// A stand-in for `ak`. It logs each call, then acts as the plan in $AK_PLAN says for that command.
import { spawn } from "node:child_process";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const argv = process.argv.slice(2);
const planFile = process.env.AK_PLAN;
const plan = JSON.parse(readFileSync(planFile, "utf8"));
const { stdout, exit = 0, waitFor, leave } = plan[argv.slice(0, 3).join(" ")] ?? plan[argv.slice(0, 2).join(" ")];
const child = leave && spawn("sh", ["-c", leave.script], { detached: true, stdio: leave.stdio });
child?.unref();
const call = { argv, cwd: process.cwd(), database: process.env.AK_DB, pids: [process.pid, child?.pid ?? []].flat() };
appendFileSync(`${planFile}.log`, `${JSON.stringify(call)}\n`);
for (const end = Date.now() + 90_000; waitFor && !existsSync(waitFor) && Date.now() < end; ) await sleep(10);
process.stdout.write(typeof stdout === "string" ? stdout : JSON.stringify(stdout));
process.exitCode = exit;
