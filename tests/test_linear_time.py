"""Feeds every regular expression of ours long runs of its own characters.

A pattern fails if its CPU time grows much faster than its input. The patterns are those that our
modules hold once imported, those written as literals in a call of `re`, and those of our data
files. Each is run the way that the source runs it: anchored if only `match` or `fullmatch` is
called on it, and otherwise over the whole text.
"""

import ast
import gc
import importlib
import pkgutil
import random
import re
import signal
import time
import tomllib
import types
from pathlib import Path
from re import _parser

import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = {
    folder.name: folder
    for folder in [ROOT / "core/src/agent_guidance", *ROOT.glob("plugins/*/src/agent_guidance_*")]
    if (folder / "__init__.py").exists()
}
# The keys of our TOML files whose values are patterns.
DATA_KEYS = {"pattern", "has", "unless"}
LENGTH = 10_000
SUSPICIOUS_SECONDS, HOPELESS_SECONDS = 0.03, 2
CATEGORIES = {"DIGIT": "1", "SPACE": " \n", "WORD": "aA1_"}
COMMON = "aA1 ./-_\n\"'("
FUNCTIONS = {
    "compile",
    "search",
    "match",
    "fullmatch",
    "sub",
    "subn",
    "split",
    "findall",
    "finditer",
}


def held_patterns(value, seen):
    """Find the compiled patterns in a value and in the containers and instances inside it."""
    if id(value) in seen or isinstance(value, (str, bytes, type, types.ModuleType)):
        return
    seen.add(id(value))
    if isinstance(value, re.Pattern):
        yield value, None
    elif isinstance(getattr(value, "__self__", None), re.Pattern):
        yield value.__self__, value.__name__
    elif isinstance(value, (list, tuple, set, frozenset, dict)) or type(
        value
    ).__module__.startswith("agent_guidance"):
        for inner in gc.get_referents(value):
            yield from held_patterns(inner, seen)


def data_patterns(value, key=""):
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from data_patterns(inner, name)
    elif isinstance(value, list):
        for inner in value:
            yield from data_patterns(inner, key)
    elif key in DATA_KEYS and isinstance(value, str):
        yield re.compile(value, re.MULTILINE)


def rule_patterns(file):
    """Give the optimizer's patterns that are matched at the start of a line or a command."""
    for rule in tomllib.loads(file.read_text("utf-8")).values():
        for key in rule.keys() & {"command", "shape", "passed", "noise", "keep", "success"}:
            yield from map(re.compile, [rule[key]] if isinstance(rule[key], str) else rule[key])


def patterns_of(package):
    """Give each pattern of a package with the methods that run it, and where it stands."""
    folder = PACKAGES[package]
    methods, found = {}, {}
    for file in folder.rglob("*.py"):
        tree = ast.parse(file.read_text("utf-8"))
        compiled = {id(node.value) for node in tree.body if isinstance(node, ast.Assign)}
        for node in ast.walk(tree):
            if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
                methods.setdefault(node.value.id, set()).add(node.attr)
            match node:
                case ast.Call(ast.Attribute(ast.Name("re"), method), [ast.Constant(text), *_]) if (
                    method in FUNCTIONS and not (method == "compile" and id(node) in compiled)
                ):
                    flags = {
                        each.attr for each in ast.walk(node) if isinstance(each, ast.Attribute)
                    }
                    bits = sum(re.RegexFlag[name] for name in flags & {*re.RegexFlag.__members__})
                    found[re.compile(text, bits)] = {method}, f"{file.name}:{node.lineno}"
    for module in pkgutil.walk_packages([str(folder)], f"{package}."):
        try:
            names = {} if "__main__" in module.name else vars(importlib.import_module(module.name))
        except (ImportError, AssertionError):  # Written for another platform.
            continue
        for name, value in names.items():
            for pattern, bound in held_patterns(value, set()) if name[:2] != "__" else ():
                called = {bound} if bound else methods.get(name, set()) & FUNCTIONS
                found.setdefault(pattern, (called, f"{module.name}.{name}"))
    for file in folder.rglob("*.toml"):
        for pattern in data_patterns(tomllib.loads(file.read_text("utf-8"))):
            found[pattern] = set(), file.name
    if package == "agent_guidance_optimizer":
        found |= dict.fromkeys(rule_patterns(folder / "rules.toml"), ({"match"}, "rules.toml"))
    return found


