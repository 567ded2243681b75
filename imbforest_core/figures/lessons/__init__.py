"""The lessons' pictures: large type, labels on the marks, and axes that no control moves."""
