"""PPO's runs on CartPole and Pendulum."""

import numpy as np
from matplotlib.axes import Axes

from rlutils.experiments.ppo.control import final_returns, fresh_episodes
from rlutils.plots import band, figure, scenes
from rlutils.plots.curves import legend_beside
from rlutils.plots.figures import BLUE, GREY
from rlutils.ppo import History
from rlutils.ppo.stacks import Stack

LABELS = {
    "returns": "return of the latest episodes",
    "entropy": "entropy",
    "kl": "KL of one update",
    "explained_variance": "explained variance",
}


def _curves(axes: Axes, results: dict[str, History], reading: str, legend: bool) -> None:
    for name, runs in results.items():
        band(axes, runs.steps / 1000, getattr(runs, reading), name)
    axes.set(xlabel="thousands of steps", ylabel=LABELS[reading])
    if reading == "kl":
        axes.set_yscale("log")
    if not legend:
        axes.legend().remove()


def cartpole(results: dict[str, History]) -> None:
    description = "Returns and KL on CartPole, with and without clipping and reuse"
    with figure(description, 2, size=(10.5, 3.5)) as (left, right):
        _curves(left, results, "returns", legend=False)
        _curves(right, results, "kl", legend=True)
        legend_beside(right)


def ablation(results: dict[str, History]) -> None:
    panels = {
        "How quickly: mean over all of training": [
            np.nanmean(runs.returns, axis=1) for runs in results.values()
        ],
        "How well: the final policy": [final_returns(runs.agents) for runs in results.values()],
    }
    description = "Each run's return on Pendulum, with one part of PPO removed at a time"
    with figure(description, 2, size=(10.5, 3.9), sharey=True, sharex=True) as both:
        for axes, (title, scores) in zip(both, panels.items(), strict=True):
            rows, medians = np.arange(len(scores)), np.median(scores, axis=1)
            axes.axvline(medians[0], color=GREY, linewidth=0.6)
            heights = rows.repeat(len(scores[0]))
            axes.plot(np.ravel(scores), heights, "o", color=BLUE, alpha=0.45, label="one run")
            axes.plot(medians, rows, "k|", markersize=16, markeredgewidth=2, label="median")
            axes.set(title=title, xlabel="return")
            axes.locator_params("x", nbins=5)
        both[0].set_yticks(rows, list(results))
        both[0].invert_yaxis()
        both[1].legend()
        legend_beside(both[1])


def gauges(results: dict[str, History]) -> None:
    with figure("Entropy, KL and explained variance during training", 3, size=(10.5, 3)) as panels:
        for axes, reading in zip(panels, ("entropy", "kl", "explained_variance"), strict=True):
            _curves(axes, results, reading, legend=axes is panels[-1])
        panels[-1].set_ylim(-0.3, 1.05)


def replay(stacks: dict[str, Stack]) -> None:
    """One episode of each stack's first agent, from the same start."""
    episodes = {}
    for title, agents in stacks.items():
        played = fresh_episodes(agents, 1, record=("observations",))
        episodes[title] = played.split(played.observations)[0]
    scenes.replay(agents.world, episodes)
