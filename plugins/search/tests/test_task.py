import pytest
from agent_guidance_search import Frame, read_task
from hypothesis import given, settings
from hypothesis import strategies as st

ISSUE = """# `Cart::total` is wrong for Coupon lines
<!-- Please search for duplicates
before you file. -->
- [x] I have read the contributing guide

### Describe the bug
It says "the total is negative" after apply_discount, see shop/cart.py:12 and
https://github.com/o/shop/blob/main/shop/money.py#L7

### Steps to reproduce
```python
cart = make_cart(price=1.5)
```
ValueError: total must not be negative

### Versions
OS: Linux
numpy: 1.26.0
pandas==2.1.0
"""


def test_an_issue_is_read_into_its_parts():
    task = read_task(ISSUE)
    assert task.title == "`Cart::total` is wrong for Coupon lines"
    assert task.code == "cart = make_cart(price=1.5)"
    assert task.messages == ("total must not be negative", "the total is negative")
    assert task.names[:3] == ("Cart.total", "Coupon", "apply_discount")
    assert task.code_names == ("make_cart",)
    assert task.paths == (("shop/money.py", 7), ("shop/cart.py", 12))
    for boilerplate in ("duplicates", "contributing", "Describe", "reproduce", "Linux", "numpy"):
        assert boilerplate not in task.text
    assert read_task("\ufeff" + ISSUE.replace("\n", "\r\n")) == task


@pytest.mark.parametrize(
    "text",
    [
        "Upgrade numpy 2.0",
        "Fix it\nUse Python 3.12",
        "Fix it\na.plot(1.5)\na.plot(2.5)",
        "Fix it\nThe parser breaks since we moved to lark 1.2 last week",
    ],
)
def test_a_version_in_a_title_or_sentence_stays(text):
    assert read_task(text).text == text


TRACEBACKS = {
    "python": 'File "/x/a.py", line 9, in outer\n  inner()\n  File "/x/b.py", line 3, in inner',
    "ipython": "/x/a.py in outer(n)\n--> 9 inner()\n/x/b.py in inner()\n----> 3 raise E",
    "pytest": "/x/a.py:9: in outer\n    inner()\n/x/b.py:3: in inner",
    "node": "  at Cart.inner (/x/b.js:3:1)\n  at async outer (file:///x/a.js:9:2)",
    "java": "\tat x.b.inner(b.java:3)\n\tat app//x.a.outer(a.java:9)",
    "go": "x.(*T).inner(0x1)\n\t/x/b.go:3 +0x5f\nmain.outer()\n\t/x/a.go:9 +0x1",
    "rust": "  0: x::b::inner\n     at ./x/b.rs:3:5\n  1: x::outer\n     at ./x/a.rs:9:5",
    "ruby": "/x/b.rb:3:in 'Cart#inner'\n\tfrom /x/a.rb:9:in `block in outer'",
    ".net": "at X.B.inner(Int32 n) in C:\\x\\b.cs:line 3\nat X.A.outer() in C:\\x\\a.cs:line 9",
}


@pytest.mark.parametrize("kind", TRACEBACKS)
def test_frames_come_innermost_first(kind):
    frames = read_task(f"It crashes\n{TRACEBACKS[kind]}").frames
    found = [(each.path.rpartition(".")[0][-3:], each.line, each.function) for each in frames]
    assert found == [("x/b", 3, "inner"), ("x/a", 9, "outer")]


def test_a_bare_traceback_takes_its_error_as_its_title():
    task = read_task('Traceback (most recent call last):\n  File "a.py", line 1\nKeyError: no cart')
    assert task.text == task.title == "KeyError: no cart"
    assert read_task("Slim the Dockerfile").paths == (("Dockerfile", 0),)


def test_the_line_that_throws_is_a_frame_and_keeps_its_message():
    task = read_task("Fatal error: no such cart in /x/b.php:3\n#0 /x/a.php(9): B->inner()")
    assert task.frames == (Frame("/x/b.php", 3), Frame("/x/a.php", 9))
    assert "no such cart" in task.text
    assert read_task("thread 'main' panicked at src/b.rs:3:5:").frames == (Frame("src/b.rs", 3),)


PIECES = [
    "```",
    "\n",
    "<!--",
    "-->",
    "# ",
    "**",
    "`",
    '"',
    "a.py",
    ":1",
    "at ",
    "(",
    " ",
    "Ab",
    "²",
]


@settings(derandomize=True, database=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join))
def test_any_text_is_read_and_nothing_is_made_up(text):
    task = read_task(text)
    assert set(task.text) <= set(text) | {"\n"}
    assert all(line >= 0 for _, line in task.paths)
