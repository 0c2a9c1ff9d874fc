"""The report of `toolmend explain`. Outside text is sanitised before it reaches the terminal."""

import json
from collections.abc import Callable, Iterator

from toolmend.conversation import Json, Result, Stance, Tools
from toolmend.diagnosis.diagnoser import Diagnoser, Explanation
from toolmend.diagnosis.sanitise import Sanitiser
from toolmend.diagnosis.verdict import UNMATCHED, Diagnosis
from toolmend.engine import Engine
from toolmend.offline import mend_offline
from toolmend.rules.facts import Facts
from toolmend.rules.loading import load_rules
from toolmend.rules.patterns import either, regex
from toolmend.rules.rulebook import Hit
from toolmend.rules.skeleton import skeleton
from toolmend.rules.words import whole_words, words
from toolmend.settings import Settings
from toolmend.wire import APIS
from toolmend.wire.document import Document, Unreadable
from toolmend.wire.turns import read_turns, start_of

_VERDICTS = {"success": "a success", "failure": "a failure", "command": "a failed command", "ignored": "no failure"}


def document_in(text: str, api: str | None) -> Document | None:
    """The text as a request body, of the API that finds the most calls and results in it."""
    readings = []
    for name in [api] if api else APIS:
        try:
            document = Document(APIS[name], text.encode(errors="replace"))
        except Unreadable:
            continue
        results = [result for each in read_turns(document, start_of(document)).turns for result in each.turn.results]
        if results or (document.items and (api or '"role"' in text)):
            readings.append((len(results) + sum(result.call.arguments is not None for result in results), document))
    return max(readings, key=lambda reading: reading[0])[1] if readings else None


class _Recorder(Diagnoser):
    """Keeps the explanations of what the engine asks."""

    seen: dict[int, Explanation]

    def diagnose(
        self, result: Result, tools: Tools, *, attempt: Callable[[str], int] = lambda _: 1, stance: Stance = "escalate"
    ) -> Diagnosis:
        self.seen[id(result)] = self.explain(result, tools, attempt=attempt, stance=stance)
        return self.seen[id(result)].diagnosis


class Explainer:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._diagnoser = _Recorder(load_rules(settings.rules), Sanitiser(settings.sanitise))
        self._clean = self._diagnoser.sanitiser.text

    def result(self, result: Result, attempt: int) -> str:
        found = self._diagnoser.explain(result, {}, attempt=lambda _: attempt, stance=self._settings.stance)
        diagnosis, lines = found.diagnosis, list(self._findings(result, found))
        if diagnosis.fallbacks:
            calls = (f"{call.tool} {json.dumps(call.arguments, ensure_ascii=False)}" for call in diagnosis.fallbacks)
            lines.append(_row("Fallbacks", f"{', '.join(calls)} (suggested where the request offers them)"))
        if diagnosis.directive:
            lines += ["", diagnosis.directive.render(self._settings.directive.format)]
        elif diagnosis.code == UNMATCHED:
            lines += ["", "The result is left as it is. A rule to start from:", ""]
            lines.append(skeleton(self._clean(result.call.tool), diagnosis.detail).rstrip())
        else:
            hint = " If the client flags it as an error, add --flagged." * (
                diagnosis.kind == "success" and not result.flagged
            )
            lines += ["", f"The result is left as it is.{hint}"]
        return "\n".join(lines)

    def request(self, document: Document) -> str:
        self._diagnoser.seen = {}
        steps = mend_offline(Engine(self._diagnoser, self._settings), document, self._settings).steps
        lines, results, edits = [], 0, 0
        for number, step in enumerate(steps, 1):
            if step.events and step.events.fault:
                lines += [
                    "",
                    f"Turn {number} is left as it is, because toolmend failed: {self._clean(repr(step.events.fault))}",
                ]
            for finding in step.events.findings if step.events else ():
                results, edits = results + 1, edits + bool(finding.edit)
                if finding.diagnosis.kind != "success" or finding.edit:
                    lines += [
                        "",
                        f"Turn {number}",
                        *self._findings(finding.result, self._diagnoser.seen[id(finding.result)]),
                    ]
                    written = [finding.edit.replacement, finding.edit.note] if finding.edit else []
                    lines += ["", "\n\n".join(filter(None, written)) or "The result is left as it is."]
        return "\n".join([f"{document.api.name}: {edits} of {results} tool results would be changed.", *lines])

    def _findings(self, result: Result, found: Explanation) -> Iterator[str]:
        if result.call.tool:
            traits = ", ".join(sorted(self._diagnoser.rulebook.profile(result.call.tool).traits))
            yield _row("Tool", self._clean(result.call.tool) + (f" ({traits})" if traits else ""))
        yield _row("Verdict", f"{_VERDICTS[found.diagnosis.kind]}, because {found.why}")
        if (facts := found.facts) and found.diagnosis.kind != "success":
            yield _row("Reason", found.diagnosis.detail or "none given")
            known = {
                "status": facts.status,
                "exception": facts.exception,
                "error_code": facts.error_code,
                "field": facts.argument,
                "wait": facts.wait,
                **facts.stated,
            }
            if shown := [f"{name}={self._show(value)}" for name, value in known.items() if value not in (None, "")]:
                yield _row("Facts", " ".join(shown))
            yield from self._rules(found.hit, facts, "Rule") if found.hit else [_row("Rule", "none matches")]

    def _rules(self, hit: Hit, facts: Facts, label: str) -> Iterator[str]:
        match = hit.match
        reasons = []
        for name, value in match.model_dump(exclude_defaults=True, exclude={"unless", "guess", "successes"}).items():
            if name in ("text", "words"):
                pattern = either(value) if name == "text" else whole_words(either(value))
                found = regex(pattern).search(facts.text if name == "text" else words(self._clean(facts.reason)))
                value = found[0].decode(errors="replace").strip() if found else ""
            reasons.append(f"{name} {self._show(value[0] if isinstance(value, tuple) and len(value) == 1 else value)}")
        how = "guessed from" if match.guess else "matched on"
        yield _row(label, f"{hit.entry.rule.code} ({hit.entry.place}), {how} {' and '.join(reasons)}")
        if hit.replaces:
            yield from self._rules(hit.replaces, facts, "Cause")

    def _show(self, value: Json) -> str:
        return json.dumps(self._diagnoser.sanitiser.value(value), ensure_ascii=False)


def _row(label: str, text: str) -> str:
    return f"{label + ':':<11}{text}"
