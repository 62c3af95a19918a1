"""What holds for any input."""

import random
import re
from collections import Counter
from pathlib import Path

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

SAMPLES = sorted((Path(__file__).parent / "samples").glob("*.txt"))
REAL = [file.read_bytes().decode()[:6_000].split("\n") for file in SAMPLES]
quick = settings(
    derandomize=True, deadline=None, max_examples=80, suppress_health_check=list(HealthCheck)
)
commands = st.sampled_from(
    ["", "pytest", "make", "npm test", "cargo test", "go test", "mvn test", "pip install a", "jest"]
)
excerpts = st.tuples(st.sampled_from(REAL), st.integers(0, 60), st.integers(1, 80)).map(
    lambda drawn: drawn[0][drawn[1] :][: drawn[2]]
)
repeats = st.tuples(st.text(max_size=40), st.integers(1, 300)).map(
    lambda drawn: [f"{drawn[0]} {n}" for n in range(drawn[1])]
)
outputs = st.lists(excerpts | repeats, min_size=1, max_size=6).map(
    lambda parts: [line for part in parts for line in part]
)
words = st.text("ghkmnprstvw", min_size=6, max_size=12)


@quick
@given(outputs, commands | st.sampled_from(["cat a", "git log", "git diff", "grep a", "ls"]))
def test_nothing_grows_and_a_change_leads_to_the_original(shrink, fetch, lines, command):
    text = "\n".join(lines)
    reply = shrink(text, command, 3)
    if reply != text:
        assert 1_200 < len(text.encode()) > len(reply.encode())
        assert reply.split("\n")[-2].startswith("… FAILED, exit 3")
        assert fetch(reply)[-1] == text


@quick
@given(st.binary(min_size=1, max_size=200), st.integers(1, 400))
def test_any_bytes(shrink, fetch, piece, times):
    text = (piece * times).decode(errors="backslashreplace")
    reply = shrink(piece * times)
    assert reply == text or (len(reply.encode()) < len(piece) * times and fetch(reply)[-1] == text)


@quick
@given(outputs, commands, words, st.integers(0, 2_000))
def test_a_failure_and_the_total_survive_or_are_counted(shrink, fetch, lines, command, word, at):
    failure = f"lib/{word}.x:7: error: {word} broke"
    lines.insert(at % (len(lines) + 1), failure)
    reply = shrink("\n".join([*lines, "1 failed, 7 passed"]), command, 1)
    assert "1 failed, 7 passed" in reply
    if failure not in reply:
        gaps = "\n".join(re.findall(r"… [\d,]+ lines, [\d,]+ with errors.*", reply))
        assert failure in "".join(fetch(gaps))


@quick
@given(st.lists(words, min_size=1, max_size=40, unique=True), st.integers(40, 900))
def test_unknown_lines_outlast_known_noise(shrink, unknown, passes):
    lines = [f"tests/test_a.py::test_{n} PASSED    [ 50%]" for n in range(passes)]
    for number, word in enumerate(unknown):
        lines.insert(number * passes // len(unknown), word)
    reply = shrink("\n".join(lines), "pytest -v -s", 0)
    assert sorted(reply.splitlines()[:-1]) == sorted(unknown)
    assert f"{passes} lines of passing tests" in reply


LOG_FORMATS = [
    "2026-03-01 10:{m:02}:{s:02} INFO job {n} ended, exit_code: {value}",
    "10:{m:02}:{s:02} pod web-{n:x} ready {value}/3",
    '[GIN] 2026/03/01 - 10:{m:02}:{s:02} | {value} | {n}µs | 10.0.0.1 | GET "/orders/{n}"',
    "GET /orders/{n} {value} {m}.{s:03} ms - {n}",
    " {n} | order-{n:x} | {value} | 2026-03-01",
]


@settings(quick, max_examples=40)
@given(
    st.sampled_from(LOG_FORMATS),
    st.lists(st.integers(100, 599), min_size=2, max_size=12, unique=True),
    st.sampled_from([500, 900, 2_000, 2_000, 41_000]),
    st.integers(),
)
def test_each_value_of_a_field_with_few_survives_with_its_count(shrink, form, values, count, seed):
    chance = random.Random(seed)
    column = chance.choices(values, [4**-n for n in range(len(values))], k=count)
    column[chance.randrange(count)] = values[-1]
    lines = [
        form.format(n=1_000 + n, m=10 + n // 60 % 50, s=n % 60, value=value)
        for n, value in enumerate(column)
    ]
    reply = shrink("\n".join(lines))
    assert "similar]" in reply
    # A huge output's last lines are shown as they are, after the counts.
    counted = Counter(column[:-30] if count > 40_000 else column)
    for value, times in counted.items():
        assert len(counted) == 1 or re.search(rf"\b{value}\S* ×{times:,}(?!,?\d)", reply)


@quick
@given(st.sampled_from(LOG_FORMATS), st.integers(30, 90), st.sampled_from(["", "./train", "env"]))
def test_what_fits_and_no_rule_knows_is_not_cut(shrink, form, count, command):
    text = "".join(form.format(n=n, m=1, s=n % 60, value=200) + "\n" for n in range(count))
    reply = shrink(text, command, 0)
    assert reply == text


@quick
@given(st.integers(500, 3_000), st.integers(2, 400))
def test_gaps_count_and_return_what_they_stand_for(shrink, fetch, count, every):
    names = ["".join(chr(ord("g") + int(digit)) for digit in str(n)) for n in range(count)]
    lines = [f"{'fatal:' if n % every == 1 else 'saw'} {name}\n" for n, name in enumerate(names)]
    reply = shrink("".join(lines))
    rebuilt = ""
    for line in reply.splitlines(keepends=True)[:-1]:
        if gap := re.match(r"… ([\d,]+) lines(?:, ([\d,]+) with errors)?", line):
            [part] = fetch(line)
            counts = [int(n.replace(",", "")) for n in gap.groups("0")]
            assert counts == [part.count("\n"), part.count("fatal")]
        rebuilt += part if gap else line
    assert rebuilt == "".join(lines)
    assert len(reply.encode()) <= 8_000
