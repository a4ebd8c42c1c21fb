"""Language servers that the user has, kept warm behind a small client."""
