// Upgrading from the last release, whose built tree is in LAST_RELEASE.
import assert from "node:assert/strict";
import fs from "node:fs";
import { login, npx, project, scriptProcesses } from "../hosts/support/machine.js";
import { launch, textOf } from "../interop/support/host.js";
import { PROGRAM, running, scenario, until } from "../interop/support/sandbox.js";

const OLD_PROGRAM = `${process.env.LAST_RELEASE}/build/mcp-sockd`;
const MEMORY = npx("@modelcontextprotocol/server-memory");
const FILESYSTEM = npx("@modelcontextprotocol/server-filesystem");

// Replaces the file, as `make install` and dpkg do, so that running programs keep the old one.
function install(box, program) {
  const path = box.write(".local/bin/new", fs.readFileSync(program), 0o755);
  fs.renameSync(path, box.path(".local/bin/mcp-sockd"));
}

function installOld(box, entries) {
  login(box);
  install(box, OLD_PROGRAM);
  box.env.PATH = `${box.path(".local/bin")}:${box.env.PATH}`;
  for (const name of ["node", "npx"]) {
    fs.symlinkSync(`/opt/node/bin/${name}`, box.path(".local/bin", name));
  }
  box.write(".config/mcp-sockd/servers.json", JSON.stringify({ mcpServers: entries }));
}

async function sockd(box, ...words) {
  const { code, stdout } = await box.run(["mcp-sockd", ...words]);
  assert.equal(code, 0, `mcp-sockd ${words.join(" ")}`);
  return stdout;
}

// Installs the new program, and runs the one command that NEWS asks of everyone.
async function upgrade(box) {
  install(box, PROGRAM);
  const [, step] = /^Upgrading from.*?^ {4}mcp-sockd (.*?)$/ms.exec(
    fs.readFileSync("NEWS", "utf8"),
  );
  await sockd(box, ...step.split(" "));
}

const entry = ([command, ...args], options, rest) => ({ command, args, sockd: options, ...rest });
const connect = (box, words, options) => launch(box, ["mcp-sockd", "connect", ...words], options);

// The first call after a restart is told of that instead of being run.
async function assertWorks(host) {
  const first = await host.call("read_graph");
  if (first.isError) assert.match(textOf(first), /was restarted/);
  assert.match(await host.text("read_graph"), /entities/);
}

scenario("a servers.json with every kind of key gives the same results", async (box) => {
  const { text, root } = project(box, "work");
  const everyOption = {
    shared: true,
    lazy: true,
    pipes: true,
    mode: "0600",
    "allow-uid": [process.getuid()],
    env: ["FROM_OPTION=1"],
    unset: ["SHELL"],
    "idle-stop": "10m",
    "idle-exit": "1h",
    "max-connections": 8,
    "max-in-flight": 16,
    "max-line-bytes": "4M",
    "request-timeout": "1m",
    "start-timeout": "1m",
    drain: "5s",
    grace: "1s",
    "log-level": "debug",
    "log-file": "own.log",
    trace: "trace",
  };
  const env = { TOKEN: "${TRACKER_TOKEN}", OTHER: "${env:USER}", LEVEL: "${UNSET:-low}" };
  const variables = ["node", "/node_modules/.bin/mcp-server-everything"];
  installOld(box, {
    files: entry([...FILESYSTEM, "${HOME}/work"], everyOption),
    here: entry([...FILESYSTEM, "."], { single: true }, { cwd: "${HOME}/work" }),
    placed: entry([...FILESYSTEM, "work"], { spare: 1, path: "placed.sock" }),
    tracker: entry(variables, { env: ["FROM_OPTION=1"], unset: ["SHELL"] }, { env, note: "mine" }),
    web: { url: "http://localhost/mcp" },
  });
  box.env.TRACKER_TOKEN = "secret";

  async function results() {
    const read = ["read_text_file", JSON.stringify({ path: `${root}/notes.txt` })];
    const seen = { tracker: JSON.parse(await sockd(box, "call", "tracker", "get-env")) };
    for (const name of ["files", "here", "placed"]) {
      seen[name] = [
        await sockd(box, "call", name, "list_allowed_directories", "--json"),
        await sockd(box, "call", name, ...read),
      ];
      await sockd(box, "restart", name);
      await sockd(box, "stop", name);
    }
    return seen;
  }

  const before = await results();
  assert.equal(before.tracker.TOKEN, "secret");
  assert.equal(before.here[1], `${text}\n`);
  await upgrade(box);
  assert.deepEqual(await results(), before);
});

