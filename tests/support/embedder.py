"""The real embedding model, which is run once for each text, since the tests share most of theirs."""

import numpy as np

from memory.embedding import LocalEmbedder


class RememberingEmbedder(LocalEmbedder):
    def __init__(self, model, cache):
        super().__init__(model, cache)
        self._passages, self._queries = {}, {}

    def embed_passages(self, texts):
        if not texts:
            return super().embed_passages(texts)
        if new := [text for text in texts if text not in self._passages]:
            self._passages.update(zip(new, super().embed_passages(new), strict=True))
        return np.stack([self._passages[text] for text in texts])

    def embed_query(self, text):
        if text not in self._queries:
            self._queries[text] = super().embed_query(text)
        return self._queries[text].copy()
