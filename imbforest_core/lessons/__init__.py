"""The mathematics and simulated worlds behind the Lessons page.

No user's data come here and every draw is seeded, so results are cached and shared between
visitors. Never change one in place.
"""

TREES = 200
"""In every lesson's forest: enough for steady scores, few enough to follow a slider."""
