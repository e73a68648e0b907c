// Official clients at once on shared real servers: each gets what is its own, and nothing else.
import assert from "node:assert/strict";
import net from "node:net";
import { CallToolResultSchema } from "@modelcontextprotocol/sdk/types.js";
import { connect, dial, textOf } from "./support/host.js";
import { kill, scenario, until } from "./support/sandbox.js";
import { bothEras, everything, filesystem, modernOnly, project } from "./support/servers.js";

const each = (items, action) => Promise.all(items.map(action));
const named = (box, ...names) => each(names, (name) => dial(box, { name }));
const read = async (host, { file }) => textOf(await host.call("read_text_file", { path: file }));
const updates = (host) => host.seen("notifications/resources/updated").map(({ uri }) => uri);

async function assertConfined(host, mine, other) {
  const [own, foreign] = await Promise.all([read(host, mine), read(host, other)]);
  assert.equal(own, mine.name);
  assert.match(foreign, /Access denied/);
}

const ROUTES = {
  async "the socket"(box, command) {
    await box.serve(["--shared"], command);
    return (options) => dial(box, options);
  },
  connect: (box, command) => (options) => connect(box, ["--shared", "--", ...command], options),
};

for (const [route, prepare] of Object.entries(ROUTES)) {
  scenario(`two projects keep to their own files, also after a crash: ${route}`, async (box) => {
    const projects = [project(box, "alpha"), project(box, "beta")];
    // The server's own default covers both, so a call that runs before the roots apply is seen.
    const open = await prepare(box, filesystem(box, box.home));
    const hosts = await each(projects, ({ root }) => open({ root }));
    const confined = (host, i) => assertConfined(host, projects[i], projects[1 - i]);
    await until("both have a server", () => box.servers().length === 2);
    await each(hosts, async (host, i) => {
      const allowed = () => host.text("list_allowed_directories");
      await until("the roots apply", async () => (await allowed()).includes(projects[i].root));
    });
    await each(hosts, confined);

    await each(box.servers(), kill);
    await each(hosts, async (host, i) => {
      const first = await read(host, projects[1 - i]).catch((error) => error.data.reason);
      assert.match(first, /restarted|^server_exited$/);
      await confined(host, i);
    });
  });

  scenario(`ten alike clients cause one process: ${route}`, async (box) => {
    const { root, file } = project(box, "alpha");
    const open = await prepare(box, filesystem(box, root));
    const hosts = await each([...Array(10)], () => open({ root }));
    for (const text of await each(hosts, (host) => read(host, { file }))) {
      assert.equal(text, "alpha");
    }
    assert.equal(box.started().length, 1);
  });
}

scenario("a later project's first call, and a changed root, are confined", async (box) => {
  const [alpha, beta, gamma] = ["alpha", "beta", "gamma"].map((name) => project(box, name));
  await box.serve(["--shared"], filesystem(box, box.home));
  const first = await dial(box, { root: alpha.root });
  await until("the server has asked", () => first.seen("roots/list").length > 0);
  const second = await dial(box, { root: beta.root });
  await assertConfined(second, beta, alpha);

  second.root = gamma.root;
  await second.client.sendRootsListChanged();
  await assertConfined(second, gamma, beta);
  await assertConfined(first, alpha, gamma);
});

scenario("progress reaches only its caller, though the tokens are equal", async (box) => {
  await box.serve(["--shared"], everything(box));
  const hosts = await named(box, "a", "b", "c");
  await each(hosts, async (host, i) => {
    const operation = { duration: 0.3, steps: i + 2 };
    await host.text("trigger-long-running-operation", operation, { onprogress() {} });
  });
  for (const [i, host] of hosts.entries()) {
    const totals = host.seen("notifications/progress").map(({ total }) => total);
    assert.deepEqual(totals, Array(i + 2).fill(i + 2));
  }
  assert.equal(box.started().length, 1);
});

scenario("sampling and elicitation reach only their caller", async (box) => {
  await box.serve(["--shared"], everything(box));
  const [a, b, idle] = await named(box, "a", "b", "idle");
  for (const [asker, busy] of [[a, b], [b, a]]) {
    const work = busy.text("trigger-long-running-operation", { duration: 0.3, steps: 1 });
    const sampled = await asker.text("trigger-sampling-request", { prompt: asker.name });
    assert.match(sampled, RegExp(`model-of-${asker.name}`));
    assert.match(await asker.text("trigger-elicitation-request"), RegExp(`user-of-${asker.name}`));
    await work;
  }
  await idle.client.ping();
  for (const method of ["sampling/createMessage", "elicitation/create"]) {
    assert.deepEqual([a, b, idle].map((host) => host.seen(method).length), [1, 1, 0]);
  }
  assert.equal(box.started().length, 1);
});

