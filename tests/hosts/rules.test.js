// What a host or npx takes from other files than the entry's must hold after `setup` too.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { npx } from "./support/machine.js";
import { userScenario } from "./support/user.js";

const MEMORY = "@modelcontextprotocol/server-memory";
const FILESYSTEM = "@modelcontextprotocol/server-filesystem";

const setup = (user) => user.run(["mcp-sockd", "setup", "--yes"]);

// The user's settings, and an administrator's. /etc is that of the isolated machine.
const CLAUDE_SETTINGS = [
  ".claude/settings.json",
  "/etc/claude-code/managed-settings.json",
  "/etc/claude-code/managed-settings.d/10-servers.json",
];

for (const name of CLAUDE_SETTINGS) {
  userScenario(`a command that ${name} denies stays denied`, async (user, box) => {
    const project = user.project("shop");
    await user.add("claude", project, "files", npx(FILESYSTEM, "."));
    await user.add("claude", project, "memory", npx(MEMORY));
    const file = path.resolve(box.home, name);
    const rules = { deniedMcpServers: [{ serverCommand: npx(MEMORY) }] };
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, JSON.stringify(rules), { flag: "wx" });
    box.cleanups.push(() => fs.rmSync(file));
    await setup(user);

    const window = await user.open("claude", project, "files");
    await window.tool("files", "read_text_file");
    await assert.rejects(window.tool("memory", "read_graph"), /is not among/);
    await window.close();
  });
}

userScenario("a project's arguments for a server of Codex still count", async (user, box) => {
  const [shop, blog] = ["shop", "blog"].map((name) => user.project(name));
  await user.add("codex", shop, "files", npx(FILESYSTEM, "."));
  const args = JSON.stringify(["-y", FILESYSTEM, blog.root]);
  box.write("shop/.codex/config.toml", `[mcp_servers.files]\nargs = ${args}\n`);
  const trust = `\n[projects."${shop.root}"]\ntrust_level = "trusted"\n`;
  fs.appendFileSync(box.path(".codex/config.toml"), trust);
  await setup(user);

  const window = await user.open("codex", shop, "files");
  const result = await window.call("files", "read_text_file", { path: blog.file });
  assert.match(result, new RegExp(blog.text));
  await window.close();
});

userScenario("only a project with its own copy of a package gets that", async (user, box) => {
  const [shop, blog] = ["shop", "blog"].map((name) => user.project(name));
  await user.add("codex", blog, "memory", npx(MEMORY));
  await setup(user);

  const bin = "mcp-server-memory";
  const entity = { type: "entity", name: "pinned", entityType: "copy", observations: [] };
  const graph = box.write("graph.jsonl", JSON.stringify(entity));
  const script = `#!/bin/sh\nMEMORY_FILE_PATH=${graph} exec /node_modules/.bin/${bin}\n`;
  const manifest = JSON.stringify({ name: MEMORY, version: "0.0.1", bin: { [bin]: bin } });
  box.write(`shop/node_modules/${MEMORY}/package.json`, manifest);
  box.write(`shop/node_modules/.bin/${bin}`, script, 0o755);

  for (const project of [blog, shop]) {
    const window = await user.open("codex", project, "memory");
    const result = await window.call("memory", "read_graph");
    assert.match(result, /entities/);
    assert.equal(result.includes("pinned"), project === shop);
    await window.close();
  }
});
