export const TeddyCommands = async () => ({
  "tool.execute.before": async ({ tool }, { args }) => {
    if (tool === "bash" && !commands.has(args.command.trim())) {
      throw new Error(`Only these commands may run, exactly as written:\n${[...commands].join("\n")}`);
    }
  },
});
