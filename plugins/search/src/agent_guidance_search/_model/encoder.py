"""Runs a built model."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from pathlib import Path

import attrs
import numpy as np
from numpy.typing import NDArray

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read on import; onnxruntime reports home without it.

QUERY_TOKENS = 128
PASSAGE_TOKENS = 160
# The ways to make one vector of the tokens' vectors, by their names in sentence-transformers.
POOLINGS: dict[str, Callable[[NDArray[np.float32]], NDArray[np.float32]]] = {
    "mean": lambda states: states.mean(axis=0),
    "cls": lambda states: states[0].copy(),
    "max": lambda states: states.max(axis=0),
}


@attrs.frozen(eq=False)
class Meaning:
    """A query's vector, with the cosines that unrelated text and a good answer would have."""

    vector: NDArray[np.float32]
    floor: float
    span: float

    def closeness(self, cosine: float) -> float:
        """Rescale a cosine, so that it means the same for any query and model."""
        return (cosine - self.floor) / self.span


class Model:
    """Embeds one text at a time: a batch is no faster on a CPU, and would shift the int8 scales."""

    def __init__(self, folder: Path) -> None:
        import onnxruntime
        import tokenizers

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(
            folder / "model.onnx", options, ["CPUExecutionProvider"]
        )
        self._tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        self._words = np.asarray(np.load(folder / "words.npy", mmap_mode="r"))
        self._cuts = {size: tokenizers.Truncation(size) for size in (QUERY_TOKENS, PASSAGE_TOKENS)}
        self._about = json.loads((folder / "about.json").read_bytes())
        self._background = np.array(self._about.get("background", []), np.float32)

    def query(self, text: str) -> NDArray[np.float32]:
        """Give a query's unit vector."""
        return self._embed(self._about["query"] + text, QUERY_TOKENS)

    def passage(self, text: str) -> NDArray[np.float32]:
        """Give a passage's unit vector."""
        return self._embed(self._about["passage"] + text, PASSAGE_TOKENS)

    def meaning(self, text: str) -> Meaning:
        """Embed a query and place it against the background."""
        vector = self.query(text)
        return Meaning(vector, float(self._background @ vector), self._about["span"])

    def _embed(self, text: str, size: int) -> NDArray[np.float32]:
        text = text[: size * 16].encode(errors="replace").decode()
        ids = self._tokenizer.encode(text, padding=None, truncation=self._cuts[size]).ids
        words = self._words[ids]
        feed = {
            "words": (words["row"] * words["scale"])[None],
            "positions": np.arange(len(ids))[None].astype(np.int64),
        }
        states = self._session.run(None, feed)[0][0]
        vector: NDArray[np.float32] = POOLINGS[self._about.get("pooling", "mean")](states)
        vector /= np.linalg.norm(vector)
        return vector
