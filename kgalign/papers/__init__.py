"""AlignKGC and JEANS, with each equation in one function that cites it."""
