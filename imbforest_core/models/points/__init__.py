"""A points score: a few yes-or-no items, each worth a few whole points."""
