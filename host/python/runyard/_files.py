"""What `files` has besides the functions of the WIT."""

from ._errors import Error
from ._link import L, Linked, operation
from ._results import Edit, Occurrences, write_edit
from ._wire import AnyPath, spell


class FileShortcuts(Linked[L]):
    @operation
    async def exists(self, path: AnyPath) -> bool:
        """Whether a path leads to something."""
        try:
            await self._link.call("files.stat", path=spell(path))
        except Error as failure:
            if failure.code in ("not-found", "not-directory", "link-loop"):
                return False
            raise
        return True

    @operation
    async def replace(
        self,
        path: AnyPath,
        old_text: str,
        new_text: str,
        *,
        occurrences: Occurrences = "only",
        start_line: int | None = None,
        end_line: int | None = None,
    ) -> int:
        """Replaces exact text, and returns how often. No other byte changes.

        Text that is missing, or is there twice when `occurrences` is `only`, is a `ValueError`.
        """
        edit = write_edit(Edit(old_text, new_text, occurrences, start_line, end_line))
        count: int = await self._link.call("files.replace", path=spell(path), edits=[edit])
        return count
