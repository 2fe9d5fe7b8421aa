"""How a training learns that its dataset was dropped, without a connection to the server."""

from contextlib import suppress
from pathlib import Path
from secrets import token_hex
from typing import Self

from kgalign.data.errors import KgalignError
from kgalign.data.source import Source
from kgalign.store import files
from kgalign.store.run import Run, save_at_home
from kgalign.store.run_deletion import delete_with_checkpoints


class Claim:
    """A training's claim to keep a run of a dataset. It is an empty file in the home, which a drop deletes.

    Leaving the `with` block after a drop deletes what the training has put in the home since, and raises an error.
    A run that is already saved in a folder of the user's stays, and counts as made before the drop.
    """

    def __init__(self) -> None:
        self._source: Source | None = None
        self._file = Path()
        self._saved_at_home: list[Path] = []
        self._saved_elsewhere = False

    def register(self, source: Source) -> None:
        """Claim a run of this dataset. Call this before the dataset is last seen to exist, or a drop may be missed."""
        # A home that cannot be written to gets no run and no checkpoint either.
        with suppress(OSError):
            file = files.home() / files.CLAIMS / f"{source.uid}-{token_hex(4)}"
            file.parent.mkdir(mode=0o700, exist_ok=True)
            file.touch()
            self._source = source
            self._file = file

    def check_not_dropped(self) -> None:
        """Raise an error if the dataset has been dropped since the claim was staked."""
        if self._source and not self._file.exists():
            raise KgalignError(f"the dataset {self._source.name!r} was dropped during the training; no run is kept")

    def save(self, run: Run, output: Path | None) -> Path:
        """Save the run in `output` or else at home, and return its folder."""
        self.check_not_dropped()
        if output is not None:
            run.save(output)
            self._saved_elsewhere = True
            return output
        folder = save_at_home(run)
        self._saved_at_home.append(folder)
        return folder

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        if self._source is None:
            return
        try:
            self._file.unlink()
        except FileNotFoundError:
            delete_with_checkpoints(self._source, self._saved_at_home)
            if not self._saved_elsewhere:
                # Whatever else has failed meanwhile, the drop is the cause to report.
                self.check_not_dropped()
