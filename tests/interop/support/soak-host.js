// The soak's host: the stdio of one `connect`, with an account of every call and how it ended.
import assert from "node:assert/strict";
import { once } from "node:events";
import readline from "node:readline";
import { PROGRAM } from "./sandbox.js";

// How a call can end, and how many times it may then have run.
const RUNS = {
  answered: [1],
  "told of lost state": [0],
  server_exited: [0, 1],
  "backing off after kills": [0],
  server_unavailable: [0],
  cancelled: [0, 1],
  "host killed": [0, 1],
};

export class Ledger {
  outcomes = [];
  faults = [];

  // Holds the outcomes against the keys that the servers noted, and returns a count of each.
  audit(journal) {
    assert.deepEqual(this.faults, []);
    const ran = new Set(journal.map(Number));
    assert.equal(ran.size, journal.length, "a call ran twice");
    const counts = {};
    for (const [key, outcome] of this.outcomes.entries()) {
      const runs = Number(ran.has(key));
      assert.ok(RUNS[outcome]?.includes(runs), `call ${key}: ${outcome}, ran ${runs} times`);
      counts[outcome] = (counts[outcome] ?? 0) + 1;
    }
    return counts;
  }
}

function outcomeOf({ result, error }, { key, padding }) {
  if (/keeps failing.*killed by signal 9/.test(error?.message)) return "backing off after kills";
  if (error) return error.data?.reason ?? error.message;
  const [{ text }] = result.content;
  if (result.isError) return /restart/.test(text) ? "told of lost state" : text;
  return text === key && result.padding === padding ? "answered" : "mixed up";
}

export class SoakHost {
  open = new Map();
  cancelled = new Set();
  nextId = 1;
  ready = false;

  constructor(box, ledger, args) {
    this.ledger = ledger;
    this.child = box.spawn([PROGRAM, "connect", ...args], "pipe");
    this.exit = once(this.child, "exit");
    this.exit.then(() => this.leaving || ledger.faults.push("connect exited by itself"));
    this.child.stdin.on("error", (error) => this.leaving || ledger.faults.push(error.message));
    readline.createInterface({ input: this.child.stdout }).on("line", (l) => this.receive(l));
    this.initialize();
  }

  send(message) {
    this.child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }

  initialize() {
    const clientInfo = { name: "soak", version: "1" };
    const params = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo };
    this.send({ id: 0, method: "initialize", params });
  }

  greeted({ error }) {
    if (error) return setTimeout(() => this.leaving || this.initialize(), 100);
    this.send({ method: "notifications/initialized" });
    this.ready = true;
  }

  // Makes a call. Every host counts its ids and tokens from 1, so that they collide.
  call(delay, size) {
    const id = this.nextId++;
    const key = String(this.ledger.outcomes.push("never answered") - 1);
    const args = { key, delay, padding: "x".repeat(size) };
    const params = { name: "run", arguments: args, _meta: { progressToken: id } };
    this.open.set(id, args);
    this.send({ id, method: "tools/call", params });
    return id;
  }

  settle(id, outcome) {
    this.ledger.outcomes[this.open.get(id).key] = this.lastOutcome = outcome;
    this.open.delete(id);
  }

  cancel(id) {
    this.send({ method: "notifications/cancelled", params: { requestId: id } });
    this.settle(id, "cancelled");
    this.cancelled.add(id);
  }

  receive(line) {
    if (this.killed) return;
    const message = JSON.parse(line);
    const progress = message.method === "notifications/progress";
    const id = progress ? message.params.progressToken : message.id;
    if (id === 0 && !this.ready) return this.greeted(message);
    // What was already on its way may cross a cancellation.
    if (message.method?.endsWith("/list_changed") || this.cancelled.has(id)) return;
    const call = this.open.get(id);
    if (!call || (progress && message.params.message !== call.key)) {
      this.ledger.faults.push(`not for this host: ${line.slice(0, 200)}`);
    } else if (!progress) {
      this.settle(id, outcomeOf(message, call));
    }
  }

  // What `connect` sees when its host is killed (both streams close), or is killed with it.
  async kill(connectToo) {
    this.leaving = this.killed = true;
    for (const id of this.open.keys()) this.settle(id, "host killed");
    if (connectToo) this.child.kill("SIGKILL");
    this.child.stdout.destroy();
    this.child.stdin.destroy();
    await this.exit;
  }

  // Ends stdin. The calls that are open must still be answered.
  async leave() {
    this.leaving = true;
    this.child.stdin.end();
    const [code] = await once(this.child, "close");
    if (code !== 0) this.ledger.faults.push(`connect exited with ${code}`);
  }
}
