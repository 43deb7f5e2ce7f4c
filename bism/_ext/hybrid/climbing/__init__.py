"""What the walk and the pyramid learn."""
