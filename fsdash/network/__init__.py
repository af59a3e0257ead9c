"""The model, and the one training loop."""
