"""How many answers to a plan are read rightly, through `workflow_gate`.

`approval_answers.txt` holds approvals, a line of `===`, and answers that are none. They are
model-written and model-labelled, and were written after the last change to the phrases. Whoever
changes those needs a new set.
"""

from pathlib import Path

from agent_guidance.testing import commit


def run(bench):
    text = Path(__file__).with_name("approval_answers.txt").read_text("utf-8")
    approvals, others = (part.splitlines() for part in text.split("\n===\n"))
    commit(project := bench.scratch())
    with bench.cli(project) as cli:
        cli("re-gate").check_returncode()
        server = cli.mcp()

        def taken(answers):
            replies = (
                server.call("workflow_gate", action="check", user_message=a) for a in answers
            )
            return sum("user_approved_detected: true" in reply for reply in replies)

        share = 100 * taken(approvals) / len(approvals)
        bench.report(f"Approvals taken as such, of {len(approvals)}", share, "%", at_least=90)
        bench.report(f"Other answers taken as a yes, of {len(others)}", taken(others), at_most=0)
