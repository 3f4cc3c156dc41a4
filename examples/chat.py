"""SmolLM2 answering two chats at once: the same answers with either tokenizer."""

from typing import Any

from transformers import AutoModelForCausalLM, AutoTokenizer

from warppiece import Tokenizer

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUESTIONS = [
    "What is the capital of France?",
    "Zoë has 12 apples 🍎 and eats 5.\nHow many are left?",
]


def answer(model: Any, tokenizer: Any) -> tuple[list[list[int]], list[str]]:
    """The ids of each chat with its answer, and the answers as text."""
    tokenizer.padding_side = "left"  # so that every row ends where its answer begins
    chats = [[{"role": "user", "content": question}] for question in QUESTIONS]
    prompts = tokenizer.apply_chat_template(
        chats, add_generation_prompt=True, padding=True, return_tensors="pt"
    )
    ids = model.generate(**prompts, max_new_tokens=16, do_sample=False)
    new_ids = ids[:, prompts["input_ids"].shape[1] :]
    return ids.tolist(), tokenizer.batch_decode(new_ids, skip_special_tokens=True)


def main() -> None:
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype="float32")
    ids, answers = answer(model, Tokenizer.from_pretrained(MODEL).as_transformers())

    assert (ids, answers) == answer(model, AutoTokenizer.from_pretrained(MODEL))
    print(*answers, sep="\n")
    print("The same with either tokenizer.")


if __name__ == "__main__":
    main()
