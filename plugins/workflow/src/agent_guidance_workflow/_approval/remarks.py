"""Clauses in a person's own words that may stand beside an order to go ahead."""

from __future__ import annotations

import re

from .phrases import CODE_NOUN, COMPLIMENT, WHEN_DONE, any_of

_NEGATIONS = any_of(r"""
    no|not|nope|nah|never|none|nothing|nobody|neither|nor|cannot|\w{1,9}n't|cant|wont|hardly|barely
    without|khong|ko|chua|dung|khoan|huy|thoi
""")
_CONDITIONS = any_of(r"""
    if|unless|until|till|once|when|whenever|after|before|provided|providing|assuming|pending|subject
    as (?:long|soon) as|depends?|depending|but|though|although|however|except\w*|aside|apart|other
    instead|rather|otherwise|only|or|yet|still(?! pass| work)|either|minus|besides|neu|nhung|khi
    truoc|sau|chi(?! tiet)|tru
""")
_DELAYS = any_of(r"""
    wait\w*|hold\w*|stop\w*|pause\w*|later|tomorrow|tonight|next|first|soon|eventually|someday
    moment
    (?:mon|tues|wednes|thurs|fri|satur|sun)day|morning|evening|week\w*|month|sprint|sec|minutes?
    hours?|freeze|frozen|\d{1,2} ?[ap]m|noon|so far|for now|mai|cho|doi
""")
_HEDGES = any_of(r"""
    maybe|perhaps|probably|possibly|might|would|could|should(?! work| do it| be fine)|must|needs?
    needed|wants?|wish|\w{1,5}'d
    guess|suppose|mostly|almost|partly|half|somewhat|theory|principle|paper|actually|hmm+|prefer
    unsure|wonder\w*|thinking|have to|has to|requires?|(?:i|we|you)(?:'ll| will)|going to|gonna
    (?<!much )better
""")
_QUESTIONS = any_of(r"why|how|which|who|where|whether|sao|gi|nao")
_COMPLAINTS = any_of(r"""
    wrong|bad|worse|worst|terrible|awful|horrible|garbage|stupid|crazy|silly|useless|mess\w*|hate
    dislike|disagree\w*|doubt\w*|worr\w+|concern\w*|risk\w*|danger\w*|unsafe|unclear|confus\w+
    miss\w+|lacks?|forgot|ignor\w+|lose|lost|loss|break\w*|broke\w*|fail\w*|crash\w*|wipe\w*|ruin\w*
    destroy\w*|disaster|regret|blame|fault|mistake\w*|flaw\w*|problem\w*|overkill|too \w+|expensive
    reject\w*|den(?:y|ied)|declin\w+|refus\w+|veto\w*|block\w*|cancel\w*|abort\w*|scrap\w*|revok\w+
    withdr\w+|retract\w*|undo|revert\w*|back|un(?:approved|happy|convinced|finished)|incomplete|sai
""")
# With these, the go-ahead may be someone else's, a quotation, or a joke.
_DISTANCE = any_of(r"""
    says?|said|saying|told|typed?|wrote|words?|phrase|means?|meant|example|quote\w*|reply|button
    kidding|jok\w+|jk|sarcas\w+|dare|lol|myself|yourself|ourselves|old|previous|earlier|last|another
    different\w*|listening|ears|usually|normally
""")
_DOUBT = re.compile(
    rf"\b{any_of(_NEGATIONS, _CONDITIONS, _DELAYS, _HEDGES, _QUESTIONS, _COMPLAINTS, _DISTANCE)}\b"
    r"|[^\w\s'/+#@`&🚀🙏🎉🙂😊😀🔥💯👌🙌👍✅]|/ s\b"
)
# A request with one of these asks for more planning or talk, or for a part of the plan.
_PLANNING = re.compile(
    r"\b"
    + any_of(r"""
    \w{0,2}plan\w*|proposals?|design|outline|draft\w*|diagram|spec|rfc|sketch|estimate\w*|list
    steps?
    phases?|parts?|items?|points?|sections?|options?|alternatives?|ideas?|thoughts?|approach\w*
    explain\w*|explanation|details?|questions?|ask\w*|research\w*|review\w*|analy\w+|investigat\w+
    discuss\w*|think\w*|reading|looking|going|talking|audit|caution|approv\w+|sign|confirm\w*|mind
    summar\w+|findings|writeup|comparison|past|by
    second|third|rest|it up|it down|off|away|as is|alone|untouched|unchanged|ready
    ke hoach|phuong an|buoc|giai thich
    """)
    + r"\b"
)

