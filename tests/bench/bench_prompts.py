"""How often the prompt hook speaks when it should not, and what it says when it does, on django.

`prompts.toml` is model-written and model-labelled, and no rule was tuned on it. Each follow-up
comes after a task on another subject, so that it is not kept silent merely by having been answered
before.
"""

import json
import shutil
import tomllib
from pathlib import Path

from agent_guidance.testing import commit

EARLIER_TASK = "Make the sitemap index emit lastmod in W3C format"


def run(bench):
    labelled = tomllib.loads((Path(__file__).parent / "prompts.toml").read_text("utf-8"))
    project = shutil.copytree(bench.input("django"), bench.scratch() / "django")
    commit(project)
    # With ample time, so that no silence is owed to a slow machine.
    patient = {"AGENT_GUIDANCE_HOOK_SECONDS": "30", "AGENT_GUIDANCE_SESSIONS_SECONDS": "30"}
    with bench.cli(project, **patient) as cli:
        cli("index").check_returncode()

        def say(prompt, session):
            event = {"hook_event_name": "UserPromptSubmit", "prompt": prompt}
            event |= {"session_id": session, "cwd": str(project)}
            done = cli("hook", "--client", "claude-code", stdin=json.dumps(event))
            assert not done.stderr, done.stderr
            return (
                done.stdout and json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]
            )

        def answers(prompts, *, under_way):
            for prompt in prompts:
                if under_way:
                    say(EARLIER_TASK, session := f"later {prompt}")
                else:
                    session = f"first {prompt}"
                yield prompt, say(prompt, session)

        for kind, under_way in (
            ("replies", True),
            ("follow-ups", True),
            ("not about the code", False),
        ):
            spoken = [each for each in answers(labelled[kind], under_way=under_way) if each[1]]
            print(*(f"  spoke: {prompt}" for prompt, _ in spoken), sep="\n")
            work = f"Prompt hook speaks, of {len(labelled[kind])} {kind}"
            bench.report(work, len(spoken))
        tasks, longest = labelled["tasks"], 0
        for when, under_way in (("first", False), ("later", True)):
            spoken = [each for each in answers(tasks, under_way=under_way) if each[1]]
            wrong = [prompt for prompt, said in spoken if tasks[prompt] not in said]
            print(*(f"  wrong file: {prompt}" for prompt in wrong), sep="\n")
            bench.report(f"Prompt hook speaks, of {len(tasks)} tasks that come {when}", len(spoken))
            bench.report("Of those, with a wrong file", len(wrong))
            longest = max([longest, *(len(said.encode()) for _, said in spoken)])
        bench.report("Longest briefing with a prompt", longest, "bytes", at_most=1_100)
