// An editor made of the protocol's TypeScript SDK, which checks what it is sent against the schema.
// Arguments: the folder that npm installed the SDK in, and cadre. It works in the current folder.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { Readable, Writable } from "node:stream";

const [modules, cadre] = process.argv.slice(2);
const acp = await import(createRequire(modules + "/").resolve("@agentclientprotocol/sdk"));
const { initialize, session } = acp.methods.agent;
const place = { cwd: process.cwd(), mcpServers: [] };

async function withServer(work) {
  const server = spawn(cadre, ["serve", "acp"], { stdio: ["pipe", "pipe", "inherit"] });
  const [forSDK, raw] = Readable.toWeb(server.stdout).tee();
  const updates = [], asked = [];
  await acp.client({ name: "test" })
    .onRequest(acp.methods.client.session.requestPermission, ({ params }) => {
      asked.push(params);
      return { outcome: { outcome: "selected", optionId: params.options.find((o) => o.kind === "allow_once").optionId } };
    })
    .onNotification(acp.methods.client.session.update, ({ params }) => void updates.push(params.update))
    .connectWith(acp.ndJsonStream(Writable.toWeb(server.stdin), forSDK), async (agent) => {
      const hello = await agent.request(initialize, { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities: {} });
      assert.equal(hello.protocolVersion, acp.PROTOCOL_VERSION);
      assert.ok(hello.agentCapabilities.loadSession && hello.agentCapabilities.sessionCapabilities.list);
      await work(agent, updates, asked);
    });
  server.stdin.end();
  assert.deepEqual(await once(server, "exit"), [0, null]);
  // The SDK drops what it cannot read, so nothing may be missing from what it passed on.
  const sent = (await new Response(raw).text()).trim().split("\n").map((line) => JSON.parse(line));
  assert.deepEqual(updates, sent.filter((m) => m.method === "session/update").map((m) => m.params.update));
  return updates;
}

const of = (updates, kind) => updates.filter((u) => u.sessionUpdate === kind);
const textOf = (updates, kind) => of(updates, kind).map((u) => u.content.text).join("");
const until = async (done) => { while (!done()) await new Promise((wake) => setTimeout(wake, 5)); };
const say = (sessionId, text) => ({ sessionId, prompt: [{ type: "text", text }] });

let sessionId;
const live = await withServer(async (agent, updates, asked) => {
  const opened = await agent.request(session.new, place);
  ({ sessionId } = opened);
  assert.deepEqual(opened.configOptions.map((o) => o.currentValue), ["build", "normal", "anthropic/claude-sonnet-4-6"]);
  assert.equal((await agent.request(session.prompt, say(sessionId, "Rename it"))).stopReason, "end_turn");
  assert.deepEqual(asked.map((a) => a.toolCall.content[0].newText), ["A store.\n"]);

  await agent.request(session.setMode, { sessionId, modeId: "plan" });
  const { configOptions } = await agent.request(session.setConfigOption, { sessionId, configId: "permissions", value: "plan" });
  assert.deepEqual(configOptions.slice(0, 2).map((o) => o.currentValue), ["plan", "plan"]);
  const hung = agent.request(session.prompt, say(sessionId, "Hang"));
  await until(() => textOf(updates, "agent_thought_chunk").includes("Stuck"));
  await agent.notify(session.cancel, { sessionId });
  assert.equal((await hung).stopReason, "cancelled");
});

const loaded = await withServer(async (agent, updates) => {
  assert.deepEqual((await agent.request(session.list, { cwd: place.cwd })).sessions.map((s) => s.sessionId), [sessionId]);
  assert.equal((await agent.request(session.load, { sessionId, ...place })).modes.currentModeId, "plan");
  await until(() => of(updates, "available_commands_update").length);
});

assert.equal(textOf(loaded, "user_message_chunk"), "Rename itHang");
for (const updates of [live, loaded]) {
  assert.match(textOf(updates, "agent_message_chunk"), /^Renamed\./);
  assert.match(textOf(updates, "agent_thought_chunk"), /^First a look\./);
  assert.deepEqual(of(updates, "tool_call").map((u) => u.kind), ["think", "read", "edit", "other"]);
  assert.deepEqual(of(updates, "plan").map((u) => u.entries[0].content), ["Rename"]);
  assert.ok(of(updates, "tool_call_update").some((u) => u.content?.[0].oldText === "A shop.\n"));
}
