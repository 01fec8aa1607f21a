"""Finding the file that a name in a user's table means."""

import os
import unicodedata
from pathlib import Path, PurePosixPath

from suite.core.errors import SuiteError

SAMPLE = 100


class Finder:
    """Names as another system wrote them: with backslashes, in another letter case, or with decomposed accents."""

    def __init__(self, root: Path, names: list[str], any_former_name: bool) -> None:
        """`names` are all of a table's, because paths from another machine are moved to `root` together.

        Unless `any_former_name`, they are moved only from a folder that was called as `root` is.
        """
        self.root = root
        self._absolute = Path(os.path.abspath(root))  # noqa: PTH100
        self._folders: dict[Path, dict[str, list[str]]] = {}
        self._former_root = self._find_former_root(names, any_former_name)

    def find(self, name: str) -> str | None:
        """The file's path from the root as the disk spells it, or its whole path if it lies elsewhere."""
        parts = _parts(name)
        if self.depends_on_root(name):
            return self._spelled(parts[len(self._former_root) :] if _is_whole(name) else parts)
        whole = Path(*parts)
        if whole.is_relative_to(self._absolute):
            return self._spelled(list(whole.relative_to(self._absolute).parts))
        return whole.as_posix() if whole.is_file() else None

    def depends_on_root(self, name: str) -> bool:
        return bool(self._former_root) or not _is_whole(name)

    def _find_former_root(self, names: list[str], any_name: bool) -> list[str]:
        """The common start of the whole paths without which they lie below the root."""
        whole = [name for name in names if _is_whole(name)]
        # Beside a file that is here, the others are missing and not moved, and a namesake must not stand in for them.
        if any(os.path.exists(Path(*_parts(name))) for name in whole):  # noqa: PTH110
            return []
        paths = [_parts(name) for name in whole]
        common = list(os.path.commonprefix([path[:-1] for path in paths]))  # noqa: RUF071
        sample = paths[:: len(paths) // SAMPLE + 1]
        found = [
            common[:length]
            for length in range(1, len(common) + 1)
            if (any_name or _folded(common[length - 1]) == _folded(self._absolute.name))
            and any(self._spelled(path[length:]) for path in sample)
        ]
        if len(found) > 1:
            raise SuiteError(
                f"The table's paths are from another machine, and {self.root} could stand for "
                f"{' or '.join(str(PurePosixPath(*start)) for start in found)}. Write them from that folder."
            )
        return found[0] if found else []

    def _spelled(self, parts: list[str]) -> str | None:
        path, found = self.root, []
        for part in parts:
            alike = [part] if part == ".." else self._entries(path).get(_folded(part), [])
            # In our own tables, an apostrophe keeps a name from being taken for a formula.
            alike = alike or self._entries(path).get(_folded(part.removeprefix("'")), [])
            if part not in alike and len(alike) != 1:
                return None
            found.append(part if part in alike else alike[0])
            path = path / found[-1]
        return "/".join(found) if path.is_file() else None

    def _entries(self, folder: Path) -> dict[str, list[str]]:
        if folder not in self._folders:
            self._folders[folder] = {}
            for entry in folder.iterdir() if folder.is_dir() else ():
                self._folders[folder].setdefault(_folded(entry.name), []).append(entry.name)
        return self._folders[folder]


def _is_whole(name: str) -> bool:
    return name.startswith(("/", "\\")) or name[1:3] in (":/", ":\\")


def _parts(name: str) -> list[str]:
    parts = list(PurePosixPath(os.path.normpath(name.replace("\\", "/")).replace("\\", "/")).parts)
    # Without its slash, a drive would start a relative path.
    return [f"{parts[0]}/", *parts[1:]] if name[1:2] == ":" and _is_whole(name) else parts


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
