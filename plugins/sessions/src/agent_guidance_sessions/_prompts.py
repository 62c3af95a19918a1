"""Tells what a person's prompt is: a task, a wish to resume, or part of a conversation.

The signs are those of English grammar. In another language a prompt is judged by its length.
"""

from __future__ import annotations

import re
from typing import Literal

from agent_guidance_search import read_task, terms

Intent = Literal["task", "resume", "talk"]

_READ_CHARACTERS = 2_000
# A task names some code, or has this many words of its own subject. A later one needs more.
_FIRST_TERMS, _LATER_TERMS = 2, 3
# A prompt with this many stands by itself, whatever it refers to.
_SELF_CONTAINED_TERMS = 25
_RESUMING = re.compile(
    r"""(?x) \b (?: where \ (?:we|you|i) (?:'d|\ had|\ last)?
        \ (?:left\ off|stopped|were|was|got\ to)
      | where \ (?:were|was|are|did) \ (?:we|i|you) (?:\ (?:leave\ off|stop|get\ to))? (?=\W*+$)
      | what \ (?:(?:were|was) \ (?:we|i|you) | (?:we|i|you) \ (?:were|was))
        \ (?:doing|working\ on)
      | (?:continue|resume|finish|pick\ up|carry\ on|back\ to) (?:\ (?:with|from|on))?
        (?:\ (?:the|our|my|your))? \ (?:last|previous|earlier|unfinished|yesterday'?s?)
        (?:\ (?:session|task|work|time|conversation) | (?=\W*+$))
      | catch\ me\ up ) \b"""
)
_GO_ON = re.compile(r"\b(?:continue|resume|carry on|keep going|go on|pick (?:it )?up)\b")
_NEW_SUBJECT = re.compile(
    r"\b(?:(?:new|next|another|different|separate) (?:task|bug|issue|topic|thing|problem|feature)"
    r"|unrelated|separately|moving on|switching gears)\b"
)
# Words that answer or amend what was just said, when they open a prompt.
_REPLYING = re.compile(
    r"""(?x) \W*+ (?: yes|yeah|yep|no|nope|nah|ok|okay|sure|right|hmm+|hm|oh|ah|oops|sorry
      | wait|thanks|thank\ you|great|good|nice|perfect|cool|almost|close|and|but|also|plus|or|so
      | then|actually|instead|still|again|same|not|don'?t|do\ not|never\ ?mind|undo|revert
      | keep|leave|just|only|what\ about|how\ about|what\ if|i\ meant?|i\ said|go\ (?:with|ahead)
      | why\ not|option|it|its|that|those|these|they
      | this\ (?:is|was|looks|works|does|breaks|fails) ) \b"""
)
# Words that point back at the conversation, or at what the agent has done.
_POINTING_BACK = re.compile(
    r"""(?x) \b (?: the\ same\ (?:for|in|to|with|thing|way|fix|change|treatment)|do\ the\ same
      | as\ well|too(?=[.!?,]|$)|again(?=[.!?,]|$)|instead(?!\ of)|still|above|earlier|as\ before
      | your | you(?:'ve|\ have|\ just)?\ (?:\w{1,20}ed|wrote|made|did|broke|said|left|put|ran|took)
      | rather|here(?=[.!?,]|$)|(?:a|the)\ (?:simpler|better|cleaner|easier|other)\ way
      | (?:did|didn't|have|haven't|are)\ you | we\ (?:just|discussed)
      | (?:first|second|third|last|other|new|old|that|this)\ (?:one|option|approach|version)
      | (?:that|this|these|those|the\ last)\ (?:change|edit|fix|diff|patch)e?s? ) \b"""
)
# A pronoun so early that nothing in the prompt can be what it stands for.
_EARLY_PRONOUN = re.compile(
    r"\W*+(?:[\w']++\W++){1,4}?(?:it|them|those|(?<!sure )(?<!so )that|there(?=\W*+$))\b"
)
# The words of working together, and those for any code at all, which point at no place in it.
_TALK = frozenset(
    terms(
        """yes yeah yep no nope not ok okay sure thanks thank thx great good nice perfect cool
        fine right hi hello hey morning sorry look looks sound sounds lgtm go going ahead
        proceed continue carry keep resume pick up let lets now next then try retry stop wait
        done work works worked make get give show tell see think want need like know help thing
        things everything anything something all one way bit lot really well out off back today
        yesterday time plan approve approved fix change changes run rerun test tests suite lint
        linter pass fail commit push pull merge rebase branch main master pr request open
        message amend squash git diff summary summarize summarise explain status short shorter
        far left add remove use put write update check double take code function method variable
        helper line case comment docstring docs type hint debug print changelog bump version ci
        red green step skip approach tradeoff"""
    )
)


def intent_of(prompt: str, *, under_way: bool) -> Intent:
    """Read a prompt.

    Args:
        prompt: The person's own words.
        under_way: The session already has a task, which the prompt may be following up.
    """
    text = " ".join(prompt[:_READ_CHARACTERS].replace("’", "'").lower().split())
    if re.match(r"[/!][\w:-]++(?: |$)", text):
        return "talk"  # A command of the client's.
    subject = set(terms(_RESUMING.sub(" ", text))) - _TALK
    task = read_task(prompt)
    names_code = bool(task.paths or task.frames or set(terms(" ".join(task.names))) - _TALK)
    if len(subject) < (_LATER_TERMS if under_way else _FIRST_TERMS) and not names_code:
        bare = not under_way and not subject and _GO_ON.search(text)
        return "resume" if bare or _RESUMING.search(text) else "talk"
    if not under_way or len(subject) >= _SELF_CONTAINED_TERMS or _NEW_SUBJECT.search(text):
        return "task"
    follows = _REPLYING.match(text) or _EARLY_PRONOUN.match(text) or _POINTING_BACK.search(text)
    return "talk" if follows else "task"


def mentions_resuming(prompt: str) -> bool:
    """Whether a prompt speaks of taking up earlier work, perhaps beside a task."""
    return bool(_RESUMING.search(" ".join(prompt[:_READ_CHARACTERS].lower().split())))
