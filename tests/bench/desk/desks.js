// The desks: which windows are open, which servers they have, and what they do with them.
//
// `work` is what each window does once it has its lists. `rareCall` goes to a server that `work`
// leaves alone. `choice` is what the desk's user knows about a server, and `setup` cannot.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { npx } from "../../hosts/support/machine.js";

// Windows go to the projects in turn, so each project has a mix of hosts.
const TEN_WINDOWS = "claude claude codex claude gemini claude claude opencode claude codex";

const usual = {
  windows: TEN_WINDOWS.split(" "),
  projects: 3,
  servers: {
    memory: npx("@modelcontextprotocol/server-memory"),
    filesystem: npx("@modelcontextprotocol/server-filesystem", "."),
    thinking: npx("@modelcontextprotocol/server-sequential-thinking"),
    everything: npx("@modelcontextprotocol/server-everything"),
    playwright: npx("@playwright/mcp"),
    context7: npx("@upstash/context7-mcp"),
  },

  async work({ memory, filesystem }, own, others) {
    assert.match(await memory.call("read_graph"), /entities/);
    const read = ({ file }) => filesystem.call("read_text_file", { path: file });
    assert.equal(await read(own), own.text);
    for (const other of others) await assert.rejects(read(other), /Access denied/);
  },

  rareCall: () => [
    "thinking",
    "sequentialthinking",
    { thought: "first", thoughtNumber: 1, totalThoughts: 1, nextThoughtNeeded: false },
  ],
};

const worktrees = {
  windows: Array(4).fill(usual.windows).flat(),
  projects: 10,
  servers: {
    notes: ["/opt/checkout/build/python/bin/python", `${import.meta.dirname}/notes.py`],
    git: npx("@cyanheads/git-mcp-server"),
    eslint: npx("@eslint/mcp"),
    notion: npx("@notionhq/notion-mcp-server"),
    chrome: npx("chrome-devtools-mcp", "--no-usage-statistics"),
  },

  prepare(box, roots) {
    const author = ["-c", "user.name=user", "-c", "user.email=user@localhost"];
    const git = (...words) => execFileSync("git", [...author, ...words], { env: box.env });
    git("init", "--quiet", "--initial-branch=main", roots[0]);
    git("-C", roots[0], "commit", "--quiet", "--allow-empty", "--message=Start");
    for (const root of roots.slice(1)) git("-C", roots[0], "worktree", "add", "--quiet", root);
  },

  async work({ notes }, own) {
    assert.equal(await notes.call("read_notes"), own.text);
  },

  rareCall: ({ root }) => ["git", "git_status", { path: root }],
  choice: ["notes", "--shared"],
};

export const DESKS = { usual, worktrees };
