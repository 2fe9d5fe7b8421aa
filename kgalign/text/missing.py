"""The spellings of a missing value. The more that is known about a column, the more of them can be believed."""

SPREADSHEET_ERRORS = ("#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!")
SQL_NULL = "NULL"

IN_ANY_COLUMN = (*SPREADSHEET_ERRORS, "\\N", SQL_NULL)
"""These are dropped from every table, so they count only in this exact case. NA is Namibia, and Null is a surname."""

# The rest are in lower case and match any case. Each of them could be real text.
_USUAL = ("", "na", "n/a", "nan", "null", "none", "-")

IN_TYPED_COLUMN = (*_USUAL, "unknown")
"""These do not keep a column of numbers or dates from having its type. They stay in the data."""

IN_FOREIGN_KEY = (*_USUAL, "0", "-1")
"""These point to no row, unless a row has that id. Databases write 0 or -1 where a key may not be null."""

IN_LINK = (*_USUAL, "#n/a", "#nv", "<na>")
"""A lookup in a spreadsheet or a data frame leaves these where it finds no partner. An unknown 0 is a wrong id."""
