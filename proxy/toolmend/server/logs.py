"""One line per event: readable on a terminal, JSON anywhere else. A record's `extra` become its fields."""

import json
import logging
import re
import sys
import traceback
from datetime import UTC, datetime
from pathlib import Path

from toolmend.conversation import Json
from toolmend.settings import Log

_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime"}
_encode = json.JSONEncoder(default=str).encode
_PLAIN = re.compile(r"[\w./:@=+-]+", re.ASCII)


def configure_logging(settings: Log) -> None:
    handler = logging.StreamHandler(sys.stderr)
    readable = settings.format == "text" or (settings.format == "auto" and sys.stderr.isatty())
    handler.setFormatter(_Text() if readable else _Json())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    # No line shows a caller, a thread or a process, and finding them is most of a record's cost.
    logging._srcfile = None
    logging.logThreads = logging.logProcesses = logging.logMultiprocessing = False
    # Libraries stay at warnings, since their debug output holds headers.
    logging.getLogger("toolmend").setLevel(settings.level.upper())


def _fields(record: logging.LogRecord) -> dict[str, Json]:
    fields = {name: value for name, value in vars(record).items() if name not in _STANDARD and value is not None}
    if record.exc_info and (error := record.exc_info[1]):
        # An exception's message can quote a header or a body, so only its type and place are logged.
        frames = traceback.extract_tb(error.__traceback__)[-5:]
        fields |= {"error": type(error).__name__, "at": [f"{Path(f.filename).name}:{f.lineno}" for f in frames]}
    return fields


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        line = {"time": time, "level": record.levelname.lower(), "message": record.getMessage()}
        return _encode(line | _fields(record))


class _Text(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = (f"{name}={_quoted(value)}" for name, value in _fields(record).items())
        return " ".join([self.formatTime(record, "%H:%M:%S"), f"{record.levelname:<7}", record.getMessage(), *fields])


def _quoted(value: Json) -> str:
    return value if isinstance(value, str) and _PLAIN.fullmatch(value) else _encode(value)
