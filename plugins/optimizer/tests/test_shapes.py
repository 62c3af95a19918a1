import json
import re
from pathlib import Path

import pytest

SAMPLES = Path(__file__).parent / "samples"


def sample(name):
    return (SAMPLES / f"{name}.txt").read_bytes().decode()


def log(count, start=0):
    return "".join(
        f"2026-03-01 10:{n // 60 % 60:02}:{n % 60:02} INFO served order {n} in {n % 40 + 5} ms\n"
        for n in range(start, start + count)
    )


def test_every_place_of_a_repeated_error_is_listed(shrink):
    text = sample("mypy_strict")
    reply = shrink(text, "mypy", 1)
    places = set(re.findall(r"^(\S+):(\d+): error", reply, re.MULTILINE))
    for path, numbers in re.findall(r"(?:more:|;) (\S+):([\d, ]+)", reply):
        places |= {(path, number) for number in numbers.split(", ")}
    assert places == set(re.findall(r"^(\S+):(\d+): error", text, re.MULTILINE))


def test_one_error_among_more_warnings_than_fit(shrink):
    lines = [f"src/m{n}.c:{n}:1: warning: thing {n} is odd [-Wodd]\n" for n in range(900)]
    lines.insert(450, "src/pay.c:20:4: error: no member named 'cents'\n   20 | r->cents;\n")
    reply = shrink("".join(lines), "make", 2)
    assert lines[450] in reply
    assert len(reply.encode()) <= 8_000


def test_every_commit_is_named(shrink):
    text = sample("git_log_stat_merges")
    reply = shrink(text, "git log --stat")
    assert re.findall(r"(?m)^[0-9a-f]{12}", reply) == re.findall(r"(?m)^commit (.{12})", text)


def test_hunks_are_exact(shrink):
    text = sample("git_diff_rename").replace("log\n", "log \r\n") + "--- a removed SQL comment\n"
    reply = shrink(text, "git diff")
    hunks = re.findall(r"(?ms)^@@.*?(?=^diff --git|\Z)", text)
    assert len(hunks) == 13
    assert all(hunk in reply for hunk in hunks)


def test_a_long_diff_names_every_file_and_counts_a_lock_file(shrink):
    def change(name):
        added = "".join(f"+line {n} of {name}\n" for n in range(200))
        return f"diff --git a/{name} b/{name}\n@@ -0,0 +1,200 @@\n{added}"

    names = ["uv.lock", *(f"m{n}.py" for n in range(30))]
    reply = shrink("".join(map(change, names)), "git diff")
    assert all(f"b/{name}\n" in reply for name in names)
    assert "201 lines of a generated file, +200 -0" in reply


@pytest.mark.parametrize("copies", [1, 8])
def test_each_grep_hit_stays_under_its_own_file(shrink, copies):
    text = "".join(sample("grep_recursive").replace("shop/", f"s{n}/") for n in range(copies))
    hits, file = [], ""
    for line in shrink(text, "grep -rn TIMEOUT .").splitlines():
        if line.endswith(".py:"):
            file = line
        elif not line.startswith("…"):
            hits.append(file + line[1:] if line.startswith(" ") else line)
    assert len(hits) > 80
    assert set(hits) <= set(text.splitlines())
    assert copies > 1 or hits == text.splitlines()


def test_a_listing_loses_no_name(shrink):
    paths = [f"src/app/part{n // 9}/file{n}.py" for n in range(90)] + ["src/a b.py", "src/a,b.py"]
    listed = []
    for line in shrink("\n".join(paths) + "\n", "find src").splitlines()[:-1]:
        folder, brace, names = line.rstrip("}").partition("{")
        listed += [folder + name for name in names.split(",")] if brace else [line]
    assert listed == paths


def test_short_output_is_unchanged(shrink):
    text = "total 24\n" + "-rw-r--r--  1 dev dev   120 Jan  2 09:27 \x1b[0mnotes.md\n" * 6
    assert shrink(text, "ls -la") == text


def test_source_is_exact_and_a_long_file_is_paged(shrink, fetch):
    source = "x = 1  # error\r\n\n\n\n" + '    print("✓ done")\n' * 100
    assert shrink(source, "cd src && cat a.py | head -n 500") == source
    reply = shrink(source * 30, "cat a.py")
    assert reply.partition("… ")[0] + fetch(reply)[0] == source * 30


def test_json_values_keep_their_digits_and_items_are_counted(shrink):
    rows = [f'{{"id": {9007199254740993 + n}, "price": {n}.10, "big": 1E400}}' for n in range(200)]
    reply = shrink(f'{{"count": 200, "items": [{", ".join(rows)}]}}')
    assert ".count: 200" in reply
    assert '{"big":1E400}' in reply
    shown = re.findall(r"(?m)^(\d+),(\d+\.10)$", reply)
    assert all(int(id_) - 9007199254740993 == int(price[:-3]) for id_, price in shown)
    assert len(shown) + sum(map(int, re.findall(r"… (\d+) records", reply))) == 200


