"""The fill-mask pipeline with RoBERTa: the same words and scores with either tokenizer."""

from transformers import pipeline

from warppiece import Tokenizer

MODEL = "FacebookAI/roberta-base"
TEXTS = ["The capital of France is <mask>.", "Zoë ordered a <mask> of coffee at the café ☕."]


def main() -> None:
    theirs = pipeline("fill-mask", MODEL, device="cpu")

    tokenizer = Tokenizer.from_pretrained(MODEL).as_transformers()
    ours = pipeline("fill-mask", theirs.model, tokenizer=tokenizer, device="cpu")
    guesses = ours(TEXTS)

    assert guesses == theirs(TEXTS)
    for best, *_ in guesses:
        print(f"{best['score']:.2f}  {best['sequence']}")
    print("The same with either tokenizer.")


if __name__ == "__main__":
    main()
