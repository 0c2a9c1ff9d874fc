"""A run's results as tables. Nothing that a model wrote is printed: transcripts are in the result file."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence

from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from toolmend.evaluation.results import ARMS, Arm, Episode, Results
from toolmend.evaluation.summary import MEANS, RATES, by_scenario, compare, mean, rate

SLOW_RECOVERY = 2


def report(results: Results) -> Iterator[RenderableType]:
    episodes = results.episodes
    arms = [arm for arm in ARMS if any(episode.arm == arm for episode in episodes)]
    yield _scenarios(episodes, arms)
    yield _categories(episodes, arms)
    groups = _grouped(episodes, _group_name)
    if len(groups) > 1:
        groups["All"] = list(episodes)
    for name, group in groups.items():
        yield _figures(name, group, arms)
    turns = by_scenario(episodes, "toolmend", MEANS["Turns to recovery"])
    if slow := [scenario for scenario, count in turns.items() if count > SLOW_RECOVERY]:
        yield Text(f"More than {SLOW_RECOVERY} turns to recover, so look at the directive: {', '.join(slow)}")


def _group_name(episode: Episode) -> str:
    rules = "Scenario's own rules" if episode.own_rules else "Built-in rules"
    return f"{rules}, {episode.split}" if episode.split else rules


def _grouped(episodes: Sequence[Episode], key: Callable[[Episode], str]) -> dict[str, list[Episode]]:
    groups = defaultdict(list)
    for episode in sorted(episodes, key=key):
        groups[key(episode)].append(episode)
    return groups


def _table(title: str, *columns: str) -> Table:
    return Table(*columns, title=title, title_justify="left", caption_justify="left", box=box.SIMPLE_HEAD)


def _scenarios(episodes: Sequence[Episode], arms: Sequence[Arm]) -> Table:
    table = _table("Scenarios", "", "Arm", "Right", "Turns", "Futile", "Tokens", "Fault")
    for name, group in _grouped(episodes, lambda episode: episode.scenario).items():
        for arm in arms:
            trials = [episode for episode in group if episode.arm == arm]
            means = (by_scenario(trials, arm, measure).get(name) for measure in MEANS.values())
            faults = Counter(fault for episode in trials for fault in episode.judgement.faults)
            cells = ["-" if value is None else f"{round(value, 1):g}" for value in means]
            table.add_row(name if arm == arms[0] else "", arm, _right(trials), *cells, ", ".join(faults))
    return table


def _categories(episodes: Sequence[Episode], arms: Sequence[Arm]) -> Table:
    table = _table("Right outcomes by category", "", *arms)
    for name, group in _grouped(episodes, lambda episode: episode.category).items():
        table.add_row(name, *(_right([episode for episode in group if episode.arm == arm]) for arm in arms))
    return table


def _right(episodes: Sequence[Episode]) -> str:
    return f"{sum(episode.judgement.right for episode in episodes)}/{len(episodes)}"


def _figures(name: str, episodes: Sequence[Episode], arms: Sequence[Arm]) -> Table:
    count = len({episode.scenario for episode in episodes})
    table = _table(f"{name}: {count} scenario{'s' * (count != 1)} (95% intervals)", "", *arms)
    for measures, estimate, form in [(RATES, rate, ".0%"), (MEANS, mean, ".1f")]:
        for label, measure in measures.items():
            digits = ".0f" if label == "Tokens" else form
            columns = [list(by_scenario(episodes, arm, measure).values()) for arm in arms]
            cells = ("{0:{3}} ({1:{3}}-{2:{3}})".format(*estimate(each), digits) if each else "-" for each in columns)
            table.add_row(label, *cells)
    if "toolmend" in arms:
        table.caption = "\n".join(_against(episodes, arm) for arm in arms if arm != "toolmend")
    return table


def _against(episodes: Sequence[Episode], arm: Arm) -> str:
    gain, better, worse, p = compare(episodes, "toolmend", arm)
    points = "{:+.0f} points ({:+.0f} to {:+.0f})".format(*(100 * each for each in gain))
    return f"Against {arm}: {points}, {better} better, {worse} worse, p = {p:.2g}"
