"""Draw a saved result.

python eval/plot.py RESULT.json OUT.svg
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt

from toolmend.evaluation.results import ARMS, Results
from toolmend.evaluation.summary import RATES, by_scenario, rate

COLOURS = {"raw": "#9aa0a6", "generic": "#e0a030", "toolmend": "#1a66b8"}
MEASURES = ("Right outcome", "Recovered in one turn")
GROUPS = {
    "Built-in rules, held out": lambda episode: not episode.own_rules and episode.split == "held-out",
    "Built-in rules, development": lambda episode: not episode.own_rules and episode.split == "development",
    "Scenario's own rules, both halves": lambda episode: episode.own_rules,
}


def draw(results: Results, target: Path) -> None:
    plt.rcParams.update({"svg.hashsalt": "toolmend", "font.size": 10})
    figure, grid = plt.subplots(len(GROUPS), len(MEASURES), sharex=True, figsize=(9, 5), layout="constrained")
    for row, (title, belongs) in zip(grid, GROUPS.items(), strict=True):
        for panel, measure in zip(row, MEASURES, strict=True):
            for arm in ARMS:
                scores = list(by_scenario(filter(belongs, results.episodes), arm, RATES[measure]).values())
                value, low, high = (100 * each for each in rate(scores))
                panel.barh(arm, value, color=COLOURS[arm], xerr=[[value - low], [high - value]], capsize=3)
                panel.text(high + 1.5, arm, f"{sum(scores):g} of {len(scores)}", va="center")
            panel.invert_yaxis()
            panel.spines[["top", "right"]].set_visible(False)
        row[0].set_title(title, loc="left", fontsize=10, fontweight="bold")
    for panel, measure in zip(grid[-1], MEASURES, strict=True):
        panel.set(xlim=(0, 115), xticks=range(0, 101, 25), xlabel=f"{measure} (%, with 95% interval)")
    figure.savefig(target, metadata={"Date": None})


if __name__ == "__main__":
    draw(Results.read(Path(sys.argv[1])), Path(sys.argv[2]))
