"""What is learned of cheap constraints."""
