"""The script that AppTest runs. On app.py itself, which only builds an App, it draws nothing."""

from app import main

if __name__ == "__main__":
    main()
