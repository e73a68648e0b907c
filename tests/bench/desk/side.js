// One side of the comparison: a fresh home with the desk's entries, direct or after `setup`.
import assert from "node:assert/strict";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import {
  login,
  processFile,
  project,
  scriptOf,
  shellVariables,
} from "../../hosts/support/machine.js";
import { Sandbox } from "../../interop/support/sandbox.js";
import { Connection } from "./connection.js";
import { HOSTS } from "./hosts.js";

// Stands for the default of ten minutes. It is the only change to what `setup` writes.
export const IDLE_EXIT_SECONDS = 15;

function shortenTimers([program, ...words]) {
  const end = words.indexOf("--");
  const isShared = words.slice(0, end).some((word) => /^--(shared|single|spare)/.test(word));
  const timer = isShared ? ["--idle-exit", `${IDLE_EXIT_SECONDS}s`] : [];
  return [program, ...words.toSpliced(end, 0, ...timer)];
}

const sum = (values) => values.reduce((a, b) => a + b, 0);

const [OWN, LAUNCHER] = ["mcp-sockd", "npm or sh"];

function programOf(pid) {
  const name = processFile(pid, "comm");
  if (/^(mcp-sockd|sockd-keeper)/.test(name)) return OWN;
  return /^(npm|sh\n)/.test(name) ? LAUNCHER : scriptOf(pid);
}

const mibOf = (pid) => (/^Pss: +(\d+)/m.exec(processFile(pid, "smaps_rollup"))?.[1] ?? 0) / 1024;

async function milliseconds(action) {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

export class Side {
  box = new Sandbox();
  windows = [];
  opened = 0;

  // `choice` holds the arguments of a second `setup`, as its user would run it.
  static async create(desk, isWrapped, choice) {
    const side = Object.assign(new Side(), { desk, isWrapped });
    const { box } = side;
    login(box);
    const names = Array.from({ length: desk.projects }, (_, i) => `project-${i + 1}`);
    desk.prepare?.(
      box,
      names.map((name) => box.path(name)),
    );
    side.projects = names.map((name) => project(box, name));
    for (const host of Object.values(HOSTS)) box.write(host.file, host.write(desk.servers));
    const setUp = async (words) => {
      const { code, stdout } = await box.run(["mcp-sockd", "setup", "--yes", ...words]);
      assert.equal(code, 0, stdout + box.logs());
    };
    if (isWrapped) await setUp([]);
    if (choice) await setUp(choice);
    return side;
  }

  // The host and project of the window in this place, and a function that starts a server for it.
  launcher(place) {
    const host = HOSTS[this.desk.windows[place]];
    const own = this.projects[place % this.projects.length];
    const commands = host.read(fs.readFileSync(this.box.path(host.file), "utf8"));
    const shell = { ...this.box.env, ...shellVariables(own.root, ++this.opened) };
    const options = { cwd: own.root, env: host.environment(shell, this.opened), detached: true };
    const launch = (name) => {
      const command = this.isWrapped ? shortenTimers(commands[name]) : commands[name];
      return new Connection(host, own.root, this.box.spawn(command, "pipe", options)).open();
    };
    return { own, launch };
  }

  // Starts all servers at once, as hosts do, and does the window's work. Gives the wait for lists.
  async openWindow() {
    const { own, launch } = this.launcher(this.windows.length);
    const window = {};
    const start = async (name) => (window[name] = await launch(name));
    const wait = await milliseconds(() => Promise.all(Object.keys(this.desk.servers).map(start)));
    this.windows.push(window);
    await this.desk.work(
      window,
      own,
      this.projects.filter((other) => other !== own),
    );
    return wait;
  }

  // Opens the windows one after another, each on a quiet machine, and gives their waits.
  async open() {
    const waits = [];
    while (this.windows.length < this.desk.windows.length) {
      await this.settle();
      waits.push(await this.openWindow());
    }
    await this.settle();
    return waits;
  }

  // The time to the answer of a server that the window has not called; direct, from its start.
  // It is NaN if the server turns out to have been running.
  async timeRareCall(place) {
    const { own, launch } = this.launcher(place);
    const [name, ...call] = this.desk.rareCall(own);
    await this.settle();
    if (this.isWrapped) {
      const before = this.processes();
      const time = await milliseconds(() => this.windows[place][name].call(...call));
      return this.processes().some((pid) => !before.includes(pid)) ? time : NaN;
    }
    let connection;
    const time = await milliseconds(async () => (connection = await launch(name)).call(...call));
    await connection.close();
    return time;
  }

  close() {
    return Promise.all(
      this.windows
        .splice(0)
        .flatMap(Object.values)
        .map((c) => c.close()),
    );
  }

  // The machine has nothing else but its init and this program.
  processes() {
    const isOurs = (pid) => pid > 1 && pid !== process.pid && processFile(pid, "cmdline");
    return fs.readdirSync("/proc").map(Number).filter(isOurs);
  }

  // Waits until the processes have all but stopped using the CPU.
  async settle() {
    const busyMs = () =>
      sum(this.processes().map((pid) => parseFloat(processFile(pid, "schedstat")) || 0)) / 1e6;
    for (let before = -Infinity, now; (now = busyMs()) - before > 10; before = now)
      await sleep(100);
  }

  // The PSS of all processes, the number of servers among them, and the PSS by program.
  memory() {
    const groups = Object.entries(Object.groupBy(this.processes(), programOf));
    const parts = groups.map(([name, pids]) => ({
      name,
      count: pids.length,
      mib: sum(pids.map(mibOf)),
    }));
    const servers = parts.filter(({ name }) => ![OWN, LAUNCHER].includes(name));
    return { parts, mib: sum(parts.map((p) => p.mib)), servers: sum(servers.map((p) => p.count)) };
  }

  async remove() {
    await this.close();
    await this.box.stop();
    this.box.remove();
  }
}
