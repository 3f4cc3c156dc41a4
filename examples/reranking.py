"""Reranking with ms-marco-MiniLM-L6-v2: the same scores with either tokenizer."""

import numpy as np
from sentence_transformers import CrossEncoder

from warppiece import accelerate

MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"
QUERY = "How many threads are in a warp?"
PASSAGES = [
    "On a loom, the warp is held taut while the weft is drawn through it.",
    "A GPU runs threads in groups of 32, and each group is called a warp.",
    "Crème brûlée is served cold, under a layer of burnt sugar.",
    "Timber may warp as it dries. " * 100,  # long enough to be truncated
]


def main() -> None:
    pairs = [(QUERY, passage) for passage in PASSAGES]
    model = CrossEncoder(MODEL, device="cpu")
    expected = model.predict(pairs)

    accelerate(model)
    scores = model.predict(pairs)

    np.testing.assert_array_equal(scores, expected)
    for index in np.argsort(-scores):
        print(f"{scores[index]:6.2f}  {PASSAGES[index][:70]}")
    print("The same with either tokenizer.")


if __name__ == "__main__":
    main()
