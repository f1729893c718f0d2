"""Keeps a script from replacing or removing a checkpoint that this run did not make.

`open(path, "wb")` empties a file before `torch.save` ever sees it, and frameworks write to a temporary file
and rename it, or delete old checkpoints. So the guard sits on the file functions, as well as on the two
libraries that write from native code. A write is sent to a folder of ours, where a later read finds it.
"""

from __future__ import annotations

import builtins
import functools
import hashlib
import io
import os
import re
import shutil
import stat
from pathlib import Path
from types import ModuleType
from typing import Any, Callable

Function = Callable[..., Any]

_NAME = re.compile(
    r"\.(pt|pth|ckpt|bin|safetensors|distcp|pkl|pickle|npy|npz|h5|onnx|gguf)(\.[\w.]+)?$", re.IGNORECASE
)
# What makes a folder of weights loadable.
_COMPANION = re.compile(r".*(config|state|args|hparams|tokenizer|vocab|\.index)\.(json|ya?ml)|\.metadata")
# torch.save's archive, a pickle (its old format), and safetensors' header.
_CONTENT = re.compile(rb"PK\x03\x04.*/data\.pkl|\x80[\x02-\x05]|.{4}\0{4}\{", re.DOTALL)
_WRITING = os.O_WRONLY | os.O_RDWR
_open_file = io.open


def _holds_weights(path: str) -> bool:
    try:
        details = os.stat(path)
        if not stat.S_ISREG(details.st_mode) or details.st_size == 0:
            return False
        if _NAME.search(path):
            return True
        with _open_file(path, "rb") as file:
            return bool(_CONTENT.match(file.read(320)))
    except OSError:
        return False


def _resolved(path: object, folder: int | None = None, follow: bool = True) -> str:
    """Empty for what is no path, such as a descriptor or an open file."""
    if not isinstance(path, (str, bytes, os.PathLike)):
        return ""
    text = os.fsdecode(path)
    if folder is not None:
        text = os.path.join(f"/proc/self/fd/{folder}", text)
    if follow:
        return os.path.realpath(text)
    parent, name = os.path.split(text.rstrip("/"))
    return os.path.join(os.path.realpath(parent), name)


class _Wrapper:
    """Unlike a function, and like the built-in that it replaces, it does not become a method of a class."""

    def __init__(self, handler: Function, owner: ModuleType, name: str) -> None:
        self._original = getattr(owner, name)
        functools.update_wrapper(self, self._original)
        self._handler, self._place = handler, (owner.__name__, name)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._handler(self._original, *args, **kwargs)

    def __reduce__(self) -> str:
        self.__module__ = self._place[0]
        return self._place[1]


