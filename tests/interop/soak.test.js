// Churn through `connect`, with kills of servers, daemons and hosts. Every call must be accounted
// for, none may run twice, and the processes that last must not grow in descriptors or memory.
//
// The run is cut into rounds. After each, the hosts that come and go are gone, and what remains is
// measured, so that like is compared with like.
import assert from "node:assert/strict";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { here, kill, scenario, until } from "./support/sandbox.js";
import { Ledger, SoakHost } from "./support/soak-host.js";

const SECONDS = Number(process.env.SOAK_SECONDS ?? 5);
const ROUNDS = 5;
const TICK_MS = 10;
const GUESTS = 4;
// A spare buffer, once its pages are touched, and a fragmented heap fit in this.
const GROWTH_KIB = 1024;
// Far enough apart, in a long run, that a shared server's backoff is sometimes reset.
const KILL_EVERY_MS = Math.min((SECONDS * 1000) / ROUNDS / 2, 8000);

let seed = Number(process.env.SOAK_SEED ?? 1);

function random(bound) {
  seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
  return Math.floor((seed / 2 ** 32) * bound);
}

const pick = (items) => items[random(items.length)];

// One daemon, started on demand; a resident host that lasts the whole run; and guests.
class Lane {
  guests = [];
  departures = [];
  strikes = 0;

  constructor(box, ledger, name, { options, mortal }) {
    Object.assign(this, { box, name, mortal });
    const args = [...options, "--", process.execPath, here("support/soak-server.js"), name];
    this.arrive = () => new SoakHost(box, ledger, args);
    this.resident = this.arrive();
  }

  async status() {
    const mine = ({ clients }) => clients?.some(({ pid }) => pid === this.resident.child.pid);
    return (await this.box.status()).find(mine);
  }

  step() {
    if (this.guests.length < GUESTS) this.guests.push(this.arrive());
    const host = pick([this.resident, ...this.guests]);
    if (!host.ready) return;
    host.call(random(10) ? random(20) : random(500), random(50) ? random(1000) : random(300_000));
    if (random(20) === 0) host.cancel(pick([...host.open.keys()]));
    if (random(30) === 0) this.dismiss(random(GUESTS));
  }

  dismiss(index) {
    for (const guest of this.guests.splice(index, 1)) {
      this.departures.push(random(2) ? guest.leave() : guest.kill(random(2)));
    }
  }

  async strike(kills) {
    const daemon = await this.status();
    const victim = this.mortal && this.strikes++ % 3 < 2 ? daemon : daemon && pick(daemon.servers);
    if (!victim?.pid) return;
    kills[victim === daemon ? "daemons" : "servers"]++;
    await kill(victim.pid);
  }

  // Waits until the resident is alone and served, and returns the processes that last.
  async rest() {
    while (this.guests.length > 0) this.dismiss(0);
    await Promise.all(this.departures.splice(0));
    const { resident } = this;
    await until(`${this.name}: a call succeeds`, async () => {
      if (resident.ready) resident.call(0, 0);
      await until(`${this.name}: every call has ended`, () => resident.open.size === 0);
      return resident.lastOutcome === "answered" && resident.ready;
    });
    const daemon = await until(`${this.name}: one client and one server remain`, async () => {
      const status = await this.status();
      return status?.clients.length === 1 && status.servers.length === 1 && status;
    });
    const lasting = [[`connect to ${this.name}`, resident.child.pid]];
    return this.mortal ? lasting : [...lasting, [`${this.name} daemon`, daemon.pid]];
  }
}

const descriptors = (pid) => fs.readdirSync(`/proc/${pid}/fd`).length;
const memory = (pid) => Number(/RssAnon:\s*(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`))[1]);

async function churn(lanes, kills) {
  const end = Date.now() + (SECONDS * 1000) / ROUNDS;
  const every = async (interval, action) => {
    for (let wait = interval(); Date.now() + wait < end; wait = interval()) {
      await sleep(wait);
      await action();
    }
  };
  const strikes = (lane) => every(() => random(2 * KILL_EVERY_MS), () => lane.strike(kills));
  await Promise.all([every(() => TICK_MS, () => pick(lanes).step()), ...lanes.map(strikes)]);
}

// Takes one more sample of each lasting process. Buffers and descriptors are given back a little
// after their last use, so it waits for them to return to the level of the first sample.
async function measure(lanes, history) {
  for (const [name, pid] of (await Promise.all(lanes.map((lane) => lane.rest()))).flat()) {
    const { fds, kib } = (history[name] ??= { fds: [], kib: [] });
    // A sanitizer holds on to freed memory.
    const allowed = process.env.SANITIZE ? Infinity : kib[0] + GROWTH_KIB;
    const flat = () => descriptors(pid) <= fds[0] && memory(pid) <= allowed;
    if (fds.length > 0) await until(`${name} is back at ${fds[0]} fds and ${kib[0]} KiB`, flat);
    fds.push(descriptors(pid));
    kib.push(memory(pid));
  }
}

async function soak(box, t) {
  const ledger = new Ledger();
  const lanes = [
    new Lane(box, ledger, "shared", { options: ["--shared"] }),
    new Lane(box, ledger, "unshared", { options: [] }),
    new Lane(box, ledger, "mortal", { options: ["--shared"], mortal: true }),
  ];
  const kills = { servers: 0, daemons: 0 };
  const history = {};
  for (let round = 0; round < ROUNDS; round++) {
    await churn(lanes, kills);
    await measure(lanes, history);
  }
  await Promise.all(lanes.map((lane) => lane.resident.leave()));

  const calls = ledger.audit(box.lines("journal"));
  assert.ok(calls.answered > 0 && kills.servers > 0 && kills.daemons > 0);
  for (const [name, figures] of Object.entries({ calls, kills, ...history })) {
    t.diagnostic(`${name}: ${JSON.stringify(figures)}`);
  }
}

scenario(`${SECONDS} seconds of churn and kills`, soak, (SECONDS + 300) * 1000);
