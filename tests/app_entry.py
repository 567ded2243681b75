"""The script that AppTest runs. On app.py itself, which only builds an App, it draws nothing."""

from app import main
from pages.shell import assets

if __name__ == "__main__":
    assets.PAGES_FROM_SCRIPT = "../pages"
    main()
