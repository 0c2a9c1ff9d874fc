import pytest

from support.diagnosing import diagnose, with_rules
from toolmend.rules.words import words

ERROR = 'ShopError: HTTP 418 {"error": {"code": "E7", "message": "flangeAskew", "parts": [{"id": 5}]}}'
ARGUMENTS = {"item": {"url": "https://shop.example/dp/B0X"}, "count": 2, "day": "2028-02-20T09:00"}


@pytest.fixture
def fire(tmp_path):
    def fire(match, text=ERROR, tool="mcp__shop__fitFlange", options=None, **advice):
        rule = {"code": "MINE", "match": match, "message": "Mine.", **advice}
        return diagnose(text, tool, ARGUMENTS, using=with_rules(tmp_path, {"rules": [rule]}), **options or {})

    return fire


@pytest.mark.parametrize(
    ("condition", "holds", "fails"),
    [
        ("tool", "fit_*", "fit"),
        ("tool", "mcp__shop__*", "mcp__bank__*"),
        ("tool", "{fit,cut}Fl?nge", "[!fm]*"),
        ("text", r"http \d+ .*E7", "E8"),
        ("words", "flange askew", "lange askew"),
        ("status", [404, "4xx"], 404),
        ("exception", "Shop*", "Error"),
        ("error_code", "e7", "E"),
        ("body", {"error.parts.0.id": 5}, {"error.parts.1.id": 5}),
        ("body", {"$.error.parts[0].id": "^5$"}, {"error.code": "E7", "error.message": "x"}),
        ("arguments", {"*.url": "/dp/"}, {"url": "/dp/"}),
        ("traits", {"writes": False}, {"writes": True}),
        ("cause", "UNMATCHED", "AUTH_*"),
        ("min_attempt", 1, 2),
    ],
)
def test_each_condition(fire, condition, holds, fails):
    assert fire({condition: holds}).code == "MINE"
    assert fire({condition: fails}).code == "UNMATCHED"
    if condition != "cause":
        assert fire({"text": "askew", "unless": {condition: holds}}).code == "UNMATCHED"


def test_field_is_the_argument_that_breaks_the_schema_or_else_the_one_that_is_blamed(fire):
    blames_the_day, offered = "Error: day is askew", {"tools": {"fit": {"properties": {"count": {"maximum": 1}}}}}
    assert fire({"field": "day"}, blames_the_day).code == "MINE"
    assert fire({"field": "count"}, blames_the_day).code == "UNMATCHED"
    assert fire({"field": "count"}, "Error: askew", "fit", offered).code == "MINE"
    assert fire({"field": "*"}, "Error: askew").code == "UNMATCHED"
    assert fire({"text": "askew", "unless": {"field": "day"}}, blames_the_day).code == "UNMATCHED"


def test_all_conditions_of_any_alternative(fire):
    assert fire({"status": 418, "text": "absent"}).code == "UNMATCHED"
    assert fire([{"status": 418, "text": "absent"}, {"error_code": "E7"}]).code == "MINE"


def test_a_guess_waits_for_the_built_in_rules(fire):
    assert fire({"tool": "*"}, "HTTP 429").code == "MINE"
    assert fire({"tool": "*", "guess": True}, "HTTP 429").code == "RATE_LIMIT_THROTTLED"


@pytest.mark.parametrize("cause", ["PROVIDER_TIMEOUT", "PROVIDER_STILL_FAILING"])
def test_cause_sees_a_built_in_rule_and_its_refinement(fire, cause):
    assert fire({"cause": cause}, "timed out", options={"attempt": 2}).code == "MINE"


def test_successes_are_tried_only_on_request(fire):
    match, options = {"tool": "fit*", "body": {"stock": "^0$"}}, {"flagged": False}
    assert fire(match, '{"stock": 0}', options=options).kind == "success"
    assert fire(match | {"successes": True}, '{"stock": 0}', options=options).code == "MINE"


def test_command_output_meets_only_rules_that_name_the_tool(fire):
    assert fire({"text": "askew"}, "Exit code 1\naskew", "bash").code == "COMMAND_FAILED"
    assert fire({"text": "askew", "tool": "bash"}, "Exit code 1\naskew", "bash").code == "MINE"


def test_no_rule_touches_a_denial(fire):
    assert fire({"tool": "*"}, "The tool call was denied.").kind == "ignored"


def test_a_match_can_be_left_alone(fire):
    counted, ignored = (fire({"status": 418}, then=then) for then in ("count", "ignore"))
    assert (counted.kind, counted.code, counted.directive) == ("failure", "MINE", None)
    assert ignored.kind == "ignored"


def test_placeholders(fire):
    match = {"text": r"HTTP (?P<number>\d+)", "arguments": {"item.url": r"/dp/(?P<sku>\w+)"}}
    example = {"n": "{arguments.count}", "until": "{arguments.day + 10 days}", "note": "{{{sku}}} {error.code}"}
    fallbacks = [{"tool": "search", "arguments": {"q": "{sku} review", "page": "{arguments.page}"}}, {"tool": "ask"}]
    tools = {"ask": {"properties": {"count": {}}}}
    found = fire(
        match,
        options={"tools": tools},
        field="count",
        example=example,
        fallbacks=fallbacks,
        constraint="{arguments.absent}",
    )
    data = found.directive.data
    assert data["example"] == {"n": 2, "until": "2028-03-01T09:00", "note": "{B0X} E7"}
    assert (data["context"], data["received"]) == ({"number": "418", "sku": "B0X"}, {"count": 2})
    assert "constraint" not in data
    assert [(call.tool, call.arguments) for call in found.fallbacks] == [
        ("search", {"q": "B0X review"}),
        ("ask", {"count": 2}),
    ]


def test_one_name_may_be_captured_in_several_branches(fire):
    assert fire({"text": r"lot (?P<id>\d+)|HTTP (?P<id>\d+)"}).directive.data["context"] == {"id": "418"}


def test_the_first_of_a_thousand_matching_rules_wins(tmp_path):
    rules = [{"code": f"R_{n}", "match": {"text": f"fault {n % 500}$"}, "message": "A fault."} for n in range(1000)]
    assert diagnose("Error: fault 321", using=with_rules(tmp_path, {"rules": rules})).code == "R_321"


@pytest.mark.parametrize("text", ["CannotFindUser", "cannot_find_user", "Can't find: user!", "can not find user"])
def test_spellings_become_the_same_words(text):
    assert words(text) == b"cannot find user"


@pytest.mark.parametrize("condition", ["text", "words"])
def test_a_short_pattern_may_need_much_memory(tmp_path, condition):
    rule = {"code": "ASKEW", "match": {condition: r"(?P<name>\pL{1,60}) askew"}, "message": "It failed."}
    assert diagnose("Error: bride déréglée askew", using=with_rules(tmp_path, {"rules": [rule]})).code == "ASKEW"


@pytest.mark.parametrize("key", ["error", "detail"])
def test_a_body_of_one_key_can_be_matched(tmp_path, key):
    rule = {"code": "ASKEW", "match": {"body": {key: "^askew$"}}, "message": "It failed."}
    assert diagnose({key: "askew"}, "fit", using=with_rules(tmp_path, {"rules": [rule]})).code == "ASKEW"
