// The soak's server. It has no SDK, so that it starts fast. It notes each call that it runs.
//
// The one named "single" ends only by SIGKILL, and notes any other that runs.
import { appendFileSync, readFileSync } from "node:fs";
import readline from "node:readline";

const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));

function call(id, { arguments: { key, delay, padding }, _meta: { progressToken } }) {
  appendFileSync(`${process.env.HOME}/journal`, `${key}\n`);
  send({ method: "notifications/progress", params: { progressToken, progress: 1, message: key } });
  // It answers cancelled calls too, as a server may.
  setTimeout(send, delay, { id, result: { content: [{ type: "text", text: key }], padding } });
}

function receive(line) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  if (method === "tools/call") return call(id, params);
  if (method !== "initialize") return send({ id, error: { code: -32601, message: "No method" } });
  const serverInfo = { name: "soak", version: "1" };
  send({ id, result: { protocolVersion: params.protocolVersion, capabilities: {}, serverInfo } });
}

// A pid is used again in a long run, so a process is known by its start time too. Undefined once
// it has ended.
function identity(pid) {
  try {
    const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ");
    return readFileSync(`/proc/${pid}/cmdline`).length > 0 ? `${pid} ${fields[19]}` : undefined;
  } catch {
    return undefined;
  }
}

function actAsSingle() {
  const { HOME } = process.env;
  const own = identity(process.pid);
  appendFileSync(`${HOME}/singles`, `${own}\n`);
  for (const other of readFileSync(`${HOME}/singles`, "utf8").split("\n")) {
    if (other !== own && other === identity(parseInt(other))) {
      appendFileSync(`${HOME}/overlaps`, `${other}\n`);
    }
  }
  process.stdout.on("error", () => {});
  process.on("SIGTERM", () => {});
  setInterval(() => {}, 1000);
}

const input = readline.createInterface({ input: process.stdin }).on("line", receive);
if (process.argv[2] === "single") actAsSingle();
else input.on("close", process.exit);
