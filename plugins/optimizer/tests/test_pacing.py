"""When `run` shows the output of a command that goes on, by a simulated clock."""

import pytest
from agent_guidance_optimizer._capture import pacing


class Recorder:
    """Stands in for the spool and the clock."""

    def __init__(self):
        self.now, self.held, self.parts = 0.0, b"", []

    size = property(lambda self: len(self.held))

    def monotonic(self):
        return self.now

    def add(self, data):
        self.held += data

    def flush(self):
        self.parts.append((self.now, self.held))
        self.held = b""


@pytest.fixture
def play(monkeypatch):
    """Give the parts, with their times, for a command that prints `{second: bytes}`."""

    def run(script):
        monkeypatch.setattr(pacing, "time", recorder := Recorder())
        pacer = pacing.Pacer(recorder)
        for tenth in range(10 * (max(script) + 3)):
            recorder.now = tenth / 10
            if recorder.now in script:
                pacer.add(script[recorder.now])
            pacer.tick()
        return recorder.parts

    return run


def shown_at(parts, text):
    return next(second for second, part in parts if text in part)


@pytest.mark.parametrize("form", [b"Name %d: ", b"Overwrite %d? [y/N]\n", b"Press enter for %d"])
@pytest.mark.parametrize("banner", [b"", b"copying\n" * 900])
def test_every_prompt_comes_within_two_seconds(play, form, banner):
    parts = play({3 * n: banner + form % n for n in range(5)})
    assert all(shown_at(parts, form % n) < 3 * n + 2 for n in range(5))


def test_a_servers_first_lines_come_within_two_seconds(play):
    parts = play({n: b"Listening\n" if n == 5 else b"tick\n" for n in range(60)})
    assert parts[0][0] < 2
    assert shown_at(parts, b"Listening") < 7


def test_a_long_test_run_comes_in_few_parts_of_whole_lines(play):
    parts = play(dict.fromkeys(range(100), b"PASSED\na.py::test_x " * 200))
    assert len(parts) <= 5
    assert all(part.endswith(b"\n") for _, part in parts)