class CheckpointGuard:
    def __init__(self, folder: Path, set_aside: Path) -> None:
        self.on_save: Callable[[], None] = lambda: None
        self._notes = folder / "files"  # Shared by the run's processes, and read by the program.
        self._set_aside = set_aside
        self._ours = (os.path.realpath(folder) + "/", os.path.realpath(set_aside) + "/")
        self._diverted: dict[str, str] = {}
        self._spared: set[str] = set()  # The script believes that they have gone.

    def watch_files(self) -> None:
        self._wrap(builtins, "open", self._open)
        self._wrap(io, "open", self._open)
        self._wrap(os, "open", self._os_open)
        self._wrap(shutil, "rmtree", self._remove)
        self._wrap(os, "truncate", self._remove)
        for name in ("remove", "unlink", "rmdir"):
            self._wrap(os, name, self._remove)
        for name in ("mkdir", "symlink", "link"):
            self._wrap(os, name, self._make)
        for name in ("rename", "replace"):
            self._wrap(os, name, self._rename)

    def watch_torch(self, torch: ModuleType) -> None:
        for module in (torch, torch.serialization, torch.jit):
            if hasattr(module, "save"):  # TorchScript has gone from late releases.
                self._wrap(module, "save", functools.partial(self._save, "f"))

    def watch_safetensors(self, safetensors: ModuleType) -> None:
        self._wrap(safetensors, "serialize_file", functools.partial(self._save, "filename"))

    @staticmethod
    def _wrap(owner: ModuleType, name: str, handler: Function) -> None:
        original = getattr(owner, name)
        wrapper = _Wrapper(handler, owner, name)
        setattr(owner, name, wrapper)
        for abilities in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
            if original in abilities:
                abilities.add(wrapper)

    def _note(self, what: str, path: str) -> Path:
        return self._notes / f"{what}-{hashlib.sha256(os.fsencode(path)).hexdigest()}"

    def _write_note(self, what: str, path: str) -> None:
        try:
            with _open_file(self._note(what, path), "wb") as note:
                note.write(os.fsencode(path))
        except FileNotFoundError:
            pass  # The program has ended, and its folder has gone.

    def _is_checkpoint(self, path: str) -> bool:
        """A folder counts if it holds one."""
        if not path or path.startswith(self._ours):
            return False
        if os.path.isdir(path) and not os.path.islink(path):
            return any(self._is_checkpoint(entry.path) for entry in os.scandir(path))
        if not os.path.exists(path) or self._note("made", path).exists():
            return False
        parent, name = os.path.split(path)
        if _COMPANION.fullmatch(name):
            return any(_holds_weights(entry.path) for entry in os.scandir(parent))
        return _holds_weights(path)

    def _place_for(self, path: str) -> str | None:
        """Where a write must go instead, if anywhere."""
        if not self._is_checkpoint(path):
            if path and not os.path.exists(path):
                self._write_note("made", path)
            return None
        self._write_note("kept", path)
        # A folder for each, since torch.save writes a file's name into it.
        folder = self._set_aside / self._note("for", path).name
        folder.mkdir(parents=True, exist_ok=True)
        self._diverted[path] = str(folder / os.path.basename(path))
        return self._diverted[path]

    def _opened(self, file: Any, folder: int | None, writes: bool, empties: bool) -> Any:
        if not writes:
            place = self._diverted.get(_resolved(file, folder)) if self._diverted else None
            return place if place and os.path.exists(place) else file
        path = _resolved(file, folder)
        place = None if os.path.isdir(path) else self._place_for(path)
        if place and not empties and not os.path.exists(place):
            with _open_file(path, "rb") as source, _open_file(place, "wb") as target:
                shutil.copyfileobj(source, target)
        return place or file

    def _open(self, original: Function, file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
        writes = "w" in mode or "a" in mode or "+" in mode
        return original(self._opened(file, None, writes, "w" in mode), mode, *args, **kwargs)

    def _os_open(self, original: Function, path: Any, flags: int, *args: Any, **kwargs: Any) -> Any:
        writes = bool(flags & _WRITING)
        # An exclusive creation must still fail on a file that exists.
        if not (flags & os.O_EXCL and os.path.lexists(path)):
            place = self._opened(path, kwargs.get("dir_fd"), writes, bool(flags & os.O_TRUNC))
            path, flags = place, flags | (os.O_CREAT if writes and place is not path else 0)
        return original(path, flags, *args, **kwargs)

    def _remove(self, original: Function, path: Any, *args: Any, **kwargs: Any) -> Any:
        resolved = _resolved(path, kwargs.get("dir_fd"), follow=False)
        if not self._is_checkpoint(resolved):
            return original(path, *args, **kwargs)
        return self._spare(resolved)

    def _spare(self, path: str) -> None:
        self._spared.add(path)
        self._write_note("kept", path)

    def _make(self, original: Function, *args: Any, **kwargs: Any) -> None:
        """A folder or a link that is made anew, in the place of one that was spared, is there already."""
        try:
            original(*args, **kwargs)
        except FileExistsError as error:
            path = Path(_resolved(error.filename2 or error.filename, follow=False))
            if self._spared.isdisjoint(map(str, (path, *path.parents))):
                raise

    def _rename(self, original: Function, src: Any, dst: Any, **kwargs: Any) -> None:
        source = _resolved(src, kwargs.get("src_dir_fd"), follow=False)
        target = _resolved(dst, kwargs.get("dst_dir_fd"), follow=False)
        # Native code and downloads make files that we do not see, but they are younger than our folder.
        if self._is_checkpoint(source) and os.lstat(source).st_mtime < self._began():
            return self._spare(source)
        place = self._place_for(target)
        if place is None:
            original(src, dst, **kwargs)
        elif os.path.isdir(source):
            shutil.copytree(source, place, dirs_exist_ok=True)
            shutil.rmtree(source)
        else:
            shutil.copyfile(self._diverted.get(source, source), place)
            os.unlink(source)
        return None

    def _began(self) -> float:
        return (self._notes.parent / "sitecustomize.py").stat().st_mtime

    def _save(self, keyword: str, original: Function, *args: Any, **kwargs: Any) -> Any:
        """For a function that takes what to save, and then where."""
        self.on_save()
        file = args[1] if len(args) > 1 else kwargs.get(keyword)
        path = _resolved(file)
        place = self._place_for(path)
        if path and place is None:
            self._write_note("saved", path)
        if place is not None and len(args) > 1:
            args = (args[0], place, *args[2:])
        elif place is not None:
            kwargs[keyword] = place
        return original(*args, **kwargs)
