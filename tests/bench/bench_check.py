"""`check_changes` on real commits: `clones=FOLDER` of git repositories, and `django=FOLDER`.

Use repositories that `tools/fit/related.py` never saw. Each commit is laid over its parent as
uncommitted work: whole, without its tests, without one file, and without one caller's part of a
rename or signature change. Those last are found in the text of the patches, with no help from our
parser. `commits=N` and `callers=N` say how many of each repository to take. `log=FILE` gets every
miss, with the reply.
"""

import collections
import random
import re
import shutil
import subprocess
import time
from pathlib import Path

from agent_guidance.testing import commit
from harness import listed_ids, median_ms

SUFFIXES = "py", "js", "mjs", "jsx", "ts", "tsx", "go", "rs", "java", "kt", "cs", "php", "rb", "c"
CODE = re.compile(rf"\.(?:{'|'.join(SUFFIXES)})$")
TEST = re.compile(r"(?:^|/)(?:tests?|spec|__tests__)/|(?:^|/)test_|[._](?:test|spec)\.|Tests?\.")
TEST_PROPER = re.compile(r"(?:^|/)test_[^/]*$|[._](?:test|spec)\.\w+$|Tests?\.\w+$|^tests/\w+\.rs$")
DEFINITION = re.compile(
    r"\s*(?:(?:export|default|async|pub(?:\(\w+\))?|public|private|protected|static|final"
    r"|abstract) )*"
    r"(?:(?:def|fn|function|class|struct|interface|type|enum|trait|func(?: \([^()]*\))?) (\w+)"
    r"|(?<=[cedl] )(?!new |return )[\w.]+(?:<[^()=]*>)?(?:\[\])? (\w+)(?=\(.*\{$))"
)
COMMENT = re.compile(r"\s*(?:#|//|/?\*)")
STRING = re.compile(r""""[^"]*"|'[^']*'""")
SEARCHED, MOST_FILES = 1500, 20


def run(bench):
    if bench.option("django", ""):
        speed(bench)
    totals = collections.defaultdict(list)
    for folder in sorted(bench.input("clones").iterdir()):
        results = Walk(bench, folder).results()
        figures = (f"{kind} {sum(each)}/{len(each)}" for kind, each in results.items())
        print(f"{folder.name}: {', '.join(figures)}", flush=True)
        for kind, each in results.items():
            totals[kind] += each
    for kind, work, target in [
        ("first", "a test that the fix changed is first", {"at_least": 80}),
        ("in five", "it is among the first five", {"at_least": 92}),
        ("called broken", "complete commits called broken", {"at_most": 2}),
        ("caught", "a held-back caller is under Broken", {"at_least": 95}),
        ("listed", "it is there or under Possibly broken", {}),
        ("named", "a held-back file is named as usually changed too", {}),
        ("right", "those suggestions that are the held-back file", {"at_least": 50}),
        ("suggested", "complete commits that get such a suggestion", {}),
    ]:
        if each := totals[kind]:
            share = 100 * sum(each) / len(each)
            bench.report(f"check_changes: {work}, of {len(each)}", share, "%", **target)


def git(folder, *words):
    done = subprocess.run(["git", *words], cwd=folder, capture_output=True, check=False)
    return done.stdout.decode(errors="replace")


def hits(reply, section):
    text = reply.partition(f"## {section}\n")[2].partition("\n## ")[0]
    return [each.partition(":")[0] for each in listed_ids(text)]


