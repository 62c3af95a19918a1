import gc
import json
import shutil
import sys
from pathlib import Path

import pytest
from agent_guidance.testing import write_files
from agent_guidance_search import Document, Search
from agent_guidance_search.testing import wait_for_indexes

NOTES = {
    "food": "A quick dinner of pasta with tomatoes",
    "login": "Users sign in with a password and get a session cookie",
    "deploy": "Roll out the containers to the production cluster",
}


def search(app, query):
    index = app.services().get(Search).index("test", {"text": 1}, semantic=0.7)
    index.update(Document(id, {"text": text}, passage=text) for id, text in NOTES.items())
    return index.search(query)


def downloaded(guidance_env, name):
    return next(Path(guidance_env["HF_HOME"]).glob(f"**/models--*e5-small-v2/snapshots/*/{name}"))


def test_meaning_finds_what_words_miss_and_relevance_refuses_the_rest(real_model, make_app):
    app = make_app("search")
    results = search(app, "authentication")
    assert (results.hits[0].id, results.hits[0].matched, results.note) == ("login", (), "")
    assert search(app, "how do users sign in").hits[0].relevance > 0.9
    assert all(hit.relevance < Search.FITS for hit in search(app, "history of the violin").hits)


def test_a_multilingual_model(real_model, make_app):
    model = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    wait_for_indexes(app := make_app("search", env={"AGENT_GUIDANCE_SEARCH_MODEL": model}))
    assert search(app, "đăng nhập bằng mật khẩu").hits[0].id == "login"
    assert search(app, "今晚吃什么").hits[0].id == "food"


def test_with_no_network_keywords_answer_and_the_cause_is_named(make_app):
    app = make_app(
        "search", env={"AGENT_GUIDANCE_SEARCH_MODEL": "nobody/absent", "HF_HUB_OFFLINE": "1"}
    )
    first = search(app, "password")
    assert first.hits[0].id == "login" and first.note.startswith("Keywords only")
    with pytest.raises(AssertionError, match="MODEL_UNAVAILABLE"):
        wait_for_indexes(app)
    assert "is unavailable (LocalEntryNotFoundError" in search(app, "password").note


def test_a_model_folder_cut_short_is_named_and_works_once_whole(
    real_model, guidance_env, make_app, tmp_path
):
    folder = tmp_path / "my-e5"
    folder.mkdir()
    for name in ("config.json", "tokenizer.json", "model.safetensors"):
        shutil.copy(downloaded(guidance_env, name), folder)
    with (folder / "model.safetensors").open("r+b") as file:
        file.truncate(1 << 20)
    env = {
        "AGENT_GUIDANCE_SEARCH_MODEL": str(folder),
        "AGENT_GUIDANCE_SEARCH_MODELS_FOLDER": str(tmp_path),
    }
    app = make_app("search", env=env)
    with pytest.raises(AssertionError, match="SafetensorError"):
        wait_for_indexes(app)
    shutil.copy(downloaded(guidance_env, "model.safetensors"), folder)
    wait_for_indexes(app)
    assert search(app, "authentication").hits[0].id == "login"

    app.close()
    gc.collect()  # Windows cannot delete the model's files while they are mapped.
    next(tmp_path.glob("*/model.onnx")).write_bytes(b"damaged")
    wait_for_indexes(app := make_app("search", env=env))
    assert search(app, "authentication").hits[0].id == "login"


def test_a_folder_is_used_as_its_files_say_whatever_its_name(
    real_model, guidance_env, make_app, tmp_path
):
    def usage(name, files):
        folder = write_files(tmp_path / name, {"LICENSE": "", **files})
        for file in ("config.json", "tokenizer.json", "model.safetensors"):
            shutil.copy(downloaded(guidance_env, file), folder)
        if files:  # Other weights than the default model's.
            with (folder / "model.safetensors").open("r+b") as file:
                file.seek(-4, 2)
                file.write(bytes(4))
        env = {
            "AGENT_GUIDANCE_SEARCH_MODEL": str(folder),
            "AGENT_GUIDANCE_SEARCH_MODELS_FOLDER": str(tmp_path / "built"),
        }
        wait_for_indexes(make_app("search", env=env))
        return json.loads(next(tmp_path.glob(f"built/{name}-*/about.json")).read_text())

    plain = usage("model", {})
    assert (plain["query"], plain["passage"], plain["pooling"]) == ("query: ", "passage: ", "mean")
    stated = usage(
        "other",
        {
            "1_Pooling/config.json": '{"pooling_mode_cls_token": true}',
            "config_sentence_transformers.json": '{"prompts": {"query": "Find: "}}',
        },
    )
    assert (stated["query"], stated["passage"], stated["pooling"]) == ("Find: ", "", "cls")


def test_without_onnxruntime_keywords_answer_and_nothing_is_downloaded(
    make_app, monkeypatch, tmp_path
):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    env = {
        "AGENT_GUIDANCE_SEARCH_MODEL": "intfloat/e5-small-v2",
        "AGENT_GUIDANCE_SEARCH_MODELS_FOLDER": str(tmp_path / "built"),
    }
    results = search(app := make_app("search", env=env), "password")
    assert results.hits[0].id == "login"
    assert results.note == "Keywords only: this installation lacks onnxruntime."
    wait_for_indexes(app)
    assert "lacks onnxruntime" in app.call("diagnose").text
    assert "lacks onnxruntime" in app.call("advance_indexes", internal=True).data["model"]["unused"]
    assert not (tmp_path / "built").exists()