def test_json_lines_keep_rare_rows_and_stray_text(shrink):
    rows = [{"n": n, "level": "info", "msg": f"sent {n}", "ms": 10 + n % 30} for n in range(900)]
    rows[300]["level"], rows[400]["msg"], rows[500]["ms"] = "notice", "queue paused", 90_000
    lines = list(map(json.dumps, rows))
    lines.insert(600, "panic: out of memory")
    reply = shrink("\n".join(lines))
    assert all(odd in reply for odd in ('300,"notice"', "queue paused", "90000", lines[600]))


def test_json_with_a_repeated_key_keeps_both_values(shrink):
    assert '"a": 1, "a": 2' in shrink('{"a": 1, "a": 2,' + " " * 2_000 + '"b": 3}')


@pytest.mark.parametrize("half", [3_000, 30_000])
def test_the_odd_line_of_a_long_log(shrink, fetch, half):
    odd = "2026-03-01 10:30:00 INFO cache rebuilt from the old snapshot\n"
    trace = "Traceback (most recent call last):\n  File 'a.py', line 3\n    pay()\nKeyError: 'NO'\n"
    text = log(half) + odd + log(99) + trace + log(half)
    reply = shrink(text)
    assert odd in reply
    assert trace in reply
    assert fetch(reply)[-1] == text
    counted = sum(int(n.replace(",", "")) for n in re.findall(r"\+([\d,]+) similar", reply))
    assert counted + reply.count("served order") == 2 * half + 99


