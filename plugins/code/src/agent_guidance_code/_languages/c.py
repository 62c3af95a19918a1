"""C and C++, whose grammars need help with the preprocessor. Their calls go by name."""

from __future__ import annotations

import re

from .._parse.syntax import Syntax
from .._resolve.language import Language
from .shared import queries

_CONDITION = re.compile(r"[ \t]*+#[ \t]*+(if|el|endif)\w*+[ \t]*+(0\b|false\b)?")
_COMMENT = re.compile(r"//.*+|/\*.*+")
_MACRO = r"(?<![\w#])_{0,2}+[A-Z][A-Z\d_]{2,60}+(?!\w)"
_ARGUMENTS = r"(?:\((?:[^()\n]|\([^()\n]*+\)){0,200}+\))"
_KEYWORDS = "CONSTEXPR|NOEXCEPT|INLINE|NODISCARD|OVERRIDE|BEGIN_NAMESPACE|END_NAMESPACE"
_TEST_BLOCK = re.compile(r'(?m)^([A-Z_]++\(".{0,300}\)) \{$')
_WORD = r"(?!(?:final|const|volatile|OF)\b)[A-Za-z_~]"
# Where one of these stands, a word in capitals can only be a macro that marks a declaration.
_MARKS = re.compile(
    r"(?P<kept>^[ \t]*+#(?:.*\\\n)*+.*+|//.*+|/\*(?s:.*?)(?:\*/|\Z)|\"(?:[^\"\\\n]|\\.)*+\"?)"
    # `class API Name :` and `class API Name {`
    rf"|(?P<head>\b(?:class|struct|union|enum)[ \t]++)(?!class\b){_MACRO}{_ARGUMENTS}?+"
    r"(?=[ \t]++(?!final\b)\w++\s{0,80}+(?:[:{<]|final\b))"
    # `API int name` and `API Class::Class(`
    rf"|{_MACRO}(?=[ \t]++(?:const[ \t]++)?+{_WORD}\w*+(?:[ \t*&]{{1,20}}+[A-Za-z_]|::|<))"
    # `int CALL name(`
    rf"|(?<=[a-z_*] )(?<!static )(?<!const )(?<!extern )(?<!inline )(?<!return )(?<!struct )"
    rf"(?<!virtual ){_MACRO}(?=[ \t]++\*?\w++ ?\()"
    # `char FAR *name`
    rf"|(?:(?<=char )|(?<=void )|(?<=\bint )){_MACRO}(?= \*)"
    # A keyword that older compilers lack, as in `LIB_NOEXCEPT`
    rf"|(?<!\w)[A-Z]{{2,20}}+_(?:{_KEYWORDS})\d{{0,2}}+(?![\w(])"
    # `name() NOEXCEPT {`
    rf"|(?:(?<=\) )|(?<=\) const )){_MACRO}(?=\s{{0,80}}+(?:\{{|: |override\b))"
    # `BEGIN_NAMESPACE` on a line of its own
    rf"|(?:(?<=[;{{}}]\n)|(?<=\n\n)){_MACRO}(?=\n)",
    re.M,
)


def without_conditions(text: str) -> str:
    """Blank the lines of `#if`, `#else` and `#endif`, so that the code of each branch is read.

    Where a branch is only part of a statement, the later ones would not fit, and are blanked too.
    """
    lines = text.split("\n")
    states: list[str] = []
    depths: list[int] = []
    depth, ended, continued, hidden = 0, True, False, 0
    for place, line in enumerate(lines if "#" in text else ()):
        if continued or (found := _CONDITION.match(line)):
            lines[place] = ""
            was_continued, continued = continued, line.endswith("\\")
            if was_continued or not found or (found[1] != "if" and not states):
                continue
            state, start = ("", depth) if found[1] == "if" else (states.pop(), depths.pop())
            hidden -= state in ("off", "done")
            if found[1] != "endif":
                whole = state in ("", "off") or (state == "on" and ended and depth == start)
                states.append("done" if not whole else "off" if found[2] else "on")
                depths.append(start)
                hidden += states[-1] != "on"
                ended = True
        elif hidden:
            lines[place] = ""
        elif states and (code := _COMMENT.sub("", line).strip()) and code[0] not in "#*":
            depth += code.count("{") + code.count("(") - code.count("}") - code.count(")")
            ended = code[-1] in ";}" or lines[place - 1].endswith("\\")
    return "\n".join(lines)


def repair(text: str) -> str:
    """Also take out the macros that mark a declaration, such as one that exports it."""
    text = _TEST_BLOCK.sub(r"\1; {", without_conditions(text))
    return _MARKS.sub(lambda found: found["kept"] or found["head"] or "", text)


LANGUAGES = [
    Language("c", ("c",), Syntax("tree_sitter_c:language", queries("c"), repair=repair)),
    Language(
        "cpp",
        ("h", "cc", "cpp", "cxx", "hh", "hpp", "hxx"),
        Syntax("tree_sitter_cpp:language", queries("c", "cpp"), repair=repair),
        family="c",
    ),
]
