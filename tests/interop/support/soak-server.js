// The soak's server. It has no SDK, so that it starts fast. It notes each call that it runs.
import { appendFileSync } from "node:fs";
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

readline.createInterface({ input: process.stdin }).on("line", receive).on("close", process.exit);
