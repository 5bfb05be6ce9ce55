"""Prints tests/fixtures/reference-vectors.json, from the models' reference implementation.

It needs sentence-transformers, which the tests do not.
"""

import json

from sentence_transformers import SentenceTransformer

MODELS = [
    "ibm-granite/granite-embedding-107m-multilingual",
    "ibm-granite/granite-embedding-30m-english",
    "mixedbread-ai/mxbai-embed-large-v1",
    "sentence-transformers/all-MiniLM-L6-v2",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
]
TEXTS = [
    "Deploy the service to staging, and check its health.",
    "테스트가 가끔 실패하는 이유를 찾아 줘",
    "ＰＤＦから表を抜き出す ①",
    "  Ünïcode,\ttabs\nand 🙂<s> ﬁ `code_span()` 𓂀",
    "A long text is cut where the model's window ends. " * 40,
]
KEPT_NUMBERS = 8


def vectors(name: str) -> list[list[float]]:
    model = SentenceTransformer(name, model_kwargs={"dtype": "float32"})
    model.max_seq_length = min(model.max_seq_length, 256)
    rows = model.encode(TEXTS, normalize_embeddings=True)
    return [[round(float(number), 6) for number in row[:KEPT_NUMBERS]] for row in rows]


if __name__ == "__main__":
    print(json.dumps({"texts": TEXTS, "models": {name: vectors(name) for name in MODELS}}, ensure_ascii=False))
