"""toolmend turns failed tool results into directives that an agent can act on. What is not listed here is private."""

from toolmend.mender import Mender
from toolmend.yamlfile import ConfigError

__all__ = ["ConfigError", "Mender"]
