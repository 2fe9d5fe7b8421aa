"""The formats in which tools exchange links. Each module holds one format's reader and writer."""
