"""Splink's table of historical people, at any multiple of its size."""

from pathlib import Path
from string import ascii_lowercase

import numpy as np
import pandas as pd

VOWELS = "aeiou"
CONSONANTS = "".join(letter for letter in ascii_lowercase if letter not in VOWELS)
RESPELLED = ["full_name", "first_and_surname", "first_name", "surname", "birth_place", "postcode_fake"]


def read_people(shared: Path, times: int = 1) -> pd.DataFrame:
    """Return the table in a random order. In each further copy, other letters and years make them other people."""
    path = next((shared / "data" / "records" / "splink-historical-50k").glob("records.csv*"))
    table = pd.read_csv(path, dtype="str", keep_default_na=False)
    copies = [table, *(_disguised(table, number) for number in range(1, times))]
    return pd.concat(copies).sample(frac=1, random_state=0, ignore_index=True)


def _disguised(table: pd.DataFrame, number: int) -> pd.DataFrame:
    rng = np.random.default_rng(number)
    shuffled = [letter for letters in (VOWELS, CONSONANTS) for letter in rng.permutation(list(letters))]
    cipher = str.maketrans(VOWELS + CONSONANTS, "".join(shuffled))
    respelled = {column: table[column].str.translate(cipher) for column in RESPELLED}
    dates = table["dob"].str.replace(r"^\d{4}", lambda year: str(int(year[0]) + 4 * number), regex=True)
    return table.assign(id=table["id"] + f"-{number}", dob=dates, **respelled)
