"""Draw the right outcomes of a saved result.

python eval/plot.py RESULT.json OUT.svg
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt

from toolmend.evaluation.results import ARMS, Results
from toolmend.evaluation.summary import RATES, by_scenario, rate

COLOURS = {"raw": "#9aa0a6", "generic": "#e0a030", "toolmend": "#1a66b8"}
PANELS = {
    "Built-in rules, held out": lambda episode: not episode.own_rules and episode.split == "held-out",
    "Built-in rules, development": lambda episode: not episode.own_rules and episode.split == "development",
    "Scenario's own rules, both halves": lambda episode: episode.own_rules,
}


def draw(results: Results, target: Path) -> None:
    plt.rcParams.update({"svg.hashsalt": "toolmend", "font.size": 10})
    figure, panels = plt.subplots(len(PANELS), sharex=True, figsize=(7.5, 4.8), layout="constrained")
    for panel, (title, belongs) in zip(panels, PANELS.items(), strict=True):
        for arm in ARMS:
            scores = list(by_scenario(filter(belongs, results.episodes), arm, RATES["Right outcome"]).values())
            value, low, high = (100 * each for each in rate(scores))
            panel.barh(arm, value, color=COLOURS[arm], xerr=[[value - low], [high - value]], capsize=3)
            panel.text(high + 1.5, arm, f"{sum(scores):g} of {len(scores)}", va="center")
        panel.set_title(title, loc="left", fontsize=10, fontweight="bold")
        panel.invert_yaxis()
        panel.spines[["top", "right"]].set_visible(False)
    panels[-1].set(xlim=(0, 100), xlabel=f"Right outcomes with {results.model} (%, with 95% intervals)")
    figure.savefig(target, metadata={"Date": None})


if __name__ == "__main__":
    draw(Results.read(Path(sys.argv[1])), Path(sys.argv[2]))
