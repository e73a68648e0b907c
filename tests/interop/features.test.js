// Every official client uses every feature of the real servers, by every route to them.
import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { SDKS, connect, dial, textOf } from "./support/host.js";
import { scenario, until } from "./support/sandbox.js";
import { bothEras, everything, filesystem, project } from "./support/servers.js";

const ROUTES = {
  async "the socket"(box, command, options) {
    await box.serve([], command);
    return dial(box, options);
  },
  async "a shared socket"(box, command, options) {
    await box.serve(["--shared"], command);
    return dial(box, options);
  },
  async "connect --path"(box, command, options) {
    await box.serve([], command);
    return connect(box, ["--path", box.socket], options);
  },
  "connect --shared": (box, command, options) =>
    connect(box, ["--shared", "--", ...command], options),
};

const AWKWARD = 'é 漢 🙂 "quoted" \\ \n \r \u0000 \u2028 {"id":1}';

async function useEverything(box, open) {
  const { root } = project(box, "alpha");
  const host = await open(everything(box), { root });
  assert.equal(await host.text("echo", { message: AWKWARD }), `Echo: ${AWKWARD}`);

  const operation = { duration: 0.06, steps: 3 };
  await host.text("trigger-long-running-operation", operation, { onprogress() {} });
  assert.deepEqual(host.seen("notifications/progress").map((p) => p.progress), [1, 2, 3]);

  assert.match(await host.text("trigger-sampling-request", { prompt: "hi" }), /model-of-host/);
  assert.match(await host.text("trigger-elicitation-request"), /user-of-host/);
  assert.ok((await host.text("get-roots-list")).includes(pathToFileURL(root).href));

  const [{ uri }] = (await host.client.listResources()).resources;
  assert.equal((await host.client.readResource({ uri })).contents[0].uri, uri);
  assert.ok((await host.client.getPrompt({ name: "simple-prompt" })).messages.length > 0);
}

async function useFilesystem(box, open) {
  const [mine, other] = [project(box, "alpha"), project(box, "beta")];
  const host = await open(filesystem(box, other.root), { root: mine.root });
  const allowed = () => host.text("list_allowed_directories");
  await until("the roots apply", async () => (await allowed()).includes(mine.root));
  assert.match(textOf(await host.call("read_text_file", { path: other.file })), /Access denied/);

  const content = AWKWARD.repeat(20_000);
  await host.text("write_file", { path: mine.file, content });
  assert.ok((await host.text("read_text_file", { path: mine.file })) === content);
}

async function useListenStream(host) {
  const stream = await host.client.listen({ resourceSubscriptions: ["note://a"] });
  await host.text("touch", { text: "note://b" });
  await host.text("touch", { text: "note://a" });
  await stream.close();
  await host.text("touch", { text: "note://a" });
  assert.deepEqual(host.seen("notifications/resources/updated").map((p) => p.uri), ["note://a"]);
}

async function useV2Server(box, open, sdk) {
  const { root } = project(box, "alpha");
  const host = await open(bothEras(box), { root });
  assert.equal(await host.text("echo", { text: AWKWARD }), AWKWARD);
  assert.equal(await host.text("ask"), `user-of-host model-of-host ${pathToFileURL(root)}`);

  const abort = new AbortController();
  await host.hang("it", abort.signal);
  abort.abort();
  await until("the server sees the cancel", () => box.lines("journal").includes("cancelled it"));

  if (sdk !== "v2 auto") return;
  assert.equal(host.client.getProtocolEra(), "modern");
  await useListenStream(host);
}

const SERVERS = {
  "server-everything": useEverything,
  "server-filesystem": useFilesystem,
  "a v2 server": useV2Server,
};

for (const [route, reach] of Object.entries(ROUTES)) {
  for (const [server, use] of Object.entries(SERVERS)) {
    for (const sdk of Object.keys(SDKS)) {
      scenario(`${sdk} uses ${server} through ${route}`, (box) =>
        use(box, (command, options) => reach(box, command, { sdk, ...options }), sdk),
      );
    }
  }
}

scenario("a listen stream ends gracefully when the daemon stops", async (box) => {
  const daemon = await box.serve([], bothEras(box));
  const host = await dial(box, { sdk: "v2 auto" });
  const stream = await host.client.listen({ toolsListChanged: true });
  daemon.kill();
  assert.equal(await stream.closed, "graceful");
  await until("the daemon exits", () => daemon.exitCode !== null);
});
