"""Test functions, instances and the tokenizer."""
