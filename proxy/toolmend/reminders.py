"""What a client adds to a conversation in tags of its own. It is neither the tool's text nor the user speaking."""

from collections.abc import Sequence


def without_reminders(text: str, tags: Sequence[str]) -> str:
    """The text up to the reminders at its end, each of which begins a line."""
    end = len(text)
    while text.endswith((">", ">\n"), 0, end):
        tag = next((tag for tag in tags if text.endswith((f"</{tag}>", f"</{tag}>\n"), 0, end)), None)
        start = text.rfind(f"<{tag}>", 0, end) if tag else -1
        if start < 0 or (start and text[start - 1] != "\n"):
            break
        end = start
        while end and text[end - 1] == "\n":
            end -= 1
    return text[:end]
