"""A graph's tables: what each one holds, how they refer to each other, and what they say."""
