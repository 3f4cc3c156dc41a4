"""Sentence embeddings with all-MiniLM-L6-v2: the same with either tokenizer."""

from pathlib import Path

import numpy as np
from sentence_transformers import SentenceTransformer

from warppiece import accelerate

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def main() -> None:
    rows = Path(__file__).with_name("sample.txt").read_text(encoding="utf-8").splitlines()
    rows.append(" ".join(rows * 3))  # long enough to be truncated
    model = SentenceTransformer(MODEL, device="cpu")
    expected = model.encode(rows)

    accelerate(model)
    embeddings = model.encode(rows)

    np.testing.assert_array_equal(embeddings, expected)
    print(f"{len(rows)} embeddings of {embeddings.shape[1]} numbers")
    print("The same with either tokenizer.")


if __name__ == "__main__":
    main()
