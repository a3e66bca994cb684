"""One study on disk."""

import errno
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from filelock import FileLock, Timeout

from xai_prune.errors import InputError
from xai_prune.schema.records import Explanation, Result, Run
from xai_prune.study import tables
from xai_prune.study.files import UNFINISHED, DamagedError, write_atomically, write_table
from xai_prune.study.manifest import Manifest
from xai_prune.study.runs import RunFolders

MANIFEST = "study.json"
LOCK = ".lock"
DISK_TROUBLE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES, errno.EIO)


class StudyRecord(NamedTuple):
    """All that a study's analysis starts from."""

    manifest: Manifest
    results: list[Result]
    damaged: list[Run]
    profile_mae: float
    """The test MAE of the models' own calendar profile; NaN if they have none."""
    explanations: dict[Run, Explanation]


class StudyFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.runs = RunFolders(path / "runs")
        self.report_path = path / "report.html"

    def exists(self) -> bool:
        return (self.path / MANIFEST).is_file()

    def manifest(self) -> Manifest:
        if not self.exists():
            reason = f"has no {MANIFEST}" if self.path.exists() else "does not exist"
            raise InputError(
                f"{self.path} is not a study: it {reason}. "
                "Give the folder that 'xai-prune analyze --out' wrote."
            )
        self._refuse_links()
        return Manifest.from_file(self.path / MANIFEST)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Exclusive use of a study's folder, or of a new or empty one."""
        ours = {LOCK, MANIFEST + UNFINISHED}
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            if not self.exists() and any(each.name not in ours for each in self.path.iterdir()):
                raise InputError(
                    f"{self.path} holds files but no study. Give --out a new or empty folder."
                )
            self._refuse_links()
            lock = FileLock(self.path / LOCK).acquire(blocking=False)
        except Timeout:
            raise InputError(
                f"Another xai-prune is writing to {self.path}. Wait for it to finish."
            ) from None
        except OSError as error:
            raise InputError(
                f"Cannot write a study to {self.path}: {error.strerror}. Choose another folder."
            ) from error
        try:
            with lock:
                yield
        except OSError as error:
            if error.errno not in DISK_TROUBLE:
                raise
            raise InputError(
                f"Cannot write to {self.path}: {error.strerror}. Finished epochs are saved. "
                "Put that right, and repeat the command to go on."
            ) from error

    def accept(self, request: Manifest) -> Manifest:
        """Begin a study, or add to this one if its data and settings are the same."""
        if self.exists():
            stored = self.manifest()
            if differences := stored.differences(request):
                raise InputError(
                    f"{self.path} holds another study: {'; '.join(differences)}. "
                    "Repeat its data and settings, or give --out a new folder."
                )
            request = stored.extended_by(request)
        write_atomically(self.path / MANIFEST, request.to_json())
        return request

    def read(self) -> StudyRecord:
        manifest, results, damaged = self.manifest(), {}, []
        for run in filter(self.runs.is_finished, [*manifest.runs, manifest.profile_run]):
            try:
                results[run] = self.runs.load_result(run)
            except DamagedError:
                damaged.append(run)
        profile = results.pop(manifest.profile_run, None)
        profile_mae = profile.errors.mae if profile else math.nan
        explained = {run: each for run in results if (each := self.runs.load_explanation(run))}
        return StudyRecord(manifest, list(results.values()), damaged, profile_mae, explained)

    def write_result_tables(self, stored: StudyRecord) -> None:
        self.write_table("metrics", tables.metrics(stored.results))
        self.write_table("sensors", tables.sensors(stored.results, stored.manifest.data.ids))
        self.write_table("horizon", tables.horizon(stored.results))

    def write_table(self, name: str, table: pd.DataFrame) -> None:
        write_table(self._table_path(name), table)

    def read_table(self, name: str) -> pd.DataFrame | None:
        path = self._table_path(name)
        return pd.read_csv(path) if path.is_file() else None

    def _refuse_links(self) -> None:
        """Through a link, someone else's study could make us read or overwrite any file."""
        for link in filter(Path.is_symlink, self.path.rglob("*")):
            raise InputError(f"{link} is a link, and a study holds none. Replace or remove it.")

    def _table_path(self, name: str) -> Path:
        return self.path / "tables" / f"{name}.csv"
