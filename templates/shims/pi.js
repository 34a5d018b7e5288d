// Passes Pi's events to `teddy hook`, which makes every decision.
import { execFile } from "node:child_process";

// Where teddy is not installed, or fails, it has nothing to say.
const ask = (name, event, ctx) =>
  new Promise((resolve) => {
    const args = ["hook", name, "--platform", "pi"];
    const child = execFile("teddy", args, { timeout: 10000, windowsHide: true }, (_, stdout) => {
      try {
        resolve(JSON.parse(stdout));
      } catch {
        resolve({});
      }
    });
    const payload = { event, ctx: { cwd: ctx.cwd, sessionId: ctx.sessionManager.getSessionId() } };
    child.stdin?.on("error", () => {}).end(JSON.stringify(payload));
  }).catch(() => ({}));

export default function (pi) {
  let overview; // waits for the next prompt

  const start = async ({ type, reason }, ctx) => {
    overview = (await ask("session-start", { type, reason }, ctx)).context;
  };
  pi.on("session_start", start);
  pi.on("session_compact", start);

  pi.on("before_agent_start", async ({ type, prompt }, ctx) => {
    const { context } = await ask("prompt", { type, prompt }, ctx);
    const content = [overview, context].filter(Boolean).join("\n\n");
    overview = undefined;
    if (content) return { message: { customType: "teddy", content, display: false } };
  });

  pi.on("tool_call", async (event, ctx) => {
    const answer = await ask("pre-tool", event, ctx);
    if (answer.deny) return { block: true, reason: answer.deny };
    if (answer.ask && !(ctx.hasUI && (await ctx.ui.confirm("teddy", answer.ask)))) {
      return { block: true, reason: `${answer.ask}\nThe user did not confirm it.` };
    }
  });

  pi.on("agent_end", async ({ type, messages }, ctx) => {
    if (messages.at(-1)?.stopReason !== "stop") return; // interrupted, or failed
    const { resume } = await ask("stop", { type }, ctx);
    if (resume) pi.sendUserMessage(resume, { deliverAs: "followUp" });
  });
}
