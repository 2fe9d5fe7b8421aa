"""The environment of the commands that a benchmark starts."""

import os


def own_environment(**variables: object) -> dict[str, str]:
    """Return this process's environment with these variables, and without any that name the user's own server."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("NEO4J_")}
    return inherited | {name: str(value) for name, value in variables.items()}
