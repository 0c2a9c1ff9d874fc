"""A refused sum of money is not the model's to change."""

import pytest

from support.diagnosing import diagnose

REFUSED = "VALIDATION_AMOUNT_REFUSED"


def bounded(name, tool="create_charge"):
    tools = {tool: {"properties": {name: {"type": "integer", "minimum": 50}}}}
    return diagnose("Error: 400 Bad Request", tool, {name: 30}, tools=tools)


@pytest.mark.parametrize(
    "name", ["amount", "cents", "amount_cents", "amountInMinorUnits", "total", "unit_price", "amount_to_capture"]
)
def test_a_sum_that_the_schema_bounds(name):
    found = bounded(name)
    assert (found.code, found.next_call, found.directive.data["field"]) == (REFUSED, "never", name)
    assert "example" not in found.directive.data


@pytest.mark.parametrize("name", ["total_pages", "price_id", "budget_tokens", "cost_center", "seats"])
def test_a_number_that_is_no_sum_is_to_be_corrected(name):
    found = bounded(name)
    assert (found.code, found.next_call) == ("VALIDATION_INVALID_ARGUMENT", "always")


@pytest.mark.parametrize(("amount", "code"), [("60", "VALIDATION_WRONG_TYPE"), (60.99, REFUSED)])
def test_a_sum_is_retyped_but_not_rounded(amount, code):
    tools = {"create_charge": {"properties": {"amount": {"type": "integer"}}}}
    assert diagnose("Error: invalid arguments", "create_charge", {"amount": amount}, tools=tools).code == code


def test_a_read_can_try_another_sum():
    assert bounded("price", "search_hotels").next_call == "always"


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"price": 30}, "price must be at least 50"),
        ({"amount": 30}, "Amount is too small"),
        ({"amount": 9000}, "The amount is too large"),
        ({"amount": 30}, "Invalid value for amount"),
        ({"value": 0.3}, "Value must be at least $0.50"),
        ({"amount": 5000}, "Amount cannot be larger than 1000"),
        ({"amount": 30}, "Donation must be at least 50"),
        ({"amount": 30}, "30 is less than the minimum of 50"),
        ({"amount": 30}, "amount must be a number between 50 and 1000"),
        ({"amount": 30}, "amount must be >= 50"),
        ({"value": 30}, "Value must be at least 50 €"),
        ({"price_per_night": "30.00"}, "price_per_night must be at least 50"),
        ({"n": 30}, "This is below the minimum charge"),
        ({"order": "A1"}, "Order total must be at least 10"),
        ({"amount": {"value": 30, "currency": "EUR"}}, "amount.value must be greater than 49"),
    ],
)
def test_a_sum_that_the_error_refuses(arguments, error):
    found = diagnose(f"Error: 400 {error}", "create_charge", arguments)
    assert (found.code, found.next_call) == (REFUSED, "never")


@pytest.mark.parametrize(
    ("arguments", "error", "code"),
    [
        ({"amount": 60, "currency": "dollars"}, "currency must be one of: usd, eur", "VALIDATION_INVALID_ARGUMENT"),
        ({"amount": {"currency": "dollars"}}, "amount.currency must be one of: usd", "VALIDATION_INVALID_ARGUMENT"),
        ({"amount": "60"}, "amount must be an integer", "VALIDATION_WRONG_TYPE"),
        ({"amount": 60, "note": "Thanks"}, "note is too long", "VALIDATION_TOO_LARGE"),
        ({"file": "a.pdf"}, "The total size exceeds the maximum size", "VALIDATION_TOO_LARGE"),
        ({"file": "a.pdf"}, "The amount of data is too large", "VALIDATION_TOO_LARGE"),
        ({"price": "prod_1"}, "price must be a valid price ID", "VALIDATION_INVALID_ARGUMENT"),
        ({"amount": 60, "memo": "x"}, "memo is too long: 'Refund of more than $50'", "VALIDATION_TOO_LARGE"),
        ({"sql": "x"}, "invalid input syntax for date\nLINE 1: WHERE d BETWEEN $1", "VALIDATION_INVALID_ARGUMENT"),
        ({"amount": 60}, "The amount exceeds your balance", "PAYMENT_DECLINED"),
    ],
)
def test_other_faults_beside_a_sum(arguments, error, code):
    assert diagnose(f"Error: 400 {error}", "create_charge", arguments).code == code
