"""Realistic failures get the right code, and what only looks like a failure is left alone."""

from pathlib import Path

import pytest
import yaml

from support.diagnosing import diagnose


def cases(name):
    rows = yaml.load(Path(__file__).with_name(name).read_bytes(), yaml.CSafeLoader)
    for number, (tool, expected, text, options) in enumerate([*row, {}][:4] for row in rows):
        marks = [pytest.mark.xfail(reason="the text alone does not decide it")] if options.get("known_miss") else []
        yield pytest.param(tool, expected, text, options, id=f"{number}-{tool}", marks=marks)


@pytest.mark.parametrize(("tool", "code", "text", "options"), list(cases("failures.yaml")))
def test_failure(tool, code, text, options):
    found = diagnose(text, tool, options.get("arguments", {}), flagged=options.get("flagged", False))
    assert found.code == code or (options.get("category") and found.code.split("_")[0] == code.split("_")[0])
    data = found.directive.data
    assert {key: data.get(key) for key in options.get("data", {})} == options.get("data", {})
    assert all(part in data["detail"] for part in options.get("keep", ()))
    assert not data.keys() & set(options.get("absent", ()))


@pytest.mark.parametrize(("tool", "kind", "text", "options"), list(cases("lookalikes.yaml")))
def test_lookalike(tool, kind, text, options):
    found = diagnose(text, tool, options.get("arguments", {}), flagged=options.get("flagged", False))
    assert (found.kind, found.directive) == (kind, None)
