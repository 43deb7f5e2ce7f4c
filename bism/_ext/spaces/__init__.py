"""Compiled modules for turning packed strings into the user's points."""
