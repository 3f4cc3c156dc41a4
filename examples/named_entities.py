"""The token-classification pipeline with bert-base-NER: the same entities with either tokenizer."""

from transformers import pipeline

from warppiece import accelerate

MODEL = "dslim/bert-base-NER"
TEXT = "Zoë Kowalczyk left Düsseldorf for São Paulo, where she works for Embraer."


def main() -> None:
    texts = [TEXT, " ".join([TEXT] * 25)]  # the second takes two windows
    options = {"aggregation_strategy": "first", "stride": 32, "device": "cpu"}
    find = pipeline("token-classification", MODEL, **options)
    expected = find(texts)

    accelerate(find)
    entities = find(texts)

    assert entities == expected
    for entity in entities[0]:
        print(f"{entity['entity_group']}  {TEXT[entity['start'] : entity['end']]}")
    print("The same with either tokenizer.")


if __name__ == "__main__":
    main()
