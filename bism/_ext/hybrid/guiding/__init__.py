"""The guide's beliefs, and its search of them."""
