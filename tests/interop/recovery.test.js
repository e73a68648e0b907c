// An official client behind `connect` keeps working, whatever dies or comes late.
import assert from "node:assert/strict";
import fs from "node:fs";
import { SDKS, connect, dial, textOf } from "./support/host.js";
import { here, kill, running, scenario, until } from "./support/sandbox.js";
import { bothEras, filesystem, project } from "./support/servers.js";

const onDemand = (box, ...options) => ["--shared", ...options, "--", ...bothEras(box)];

const VICTIMS = {
  server: (box) => box.servers().at(-1),
  daemon: async (box) => (await box.status())[0].pid,
};

async function surviveKill(box, sdk, findVictim) {
  const host = await connect(box, onDemand(box), { sdk });
  const open = [await host.hang("one"), await host.hang("two")];
  await kill(await findVictim(box));
  for (const { outcome } of open) {
    const { code, data } = await outcome;
    assert.deepEqual([code, data.source], [-32603, "mcp-sockd"]);
  }
  assert.equal(await host.text("echo", { text: "after" }), "after");

  const ids = host.received.filter((message) => !message.method).map(({ id }) => id);
  assert.equal(new Set(ids).size, ids.length, "a request was answered twice");
  const runs = box.lines("journal").filter((line) => !line.startsWith("cancelled"));
  assert.deepEqual(runs, ["hang one", "hang two", "echo after"]);
}

async function startLate(box, sdk) {
  const host = await connect(box, ["--path", box.socket], { sdk });
  assert.deepEqual(await host.tools(), []);
  const early = await host.call("echo", { text: "early" });
  assert.ok(early.isError);
  assert.ok(textOf(early).includes(box.socket));

  await box.serve(["--shared"], bothEras(box));
  await until("the list changes", () => host.seen("notifications/tools/list_changed").length > 0);
  assert.ok((await host.tools()).includes("echo"));
  assert.equal(await host.text("echo", { text: "late" }), "late");
  assert.deepEqual(box.lines("journal"), ["echo late"]);
}

async function startFromCatalog(box, sdk) {
  const daemon = await box.serve([], bothEras(box));
  const earlier = await connect(box, ["--path", box.socket], { sdk });
  const tools = await earlier.tools();
  await earlier.client.close();
  await kill(daemon.pid);

  const host = await connect(box, ["--path", box.socket], { sdk });
  assert.deepEqual(await host.tools(), tools);
  assert.match(textOf(await host.call("echo")), /not running/);
  await box.serve([], bothEras(box));
  assert.equal(await host.text("echo", { text: "back" }), "back");
}

for (const sdk of Object.keys(SDKS)) {
  for (const [victim, find] of Object.entries(VICTIMS)) {
    scenario(`${sdk} outlives the ${victim}`, (box) => surviveKill(box, sdk, find));
  }
  scenario(`${sdk} picks up a daemon that starts late`, (box) => startLate(box, sdk));
  scenario(`${sdk} starts from the catalog`, (box) => startFromCatalog(box, sdk));
}

for (const [victim, find] of Object.entries(VICTIMS)) {
  scenario(`a listen stream outlives the ${victim}`, async (box) => {
    const host = await connect(box, onDemand(box), { sdk: "v2 auto" });
    await host.client.listen({ resourceSubscriptions: ["note://a"] });
    const { outcome } = await host.hang("one");
    await kill(await find(box));
    await outcome;
    await host.text("touch", { text: "note://a" });
    assert.equal(host.seen("notifications/resources/updated").length, 1);
    assert.equal(host.seen("notifications/subscriptions/acknowledged").length, 1);
  });
}

scenario("a killed host's call is cancelled, and then nothing is left running", async (box) => {
  const args = onDemand(box, "--idle-exit", "1s", "--trace", box.path("trace"));
  const host = box.spawn([process.execPath, here("support/hanging-host.js"), ...args]);
  await until("the call runs", () => box.lines("journal").includes("hang it"));
  const [{ clients: [{ pid }] }] = await box.status();
  await kill(host.pid);
  await until("connect is gone", () => !running(pid));
  await until("nothing is left running", () => box.processes().length === 0);
  const cancels = box.lines("trace").filter((line) => line.includes("notifications/cancelled"));
  assert.ok(cancels.length > 0, "the call was not cancelled");
  assert.deepEqual(box.lines("journal"), ["hang it", "cancelled it"]);
});

for (const [count, size] of [[1, 1_100_000], [70, 1]]) {
  scenario(`after an idle stop, ${count} x ${size} bytes are written in the root`, async (box) => {
    const [fallback, mine] = [project(box, "fallback"), project(box, "mine")];
    await box.serve(["--idle-stop", "1s"], filesystem(box, fallback.root));
    const host = await dial(box, { root: mine.root });
    await until("the server has stopped", () => box.servers().length === 0);
    const content = "x".repeat(size);
    const write = (_, i) => host.text("write_file", { path: `new-${i}`, content });
    await Promise.all(Array.from({ length: count }, write));
    assert.deepEqual(fs.readdirSync(fallback.root), ["note.txt"]);
    assert.equal(fs.readdirSync(mine.root).length, 1 + count);
  });
}
