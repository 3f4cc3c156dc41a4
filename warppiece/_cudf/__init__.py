"""cuDF's subword tokenizer and `hash_vocab`, over the same steps as `Tokenizer`."""
