"""Tables in each file format, read as text and written back."""