class Walk:
    """Takes one repository through its commits, oldest first."""

    def __init__(self, bench, source):
        self.bench, self.source, self.tree = bench, source, bench.scratch()
        self.found = collections.defaultdict(list)
        subprocess.run(["git", "clone", "-qsn", source, self.tree], check=True)

    def results(self):
        count, most = (int(self.bench.option(*e)) for e in (("commits", 80), ("callers", 25)))
        commits = list(patches(self.source))
        callers = [
            (id_, left) for id_, files in commits if (left := left_behind(self.source, id_, files))
        ]
        callers = dict(callers[:most])
        latest = [id_ for id_, files in commits if any(map(CODE.search, files))][:count]
        fixes = [id_ for id_, files in commits if is_fix(files)][: count // 2]
        chosen = [each for each in commits if each[0] in {*latest, *fixes, *callers}]
        git(self.tree, "checkout", "-qf", chosen[-1][0])
        with self.bench.cli(self.tree, AGENT_GUIDANCE_SEARCH_MODEL="none") as cli:
            cli("index")
            self.client = cli.mcp()
            for self.id, files in reversed(chosen):
                git(self.tree, "checkout", "-qf", self.id)
                git(self.tree, "clean", "-qfd")
                git(self.tree, "reset", "-q", "--soft", f"{self.id}^")
                if self.id in latest or self.id in callers:
                    self.whole()
                if self.id in latest and 1 < len(files) <= MOST_FILES:
                    self.without_a_file(files)
                if self.id in callers:
                    self.without_a_caller(*callers[self.id])
                if self.id in fixes:
                    self.without_tests(files)
        shutil.rmtree(self.tree)
        return self.found

    def check(self, held_back=()):
        paths = ["--", *held_back]
        if held_back:
            git(self.tree, "restore", "--source=HEAD", "--staged", "--worktree", *paths)
        while "NOT CHECKED" in (reply := self.client.call("check_changes")):
            time.sleep(1)
        if held_back:
            git(self.tree, "restore", f"--source={self.id}", "--staged", "--worktree", *paths)
        return reply

    def note(self, kind, value, reply="", *, wanted=True):
        self.found[kind].append(value)
        if reply and value != wanted and (log := self.bench.option("log", "")):
            with Path(log).open("a", encoding="utf-8") as file:
                file.write(f"=== {kind} {self.source.name} {self.id[:10]} {reply}\n")

    def whole(self):
        reply = self.check()
        self.note("called broken", "## Broken" in reply, reply, wanted=False)
        self.note("called possibly broken", "## Possibly broken" in reply, reply, wanted=False)
        self.note("suggested", bool(hits(reply, "Usually changed too")))

    def without_a_file(self, files):
        if existing := [path for path, each in files.items() if each.is_modified]:
            held = random.Random(self.id).choice(existing)
            named = hits(self.check([held]), "Usually changed too")
            self.note("named", held in named)
            self.found["right"] += [each == held for each in named]

    def without_a_caller(self, path, name):
        reply = self.check([path])
        caught = path in hits(reply, "Broken")
        self.note("caught", caught, f"{path} {name}\n{reply}")
        self.note("listed", caught or path in hits(reply, "Possibly broken"))

    def without_tests(self, files):
        tests = [path for path in files if TEST.search(path)]
        reply = self.check(tests)
        right = [each in tests for each in hits(reply, "Tests")]
        self.note("first", any(right[:1]))
        self.note("in five", any(right[:5]), f"{tests}\n{reply}")


class Patch:
    """One file's part of a commit. Each hunk is its removed and its added lines."""

    def __init__(self, status, text):
        _, *hunks = text.split("\n@@")
        self.is_modified = status == "M"
        self.hunks = [
            [[line[1:] for line in hunk.split("\n") if line[:1] == mark] for mark in "-+"]
            for hunk in hunks
        ]


def patches(folder):
    """Give the latest commits, newest first, each with its files' patches."""
    options = "--no-merges", "--min-parents=1", "--no-renames", "--format=%x00%H"
    listed = git(folder, "log", f"-{SEARCHED}", "--name-status", *options).split("\0")[1:]
    commits = {each[:40]: re.findall(r"(?m)^(\w)\t(.+)", each) for each in listed}
    commits = {id_: files for id_, files in commits.items() if 0 < len(files) <= 100}
    code = [f"*.{each}" for each in SUFFIXES]
    texts = {}
    for entry in git(folder, "show", "-U0", *options, *commits, "--", *code).split("\n\0"):
        id_, *files = entry.lstrip("\0").split("\ndiff --git a/")
        texts |= {(id_.strip(), each.partition(" b/")[0]): each for each in files}
    for id_, files in commits.items():
        yield id_, {path: Patch(status, texts.get((id_, path), "")) for status, path in files}


def is_fix(files):
    """Whether a commit changes a few source files, and a test file that was there."""
    sources = [path for path in files if CODE.search(path) and not TEST.search(path)]
    tested = any(
        TEST_PROPER.search(p) and CODE.search(p) and e.is_modified for p, e in files.items()
    )
    return tested and 0 < len(sources) <= 5 and len(files) <= MOST_FILES


def left_behind(folder, id_, files):
    """Give a file that a commit adapted to a rename or a new signature elsewhere, and the name."""
    code = {p: each for p, each in files.items() if CODE.search(p) and each.is_modified}
    options = []
    for path, name, new_name in redefinitions(code):
        for other, patch in code.items():
            is_kin = other != path and Path(other).suffix == Path(path).suffix
            if is_kin and any(adapts(*hunk, name, new_name) for hunk in patch.hunks):
                options.append((other, name, new_name, Path(path).suffix))
    random.Random(id_).shuffle(options)
    for other, name, new_name, suffix in options[:5]:
        # A name that is still defined was not renamed; one that is defined twice is ambiguous.
        lines = git(folder, "grep", "-hw", name, id_, "--", f"*{suffix}").split("\n")
        if sum(defined(line) == name for line in lines) == (name == new_name):
            return other, name
    return None


def defined(line):
    found = DEFINITION.match(line[:300])
    return found and (found[1] or found[2])


def redefinitions(files):
    """Give the path, old name and new name where a hunk replaces one definition by another."""
    for path, patch in files.items():
        for hunk in patch.hunks:
            old, new = ([line for line in lines if defined(line)] for lines in hunk)
            if len(old) == len(new) == 1:
                name, new_name = defined(old[0]), defined(new[0])
                counts = {required(old[0], name), required(new[0], new_name)}
                if name != new_name or (len(counts) == 2 and None not in counts):
                    yield path, name, new_name


def required(line, name):
    """Count the parameters without a default, if the line has them all."""
    listed = arguments(line, name)
    return listed and sum(not re.search(r"=(?!>)|\?:|\.\.\.|^\s*\*", each) for each in listed[0])


def arguments(line, name):
    """Give, in a tuple, the arguments that follow a name on one line; None if they do not end."""
    if not (start := re.search(rf"\b{name}(?:<[^()]*>)?\(", line)):
        return None
    depth, parts = 0, [""]
    for character in re.sub(r"\"[^\"]*\"|'[^']*'|[=-]>", "x", line[start.end() :]):
        depth += (character in "([{<") - (character in ")]}>")
        if depth < 0:
            return ([each for each in parts if each.strip()],)
        if character == "," and not depth:
            parts.append("")
        else:
            parts[-1] += character
    return None


def adapts(removed, added, name, new_name):
    """Whether a hunk swaps the old name for the new, or changes how many arguments a call has."""
    old, new = (
        [
            e
            for e in lines
            if re.search(rf"\b{word}\b", STRING.sub("", e))
            and not COMMENT.match(e)
            and not defined(e)
        ]
        for lines, word in ((removed, name), (added, new_name))
    )
    if not old or not new or name != new_name:
        return bool(old and new)
    before, after = arguments(old[0], name), arguments(new[0], name)
    return bool(before and after) and len(before[0]) != len(after[0])


def speed(bench):
    """Time the call on django, with all plugins: after a fix, and after a half-done rename."""
    tree = bench.scratch()
    shutil.copytree(bench.input("django"), tree, dirs_exist_ok=True)
    commit(tree)
    edits = {
        "a fix": (
            "django/db/models/query.py",
            "clone = self._chain()",
            "clone = self._chain() or self",
        ),
        "a rename": ("django/utils/text.py", "def capfirst(", "def capitalize_first("),
        "a new parameter": (
            "django/utils/http.py",
            "def urlencode(query,",
            "def urlencode(query, a,",
        ),
    }
    with bench.cli(tree) as cli:
        cli("index")
        client = cli.mcp()
        for kind, (path, old, new) in edits.items():
            text = (tree / path).read_text("utf-8")
            (tree / path).write_text(text.replace(old, new, 1), "utf-8")
            reply = client.call("check_changes")
            assert ("## Broken" in reply) == (kind != "a fix"), reply
            taken = median_ms(lambda _: client.call("check_changes"), range(15))
            bench.report(f"check_changes on django, after {kind}", taken, "ms", at_most=150)
            (tree / path).write_text(text, "utf-8")
