"""Realistic failures get the right code, and what only looks like a failure is left alone."""

from pathlib import Path

import pytest
import yaml

from support.diagnosing import diagnose


def cases(name):
    rows = [[*row, {}][:4] for row in yaml.load(Path(__file__).with_name(name).read_bytes(), yaml.CSafeLoader)]
    known_miss = pytest.mark.xfail(reason="a known miss")
    return [
        pytest.param(*row, id=f"{number}-{row[0]}", marks=[known_miss] if row[3].get("known_miss") else [])
        for number, row in enumerate(rows)
    ]


@pytest.mark.parametrize(("tool", "code", "text", "options"), cases("failures.yaml"))
def test_failure(tool, code, text, options):
    found = diagnose(text, tool, options.get("arguments", {}), flagged=options.get("flagged", False))
    assert found.code == code or (options.get("category") and found.code.split("_")[0] == code.split("_")[0])
    data = found.directive.data
    assert {key: data.get(key) for key in options.get("data", {})} == options.get("data", {})
    assert all(part in data["detail"] for part in options.get("keep", ()))
    assert not data.keys() & set(options.get("absent", ()))


@pytest.mark.parametrize(("tool", "kind", "text", "options"), cases("lookalikes.yaml"))
def test_lookalike(tool, kind, text, options):
    found = diagnose(text, tool, options.get("arguments", {}), flagged=options.get("flagged", False))
    assert (found.kind, found.directive) == (kind, None)
