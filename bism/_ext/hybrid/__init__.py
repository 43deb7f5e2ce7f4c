"""The parts of the hybrid, and the scheduler that shares evaluations out among them."""
