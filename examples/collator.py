"""`datasets.map`, then `DataCollatorWithPadding` and a model: the same with either tokenizer."""

from pathlib import Path
from typing import Any

import torch
from datasets import Dataset
from torch.utils.data import DataLoader
from transformers import AutoModel, AutoTokenizer, DataCollatorWithPadding

from warppiece import Tokenizer

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def run(model: Any, tokenizer: Any, rows: list[str]) -> list[torch.Tensor]:
    dataset = Dataset.from_dict({"text": rows}).map(
        lambda batch: tokenizer(batch["text"], truncation=True, max_length=64),
        batched=True,
        remove_columns="text",
    )
    collator = DataCollatorWithPadding(tokenizer, pad_to_multiple_of=8)
    with torch.no_grad():
        batches = DataLoader(dataset, batch_size=4, collate_fn=collator)
        return [model(**batch).last_hidden_state for batch in batches]


def main() -> None:
    rows = Path(__file__).with_name("sample.txt").read_text(encoding="utf-8").splitlines()
    model = AutoModel.from_pretrained(MODEL)
    states = run(model, Tokenizer.from_pretrained(MODEL), rows)

    expected = run(model, AutoTokenizer.from_pretrained(MODEL), rows)
    torch.testing.assert_close(states, expected, rtol=0, atol=0)
    print("Batches padded to", *(state.shape[1] for state in states), "tokens")
    print("The same with either tokenizer.")


if __name__ == "__main__":
    main()
