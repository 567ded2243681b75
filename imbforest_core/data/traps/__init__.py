"""What would make a result wrong and can be seen in the table, and what is done about each."""
