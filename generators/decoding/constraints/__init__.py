"""What an output should satisfy. Each constraint scores texts, and most also score soft sequences."""
