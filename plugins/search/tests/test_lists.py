from collections import Counter

import pytest
from agent_guidance_search import Document, Search, closest, fold, rank, terms

TEXTS = ["Deploy the café app", "Deploying is slow, and deploys fail", "Lunch", ""]


def test_fold():
    assert fold("ÉCLAIR Straße Đà İ") == fold("eclair STRASSE da i") == "eclair strasse da i"


def test_a_list_is_scored_as_an_index_scores_it(make_app):
    index = make_app("search").services().get(Search).index("test", {"text": 1})
    index.update(Document(str(n), {"text": text}) for n, text in enumerate(TEXTS))
    expected = {int(hit.id): hit.keywords for hit in index.search("cafe deployed").hits}
    ranked = rank("cafe deployed", TEXTS)
    assert {each.place: each.score for each in ranked} == pytest.approx(expected)
    assert [(each.place, each.coverage == 1) for each in ranked] == [(0, True), (1, False)]
    assert rank(terms("cafe deployed"), [Counter(terms(text)) for text in TEXTS]) == ranked


def test_nothing_to_rank():
    assert rank("the", TEXTS) == rank("lunch", []) == rank(["a"], [{"a": 0}]) == []
    assert (closest("lunch", TEXTS), closest("dinner", TEXTS)) == (2, 0)
