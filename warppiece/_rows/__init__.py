"""What Hugging Face's call, cuDF's and jobs on files share: inputs, windows and tensors."""
