"""A model that is kept and applied: its file, scoring new patients, and external validation."""
