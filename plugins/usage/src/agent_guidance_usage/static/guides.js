// Short recipes. Each shows only if the command or tool that it needs is installed.

import { h } from "./dom.js";
import { card, note } from "./parts.js";

const GUIDES = [
  {
    needs: "setup",
    title: "Connect a client",
    text: "Registers the server and its hooks with your coding clients. `agent-guidance doctor` checks the result.",
    sample: "agent-guidance setup",
  },
  {
    needs: "brief",
    title: "See what the agent sees",
    text: "Prints the briefing that `task_pipeline` gives for a task.",
    sample: 'agent-guidance brief "add rate limits to the login"',
  },
  {
    needs: "status",
    title: "See where the work stands",
    text: "Shows the branch, the tasks, stale memories, and whether the indexes are ready.",
    sample: "agent-guidance status",
  },
  {
    needs: "search",
    title: "Search everything",
    text: "Finds code, rules, memories, tasks, fixes and skills together.",
    sample: "agent-guidance search discount rounding",
  },
  {
    needs: "run",
    title: "Shrink a command's output",
    text: "Keeps failures and the exit status. The last line holds a handle, for which `agent-guidance more` prints the original.",
    sample: "agent-guidance run -- pytest -v",
  },
  {
    needs: "guidance",
    title: "Find a skill",
    text: "Your own go in `.agents/skills/NAME/SKILL.md`.",
    sample: 'agent-guidance call guidance operation=search query="flaky tests"',
  },
  {
    needs: "tasks",
    title: "Plan with tasks",
    text: "Ask your agent to plan with `create_tasks` and to take work with `next_task`. Then follow along.",
    sample: "agent-guidance tasks",
  },
  {
    needs: "approve",
    title: "Approve a plan",
    text: "Under the workflow, the agent may edit once you have agreed: in the chat, or from a terminal.",
    sample: "agent-guidance approve",
  },
  {
    needs: "index",
    title: "Get a new project ready",
    text: "Waits for the model and every index. Until then, searches use keywords.",
    sample: "agent-guidance index",
  },
  {
    needs: "diagnose",
    title: "When something is off",
    text: "Reports on plugins, settings, indexes and the model.",
    sample: "agent-guidance call diagnose",
  },
];

export function guides({ about }) {
  const installed = new Set([...about.commands, ...about.tools.map((tool) => tool.name)]);
  return h(
    "div.pair",
    GUIDES.filter(({ needs }) => installed.has(needs)).map(({ title, text, sample }) =>
      card(title, h("pre", sample), note(text)),
    ),
  );
}
