"""Fetches and builds a model: `python -m … NAME REVISION FOLDER`.

It is a process of its own, so that it has the caller's proxy settings and the daemon never holds
the float weights or the libraries that are needed only here.
"""

from __future__ import annotations

import hashlib
import json
import re
import shutil
import sys
from pathlib import Path
from typing import Any

import filelock
import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from .encoder import POOLINGS, Model
from .graph import build_graph, word_table

_FILES = "config.json", "tokenizer.json", "model.safetensors"
_E5_PREFIXES = {"query": "query: ", "passage": "passage: "}
_DEFAULT_WEIGHTS = "45bfa60070649aae2244fbc9d508537779b93b6f353c17b0f95ceccb1c5116c1"  # SHA-256.
# Queries with a good answer each, on unrelated subjects. They show what cosines mean for a model.
_PROBES = {
    "undo my last commit": "Git reset moves the branch back and can keep changes staged.",
    "why is this query slow": "Read the execution plan and index the filter columns.",
    "center a box on the page": "CSS flexbox aligns items along both axes of their container.",
    "store user passwords safely": "Hash credentials with Argon2 and a salt for each account.",
    "tests fail only sometimes": "Flaky tests come from shared state, timing and random order.",
    "make the container image smaller": "Multi-stage Docker builds leave the compiler behind.",
    "read a csv file": "def load_rows(path): return list(csv.DictReader(open(path)))",
    "when is the release": "We agreed to ship version two on the first Monday of March.",
    "which port does the server use": "The API listens on 8080 in development.",
    "write documentation for new users": "A tutorial leads a beginner through one working example.",
    "the model overfits": "Regularisation and more training data narrow the validation gap.",
    "requests time out under load": "Size the connection pool and retry with backoff.",
    "what should I cook tonight": "Pasta with tomatoes and basil makes a quick dinner.",
    "where did she go on holiday": "Last summer Anna spent two weeks hiking in Norway.",
    "how to save for retirement": "A pension fund grows through regular contributions.",
    "my knee hurts after running": "Rest, ice and better shoes ease most joint pain in runners.",
}


def build(name: str, revision: str, folder: Path) -> None:
    """Make the folder appear whole or not at all."""
    with filelock.FileLock(f"{folder}.lock"):
        if folder.exists():
            return
        draft = folder.with_name(f"{folder.name}.draft")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        try:
            _convert(files := _fetch(name, revision, afresh=False), draft)
        except (SafetensorError, json.JSONDecodeError):
            _convert(files := _fetch(name, revision, afresh=True), draft)
        _calibrate(draft, _usage(name, revision, files[2]))
        draft.rename(folder)


def _fetch(name: str, revision: str, *, afresh: bool) -> list[Path]:
    if Path(name).is_absolute():
        return [Path(name, file) for file in _FILES]
    from huggingface_hub import hf_hub_download

    return [
        Path(hf_hub_download(name, f, revision=revision, force_download=afresh)) for f in _FILES
    ]


def _optional(name: str, revision: str, file: str) -> str:
    """Give the text of a file that not every model has; nothing if this one does not."""
    if Path(name).is_absolute():
        return Path(name, file).read_text("utf-8-sig") if Path(name, file).exists() else ""
    from huggingface_hub import errors, hf_hub_download

    try:
        return Path(hf_hub_download(name, file, revision=revision)).read_text("utf-8-sig")
    except errors.EntryNotFoundError as error:
        # A mirror refuses what it lacks. A broken connection must not pass for a missing file.
        if isinstance(error.__cause__, errors.HfHubHTTPError | errors.OfflineModeIsEnabled | None):
            return ""
        raise


def _usage(name: str, revision: str, weights: Path) -> dict[str, str]:
    """Give the model's prefixes and pooling. The default's are known, wherever it was copied."""
    with weights.open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() == _DEFAULT_WEIGHTS:
            return _E5_PREFIXES | {"pooling": "mean"}
    return _prefixes(name, revision) | {"pooling": _pooling(name, revision)}


def _pooling(name: str, revision: str) -> str:
    """Read how the model was trained to pool its tokens, from sentence-transformers' settings."""
    stated: dict[str, Any] = json.loads(_optional(name, revision, "1_Pooling/config.json") or "{}")
    chosen = [key.split("_")[2] for key, on in stated.items() if on and "pooling_mode_" in key]
    mode = str(stated.get("pooling_mode") or "+".join(chosen) or "mean")
    if mode not in POOLINGS:
        raise ValueError(f"it pools by {mode}, and only {', '.join(POOLINGS)} are run")
    return mode


def _prefixes(name: str, revision: str) -> dict[str, str]:
    """Give what must stand before a query and before a passage."""
    settings = json.loads(_optional(name, revision, "config_sentence_transformers.json") or "{}")
    prompts = settings.get("prompts") or {}
    if any(prompts.values()):
        passage = prompts.get("document") or prompts.get("passage") or prompts.get("corpus")
        return {"query": prompts.get("query") or "", "passage": passage or ""}
    # The E5 models state theirs only in their model card, which a copy may lack.
    named_e5 = "e5" in re.split(r"[-_. ]", Path(name).name.lower())
    if named_e5 or '"query: " or "passage: "' in _optional(name, revision, "README.md"):
        return _E5_PREFIXES
    return {"query": "", "passage": ""}


def _convert(files: list[Path], folder: Path) -> None:
    config = json.loads(files[0].read_bytes())
    if config.get("model_type") != "bert" or config.get("hidden_act") != "gelu":
        raise ValueError(
            f"it is a {config.get('model_type')} model, and only BERT encoders are run"
        )
    json.loads(files[1].read_bytes())
    shutil.copyfile(files[1], folder / "tokenizer.json")
    weights = load_file(files[2])
    np.save(folder / "words.npy", word_table(weights))
    (folder / "model.onnx").write_bytes(build_graph(config, weights))


def _calibrate(folder: Path, usage: dict[str, str]) -> None:
    """Note how the model is used, and what cosines unrelated text and a good answer have."""
    (folder / "about.json").write_text(json.dumps(usage))
    model = Model(folder)
    queries = np.array([model.query(text) for text in _PROBES])
    passages = np.array([model.passage(text) for text in _PROBES.values()])
    cosines = queries @ passages.T
    span = float(cosines.diagonal().mean() - cosines.mean())
    about = {**usage, "background": passages.mean(axis=0).tolist(), "span": span}
    (folder / "about.json").write_text(json.dumps(about))


if __name__ == "__main__":
    try:
        build(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
    except Exception as error:
        sys.exit(f"{type(error).__name__}: {' '.join(str(error).split())}")