def characters(kind, argument):
    """Give some characters that one element of a pattern accepts."""
    match str(kind):
        case "LITERAL":
            return chr(argument)
        case "RANGE":
            return chr(argument[0])
        case "CATEGORY":
            return CATEGORIES.get(str(argument).removeprefix("CATEGORY_"), COMMON)
        case "IN" if str(argument[0][0]) != "NEGATE":
            return "".join(characters(*each) for each in argument)
        case "IN" | "ANY" | "NOT_LITERAL":
            return COMMON
    return ""


def sample(elements, rng, before, runs):
    """Give a text that roughly matches, and note each repeat as (text before it, its own text)."""
    text = ""
    for kind, argument in elements:
        name = str(kind)
        if name.endswith("_REPEAT"):
            least, most, body = argument
            unit = sample(body, rng, before + text, runs)
            if most > 1:
                runs.add((before + text, unit))
            text += unit * max(least, rng.randrange(2))
        elif name == "BRANCH":
            text += sample(rng.choice(argument[1]), rng, before + text, runs)
        elif name in ("SUBPATTERN", "ATOMIC_GROUP"):
            body = argument[-1] if name == "SUBPATTERN" else argument
            text += sample(body, rng, before + text, runs)
        elif name in ("ASSERT", "ASSERT_NOT"):
            sample(argument[1], rng, before + text, runs)
        elif choices := characters(kind, argument):
            text += rng.choice(choices)
    return text


def inputs_for(pattern):
    """Give pairs of an opening and a unit to repeat after it."""
    rng, runs = random.Random(0), set()
    parsed = _parser.parse(pattern.pattern, pattern.flags)
    for _ in range(24):
        sample(parsed, rng, "", runs)
    pairs = {pair for head, unit in runs for pair in [(head, unit), ("", head + unit), ("", head)]}
    pairs = sorted(pair for pair in pairs if pair[1])
    return rng.sample(pairs, min(len(pairs), 60))


def cpu_seconds(pattern, methods, opening, unit, length):
    text = opening + unit * (length // len(unit)) + "\0!"
    if isinstance(pattern.pattern, bytes):
        text = text.encode("latin-1", "replace")
    start = time.thread_time()
    signal.setitimer(signal.ITIMER_VIRTUAL, HOPELESS_SECONDS)
    try:
        if methods and methods <= {"match", "fullmatch"}:
            getattr(pattern, min(methods))(text)
        else:
            pattern.findall(text)
    except TimeoutError:
        return float("inf")
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return time.thread_time() - start


def slow_input(pattern, methods=frozenset()):
    """Give an input on which four times the text takes over ten times as long, if there is one."""
    for pair in inputs_for(pattern):
        short = cpu_seconds(pattern, methods, *pair, LENGTH)
        if short < SUSPICIOUS_SECONDS:
            continue
        long = cpu_seconds(pattern, methods, *pair, 4 * LENGTH)
        if long >= min(10 * short, HOPELESS_SECONDS):
            return pair
    return None


@pytest.fixture(autouse=True)
def interruptible():
    """`re` looks for signals as it runs, so that a timer can end a match that never would."""
    if not hasattr(signal, "setitimer"):
        pytest.skip("this platform has no CPU timer")

    def interrupt(*_):
        raise TimeoutError

    before = signal.signal(signal.SIGVTALRM, interrupt)
    yield
    signal.signal(signal.SIGVTALRM, before)


@pytest.mark.parametrize("text", [r"(?:#.*\n?)*'''", r"\s+$", r"<!--.*?-->"])
def test_slow_patterns_are_caught(text):
    assert slow_input(re.compile(text))


@pytest.mark.parametrize("package", sorted(PACKAGES))
def test_every_pattern_runs_in_linear_time(package):
    slow = [
        f"{place}: {pattern.pattern[:80]!r} on {found[0]!r} + {found[1]!r} * n"
        for pattern, (methods, place) in patterns_of(package).items()
        if (found := slow_input(pattern, methods))
    ]
    assert not slow, "\n".join(slow)
