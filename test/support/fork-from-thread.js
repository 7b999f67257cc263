import { spawn } from "node:child_process";
import { isMainThread, Worker } from "node:worker_threads";

if (isMainThread) new Worker(import.meta.filename);
else spawn("sh", ["-c", "echo ready >&9; exec sleep 90"], { detached: true, stdio: [...Array(9).fill("ignore"), 9] });
