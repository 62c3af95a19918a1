"""The parts of `nox -s fit` that every fitted figure rests on."""

import importlib
from pathlib import Path

import numpy as np
import pytest

PATCH = """diff --git a/a.py b/a.py
--- a/a.py
+++ b/a.py
@@ -3,4 +3,7 @@
 def one():
-    return 1
+    return 2
     done()
+    more()
\x20
+def two(): pass
+
"""


@pytest.fixture
def tool(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "tools/fit")
    return importlib.import_module


def test_a_patch_s_lines_tell_a_changed_definition_from_a_new_one(tool):
    assert tool("_changes").changed_lines(PATCH) == {"a.py": [4, 5, 6.5]}


def test_the_fit_finds_the_weights_that_made_the_data(tool):
    softmax, random = tool("_softmax"), np.random.default_rng(0)
    choices = []
    for _ in range(2_000):
        measures = {name: random.normal(size=6) for name in ("good", "bad", "idle")}
        scores = 2 * measures["good"] - measures["bad"] + random.gumbel(size=6)
        choices.append(softmax.Choice(measures, np.eye(6)[scores.argmax()], 1))
    weights = softmax.fit_choices(choices, ["good", "bad", "idle"], penalty=1e-4)
    assert weights == pytest.approx({"good": 2, "bad": -1, "idle": 0}, abs=0.15)
