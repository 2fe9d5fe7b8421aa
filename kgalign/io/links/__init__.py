"""Files of links: the formats that hold them, which of their rows are certain, and whose ids they name."""
