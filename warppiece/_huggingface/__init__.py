"""`Tokenizer`: Hugging Face's interface."""