_LEAD = any_of(r"""
    afterwards|and|also|then|please|pls|just|oh|plus|btw|do|obviously|of course
    while you're (?:at it|there)
    (?:remember|don't forget|be sure|make sure|feel free|try) to|make sure you|you can|va|roi|nho
    (?:tien the|nhan tien|(?:lam )?xong(?: thi)?)
""")
_CHORE = any_of(r"""
    add|update|write|run|rerun|commit|push|open|raise|create|keep|bump|include|mention|document|note
    clean|tidy|put|test|lint|format|squash|tag|cover|reuse|follow|stick to|be careful|watch
    take care
    make sure|ensure|verify|regenerate|rebuild|fix|name|call the|work on a|use|do it on
    remember the|don't forget(?: the| about)|viet|chay|them|cap nhat|tao|mo|giu|bao
""")
_REPORT = any_of(r"""
    let me know|lmk|(?:ping|tell|message|notify|update|text) me|give me a shout|shout|holler|yell
    report back|check in|flag it|reach out
""")
_FURTHER_WORK = re.compile(
    rf"(?:{_LEAD} ){{0,3}}(?:{_CHORE}(?: |$)"
    rf"|{_REPORT}(?: (?:if|when|once|how|whenever) (?!afterwards)| afterwards|$)"
    rf"|(?:show|send|give) me (?=.{{0,60}}afterwards))"
)
_WHEN_DONE = re.compile(rf"\b{WHEN_DONE}\b")
_SUBJECT = re.compile(
    r"(?:(?:and|so|well|yeah|ok|honestly) )?"
    + any_of(r"""
    (?:i|we|you|that|this|it|they|he|she)(?:'s|'m|'re|'ve)?|these|those|the|your|my|our|both|all
    every\w+|looks|sounds|seems|read|went|looked|checked|talked|spoke|reviewed|skimmed|had|got
    thanks?
    very|really|super|such|ke hoach|phuong an
    """)
    + r"\b"
)
# Some words praise only in the right company: "that's right", but not "get it right".
_COMPLIMENT = re.compile(
    rf"\b(?:{COMPLIMENT}"
    rf"|(?:is|are|\w{{1,5}}'s|looks|seems|sounds|the|very|exactly) (?:right|fine|clear)"
    r"|(?:i|we) (?:really )?like|well (?:done|put|thought|explained)|low risk)\b"
)
_OPENS_A_QUESTION = re.compile(r"(?:and )?(?:is|are|do|does|did|can|will|what|plan|call|clear)\b")
_PREPOSITION = r"(?:for|of|about|on|to|in|with|from|around|regarding|and)"
_THE_WORK = re.compile(
    any_of(r"""
    (?:go ahead|proceed|go) with|(?:start )?implement(?:ing)?|build|apply|start on
    (?<=go ahead and )(?:add|create|write|make|do|refactor|fix|rename|extract|migrate|wire up)
    """)
    + r" (?:the|that|this|your|those|these|an?)"
    + rf"(?: (?!{_PREPOSITION} )[\w'/]+){{0,3}} {CODE_NOUN}\b"
)
_ON_TOP = re.compile(
    rf"\b(?:too$|as well$|don't forget|remember|make sure|be sure|{_REPORT}|{WHEN_DONE})\b"
)


def is_further_work(clause: str) -> bool:
    """Whether it asks for something on top of the plan: "and update the changelog"."""
    clause = _WHEN_DONE.sub("afterwards", clause)
    if (start := _FURTHER_WORK.match(clause)) is None:
        return False
    return not _DOUBT.search(clause, start.end()) and not _PLANNING.search(clause, start.end())


def comes_on_top(clause: str) -> bool:
    """Whether further work takes the plan's own work for granted: "open a PR when you're done"."""
    return bool(_ON_TOP.search(clause))


def is_compliment(clause: str) -> bool:
    """Whether it speaks well of something: "the retry logic is a nice touch"."""
    stated = _SUBJECT.match(clause) or _COMPLIMENT.match(clause)
    praises = _COMPLIMENT.search(clause) and not _OPENS_A_QUESTION.match(clause)
    # A lone word such as "right" may be a question that lacks its mark.
    return bool(stated and praises and " " in clause) and not _DOUBT.search(
        _COMPLIMENT.sub("x", clause)
    )


def is_statement(clause: str) -> bool:
    """Whether it states something that raises no doubt: "I went through it with the team"."""
    return bool(_SUBJECT.match(clause)) and not _DOUBT.search(clause)


def with_plain_object(clause: str) -> str:
    """Turn "go ahead with the cache rewrite" into "implement it", unless it names more planning."""
    work = _THE_WORK.search(clause)
    if work is None or _DOUBT.search(work[0]) or _PLANNING.search(work[0]):
        return clause
    return f"{clause[: work.start()]}implement it{clause[work.end() :]}"
