"""The largest inputs accepted. Past one, the refusal is quick and names it."""

MAX_FILE_BYTES = 200 * 1024**2
MAX_UNPACKED_BYTES = 1024**3
MAX_ROWS = 2_000_000
MAX_COLUMNS = 25_000
MAX_CELLS = 50_000_000
MAX_TREES = 20_000
MAX_ITEMS = 20
MAX_CLASSES = 50
"""1,225 forests. More classes than this are nearly always a measurement taken for a label."""
MAX_SEED = 2**32 - 1
MAX_FOLDS = MAX_REPEATS = 10_000
