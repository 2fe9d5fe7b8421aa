"""A generated company, whose facts follow from each other always, mostly, or not at all."""

import numpy as np
import pandas as pd

PEOPLE = 1200
TEAMS = 120
DEPARTMENTS = 12
CITIES = 40
COUNTRIES = 8
PROJECTS = 200
SKILLS = 60
TITLES = 10
AT_TEAMS_OFFICE = 0.85
CITIZEN_OF_HOME = 0.7
ON_TEAMS_PROJECT = 0.6
USUAL_SKILL = 0.5


def company(seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return all true facts, and the values with the columns `id`, `attribute` and `value`."""
    rng = np.random.default_rng(seed)
    people = np.arange(PEOPLE)
    team = rng.integers(TEAMS, size=PEOPLE)
    department = rng.integers(DEPARTMENTS, size=TEAMS)
    office = rng.integers(CITIES, size=TEAMS)
    country = rng.integers(COUNTRIES, size=CITIES)
    owner = rng.integers(TEAMS, size=PROJECTS)
    title = rng.integers(TITLES, size=PEOPLE)

    def mostly(usual: np.ndarray, share: float, choices: int) -> np.ndarray:
        return np.where(rng.random(len(usual)) < share, usual, rng.integers(choices, size=len(usual)))

    home = mostly(office[team], AT_TEAMS_OFFICE, CITIES)
    first, second = rng.permutation(PEOPLE)[: PEOPLE // 2].reshape(2, -1)
    on_project = (team[:, None] == owner) & (rng.random((PEOPLE, PROJECTS)) < ON_TEAMS_PROJECT)
    on_project |= rng.random((PEOPLE, PROJECTS)) < 0.3 / PROJECTS
    suits_title = title[:, None] == np.arange(SKILLS) % TITLES
    has_skill = rng.random((PEOPLE, SKILLS)) < np.where(suits_title, USUAL_SKILL, 0.01)
    relations = {
        ("person", "member of", "team"): (people, team),
        ("person", "works in", "department"): (people, department[team]),
        ("team", "part of", "department"): (np.arange(TEAMS), department),
        ("team", "based in", "city"): (np.arange(TEAMS), office),
        ("city", "lies in", "country"): (np.arange(CITIES), country),
        ("person", "lives in", "city"): (people, home),
        ("person", "citizen of", "country"): (people, mostly(country[home], CITIZEN_OF_HOME, COUNTRIES)),
        ("person", "born in", "city"): (people, rng.integers(CITIES, size=PEOPLE)),
        ("person", "paired with", "person"): (np.r_[first, second], np.r_[second, first]),
        ("team", "owns", "project"): (owner, np.arange(PROJECTS)),
        ("person", "works on", "project"): on_project.nonzero(),
        ("person", "knows", "skill"): has_skill.nonzero(),
    }
    tables = [
        pd.DataFrame({"subject": _ids(kind, subjects), "relation": relation, "object": _ids(other_kind, objects)})
        for (kind, relation, other_kind), (subjects, objects) in relations.items()
    ]
    values = pd.DataFrame({"id": _ids("person", people), "attribute": "title", "value": _ids("title", title)})
    return pd.concat(tables, ignore_index=True), values


def _ids(kind: str, numbers: np.ndarray) -> list[str]:
    return [f"{kind}{number}" for number in numbers]
