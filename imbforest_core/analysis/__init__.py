"""Data and scores in, tidy tables out."""
