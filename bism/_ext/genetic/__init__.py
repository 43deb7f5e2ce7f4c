"""Selection, replacement, crowding and clustering."""
