"""Question answering over overlapping windows with DistilBERT: the same with either tokenizer."""

from typing import Any

import torch
from transformers import AutoModelForQuestionAnswering, AutoTokenizer

from warppiece import Tokenizer

MODEL = "distilbert/distilbert-base-cased-distilled-squad"
FILLER = "The harbour was quiet that year, and few ships came in before the autumn. " * 8
CONTEXT = (
    f"{FILLER}The lighthouse was designed by Renée Lindqvist. "
    f"{FILLER}Its lamp was first lit in 1887. {FILLER}"
)
QUESTIONS = ["Who designed the lighthouse?", "When was the lamp first lit?"]
LONGEST_ANSWER = 15


def answer(model: Any, tokenizer: Any) -> list[tuple[float, str]]:
    """The score and text of the best span for each question, over all of its windows."""
    windows = tokenizer(
        QUESTIONS,
        [CONTEXT] * len(QUESTIONS),
        truncation="only_second",
        max_length=96,
        stride=32,
        padding=True,
        return_overflowing_tokens=True,
        return_offsets_mapping=True,
        return_tensors="pt",
    ).to(model.device)
    with torch.no_grad():
        out = model(input_ids=windows["input_ids"], attention_mask=windows["attention_mask"])

    best = [(-torch.inf, "")] * len(QUESTIONS)
    for row, question in enumerate(windows["overflow_to_sample_mapping"].tolist()):
        in_context = torch.tensor([part == 1 for part in windows.sequence_ids(row)])
        allowed = torch.outer(in_context, in_context).triu().tril(LONGEST_ANSWER - 1)
        scores = out.start_logits[row, :, None] + out.end_logits[row, None, :]
        scores[~allowed] = -torch.inf
        first, last = divmod(int(scores.argmax()), len(scores))
        offsets = windows["offset_mapping"][row]
        found = float(scores.max()), CONTEXT[offsets[first, 0] : offsets[last, 1]]
        best[question] = max(best[question], found)
    return best


def main() -> None:
    model = AutoModelForQuestionAnswering.from_pretrained(MODEL)
    answers = answer(model, Tokenizer.from_pretrained(MODEL))

    assert answers == answer(model, AutoTokenizer.from_pretrained(MODEL))
    for question, (_, text) in zip(QUESTIONS, answers, strict=True):
        print(question, text)
    print("The same with either tokenizer.")


if __name__ == "__main__":
    main()
