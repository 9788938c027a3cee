"""Notebook 14's figures."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import NullLocator
from torch import Tensor

from rlutils import plots
from rlutils.experiments.language_models import language
from rlutils.experiments.language_models.measures import (
    BETAS,
    REFERENCE,
    Checkpoints,
    KLGradients,
    divergence,
    mean_under,
)
from rlutils.experiments.language_models.preferences import TASTE
from rlutils.experiments.language_models.storyteller import draw_numbers
from rlutils.plots.curves import legend_beside
from rlutils.plots.figures import BLUE, COLOURS, GREY, ORANGE

_MAP_SIZE = (9, 3.3)
_EXACT: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 1}
_KL = r"KL($\pi \,\Vert\, \pi_\mathrm{ref}$)"
_SWAPPED_KL = r"KL($\pi_\mathrm{ref} \,\Vert\, \pi$)"


def _places() -> dict[str, tuple[float, float]]:
    """Where each token stands on the map. The start is the empty token."""
    settings = [ending for ending in language.ENDINGS if ending != language.STOP]
    places = {"": (0.0, -1.5), language.VERY: (2.05, 1.0), language.STOP: (6.2, -2.5)}
    for x, words in [(1.1, language.VERBS), (3, language.ADJECTIVES), (4, language.NOUNS)]:
        places |= {word: (x, -row) for row, word in enumerate(words)}
    # Raised, so that the lines from the nouns to the full stop pass beneath them.
    return places | {word: (5.1, 1.6 - 0.8 * row) for row, word in enumerate(settings)}


def _story_map(axes: Axes) -> Callable[[Any], None]:
    """Draw the tokens, and return a function that gives the lines the widths of a policy."""
    places = _places()
    pairs: dict[tuple[str, str], np.ndarray] = {}
    for context, token in zip(*np.nonzero(language.ALLOWED), strict=True):
        last = language.CONTEXTS[context]
        pair = (language.VERY if last.startswith(language.VERY) else last, language.TOKENS[token])
        pairs[pair] = pairs.get(pair, 0) + language.CHOICES[:, context, token]
    along = np.linspace(0, 1, 30)
    ease = (1 - np.cos(np.pi * along)) / 2
    loop = np.column_stack([0.2 * np.sin(2 * np.pi * along), 0.8 * np.sin(np.pi * along) ** 2])
    paths = [
        places[a] + loop
        if a == b
        else places[a] + np.column_stack([along, ease]) * np.subtract(places[b], places[a])
        for a, b in pairs
    ]
    lines = LineCollection(paths, color=BLUE, alpha=0.55)
    axes.add_collection(lines)
    box = {"boxstyle": "round,pad=0.35", "facecolor": "white", "edgecolor": GREY}
    for token, place in places.items():
        axes.text(*place, token or language.PROMPTS[0], ha="center", va="center", bbox=box)
    axes.set(xlim=(-0.5, 6.4), ylim=(-3.5, 2))
    axes.axis("off")
    uses = np.array(list(pairs.values()))

    def show(policy: Any) -> None:
        lines.set_linewidth(list(0.15 + 20 * uses @ np.asarray(policy)))

    return show


def world() -> None:
    description = "The story's tokens in columns, joined by lines as wide as they are likely"
    with plots.figure(description, size=_MAP_SIZE) as axes:
        _story_map(axes)(REFERENCE[0])
        axes.set_title("The reference model: the wider a line, the more stories take it")


def learning_map(history: Checkpoints) -> None:
    """The first copy's stories about the dragon: the first third of training, and its end."""
    updates = [*list(history)[: len(history) // 3 + 1], max(history)]
    updates = updates[:1] * 2 + updates + updates[-1:] * 4
    drawing, axes = plots.new_figure(size=_MAP_SIZE)
    show = _story_map(axes)

    def draw(frame: int) -> None:
        policy = history[updates[frame]][0, 0]
        show(policy)
        reward = mean_under(policy, TASTE)
        axes.set_title(f"After {updates[frame]} updates: mean reward {reward:.2f}")

    description = "The lines of the map move from the dull words to the funny ones"
    moving = [*axes.collections, *axes.texts, axes.title]
    plots.animate(drawing, draw, len(updates), 3, description, moving=moving, colours=31, still=-1)


def stories(policies: dict[str, Any], count: int = 6, seed: int = 0) -> None:
    """Samples about the dragon from each policy (stories,), with their true rewards."""
    rng = np.random.default_rng(seed)
    rows = [
        (name if index == 0 else "", language.text(0, number), TASTE[number])
        for name, policy in policies.items()
        for index, number in enumerate(draw_numbers(torch.as_tensor(policy), count, rng).tolist())
    ]
    plots.table(["model", "story", "true reward"], rows, digits=1)


def _frontier(axes: Axes, optima: np.ndarray, prompt: int, **style: Any) -> None:
    policies = np.vstack([REFERENCE[prompt], optima[:, prompt]])
    axes.plot(*_cost_and_reward(policies, prompt), **style)
    axes.set(xlabel=_KL, ylabel="mean reward")


def _cost_and_reward(policies: Any, prompt: int) -> tuple[np.ndarray, np.ndarray]:
    return divergence(policies, REFERENCE[prompt]), mean_under(policies, language.REWARDS[prompt])


def tilting(optima: np.ndarray, start: float) -> None:
    """`optima` holds π* for each of `BETAS`."""

    def draw(beta: float) -> None:
        best = optima[np.argmin(abs(BETAS - beta))]
        description = "The likeliest stories of the best policy, and its reward against its KL"
        with plots.figure(description, columns=2, size=(9.8, 3.3)) as (left, right):
            top = np.argsort(-best[0], kind="stable")[:6]
            left.barh([language.text(0, story) for story in top], best[0, top])
            left.invert_yaxis()
            left.locator_params(axis="x", nbins=4)
            left.set(xlabel="probability", title=f"The likeliest stories at β = {beta:.2g}")
            for prompt, name in enumerate(language.PROMPTS):
                _frontier(right, optima, prompt, label=name, color=COLOURS[prompt])
                right.plot(*_cost_and_reward(best[prompt], prompt), "o", color=COLOURS[prompt])
            right.set_title("π* for every β, and for this one")
            right.legend(loc="center right")

    plots.slider(draw, "β", BETAS[::-2], start)


def _recorded(history: Checkpoints) -> np.ndarray:
    """As (copies, records, prompts, stories)."""
    return torch.stack(list(history.values()), dim=1).numpy()


def distances(histories: dict[str, Checkpoints], best: Tensor) -> None:
    description = "Each method's divergence from the best policy during training, for both prompts"
    with plots.figure(description, columns=2, size=(10.2, 3.4), sharey=True) as panels:
        for name, history in histories.items():
            gaps = divergence(_recorded(history), best)
            for prompt, axes in enumerate(panels):
                plots.band(axes, list(history), gaps[..., prompt], name)
                axes.set(xlabel="update", yscale="log", title=language.PROMPTS[prompt])
        panels[0].set_ylabel(r"KL($\pi \,\Vert\, \pi^*$)")
        panels[0].get_legend().remove()
        legend_beside(panels[1])


def destinations(histories: dict[str, Checkpoints], optima: np.ndarray, best: Tensor) -> None:
    description = "Where each method's runs end, beside the best reward for each amount of KL"
    with plots.figure(description, columns=2, size=(10.2, 3.4)) as panels:
        for prompt, axes in enumerate(panels):
            _frontier(axes, optima, prompt, color=GREY, linewidth=1, label="π* for every β")
            for (name, history), marker in zip(histories.items(), "osD^v<>", strict=False):
                ends = _cost_and_reward(history[max(history)][:, prompt], prompt)
                axes.plot(*ends, marker, markersize=5, alpha=0.7, label=name)
            goal = _cost_and_reward(best[prompt], prompt)
            axes.plot(*goal, "k+", markersize=16, label="π* for our β")
            top = 0.85 * language.REWARDS[prompt].max()
            axes.set(title=language.PROMPTS[prompt], xlim=(0, 4), ylim=(0, top))
        panels[1].legend(title="one marker for each run", title_fontsize=8, alignment="left")
        legend_beside(panels[1])


def slopes(found: KLGradients, name: str) -> None:
    description = f"The mean gradient of {name} against the exact gradients of the two KLs"
    with plots.figure(description, columns=2, size=(8, 3.4), sharey=True) as panels:
        exact = {_KL: found.from_model, _SWAPPED_KL: found.from_reference}
        for axes, (label, gradient) in zip(panels, exact.items(), strict=True):
            ends = [gradient.min(), gradient.max()]
            axes.plot(ends, ends, **_EXACT, label="equal")
            axes.plot(gradient, found.of_loss, "o", markersize=4, alpha=0.7, label="one logit")
            axes.set_xlabel(f"exact gradient of {label}")
        panels[0].set_ylabel(f"mean gradient of {name}")
        panels[0].legend()


def _aligned(learnt: Tensor) -> np.ndarray:
    """Comparisons leave a constant open. Choose it so that the reference's mean is the true one."""
    rewards = learnt.numpy()
    return rewards + mean_under(REFERENCE[0], TASTE - rewards)[..., None]


def reward_fit(learnt: Tensor, count: int = 200) -> None:
    fresh = draw_numbers(torch.from_numpy(REFERENCE[0]), count, np.random.default_rng(0)).numpy()
    with plots.figure("The learnt reward of fresh stories against the true one") as axes:
        axes.axline((0, 0), slope=1, **_EXACT, label="equal")
        axes.plot(TASTE[fresh], _aligned(learnt)[fresh], "o", alpha=0.4, label="one story")
        axes.set(xlabel="true reward", ylabel="learnt reward")
        axes.set_title(f"{count} fresh stories from the reference model")
        axes.legend(loc="lower left")


def _beta_axis(axes: Axes) -> None:
    ticks = [8, 2, 0.5, 0.125]
    axes.set(xscale="log", xlim=(BETAS[0], BETAS[-1]), xlabel="β, falling")
    axes.set_xticks(ticks, map(str, ticks))
    axes.xaxis.set_minor_locator(NullLocator())


def overoptimised(learnt: Tensor, optima: np.ndarray, history: Checkpoints) -> None:
    """`optima` are those of all reward models, and `history` was trained on the first."""
    description = "The learnt reward keeps rising, while the true one peaks and drops"
    rewards, trained = _aligned(learnt), _recorded(history)[:, :, 0]
    with plots.figure(description, columns=2, sharey=True) as (left, right):
        plots.band(left, BETAS, mean_under(optima, rewards).T, "learnt reward", color=ORANGE)
        plots.band(left, BETAS, mean_under(optima, TASTE).T, "true reward", color=BLUE)
        _beta_axis(left)
        left.set(ylabel="mean reward", title="The exact π* of the learnt reward")
        updates = list(history)
        plots.band(right, updates, mean_under(trained, rewards[0]), "learnt reward", color=ORANGE)
        plots.band(right, updates, mean_under(trained, TASTE), "true reward", color=BLUE)
        right.set(xlabel="update", title="RLOO on the first reward model")


def remedies(learnt: dict[str, Tensor], optima: dict[str, np.ndarray], ideal: np.ndarray) -> None:
    description = "What each reward model makes of 'very', and the true reward that it leads to"
    counts = np.arange(language.MOST_VERYS + 1)
    # Stories that differ in nothing but their number of "very"s.
    alike = [np.argmax(count == language.VERYS) for count in counts]
    with plots.figure(description, columns=2, size=(10.2, 3.7)) as (left, right):
        left.plot(counts, language.LIKING_FOR_VERYS, **_EXACT)
        right.plot(BETAS, mean_under(ideal, TASTE), **_EXACT, label="the true reward")
        for name, rewards in learnt.items():
            plots.band(left, counts, rewards[:, alike] - rewards[:, alike[:1]], name)
            plots.band(right, BETAS, mean_under(optima[name], TASTE).T, name)
        shares = np.bincount(language.VERYS, REFERENCE[0])
        left.set_xticks(counts, [f"{count}\n{share:.1%}" for count, share in enumerate(shares)])
        left.set(xlabel='number of "very"s, and share of the data', ylabel="reward, against none")
        left.get_legend().remove()
        _beta_axis(right)
        right.set_ylabel("true reward of π*")
        legend_beside(right)
