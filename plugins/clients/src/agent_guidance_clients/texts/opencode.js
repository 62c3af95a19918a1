// Written by `agent-guidance setup`, which overwrites changes.
// Passes OpenCode's events to `agent-guidance hook`, and applies its answers.
import { execFile } from "node:child_process";

const [program, ...words] = [/*COMMAND*/];
const TOOLS = /^(write|edit|multiedit|patch|apply_patch|bash|grep|glob)$/;

export const AgentGuidance = async ({ client, directory }) => {
  const sessions = new Map();

  // A subagent works in a child session. Its events are told as those of the person's session.
  const lookUp = async (id) => {
    const { data } = await client.session.get({ path: { id } }).catch(() => ({}));
    if (!data) sessions.delete(id); // To ask again next time.
    if (!data?.parentID) return { id, byPerson: Boolean(data) };
    return { id: (await about(data.parentID)).id, agent: id };
  };
  const about = (id) => sessions.get(id) ?? sessions.set(id, lookUp(id)).get(id);

  const send = (hook_event_name, session, fields) =>
    new Promise((resolve) => {
      const options = { timeout: 30_000, maxBuffer: 1 << 26, windowsHide: true };
      const child = execFile(program, words, options, (error, stdout) => {
        try {
          resolve(JSON.parse(stdout));
        } catch {
          resolve({});
        }
      });
      const who = { session_id: session.id, agent_id: session.agent, cwd: directory };
      child.stdin.on("error", () => {});
      child.stdin.end(JSON.stringify({ hook_event_name, ...who, ...fields }));
    }).catch(() => ({}));

  const brief = (session, source) =>
    (session.briefing = send(session.agent ? "subagent_start" : "session_start", session, { source }));

  const stop = async (session) => {
    const { turn } = session;
    if (!turn || turn.failed) return;
    const { context } = await send("stop", session, { stop_hook_active: turn.continued });
    if (!context || turn.continued || turn !== session.turn) return;
    turn.continued = true;
    const parts = [{ type: "text", text: context, synthetic: true }];
    const body = { agent: turn.agent, model: turn.model, parts };
    await client.session.promptAsync({ path: { id: session.id }, body }).catch(() => {});
  };

  return {
    event: async ({ event: { type, properties } }) => {
      if (type === "session.deleted") sessions.delete(properties.info.id);
      const session = await sessions.get(properties?.sessionID);
      if (!session) return;
      if (type === "session.compacted") brief(session, "compact");
      // An error includes the person's own interruption, after which the agent must not go on.
      if (type === "session.error" && session.turn) session.turn.failed = true;
      if (type === "session.idle") await stop(session);
    },
    "experimental.chat.system.transform": async ({ sessionID }, output) => {
      if (!sessionID) return;
      const session = await about(sessionID);
      const { context } = await (session.briefing ?? brief(session, "startup"));
      if (context) output.system.push(context);
    },
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const session = await about(sessionID);
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      if (!session.byPerson || !typed.length) return;
      session.turn = { agent: message.agent, model: message.model };
      await (session.briefing ?? brief(session, "startup"));
      const prompt = typed.map((part) => part.text).join("\n");
      const { context } = await send("prompt", session, { prompt });
      // Parts are ordered by id, so ours is named after the last one.
      const place = { id: `${parts.at(-1).id}0`, sessionID, messageID: message.id };
      if (context) parts.push({ ...place, type: "text", text: context, synthetic: true });
    },
    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      if (!TOOLS.test(tool)) return;
      const fields = { tool_name: tool, tool_input: args };
      const { denial } = await send("before_tool", await about(sessionID), fields);
      if (denial) throw new Error(denial);
    },
    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      if (!TOOLS.test(tool)) return;
      const answer = await send("after_tool", await about(sessionID), {
        tool_name: tool,
        tool_input: args,
        output: result.output,
        exit_code: result.metadata?.exit,
        truncated: result.metadata?.truncated,
      });
      result.output = answer.output ?? result.output;
      if (answer.context) result.output += `\n\n${answer.context}`;
    },
  };
};
