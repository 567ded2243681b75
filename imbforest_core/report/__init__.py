"""A threshold's results in words and tables, for the pages and for the HTML report."""
