import re


def undated(report):
    """A report's text without its date, since midnight may come between two that should agree."""
    return re.sub(r" · \d{4}-\d\d-\d\d", "", report.decode(), count=1)
