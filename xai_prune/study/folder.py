"""One study on disk."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
from filelock import FileLock, Timeout

from xai_prune.errors import InputError
from xai_prune.schema.runs import Run
from xai_prune.schema.study import Manifest, StudyRecord
from xai_prune.study.files import UNFINISHED, DamagedError, write_atomically, write_table
from xai_prune.study.manifest import manifest_json, read_manifest
from xai_prune.study.runs import CURVE, INPUTS, RunFolders

MANIFEST = "study.json"
LOCK = ".lock"
DISK_TROUBLE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES, errno.EIO)


class StudyFolder(RunFolders):
    def __init__(self, path: Path) -> None:
        super().__init__(path / "runs")
        self.path, self.report_path = path, path / "report.html"
        self.summary_path = path / "summary.json"

    def exists(self) -> bool:
        return (self.path / MANIFEST).is_file()

    def load_manifest(self) -> Manifest:
        if not self.exists():
            reason = f"has no {MANIFEST}" if self.path.exists() else "does not exist"
            raise InputError(
                f"{self.path} is not a study: it {reason}. "
                "Give the folder that 'xai-prune analyze --out' wrote."
            )
        self._refuse_links()
        return read_manifest(self.path / MANIFEST)

    def save_manifest(self, manifest: Manifest) -> None:
        write_atomically(self.path / MANIFEST, manifest_json(manifest))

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

    def accept(self, request: Manifest) -> None:
        """Begin a study, or add to this one if its data and settings are the same."""
        if self.exists():
            self.refuse_another(request)
            request = self.load_manifest().extended_by(request)
        self.save_manifest(request)

    def refuse_another(self, request: Manifest) -> None:
        if differences := self.load_manifest().differences(request):
            raise InputError(
                f"{self.path} holds another study: {'; '.join(differences)}. "
                "Repeat its data and settings, or give --out a new folder."
            )

    def recover(self) -> list[Run]:
        manifest = self.load_manifest()
        contenders = [manifest.shared_run._replace(model=name) for name in manifest.contenders]
        return self.remove_damaged([*manifest.runs, *contenders, manifest.profile_run])

    def read(self) -> StudyRecord:
        manifest, results, curve, damaged = self.load_manifest(), {}, [], []
        apart = [manifest.shared_run, manifest.profile_run]
        for run in filter(self.is_finished, [*manifest.runs, *apart]):
            try:
                results[run] = self.load_sound_result(run)
            except DamagedError:
                damaged.append(run.name)
        try:
            curve = self.load_curve()
        except DamagedError:
            damaged.append(CURVE)
        try:
            if results:
                self.load_inputs()
        except DamagedError:
            damaged.append(INPUTS)
        if manifest.complete and manifest.settings.shared:
            damaged += [] if self.is_finished(manifest.shared_run) else [manifest.shared_run.name]
            damaged += [] if (self.root / CURVE).is_file() else [CURVE]
        shared, profile = (results.pop(run, None) for run in apart)
        explained = {run: each for run in results if (each := self.load_explanation(run))}
        return StudyRecord(
            manifest, [*results.values()], curve, shared, profile, explained, damaged
        )

    def write_table(self, name: str, table: pd.DataFrame) -> None:
        write_table(self.path / "tables" / f"{name}.csv", table)

    def _refuse_links(self) -> None:
        """Through a link, someone else's study could make us read or overwrite any file."""
        for link in filter(Path.is_symlink, self.path.rglob("*")):
            raise InputError(f"{link} is a link, and a study holds none. Replace or remove it.")
