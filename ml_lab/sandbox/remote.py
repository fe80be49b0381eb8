"""Calls between the checker and the student's process. Either may call a function that the other has sent."""

import builtins
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from multiprocessing.connection import Connection
from typing import Any

from ml_lab._support.call_monitor import Outcome, RemoteCallable, observe, own_line
from ml_lab._support.files import MB
from ml_lab.sandbox import wire
from ml_lab.sandbox.limits import MESSAGE_BYTES


class Broken(BaseException):
    """The other process is gone, or does not keep to the protocol. An `except Exception` must not hide that."""


class Peer:
    """One end of the channel. It runs only functions that it has itself sent across."""

    def __init__(self, connection: Connection, printed: Callable[[], str] = str) -> None:
        self.connection, self.printed = connection, printed
        self.broken = ""
        self._exported: list[Callable[..., Any]] = []
        self._lock = threading.RLock()

    def send(self, message: dict[str, Any]) -> None:
        self._send_bytes(wire.pack(message, self._export))

    def wait(self) -> dict[str, Any]:
        """Answer calls until some other message arrives, and return that."""
        while True:
            try:
                message = dict(wire.unpack(self.connection.recv_bytes(MESSAGE_BYTES), self._stand_in))
                if "call" not in message:
                    return message
                function = self._exported[message["call"]]
                args, kwargs = list(message["args"]), dict(message["kwargs"])
            except EOFError:
                raise self.break_off("It ended or crashed Python.") from None
            except Exception:
                raise self.break_off() from None
            self._send_bytes(self._answer(function, args, kwargs, message.get("watch")))

    def call(self, number: int, args: Sequence[Any], kwargs: Mapping[str, Any], watch: Any = None) -> Outcome:
        profiler = sys.getprofile()
        sys.setprofile(None)  # watching our own encoding would only slow it down
        try:
            with self._lock:
                self.send({"call": number, "args": args, "kwargs": kwargs, "watch": watch})
                reply = self.wait()
            try:
                if reply["arguments"] is not None:
                    wire.update((args, kwargs), reply["arguments"])
                print(str(reply["printed"]), end="")
                error = _exception(*reply["error"]) if reply["error"] else None
                return Outcome(reply["value"], error, *(str(text)[:500] for text in reply["remarks"]))
            except Exception:
                raise self.break_off() from None
        finally:
            sys.setprofile(profiler)

    def break_off(self, cause: str = "Its reply could not be read, or was too large.") -> Broken:
        self.broken = self.broken or cause
        return Broken(self.broken)

    def _answer(self, function: Callable[..., Any], args: list[Any], kwargs: dict[str, Any], watch: Any) -> bytes:
        before = wire.pack((args, kwargs), self._export)
        try:
            outcome = observe(function, args, kwargs, **watch) if watch else Outcome(function(*args, **kwargs))
            changed = wire.pack((args, kwargs), self._export) != before
            reply = self._reply(outcome, (args, kwargs) if changed else None)
            if len(reply) > MESSAGE_BYTES:
                raise ValueError(f"the result is larger than the limit of {MESSAGE_BYTES // MB} MB")
        except Broken:
            raise
        except BaseException as error:
            return self._reply(Outcome(error=error, line=own_line(function, error)), None)
        return reply

    def _reply(self, outcome: Outcome, arguments: Any) -> bytes:
        error = outcome.error
        base = next(kind for kind in type(error).__mro__ if kind.__module__ == "builtins")
        reply = {
            "value": outcome.value,
            "arguments": arguments,
            "error": None if error is None else [type(error).__name__, base.__name__, str(error)[:2000]],
            "remarks": [outcome.line, outcome.borrowed_from, outcome.warning],
            "printed": self.printed(),
        }
        return wire.pack(reply, self._export)

    def _send_bytes(self, content: bytes) -> None:
        if self.broken:
            raise Broken(self.broken)
        try:
            self.connection.send_bytes(content)
        except OSError:
            raise self.break_off("It ended or crashed Python.") from None

    def _export(self, function: Callable[..., Any]) -> int:
        for number, known in enumerate(self._exported):
            if known is function:
                return number
        self._exported.append(function)
        return len(self._exported) - 1

    def _stand_in(self, number: int) -> "_RemoteFunction":
        return _RemoteFunction(self, number)


class _RemoteFunction(RemoteCallable):
    """Stands in for a function of the other process."""

    __name__ = "function"

    def __init__(self, peer: Peer, number: int) -> None:
        self._peer, self._number = peer, number

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        outcome = self._peer.call(self._number, args, kwargs)
        if outcome.error is not None:
            raise outcome.error
        return outcome.value

    def __deepcopy__(self, _: Any) -> "_RemoteFunction":
        return self

    def observe(
        self, args: Sequence[Any], kwargs: Mapping[str, Any], *, allowed: Sequence[str], quiet: bool
    ) -> Outcome:
        return self._peer.call(self._number, args, kwargs, {"allowed": list(allowed), "quiet": quiet})


def _exception(name: str, base_name: str, message: str) -> Exception:
    """Rebuild an error under its own name, so that a test's `except ValueError` still catches it."""
    base = getattr(builtins, base_name, None)
    if not (isinstance(base, type) and issubclass(base, Exception)):
        base = Exception
    text = str(message)[:2000]
    kind = type(name[:100], (base,), {"__str__": lambda _: text, "from_afar": True})
    try:
        return kind(text)
    except TypeError:  # a few, such as UnicodeDecodeError, need other arguments
        return _exception(name, base.__mro__[1].__name__, message)
