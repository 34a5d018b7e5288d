import { homedir } from "node:os";
import path from "node:path";

// Pi reads "@x" as x and "~/x" from the home folder.
const resolve = (cwd, file) => path.resolve(cwd, file.replace(/^@/, "").replace(/^~(?=$|[\\/])/, homedir));

function outside(cwd, file) {
  const relative = path.relative(cwd, resolve(cwd, file));
  return file.startsWith("file:") || relative.split(path.sep)[0] === ".." || path.isAbsolute(relative);
}

export default function (pi) {
  pi.on("tool_call", ({ toolName, input }, { cwd }) => {
    if (toolName === "bash" && !commands.has(input.command.trim())) {
      return { block: true, reason: `Only these commands may run, exactly as written:\n${[...commands].join("\n")}` };
    }
    if ((toolName === "write" || toolName === "edit") && outside(cwd, input.path)) {
      return { block: true, reason: `Only files inside ${cwd} may change.` };
    }
  });
}
