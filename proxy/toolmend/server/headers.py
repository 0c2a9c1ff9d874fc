"""Which headers cross the proxy."""

from multidict import CIMultiDict, MultiMapping

MODE = "x-toolmend-mode"
STANCE = "x-toolmend-stance"
TOKEN = "x-toolmend-token"
DATA_QUALITY = "x-toolmend-data-quality"

_HOP_BY_HOP = (
    "connection",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
)
_FOR_US = ("host", "expect", MODE, STANCE, TOKEN)


def for_caller(headers: MultiMapping[str]) -> CIMultiDict[str]:
    return _without(headers, _HOP_BY_HOP)


def for_upstream(headers: MultiMapping[str]) -> CIMultiDict[str]:
    return _without(headers, _HOP_BY_HOP + _FOR_US)


def _without(headers: MultiMapping[str], names: tuple[str, ...]) -> CIMultiDict[str]:
    kept = CIMultiDict(headers)
    for listed in headers.getall("connection", ()):
        names += tuple(name.strip() for name in listed.split(","))
    for name in names:
        kept.popall(name, None)
    return kept
