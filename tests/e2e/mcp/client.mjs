// Drives `shipmoor mcp` with the protocol's official client, and prints what came back as JSON.
// node client.mjs NODE_MODULES SHIPMOOR CALLS, where a call is {name, arguments}.
import { createRequire } from "node:module";

const [modules, command, calls] = process.argv.slice(2);
const require = createRequire(`${modules}/`);
const { Client } = require("@modelcontextprotocol/client");
const { StdioClientTransport } = require("@modelcontextprotocol/client/stdio");

const client = new Client({ name: "test", version: "1" });
await client.connect(new StdioClientTransport({ command, args: ["mcp"], env: process.env }));
// From this list the client learns the schemas that it checks each result against.
const { tools } = await client.listTools();

const answers = [];
for (const call of JSON.parse(calls)) {
  const progress = [];
  const options = { onprogress: (step) => progress.push(step), timeout: 600_000 };
  const answer = client.callTool(call, options).catch((error) => ({ thrown: error.message }));
  answers.push({ progress, ...(await answer) });
}
await client.close();
console.log(JSON.stringify({ tools, answers }));
