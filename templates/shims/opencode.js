// Passes OpenCode's events to `teddy hook`, which makes every decision.
import { execFile } from "node:child_process";

// Where teddy is not installed, or fails, it has nothing to say.
const ask = (event, payload) =>
  new Promise((resolve) => {
    const args = ["hook", event, "--platform", "opencode"];
    const child = execFile("teddy", args, { timeout: 10000, windowsHide: true }, (_, stdout) => {
      try {
        resolve(JSON.parse(stdout));
      } catch {
        resolve({});
      }
    });
    child.stdin?.on("error", () => {}).end(JSON.stringify(payload));
  }).catch(() => ({}));

export const Teddy = async ({ client, directory }) => {
  const leads = new Map(); // a sub-agent's session → its lead's
  const overviews = new Map();
  const blocks = new Map();
  const failed = new Set();
  const tell = (event, id, payload) => ask(event, { ...payload, cwd: directory, parentAgentId: leads.get(id) });

  return {
    event: async ({ event }) => {
      const { sessionID: id, info } = event.properties ?? {};
      if (event.type === "session.created" && info?.parentID) {
        leads.set(info.id, leads.get(info.parentID) ?? info.parentID);
      } else if (event.type === "session.compacted" && !leads.has(id)) {
        overviews.set(id, (await tell("session-start", id, event)).context);
      } else if (event.type === "session.error") {
        failed.add(id); // an interrupt is one too
      } else if (event.type === "session.idle" && !failed.has(id)) {
        const { resume } = await tell("stop", id, event);
        if (resume) {
          client.session.prompt({ path: { id }, body: { parts: [{ type: "text", text: resume }] } }).catch(() => {});
        }
      }
    },
    "chat.message": async (input, output) => {
      const id = input.sessionID;
      failed.delete(id);
      if (!overviews.has(id) && !leads.has(id)) {
        overviews.set(id, (await tell("session-start", id, { input })).context);
      }
      const parts = output.parts.filter((part) => part.type === "text" && !part.synthetic);
      blocks.set(id, (await tell("prompt", id, { input, output: { parts } })).context);
    },
    "experimental.chat.system.transform": async ({ sessionID: id }, { system }) => {
      const text = [overviews.get(id), blocks.get(id)].filter(Boolean).join("\n\n");
      // Some providers take only one system message.
      if (text) system.push([system.pop(), text].filter(Boolean).join("\n\n"));
    },
    "tool.execute.before": async (input, output) => {
      const answer = await tell("pre-tool", input.sessionID, { input, output });
      if (answer.deny) throw new Error(answer.deny);
      Object.assign(output.args, answer.input);
    },
    "shell.env": async ({ sessionID }, { env }) => {
      if (!sessionID) return;
      env.OPENCODE_SESSION_ID = leads.get(sessionID) ?? sessionID;
      env.TRELLIS_CONTEXT_ID = `opencode_${env.OPENCODE_SESSION_ID}`;
    },
  };
};
