"""The estimators, and the table of methods that pages and commands read."""
