"""`python -m imbforest_core.cli`, for where the `imbforest` script is not on the PATH."""

from imbforest_core.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
