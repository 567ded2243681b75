"""A saved model as one HTML file that scores a patient in any browser, with nothing installed."""
