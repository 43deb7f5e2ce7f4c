"""What each variable is worth next to a limit."""
