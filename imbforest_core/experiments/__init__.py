"""The papers' experiments, and the same stress test for a user's own table."""
