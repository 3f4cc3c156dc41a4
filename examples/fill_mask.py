"""The fill-mask pipeline with RoBERTa: the same words and scores with either tokenizer."""

from transformers import pipeline

from warppiece import accelerate

MODEL = "FacebookAI/roberta-base"
TEXTS = ["The capital of France is <mask>.", "Zoë ordered a <mask> of coffee at the café ☕."]


def main() -> None:
    fill = pipeline("fill-mask", MODEL, device="cpu")
    expected = fill(TEXTS)

    accelerate(fill)
    guesses = fill(TEXTS)

    assert guesses == expected
    for best, *_ in guesses:
        print(f"{best['score']:.2f}  {best['sequence']}")
    print("The same with either tokenizer.")


if __name__ == "__main__":
    main()
