// A server on the v2 SDK. Its argument, "serve" or "reject", says what it does with legacy clients.
import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { McpServer, inputRequired } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const note = (line) => appendFileSync(`${process.env.HOME}/journal`, `${line}\n`);

const questions = (text) => ({
  form: inputRequired.elicit({ message: text, requestedSchema: z.object({ name: z.string() }) }),
  model: inputRequired.createMessage({
    messages: [{ role: "user", content: { type: "text", text } }],
    maxTokens: 10,
  }),
  roots: inputRequired.listRoots(),
});

const tools = {
  pid: () => process.pid,

  echo(text) {
    note(`echo ${text.slice(0, 20)}`);
    return text;
  },

  // Reports progress, then runs until it is cancelled.
  async hang(text, request) {
    const cancelled = once(request.signal, "abort");
    const params = { progressToken: request._meta.progressToken, progress: 1, message: text };
    note(`hang ${text}`);
    await request.notify({ method: "notifications/progress", params });
    await cancelled;
    note(`cancelled ${text}`);
    return text;
  },

  // Asks the client for all three kinds of input, and returns the answers.
  ask(text, request) {
    if (!request.inputResponses) return inputRequired({ inputRequests: questions(text) });
    const { form, model, roots } = request.inputResponses;
    return [form.content.name, model.content.text, roots.roots[0].uri].join(" ");
  },

  async touch(uri, request, server) {
    await server.server.sendResourceUpdated({ uri });
    return uri;
  },
};

function create() {
  const capabilities = { resources: { subscribe: true } };
  const server = new McpServer({ name: "v2-server", version: "1.2.3" }, { capabilities });
  const inputSchema = z.object({ text: z.string().default("") });
  for (const [name, tool] of Object.entries(tools)) {
    server.registerTool(name, { inputSchema }, async ({ text }, context) => {
      const value = await tool(text, context.mcpReq, server);
      return value.inputRequests ? value : { content: [{ type: "text", text: String(value) }] };
    });
  }
  return server;
}

serveStdio(create, { legacy: process.argv[2] });