scenario("a resource's updates outlast another subscriber, and reach no one else", async (box) => {
  await box.serve(["--shared"], everything(box));
  const [stays, leaves] = await named(box, "stays", "leaves");
  const [{ uri }] = (await stays.client.listResources()).resources;
  await each([stays, leaves], (host) => host.client.subscribeResource({ uri }));
  await leaves.client.unsubscribeResource({ uri });
  await leaves.text("toggle-subscriber-updates");
  await until("the update arrives", () => updates(stays).includes(uri));
  await leaves.text("toggle-subscriber-updates");
  assert.deepEqual(updates(leaves), []);
});

scenario("a task's status and question reach only its owner", async (box) => {
  await box.serve(["--shared"], everything(box));
  const [owner, other] = await named(box, "owner", "other");
  const params = { name: "simulate-research-query", arguments: { topic: "t", ambiguous: true } };
  const { tasks } = owner.client.experimental;
  let last;
  for await (last of tasks.callToolStream(params, CallToolResultSchema, { task: {} })) {
    await other.client.ping();
  }
  assert.match(textOf(last.result), /Research Report/);
  assert.equal(owner.seen("elicitation/create").length, 1);
  assert.ok(owner.seen("notifications/tasks/status").length > 0);
  assert.deepEqual(other.seen("elicitation/create"), []);
  assert.deepEqual(other.seen("notifications/tasks/status"), []);
});

for (const order of [["v1", "v2 auto"], ["v2 auto", "v1"]]) {
  scenario(`both eras use one command: ${order.join(", then ")}`, async (box) => {
    await box.serve(["--shared"], bothEras(box));
    const hosts = { v1: [], "v2 auto": [] };
    const pids = { v1: new Set(), "v2 auto": new Set() };
    for (const sdk of [...order, ...order]) {
      const host = await dial(box, { sdk });
      hosts[sdk].push(host);
      pids[sdk].add(await host.text("pid"));
    }
    assert.deepEqual([pids.v1.size, pids["v2 auto"].size, box.servers().length], [1, 1, 2]);

    const modern = hosts["v2 auto"];
    const listen = (host, i) => host.client.listen({ resourceSubscriptions: [`note://${i}`] });
    const streams = await each(modern, listen);
    for (const text of ["note://0", "note://1"]) await modern[0].text("touch", { text });
    await streams[0].close();
    for (const text of ["note://0", "note://1"]) await modern[0].text("touch", { text });
    await each([...modern, ...hosts.v1], (host) => host.text("pid"));
    assert.deepEqual(modern.map(updates), [["note://0"], ["note://1", "note://1"]]);
    assert.deepEqual(hosts.v1.map(updates), [[], []]);
  });
}

scenario("modern clients each answer their own input_required", async (box) => {
  await box.serve(["--shared"], bothEras(box));
  const open = (name) => dial(box, { sdk: "v2 auto", name, root: box.path(name) });
  await each(await each(["a", "b", "c"], open), async (host) => {
    const expected = `user-of-${host.name} model-of-${host.name} file://${host.root}`;
    assert.equal(await host.text("ask"), expected);
  });
  assert.equal(box.started().length, 1);
});

scenario("a cancel ends its own call, not another client's with the same id", async (box) => {
  await box.serve(["--shared"], bothEras(box));
  const [a, b] = await named(box, "a", "b");
  const abort = new AbortController();
  await a.hang("a");
  await b.hang("b", abort.signal);
  abort.abort();
  await until("the server sees a cancel", () => box.lines("journal").length > 2);
  await a.text("echo", { text: "marker" });
  assert.deepEqual(box.lines("journal"), ["hang a", "hang b", "cancelled b", "echo marker"]);
});

scenario("--single serves every client from one process", async (box) => {
  await box.serve(["--single"], bothEras(box));
  const hosts = await each(["v2 auto", "v1", "v2 legacy"], (sdk) => dial(box, { sdk }));
  const pids = await each(hosts, (host) => host.text("pid"));
  assert.deepEqual([...new Set(pids)].map(Number), box.started());
});

scenario("--single runs a modern-only server as modern", async (box) => {
  await box.serve(["--single"], modernOnly(box));
  await assert.rejects(dial(box, { sdk: "v1" }), { code: -32022 });
  const host = await dial(box, { sdk: "v2 auto" });
  assert.equal(host.client.getProtocolEra(), "modern");
  assert.deepEqual([Number(await host.text("pid"))], box.servers());
});

scenario("trying an unknown version and leaving does not settle the server's era", async (box) => {
  await box.serve(["--shared", "--trace", box.path("trace")], bothEras(box));
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": "2099-01-01",
    "io.modelcontextprotocol/clientCapabilities": {},
  };
  const request = { jsonrpc: "2.0", id: 1, method: "tools/list", params: { _meta } };
  const socket = net.connect(box.socket);
  socket.write(`${JSON.stringify(request)}\n`, () => socket.destroy());
  await until("the server refuses", () => box.lines("trace").join().includes("-32022"));
  const host = await dial(box, { sdk: "v2 auto" });
  assert.equal(host.client.getProtocolEra(), "modern");
  assert.deepEqual([Number(await host.text("pid"))], box.started());
});
