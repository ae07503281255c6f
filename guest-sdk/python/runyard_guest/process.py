# Generated from the WIT by `cargo xtask generate`. Do not edit.
"""Confined native processes.

A program that fails is an `outcome`, not an `error`. Runs share a loopback and process
ids. What a run leaves in the background lives until the sandbox closes, unless a limit
or `kill` ends the run, which ends its whole tree.
"""

from dataclasses import dataclass

from wit_world.imports import process as _raw

from ._calls import configured, raising, unpack
from ._checks import S32, U32, U64, checked

Program = _raw.Program
File = _raw.Program_File
Module = _raw.Program_Module
Source = _raw.Program_Source
Shell = _raw.Program_Shell
Exec = _raw.Program_Exec


@dataclass(frozen=True)
class Outcome:
    """How a run ended."""

    stdout: str
    """Standard output as UTF-8, with a marker where bytes were dropped."""
    stderr: str
    """Standard error, likewise."""
    exit_code: S32
    """The exit code, minus the signal's number if one killed it, or 124 after a timeout."""
    timed_out: bool
    """Whether the time limit ended it."""
    truncated: bool
    """Whether any output was dropped."""
    dropped_bytes: U64
    """How many bytes were dropped from both streams."""
    limit: str | None
    """The limit that ended it: `time`, `memory`, `processes`, `disk` or `lifetime`."""
    notices: list[str]
    """What the sandbox has to say: the limit that was hit, or a host that was refused."""
    duration_ms: U64
    """How long it ran, in milliseconds."""


TextOutput = _raw.TextOutput
ByteOutput = _raw.ByteOutput


@checked
def run(
    program: _raw.Program,
    *,
    args: list[str] | None = None,
    input: bytes | None = None,
    env: list[tuple[str, str]] | None = None,
    cwd: str | None = None,
    timeout_ms: U64 | None = None,
    max_output: U64 | None = None,
    merge_output: bool | None = None,
    lossless: bool | None = None,
) -> Outcome:
    """Runs a program until it exits. A NUL in an argument is `invalid-input`. An executable
    that is missing or cannot be started exits with 127 or 126, as in a shell.

    `args`: The program's arguments.

    `input`: Its standard input, which then ends.

    `env`: Environment variables to add.

    `cwd`: Its working folder, in place of the workspace.

    `timeout_ms`: The time limit in milliseconds, or 0 for none. By default `spawn` has
    none.

    `max_output`: How many bytes of each stream to keep. Past that the middle is dropped.

    `merge_output`: Whether standard error goes to standard output, in the order written.

    `lossless`: For `spawn`: whether the process waits when unread output reaches the cap,
    so that none is dropped.
    """
    with (
        raising(),
        configured(
            _raw.RunOptions(),
            args=args,
            input=input,
            env=env,
            cwd=cwd,
            timeout_ms=timeout_ms,
            max_output=max_output,
            merge_output=merge_output,
            lossless=lossless,
        ) as options,
    ):
        return unpack(Outcome, _raw.run(program, options))


@checked
def spawn(
    program: _raw.Program,
    *,
    args: list[str] | None = None,
    input: bytes | None = None,
    env: list[tuple[str, str]] | None = None,
    cwd: str | None = None,
    timeout_ms: U64 | None = None,
    max_output: U64 | None = None,
    merge_output: bool | None = None,
    lossless: bool | None = None,
) -> U32:
    """Starts a program in the background and returns its handle. Without `input`, its standard
    input stays open. An unknown handle is `not-found` in the calls below.

    `args`: The program's arguments.

    `input`: Its standard input, which then ends.

    `env`: Environment variables to add.

    `cwd`: Its working folder, in place of the workspace.

    `timeout_ms`: The time limit in milliseconds, or 0 for none. By default `spawn` has
    none.

    `max_output`: How many bytes of each stream to keep. Past that the middle is dropped.

    `merge_output`: Whether standard error goes to standard output, in the order written.

    `lossless`: For `spawn`: whether the process waits when unread output reaches the cap,
    so that none is dropped.
    """
    with (
        raising(),
        configured(
            _raw.RunOptions(),
            args=args,
            input=input,
            env=env,
            cwd=cwd,
            timeout_ms=timeout_ms,
            max_output=max_output,
            merge_output=merge_output,
            lossless=lossless,
        ) as options,
    ):
        return _raw.spawn(program, options)


@checked
def read_text(handle: U32, wait_ms: U64) -> _raw.TextOutput:
    """Takes unread output, waiting up to `wait_ms` for some."""
    with raising():
        return _raw.read_text(handle, wait_ms)


@checked
def read_bytes(handle: U32, wait_ms: U64) -> _raw.ByteOutput:
    """Takes unread output as bytes, waiting up to `wait_ms` for some."""
    with raising():
        return _raw.read_bytes(handle, wait_ms)


@checked
def write(handle: U32, data: bytes) -> None:
    """Writes to the process's standard input. If that is closed, the code is `closed`."""
    with raising():
        _raw.write(handle, data)


@checked
def close_input(handle: U32) -> None:
    """Ends the process's standard input."""
    with raising():
        _raw.close_input(handle)


@checked
def wait(handle: U32, wait_ms: U64 | None = None) -> Outcome | None:
    """Waits for the process to exit, and returns none if `wait_ms` passes first. The outcome
    holds the output that is still unread.
    """
    with raising():
        found = _raw.wait(handle, wait_ms)
        return None if found is None else unpack(Outcome, found)


@checked
def kill(handle: U32) -> Outcome:
    """Ends the process and everything it started."""
    with raising():
        return unpack(Outcome, _raw.kill(handle))
