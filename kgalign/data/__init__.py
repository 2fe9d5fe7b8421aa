"""The plain types that every other package shares: datasets, settings, results and errors."""
