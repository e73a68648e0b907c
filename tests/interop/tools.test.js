// Command-line clients against real servers: the Inspector through `connect`, and `call`.
import assert from "node:assert/strict";
import { PROGRAM, here, scenario } from "./support/sandbox.js";
import { bothEras, everything, modernOnly, project } from "./support/servers.js";

async function inspect(box, options, target) {
  // The Inspector starts only where the parent of the working directory has a package.json.
  box.write("package.json", "{}");
  const cwd = project(box, "alpha").root;
  const inspector = [process.execPath, here("node_modules/.bin/mcp-inspector-cli"), "--cli"];
  // Each of its two stages takes one "--" for itself.
  const argv = [...inspector, PROGRAM, ...options, "--", "--", "connect", ...target];
  const { code, stdout } = await box.run(argv, { cwd });
  assert.equal(code, 0);
  return JSON.parse(stdout);
}

scenario("the Inspector lists and calls tools through connect", async (box) => {
  const target = ["--shared", "--", ...everything(box)];
  const { tools } = await inspect(box, ["--method", "tools/list"], target);
  assert.ok(tools.some(({ name }) => name === "echo"));
  const call = ["--tool-arg", "message=hi", "--tool-name", "echo", "--method", "tools/call"];
  assert.equal((await inspect(box, call, target)).content[0].text, "Echo: hi");
  assert.equal(box.started().length, 1);
});

const CALLS = [
  ["server-everything", everything, '{"message":"hi"}', "Echo: hi\n"],
  ["a v2 server", bothEras, '{"text":"hi"}', "hi\n"],
  ["a modern-only server", modernOnly, '{"text":"hi"}', "hi\n"],
];

for (const [name, server, args, stdout] of CALLS) {
  scenario(`call lists and calls the tools of ${name}`, async (box) => {
    await box.serve([], server(box));
    const call = (...rest) => box.run([PROGRAM, "call", "--path", box.socket, ...rest]);
    assert.match((await call()).stdout, /\becho\b/);
    assert.deepEqual(await call("echo", args), { code: 0, stdout });
    assert.equal((await call("no-such-tool")).code, 1);
  });
}