scenario("hosts that were running work on, and no old daemon or server is left", async (box) => {
  installOld(box, { shared: entry(MEMORY, { shared: true }), own: entry(MEMORY) });
  const targets = [
    ["shared"],
    ["own"],
    ["--", ...MEMORY],
    ["--shared", "--", ...MEMORY],
    ["--shared", "--lazy", "--", ...MEMORY],
  ];
  const hosts = [];
  for (const words of targets) hosts.push(await connect(box, words));
  for (const host of hosts) await assertWorks(host);
  const daemons = JSON.parse(await sockd(box, "status", "--json")).map(({ pid }) => pid);
  const old = [...daemons, ...scriptProcesses(box, "mcp-server-memory")];
  assert.equal(old.length, 2 * targets.length);

  await upgrade(box);
  await until("the old daemons and servers are gone", () => !old.some(running));
  for (const words of targets) hosts.push(await connect(box, words));
  for (const host of hosts) await assertWorks(host);
});

// It holds a lock for as long as it runs, and a second longer. One that finds it held says so.
const EXCLUSIVE = [
  "sh",
  "-c",
  'exec 9>>~/lock; flock -n 9 || echo $$ >>~/overlaps; "$@"; sleep 1',
  "sh",
  ...["node", "/node_modules/.bin/mcp-server-memory"],
];

// The old host wants a server throughout, so it starts a daemon as soon as it can.
async function upgradeWhileCalling(box, old) {
  await assertWorks(old);
  let isUpgraded = false;
  const upgrading = upgrade(box).finally(() => (isUpgraded = true));
  while (!isUpgraded) await old.call("read_graph").catch(() => {});
  await upgrading;
}

scenario("two servers never run for a name with --single", async (box) => {
  installOld(box, { db: entry(EXCLUSIVE, { single: true }) });
  const old = [await connect(box, ["db"]), await connect(box, ["db"])];
  await upgradeWhileCalling(box, old[0]);

  for (const host of [...old, await connect(box, ["db"])]) await assertWorks(host);
  for (const host of old) await assertWorks(host);
  for (const host of old) await host.client.close();
  await assertWorks(await connect(box, ["db"]));
  assert.deepEqual(box.lines("overlaps"), []);
});

scenario("nor do they for a command without variables, if its one window stays", async (box) => {
  const words = ["--single", "--", ...EXCLUSIVE];
  installOld(box, {});
  const old = await connect(box, words);
  await upgradeWhileCalling(box, old);
  await assertWorks(old);

  // A new host joins the old one's server, or is refused until the old one has left.
  await connect(box, words).then(assertWorks, (error) => assert.match(error.message, /single/));
  await assertWorks(old);
  await old.client.close();
  await assertWorks(await connect(box, words));
  assert.deepEqual(box.lines("overlaps"), []);
});

// NEWS has the windows of the next two closed. Their daemons and servers still run.
scenario("two servers never run for a command with --single", async (box) => {
  const words = ["--single", "--env", "FILE=a", "--", ...EXCLUSIVE];
  installOld(box, {});
  const old = await connect(box, words);
  await assertWorks(old);
  await old.client.close();
  assert.equal(scriptProcesses(box, "mcp-server-memory").length, 1);

  await upgrade(box);
  for (const CLAUDE_PID of ["1", "2"]) {
    await assertWorks(await connect(box, words, { env: { ...box.env, CLAUDE_PID } }));
  }
  assert.deepEqual(box.lines("overlaps"), []);
});

scenario("a new host does not get the variable that an old one gave a name", async (box) => {
  const everything = ["node", "/node_modules/.bin/mcp-server-everything"];
  installOld(box, { tracker: entry(everything, { shared: true }, { env: { TOKEN: "${OWN}" } }) });
  async function visit(OWN) {
    const host = await connect(box, ["tracker"], { env: { ...box.env, OWN } });
    assert.equal(JSON.parse(await host.text("get-env")).TOKEN, OWN);
    return host;
  }

  await (await visit("old")).client.close();
  await upgrade(box);
  await visit("first");
  await visit("second");
});
