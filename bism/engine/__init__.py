"""Ask and tell, the cache, limits and results: what every method shares."""
