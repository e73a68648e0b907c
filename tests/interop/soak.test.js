// Churn through `connect`, with kills of servers, keepers, daemons and hosts. Every call must be
// accounted for, none may run twice, and the processes that last must not grow in descriptors or
// memory. Two servers of --single must never run at once, and at the end no process is left.
//
// The run is cut into rounds. After each, the hosts that come and go are gone, and what remains is
// measured, so that like is compared with like.
import assert from "node:assert/strict";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { here, kill, scenario, signal, until } from "./support/sandbox.js";
import { Ledger, SoakHost } from "./support/soak-host.js";

const SECONDS = Number(process.env.SOAK_SECONDS ?? 5);
const ROUNDS = 5;
const TICK_MS = 10;
const GUESTS = 4;
// A spare buffer, once its pages are touched, and a fragmented heap fit in this.
const GROWTH_KIB = 1024;
const KILL_EVERY_MS = Math.min((SECONDS * 1000) / ROUNDS / 2, 8000);
// Each kill of a young server doubles its daemon's backoff, up to half a minute in which no call is
// tested. So after a few, a lane gets a rest that outlasts the backoff and resets it.
const KILLS_IN_A_ROW = 7;
const RESPITE_MS = 15_000;

let seed = Number(process.env.SOAK_SEED ?? 1);

function random(bound) {
  seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
  return Math.floor((seed / 2 ** 32) * bound);
}

const pick = (items) => items[random(items.length)];

// What a strike can kill, in turn. Keepers cannot be told apart, so all of them go together.
const MORTAL_VICTIMS = ["daemon", "server", "daemon and keepers", "daemon", "keepers"];
const OTHER_VICTIMS = ["server"];
// A parent that stays, as npx does.
const LAUNCHER = ["sh", "-c", '"$@"; exit', "sh"];

// One daemon, started on demand; a resident host that lasts the whole run; and guests.
class Lane {
  guests = [];
  departures = [];
  strikes = 0;

  constructor(box, ledger, name, { options, mortal, launcher = [] }) {
    Object.assign(this, { box, name, mortal });
    const server = [process.execPath, here("support/soak-server.js"), name];
    const args = [...options, "--", ...launcher, ...server];
    this.arrive = () => new SoakHost(box, ledger, args);
    this.resident = this.arrive();
  }

  async status() {
    const isResident = ({ pid }) => pid === this.resident.child.pid;
    // Without sharing, `connect` is its own daemon.
    return (await this.box.status()).find((it) => isResident(it) || it.clients?.some(isResident));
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

  timeToStrike() {
    return (this.strikes + 1) % KILLS_IN_A_ROW ? random(2 * KILL_EVERY_MS) : RESPITE_MS;
  }

  async strike(kills) {
    const daemon = await this.status();
    if (!daemon?.pid) return;
    const victims = this.mortal ? MORTAL_VICTIMS : OTHER_VICTIMS;
    const victim = victims[this.strikes++ % victims.length];
    const pids = [
      ...(victim.includes("keepers") ? this.box.keepers() : []),
      victim.includes("daemon") && daemon.pid,
      victim === "server" && pick(daemon.servers)?.pid,
    ].filter(Boolean);
    if (pids.length > 0) kills[victim] = (kills[victim] ?? 0) + 1;
    await Promise.all(pids.map(kill));
  }

  // Ends the resident and the daemon, and nothing else.
  async end() {
    const { pid } = await this.status();
    await this.resident.leave();
    if (pid !== this.resident.child.pid) signal(pid, this.mortal ? "SIGKILL" : "SIGTERM");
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
    if (this.mortal || daemon.pid === resident.child.pid) return lasting;
    return [...lasting, [`${this.name} daemon`, daemon.pid]];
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
  const strikes = (lane) => every(() => lane.timeToStrike(), () => lane.strike(kills));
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
    new Lane(box, ledger, "single", {
      options: ["--single", "--grace", "100ms"],
      mortal: true,
      launcher: LAUNCHER,
    }),
  ];
  const kills = {};
  const history = {};
  for (let round = 0; round < ROUNDS; round++) {
    await churn(lanes, kills);
    await measure(lanes, history);
  }
  await Promise.all(lanes.map((lane) => lane.end()));
  await until("no process is left", () => box.processes().length === 0);
  assert.deepEqual(box.lines("overlaps"), [], "two servers of --single ran at once");

  const calls = ledger.audit(box.lines("journal"));
  assert.ok(calls.answered > 0 && kills.server > 0 && kills.daemon > 0);
  for (const [name, figures] of Object.entries({ calls, kills, ...history })) {
    t.diagnostic(`${name}: ${JSON.stringify(figures)}`);
  }
}

scenario(`${SECONDS} seconds of churn and kills`, soak, (SECONDS + 300) * 1000);