@pytest.mark.parametrize("count", [300, 30_000])
def test_numbers_that_change_the_meaning_do_not_fold(shrink, count):
    lines = [f'10.0.0.1 [01/Mar/2026:10:00:00] "GET /a/{n}" 200 512\n' for n in range(count)]
    lines += [f"10:00:00 batch {n}: 0 failed\n" for n in range(count)]
    lines[count // 2] = lines[count // 2].replace('" 200', '" 503')
    lines[-count // 2] = lines[-count // 2].replace(" 0 failed", " 3 failed")
    reply = shrink("".join(lines))
    assert '" 503' in reply
    assert ": 3 failed" in reply


def test_carriage_returns_that_end_real_lines_lose_nothing(shrink):
    text = "alpha\rbeta\rgamma\n" + "".join(f"\rcopying {n}%" for n in range(100)) * 3 + "\n"
    assert shrink(text).startswith("alpha\nbeta\ngamma\ncopying 99%\n")


def test_an_install_is_cut_short_only_if_all_went_well(shrink):
    text = "".join(f"Collecting p{n}\n" for n in range(99)) + "hello\nSuccessfully installed p\n"
    assert "hello" not in shrink(text, "pip install p", 0)
    assert "hello" in shrink(text, "pip install p", 1)
    assert "hello" in shrink(text, "pip install p && python hello.py", 0)
    assert "WARNING: p is yanked" in shrink("WARNING: p is yanked\n" + text, "pip install p", 0)


@pytest.mark.parametrize("command", ["make -n", "make -C lib --dry-run all", "make V=1", "./plan"])
def test_commands_that_were_asked_for_are_shown(shrink, command):
    text = "".join(f"cc -O2 -c -o part{n}.o part{n}.c\n" for n in range(90))
    assert shrink(text, command, 0) == text


def test_passing_tests_are_shown_only_to_one_who_searches_for_them(shrink):
    text = "".join(f"tests/a.py::test_{n} PASSED [ 50%]\n" for n in range(60))
    assert shrink(text, "pytest -v | grep PASSED", 0).count("PASSED") == 60
    assert "60 lines of passing tests" in shrink(text, "just test", 0)


def test_a_table_of_bars_is_no_progress(shrink):
    text = "".join(f"disk{n} [#####     ] {n}% used\n" for n in range(90))
    assert shrink(text) == text


def test_json_that_fits_as_a_table_keeps_every_row(shrink):
    reply = shrink(json.dumps([{"id": n, "name": f"customer number {n}"} for n in range(280)]))
    assert len(re.findall(r"(?m)^\d+,", reply)) == 280


def test_a_status_within_json_cells_is_counted(shrink):
    rows = [{"n": n, "state": {"pid": n, "code": 137 if n % 8 else 1}} for n in range(800)]
    assert '"code":137} ×700' in shrink(json.dumps(rows))


@pytest.mark.parametrize("count", [24, 90])
def test_like_failures_keep_their_names_and_causes(shrink, count):
    passing = "".join(f"        assert reply.has(part{n}, 'a long name')\n" for n in range(9))
    text = "=== FAILURES ===\n" + "".join(
        f"____ test_r{n} ____\n\n    def test_r{n}():\n{passing}>       assert status == 200\n"
        f"E       assert {500 if n == 17 else 403} == 200\n\ntest_a.py:{n}: AssertionError\n"
        for n in range(count)
    )
    text += "".join(f"FAILED test_a.py::test_r{n}\n" for n in range(count))
    reply = shrink(text, "pytest", 1)
    assert all(f"::test_r{n}\n" in reply for n in range(count))
    assert all(fact in reply for fact in (">       assert status", "403 == 200", "500 == 200"))
    assert "reply.has" not in reply


def test_a_rare_cause_below_like_errors_is_shown(shrink):
    text = "".join(
        f"thread 'r{n}' panicked at src/lib.rs:{n}:1:\nassertion failed\n"
        f"  left: {500 if n == 150 else 403}\n right: 200\n\n"
        for n in range(300)
    )
    assert "lib.rs:150:1:\nassertion failed\n  left: 500" in shrink(text, "cargo test", 101)


def test_the_unusual_rows_of_a_long_table_are_shown(shrink):
    names = ["".join(chr(ord("g") + int(digit)) for digit in str(n)) for n in range(900)]
    rows = [f"web-{x}  {1 if n % 100 == 50 else 3}/3  Running\n" for n, x in enumerate(names)]
    assert shrink("".join(rows), "kubectl get pods").count("1/3") == 9


def test_a_python_warning_is_said_once(shrink):
    text = "".join(
        f"test_a.py::test_{n}\n  /app/test_a.py:{n}: UserWarning: use cost()\n    price({n})\n\n"
        for n in range(19)
    )
    reply = shrink(text + "test_b.py::test_x\n  /app/b.py:1: UserWarning: no tax\n", "pytest -v", 0)
    assert reply.count("use cost()") == 1
    assert all(fact in reply for fact in ("same at 18 more", "test_x\n", "no tax"))


def test_nothing_left_is_said(shrink):
    reply = shrink("cc -c a.c\n" * 200, "make", 2)
    assert reply.startswith("(nothing to show)\n… FAILED, exit 2; left out 200 routine lines")


@pytest.mark.parametrize(
    "raw",
    [
        bytes(range(256)) * 40,
        b"caf\xe9 error \xff\n" * 2_000,
        b"x" * 3_000_000,
        b"a" * 500_000,
        b"[" * 100_000,
        b"[" * 900 + b"1," * 5_000 + b"1" + b"]" * 900,
        b" " * 900_000 + b"x",
        b"\n" * 200_000,
        b"\x1b]" * 100_000,
        b"1:" * 200_000,
        (b"_ " * 490 + b"x\n") * 300,
    ],
    ids=range(11),
)
def test_bad_input_is_bounded_and_held(shrink, fetch, raw):
    reply = shrink(raw, "pytest", 1)
    assert len(reply.encode()) <= 8_000
    assert fetch(reply)[-1] == raw.decode(errors="backslashreplace")


def test_errors_that_differ_only_in_their_labels_stay_apart(shrink):
    def error(n, found):
        place = f"error[E0308]: mismatched types\n --> src/lib.rs:{n}:1\n"
        return f"{place}  |\n{n} | f(x)\n  |   ^ expected `u32`, found `{found}`\n\n"

    reply = shrink("".join(error(n, "bool" if n == 9 else "&str") for n in range(40)), "cargo b")
    assert error(9, "bool").rstrip() in reply
    assert "same error at 38 more" in reply


def test_a_list_after_a_warning_is_no_excerpt(shrink):
    text = "".join(f"a.py:{n}: warning: too long\n" for n in range(99)) + "- hook id: secrets\n"
    assert "- hook id: secrets" in shrink(text)


def test_a_huge_test_run_keeps_its_failures_and_total(shrink):
    reply = shrink(sample("pytest_verbose_two_failures") * 80, "pytest -v", 1)
    assert "PASSED" not in reply
    assert all(fact in reply for fact in ("assert 1011 == 1012", "KeyError: 'NO'", "2 failed"))


@pytest.mark.parametrize(("ending", "after"), [("\r\n", ""), ("\r", ""), ("\n", "  \n\n")])
def test_line_endings_change_nothing(shrink, ending, after):
    text = sample("mypy_strict")
    saved = text.replace("\n", ending) + after
    assert shrink(saved).partition("handle=")[0] == shrink(text).partition("handle=")[0]


@pytest.mark.parametrize(
    ("name", "command", "passing", "count"),
    [("minitest", "bundle exec rake", "test_adds_item", 41), ("ctest", "ctest", "cart_", 30)],
)
def test_passing_tests_are_counted_and_not_listed(shrink, name, command, passing, count):
    reply = shrink(sample(name), command, 1)
    assert passing not in reply
    assert f"{count} lines of passing tests" in reply


def test_a_passing_go_test_that_is_named_after_an_error_goes(shrink):
    names = [f"TestParse{n}TimeError" for n in range(40)]
    text = "".join(f"=== RUN   {name}\n--- PASS: {name} (0.00s)\n" for name in names)
    assert "Error" not in shrink(f"{text}PASS\nok  \tshop\t0.011s\n", "go test -v", 0)
