"""AlignKGC (Chakrabarti et al., EMNLP 2022) and the baselines of that paper."""
