"""Time the lookup of one record, and of a batch, beside Splink's scoring against the same table.

    python -m benchmarks.second_day.lookup_speed path/to/shared

Both are trained without the records that they are then asked about, are warm, and may use all cores. They take turns
record by record. Splink has a comparison and blocking rules written for each column, and its term frequencies ready.
"""

import logging
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import splink
import splink.comparison_library as comparisons

import kgalign
from benchmarks.second_day.people import read_people

SINGLE_RECORDS = 300
BATCH_RECORDS = 2000
WARM_UP = 5
NAMES, CODES, CATEGORIES = ["first_name", "surname"], ["dob", "postcode_fake"], ["birth_place", "occupation"]
BLOCKS = [
    ("first_name", "surname", "dob"),
    ("surname", "dob"),
    ("first_name", "dob"),
    ("postcode_fake",),
    ("surname", "birth_place"),
    ("first_name", "surname"),
    ("dob", "birth_place"),
]

Match = Callable[[pd.DataFrame], pd.DataFrame]


def trained_splink(people: pd.DataFrame) -> Match:
    rules = [splink.block_on(*columns) for columns in BLOCKS]
    settings = splink.SettingsCreator(
        link_type="dedupe_only",
        unique_id_column_name="id",
        blocking_rules_to_generate_predictions=rules,
        comparisons=[
            *map(comparisons.NameComparison, NAMES),
            *(comparisons.DamerauLevenshteinAtThresholds(column, [1, 2]) for column in CODES),
            *(comparisons.ExactMatch(column).configure(term_frequency_adjustments=True) for column in CATEGORIES),
        ],
    )
    database = splink.DuckDBAPI()
    table = database.register(people)
    linker = splink.Linker([table], settings, log_level=logging.ERROR)
    linker.training.estimate_probability_two_random_records_match(rules[:1], recall=0.6)
    linker.training.estimate_u_using_random_sampling(max_pairs=2e6, seed=0)
    for rule in rules[-2:]:
        linker.training.estimate_parameters_using_expectation_maximisation(rule, estimate_without_term_frequencies=True)
    for column in NAMES + CATEGORIES:
        linker.table_management.compute_tf_table(column)

    def match(records: pd.DataFrame) -> pd.DataFrame:
        pairs = linker.inference.predict_between(table, database.register(records), threshold_match_probability=0.01)
        return pairs.as_pandas_dataframe()

    return match


def seconds_of(match: Match, records: pd.DataFrame) -> float:
    started = time.perf_counter()
    match(records)
    return time.perf_counter() - started


def main(shared: Path) -> None:
    people = read_people(shared)
    people = people.mask(people == "")
    asked, stored = people[:BATCH_RECORDS], people[BATCH_RECORDS:]
    peers: dict[str, Match] = {"kgalign": kgalign.resolve({"people": stored}).match, "Splink": trained_splink(stored)}
    rows = range(WARM_UP + SINGLE_RECORDS)
    single = np.array([[seconds_of(match, asked[row : row + 1]) for match in peers.values()] for row in rows])
    medians, slowest = 1000 * np.percentile(single[WARM_UP:], [50, 99], axis=0)
    print("| | Median, ms | 99th percentile, ms | Records a second in a batch |\n|---|---|---|---|")
    for (name, match), middle, slow in zip(peers.items(), medians, slowest, strict=True):
        print(f"| {name} | {middle:.0f} | {slow:.0f} | {len(asked) / seconds_of(match, asked):,.0f} |")
    print(f"\nOne lookup is {medians[1] / medians[0]:.1f} times as fast.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
