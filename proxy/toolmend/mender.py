"""The library: the proxy's mending, in the caller's own process."""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from toolmend.config import settings_from_file
from toolmend.diagnosis.diagnoser import Diagnoser
from toolmend.diagnosis.sanitise import Sanitiser
from toolmend.engine import Engine
from toolmend.offline import mend_offline
from toolmend.rules.loading import load_rules
from toolmend.wire import APIS
from toolmend.wire.document import Document
from toolmend.yamlfile import did_you_mean


class Mender:
    """Immutable once made, so one can serve every thread.

    `rules` are files or folders tried before the built-in rules, and `config` is a file as for `toolmend serve`.
    A bad file raises `ConfigError`.
    """

    def __init__(
        self, *, rules: Iterable[str | os.PathLike[str]] = (), config: str | os.PathLike[str] | None = None
    ) -> None:
        self._settings = settings_from_file(Path(config) if config else None)
        paths = [rules] if isinstance(rules, str | os.PathLike) else rules
        rulebook = load_rules([*map(Path, paths), *self._settings.rules])
        self._engine = Engine(Diagnoser(rulebook, Sanitiser(self._settings.sanitise)), self._settings)

    def rewrite(self, body: Mapping[str, Any], *, api: str) -> dict[str, Any]:
        """A new request body, with failed tool results as directives and tool calls forbidden where a loop is ended."""
        if api not in APIS:
            raise ValueError(f"unknown api {api!r}" + (did_you_mean(api, APIS) or f"; use one of {', '.join(APIS)}"))
        document = Document(APIS[api], json.dumps(dict(body)).encode())
        mended: dict[str, Any] = json.loads(mend_offline(self._engine, document, self._settings).body)
        return mended
