"""Reads a message clause by clause."""

from __future__ import annotations

import re
import unicodedata
from typing import Literal

from .phrases import (
    AGREES,
    BARE,
    GO,
    HARMLESS,
    OBJECT,
    POINTS_BACK,
    PRAISE_AND_CONTINUE,
    REFUSES,
    RIDERS,
    TAKES_OBJECT,
)
from .remarks import comes_on_top, is_compliment, is_further_work, is_statement, with_plain_object

Answer = Literal["yes", "no", "unclear"]
# A clause, and whether it agrees; None if it is not made of known phrases.
Clause = tuple[str, bool | None]
_LONGEST_MESSAGE = 2_000
_LONGEST_PHRASE = 10
# A dot or hyphen within a word, as in a file's name, parts no clauses.
_BREAK = re.compile(r"[,;:!\n()–—…]|(?<!\w)[.-]|[.-](?!\w)")
# "Go ahead and X" allows X alone, whereas "do it and X" asks for both.
_AND = re.compile(
    r"(?<!go ahead) (?=(?:and|then|just|so|roi|nho) )| (?=and (?:keep|make sure|let me) )"
)
_SHORTHAND = {"u": "you", "ur": "your", "im": "i'm", "ive": "i've", "youre": "you're", "&": "and"}
# By first letter and sorted letters, which two swapped letters do not change.
_OFTEN_MISTYPED = {
    (word[0], *sorted(word)): word
    for word in ("ahead", "proceed", "approved", "implement", "please")
}


def read_answer(message: str) -> Answer:
    """Say whether a message approves, objects, or does neither."""
    text = _fold(message[:_LONGEST_MESSAGE])
    for known in [HARMLESS, RIDERS], [HARMLESS]:  # Riders count only beside a firm agreement.
        clauses = [each for part in _BREAK.split(text) for each in _clauses(part, known)]
        if _firm(clauses):
            break
    if len(message) <= _LONGEST_MESSAGE and _approves(clauses):
        return "yes"
    unknown = any(agrees is None for _, agrees in clauses)
    return "no" if unknown and REFUSES.search(text) else "unclear"


def _approves(clauses: list[Clause]) -> bool:
    agreeing = {at: clause for at, (clause, agrees) in enumerate(clauses) if agrees}
    firm = _firm(clauses)
    orders = [at for at, clause in agreeing.items() if GO.search(clause)]
    # "Do it" after a remark may mean that remark; these can only mean the plan.
    explicit = [at for at in orders if GO.search(POINTS_BACK.sub("", agreeing[at]))]

    def may_stand(clause: str, at: int) -> bool:
        if is_further_work(clause):
            before = firm if comes_on_top(clause) else orders
            return bool(before) and before[0] < at
        if is_compliment(clause):
            return bool(firm if clause.startswith("thank") else orders)
        # Any other remark must come before the order, which then has the last word.
        return bool(explicit) and at < explicit[-1] and is_statement(clause)

    unknown = [(clause, at) for at, (clause, agrees) in enumerate(clauses) if agrees is None]
    agreed = agreeing or PRAISE_AND_CONTINUE.search(" ".join(clause for clause, _ in clauses))
    return bool(agreed) and all(may_stand(clause, at) for clause, at in unknown)


def _firm(clauses: list[Clause]) -> list[int]:
    """Give the places of the clauses that agree by more than a bare "ok"."""
    known = [HARMLESS, RIDERS]
    return [
        at
        for at, (clause, agrees) in enumerate(clauses)
        if agrees and (GO.search(clause) or _agrees(BARE.sub("thanks", clause).split(), known))
    ]


def _clauses(text: str, known: list[re.Pattern[str]]) -> list[Clause]:
    """Read the text between two punctuation marks, as one clause or as two."""
    words = [
        _SHORTHAND.get(word, word) for word in re.findall(r"[\w'+]+|\S", re.sub("[.-]", " ", text))
    ]
    whole = " ".join(_OFTEN_MISTYPED.get((word[0], *sorted(word)), word) for word in words)
    for clause in whole, with_plain_object(whole):
        if (agrees := _agrees(clause.split(), known)) is not None:
            return [(clause, agrees)]
    # People leave out the comma in "do it and add a test", and in "I read it so go ahead".
    for joint in list(_AND.finditer(whole))[:4]:
        halves = whole[: joint.start()], whole[joint.end() :]
        read = [(half, _agrees(half.split(), known)) for half in halves]
        if any(agrees for _, agrees in read):
            return read
    return [(whole, None)]


def _fold(message: str) -> str:
    """Drop case and diacritics, which people often leave out, but for where they decide."""
    text = unicodedata.normalize("NFKC", message).lower().replace("’", "'")
    # "à" asks where "ạ" is polite; "đúng" agrees where "đừng" and "dừng" refuse.
    text = re.sub(r"\b[àá]\b", "?", text)
    # "đã" that ends a clause means "for now" or "first".
    text = re.sub(r"(?<=\w) +(?:đã|da)\s*(?=[,.;!]|$)", " ?", text)
    # "có" is a yes only by itself: before other words it opens a question.
    text = re.sub(r"\bừm?\b|^\W*có(?=\s*(?:[,.!]|$))", "vâng", text)
    # These report on something else, or break off.
    text = re.sub(r"\bworks now\b|(?<!\bdo )(?<!\bit )\bso\W*$", "?", text)
    text = re.sub(r"^[^\w?]*(?:uh+m?|um+|right,|well,)(?= )", "", text)
    text = re.sub(r"\b(don|let|that)([ts])\b", r"\1'\2", text).replace("let us ", "let's ")
    text = text.replace(" w/ ", " with ")
    text = re.sub(r"\bye(?:s|ah|p)(?=,? (?:please|and)\b)", "agreed", text)  # Firmer than "yes".
    text = re.sub(r"([a-z])\1{2,}", r"\1", text)  # "yesss", "goooo"
    text = re.sub(r"(?<!\w):-?[)d](?!\w)", " ", text)
    text = "đúng".join(map(_bare, text.split("đúng")))
    # After a plan, "cu" is "cũ", the old one, and not "cứ", go on.
    return re.sub(r"\b(cach|huong|hoach|an|plan|xuat|phap) cu\b", r"\1 ?", text)


def _bare(text: str) -> str:
    parts = unicodedata.normalize("NFD", text.replace("đ", "d"))
    kept = (c for c in parts if unicodedata.category(c) not in ("Mn", "Sk", "Cf"))
    return "".join(c for c in kept if c not in '"“”*')


def _agrees(words: list[str], allowed: list[re.Pattern[str]]) -> bool | None:
    """Whether the clause has an agreeing phrase; None if known phrases do not cover it."""
    covered = {0: False}
    for start in range(len(words)):
        if start not in covered:
            continue
        for end in range(start + 1, min(start + _LONGEST_PHRASE, len(words)) + 1):
            phrase = " ".join(words[start:end])
            agrees = bool(AGREES.fullmatch(phrase))
            if agrees or any(each.fullmatch(phrase) for each in allowed):
                covered[end] = covered.get(end, False) or covered[start] or agrees
            if (
                agrees
                and TAKES_OBJECT.search(phrase)
                and OBJECT.fullmatch(" ".join(words[end:][:30]))
            ):
                covered[min(end + 30, len(words))] = True
    return covered.get(len(words))
