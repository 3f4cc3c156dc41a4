"""Finding a tokenizer's files, and deciding between what they and the keywords say."""
