// When real servers start and stop: --lazy, --spare and --idle-stop, judged by counting processes.
import assert from "node:assert/strict";
import { connect, dial } from "./support/host.js";
import { running, scenario, until } from "./support/sandbox.js";
import { bothEras, filesystem, project } from "./support/servers.js";

for (const sharing of [[], ["--shared"]]) {
  const options = ["--lazy", ...sharing];
  scenario(`${options.join(" ")}: ten hosts that only start up cause no server`, async (box) => {
    const { root, file } = project(box, "alpha");
    const open = () => connect(box, ["--path", box.socket], { root });
    const cold = await box.serve(options, filesystem(box, root));
    const earlier = await open();
    const tools = await earlier.tools();
    await earlier.client.close();
    cold.kill();
    await until("the first daemon exits", () => cold.exitCode !== null);

    await box.serve(options, filesystem(box, root));
    const hosts = await Promise.all(Array.from({ length: 10 }, open));
    for (const host of hosts) assert.deepEqual(await host.tools(), tools);
    assert.deepEqual((await box.status("--path", box.socket)).servers, []);
    assert.equal(await hosts[0].text("read_text_file", { path: file }), "alpha");
    assert.equal(box.started().length, 2);
  });
}

scenario("--spare: a new client gets a server that was started before it came", async (box) => {
  await box.serve(["--spare", "2"], bothEras(box));
  const used = new Set();
  for (const sdk of ["v1", "v2 auto", "v2 legacy"]) {
    await until("two spares are ready", () => box.started().length === used.size + 2);
    const spares = box.servers().filter((pid) => !used.has(pid));
    const pid = Number(await (await dial(box, { sdk })).text("pid"));
    assert.ok(spares.includes(pid));
    used.add(pid);
  }
});

scenario("--spare: server-filesystem takes the roots of the client that gets it", async (box) => {
  const { root } = project(box, "alpha");
  await box.serve(["--spare", "1"], filesystem(box));
  const spare = await until("the spare has started", () => box.started()[0]);
  const host = await dial(box, { root });
  const allowed = () => host.text("list_allowed_directories");
  await until("the roots apply", async () => (await allowed()).includes(root));
  const { servers } = await box.status("--path", box.socket);
  assert.equal(servers.find(({ pid }) => pid === spare).clients, 1);
});

scenario("--idle-stop: the client stays, and its next server has its roots", async (box) => {
  const { root } = project(box, "alpha");
  await box.serve(["--shared", "--idle-stop", "1s"], filesystem(box, box.home));
  const host = await dial(box, { root });
  await host.tools();
  await until("the server stops", () => !running(box.started()[0]));
  assert.equal(await host.text("list_allowed_directories"), `Allowed directories:\n${root}`);
  assert.equal(box.started().length, 2);
});
