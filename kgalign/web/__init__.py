"""The workbench: pages for a browser, and lookups for programs. It parses requests, calls the API, and shows."""
