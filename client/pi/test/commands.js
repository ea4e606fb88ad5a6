// Does what a user does with /tree, for which pi's RPC mode has no command.

export default function register(pi) {
  pi.registerCommand("leave-branch", {
    async handler(_args, context) {
      const firstAnswer = context.sessionManager.getBranch().find((entry) => entry.message?.role === "assistant");
      await context.navigateTree(firstAnswer.id, { summarize: true });
    },
  });
}
