"""The workbench's secrets. All follow from one token in the home, so they outlast a restart."""

import hmac
import secrets
from contextlib import suppress
from pathlib import Path

from kgalign.store import files

TOKEN_FILE = "token"
KEY_DIGITS = 32


class Access:
    def __init__(self, folder: Path) -> None:
        self.token_file = folder / TOKEN_FILE
        if not self.token_file.exists() or not self.token_file.read_text().strip():
            with files.atomically(self.token_file, private=True) as draft:
                draft.write_text(secrets.token_urlsafe() + "\n")
        self.token = self.token_file.read_text().strip()
        # A browser sends a host's cookies to all its ports, so the workbenches of two homes need two names.
        self.cookie_name = f"kgalign-{self._derived('name')[:8]}"
        self.cookie = self._derived("cookie")
        self._tickets: list[str] = []

    def ticket(self) -> str:
        """Return a stand-in for the token that works once. Other users can read a browser's command line."""
        self._tickets.append(secrets.token_urlsafe())
        return self._tickets[-1]

    def admits(self, given: str) -> bool:
        """Return whether this is the token, or a ticket that has not been used."""
        for ticket in self._tickets:
            if is_same(given, ticket):
                with suppress(ValueError):
                    self._tickets.remove(ticket)
                    return True
        return is_same(given, self.token)

    def lookup_key(self, uid: str) -> str:
        """Return the key that lets its holder read the dataset with this uid, and do nothing else."""
        return f"{uid}-{self._derived(f'lookups {uid}')}"

    def uid_of(self, key: str) -> str | None:
        """Return the uid of the dataset that a lookup key is for, or None if it is no such key."""
        uid = key.partition("-")[0]
        return uid if is_same(key, self.lookup_key(uid)) else None

    def _derived(self, purpose: str) -> str:
        return hmac.digest(self.token.encode(), purpose.encode(errors="replace"), "sha256").hex()[:KEY_DIGITS]


def is_same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode(errors="replace"))
