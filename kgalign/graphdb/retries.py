"""Which failures of a transaction are worth another attempt, and when to make it.

The driver's transaction functions follow the same rules, but cannot serve here. They repeat a transaction that ran out
of memory, which only a smaller one cures, and they give up on a commit that got no answer.
"""

import random
import time
from collections.abc import Callable
from typing import TypeVar

from neo4j import exceptions

from kgalign.data.errors import ServerError

PATIENCE = 30.0  # Retries end this many seconds after the first failure, as in the driver.
FIRST_DELAY_SECONDS = 0.1
MAX_DELAY_SECONDS = 4.0
MEMORY_CODES = (
    "MemoryPoolOutOfMemoryError",
    "TransactionMemoryLimit",
    "TransactionOutOfMemoryError",
    "OutOfMemoryError",
)
FAILURES = (exceptions.Neo4jError, exceptions.DriverError)

Result = TypeVar("Result")


class TooLarge(ServerError):
    """A transaction needs more room than it may take. Nothing of it was committed."""


def retrying(
    attempt: Callable[[], Result], repeatable: bool = False, in_doubt: Callable[[], bool] = lambda: False
) -> Result:
    """Call `attempt` until it meets no transient error, such as a deadlock, a new leader or a dropped connection.

    A commit that got no answer may have taken effect, so it is attempted again only if it is `repeatable`. While
    that is still `in_doubt`, a lack of memory is transient too, since TooLarge would have the caller write it again.
    """
    delay = FIRST_DELAY_SECONDS
    deadline = None
    while True:
        try:
            return attempt()
        except FAILURES as error:
            transient = repeatable if isinstance(error, exceptions.IncompleteCommit) else error.is_retryable()
            if isinstance(error, exceptions.Neo4jError) and str(error.code).endswith(MEMORY_CODES):
                if not in_doubt():
                    raise TooLarge(f"Neo4j has too little memory for a transaction: {error.message}") from error
                transient = True
            deadline = deadline or time.monotonic() + PATIENCE
            if not transient or time.monotonic() > deadline:
                raise
        # Two transactions that deadlocked should not come back in step.
        time.sleep(delay * random.uniform(0.8, 1.2))
        delay = min(2 * delay, MAX_DELAY_SECONDS)
