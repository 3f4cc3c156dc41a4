"""What a `Tokenizer` does besides encoding: its settings, tokens, decoding and saving."""
