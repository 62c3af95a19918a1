"""One index over all tables."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

import attrs
from agent_guidance import Services
from agent_guidance_search import Document, Hit, Index, Search

from ._tables import TABLES, Row, fingerprint, row, table

_FIELDS = {"name": 1.5, "keywords": 2.0, "text": 0.7}
# The model's share. Products are described in far more words than any list of keywords holds.
_SEMANTIC, _SEMANTIC_FOR_PRODUCTS = 0.4, 0.8
# Below this a hit shares no telling word with the query, and is not close in meaning either.
_FAINT = 0.03
_EXAMPLE, _EXAMPLES_EACH, _KEYWORDS_TOGETHER = "example", 30, 3


@attrs.frozen
class RowHits:
    """Hits, best first, and the index's note."""

    hits: Sequence[Hit]
    note: str

    @property
    def best(self) -> float:
        """The highest relevance."""
        return max((hit.relevance for hit in self.hits), default=0)

    def rows(self, least: float) -> list[Row]:
        """Give the rows of at least some relevance."""
        hits = (hit for hit in self.hits if hit.relevance >= max(least, _FAINT))
        return [each for hit in hits if (each := row(hit.id))]


def open_index(services: Services, semantic: float = _SEMANTIC) -> Index:
    """Give the index, filled. Its vectors follow in the background."""
    index = services.get(Search).index("design", _FIELDS, semantic=semantic)
    if index.mark != fingerprint():
        documents = [_document(each) for name in TABLES for each in table(name).values()]
        documents += [each for product in table("product").values() for each in _examples(product)]
        index.update(documents, remove=index.versions(), mark=fingerprint())
    return index


def find(services: Services, query: str, tables: Collection[str], limit: int) -> RowHits:
    """Rank the rows of some tables."""
    if set(tables) != {"product"}:
        results = open_index(services).search(query, limit, where=[tables])
        return RowHits(results.hits, results.note)
    index = open_index(services, _SEMANTIC_FOR_PRODUCTS)
    results = index.search(query, limit * _EXAMPLES_EACH, where=[["product", _EXAMPLE]])
    best: dict[str, Hit] = {}
    for hit in results.hits:
        best.setdefault(hit.source, attrs.evolve(hit, id=hit.source))
    return RowHits(list(best.values())[:limit], results.note)


def _examples(product: Row) -> Iterator[Document]:
    """One vector for a whole kind of product is close to none of the things that it covers."""
    examples = product.fields.get("examples", "")
    fields = {"name": product["name"], "keywords": product["keywords"], "text": examples}
    words = product["keywords"].split(", ")
    starts = range(0, len(words), _KEYWORDS_TOGETHER)
    groups = [", ".join(words[start : start + _KEYWORDS_TOGETHER]) for start in starts]
    for number, example in enumerate(filter(None, [*examples.split("; "), *groups])):
        passage = f"{product['name']}: {example}"
        yield Document(
            f"{product.id} {number}", fields, passage=passage, tags=[_EXAMPLE], source=product.id
        )


def _document(entry: Row) -> Document:
    keywords = ", ".join(filter(None, map(entry.fields.get, ("keywords", "cues"))))
    # The advice for a product shares words with other products: "PDF menus", "on a map".
    values = () if entry.table == "product" else entry.details.values()
    text = "\n".join(value for value in values if isinstance(value, str))
    return Document(
        entry.id,
        {"name": entry["name"], "keywords": keywords, "text": text},
        passage=f"{entry['name']}. {keywords}. {text}"[:300],
        tags=[entry.table],
    )
