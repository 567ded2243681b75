"""The q control and the panels that follow it, which the app and the HTML report both show."""
