// One task across two server runs, through the version of the SDK that Roo Code has.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [command, cwd] = process.argv.slice(2);
const seen = {};

async function run(work) {
  const client = new Client({ name: "Roo Code", version: "3.52.1" }, { capabilities: {} });
  await client.connect(new StdioClientTransport({ command, args: ["mcp"], cwd }));
  const call = async (name, args = {}) => {
    const result = await client.callTool({ name, arguments: args });
    if (result.isError) throw new Error(result.content[0].text);
    return result.content[0].text;
  };
  const log = async (summary, fields) => {
    const required = { type: "code_generation", intention: "orders are lost", context: "a test" };
    const args = { summary, ...required, logsDir: join(cwd, "logs"), ...fields };
    return JSON.parse(await call("log_activity", args)).logId;
  };
  try {
    await work(client, call, log);
  } finally {
    await client.close();
  }
}

await run(async (client, call, log) => {
  seen.tools = (await client.listTools()).tools.map((tool) => tool.name);
  await client.listResources();
  await client.listResourceTemplates();
  const parentId = await log("Stop checkout timing out", { status: "open", files: null });
  await call("log_research", { query: "gateway p99", topResults: ["Latency report"], parentId });
  writeFileSync(join(cwd, "pay.py"), "TIMEOUT = 30\n");
  const intention = "the gateway takes 20 s under load";
  await log("Raise the timeout", { intention, files: ["pay.py"], details: { new: 30 }, parentId });
});

await run(async (client, call, log) => {
  seen.resumed = await call("resume");
  seen.why = await call("why", { file: "pay.py", line: 1 });
  seen.resource = (await client.readResource({ uri: "linewhy://history/recent" })).contents[0].text;
  seen.prompt = (await client.getPrompt({ name: "review-history" })).messages[0].content.text;
  const [, parentId] = seen.resumed.match(/\[(\w+)\] Stop checkout/);
  await log("Checkout holds", { status: "done", parentId });
  seen.finished = await call("resume");
});

console.log(JSON.stringify(seen));
