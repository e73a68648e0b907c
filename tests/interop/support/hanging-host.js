// A host in a process of its own, to be killed: it launches `connect` with its own arguments and
// makes a call that never ends.
import { connect } from "./host.js";

const box = { home: process.env.HOME, env: process.env, stderr: "inherit", cleanups: [] };
const host = await connect(box, process.argv.slice(2));
await host.hang("it");
