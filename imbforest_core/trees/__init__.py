"""The compiled tree engine."""
