"""Whether samples of code parse, such as the blocks of a Markdown file."""

from __future__ import annotations

import re

from .._facts import Facts
from .._index.parser import Parser
from .._languages import LANGUAGES, language_of

_ALIASES = {"c#": "csharp", "c++": "cpp", "golang": "go"}
_IN_CLASS = "class Sample {{ {}\n}}"
_SCRIPT = (_IN_CLASS, "sample({{ {}\n}})", "type Sample = {{ {}\n}}")
_STATEMENTS = ("class Sample {{ void sample() {{ {}\n}} }}", "class Sample {{ Sample s = {}\n; }}")
# A sample is often the inside of something. Each frame keeps the sample's line numbers.
_FRAMES = {
    "javascript": _SCRIPT,
    "typescript": _SCRIPT,
    "tsx": _SCRIPT,
    "go": ("func sample() {{ {}\n}}", "type Sample struct {{ {}\n}}"),
    "rust": ("fn sample() {{ {}\n}}", "struct Sample {{ {}\n}}"),
    "java": (_IN_CLASS, *_STATEMENTS),
    "csharp": (_IN_CLASS, *_STATEMENTS),
    "c": ("void sample() {{ {}\n}}",),
    "cpp": ("void sample() {{ {}\n}}", _IN_CLASS + ";"),
    "kotlin": (_IN_CLASS, "fun sample() {{ {}\n}}"),
    "swift": (_IN_CLASS, "func sample() {{ {}\n}}"),
    "php": ("<?php " + _IN_CLASS, "<?php $sample = [{}\n];"),
    "ruby": (),
}
# A part is left out, or is for a template to fill.
_NOT_WHOLE = re.compile(r"…|(?<![\w\]])\.\.\.(?![\w\[({$.])|\{\{ *\.?[A-Z]\w* *\}\}")
_LINE = re.compile(r"syntax error at line (\d+)")


def faulty_line(parser: Parser, name: str, text: str) -> int | None:
    """Give the line of a syntax error, 0 if there is none, and None if that cannot be told.

    `name` is a language or its files' extension, as after the fence of a block.
    """
    language = _ALIASES.get(name, name)
    language = language if language in LANGUAGES else language_of(f".{name}") or ""
    if language not in _FRAMES or _NOT_WHOLE.search(text):
        return None
    whole = f"<?php {text}" if language == "php" and "<?" not in text else text
    # Blocks marked as TypeScript often hold JSX.
    grammars = [language, "tsx"] if language == "typescript" else [language]
    sources = [whole, *(frame.format(text) for frame in _FRAMES[language])]
    # Nearly any text is valid between tags, so this frame is only for what has them.
    if _FRAMES[language] is _SCRIPT and re.search(r"(?m)^<\w", text):
        sources.append(f"sample(<>{text}\n</>)")
    furthest = 0
    for source in sources:
        for grammar in grammars:
            path = f"sample.{LANGUAGES[grammar].extensions[0]}"
            [(_, dumped)] = parser.parse([(path, source.encode(errors="replace"))])
            if not (error := _LINE.fullmatch(Facts.load(dumped).problem)):
                return 0
            furthest = max(furthest, int(error[1]))
    return min(furthest, text.count("\n") or 1)
