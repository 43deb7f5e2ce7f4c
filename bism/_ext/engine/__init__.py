"""The engine's work per string."""
