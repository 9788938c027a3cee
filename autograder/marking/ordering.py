"""Put answers in an order in which each is like its neighbours."""

from collections.abc import Sequence

_AT_ONCE = 3000


def similar_together(texts: Sequence[str]) -> list[int]:
    """Return the positions of `texts`: the leaves of a tree that joins the nearest first."""
    by_text = sorted(range(len(texts)), key=texts.__getitem__)
    # Distances between all pairs take quadratic room, so a huge class is ordered in parts.
    parts = (by_text[start : start + _AT_ONCE] for start in range(0, len(texts), _AT_ONCE))
    return [part[leaf] for part in parts for leaf in _leaves([texts[at] for at in part])]


def _leaves(texts: list[str]) -> list[int]:
    if len(texts) < 3:
        return list(range(len(texts)))
    from scipy.cluster.hierarchy import leaves_list, linkage
    from scipy.spatial.distance import squareform
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer = TfidfVectorizer(
        token_pattern=r"\w+|[^\w\s]", ngram_range=(1, 2), sublinear_tf=True
    )
    # The full stop gives an empty answer a word.
    vectors = vectorizer.fit_transform(f"{text[:5000]} ." for text in texts)
    distances = (1 - (vectors @ vectors.T).toarray()).clip(0)
    return leaves_list(linkage(squareform(distances, checks=False), "average")).tolist()
