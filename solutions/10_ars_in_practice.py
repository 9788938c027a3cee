# %% [markdown] summary="A search for networks that are both small and accurate." elective_after=3
# # 10 · ARS in practice
#
# A neural network has to fit on a microcontroller. You want it small and you want it accurate, and
# the only way to learn how accurate a design is, is to train it. You can afford thirty attempts,
# while ARS likes thousands. Can it help all the same? It can, if it practises on a cheap *model* of
# the problem. We build that method, and then ask whether it earns its keep.
#
# **Goals.**
# - Compare designs on two costs at once, with Pareto fronts and hypervolume, also under constraints.
# - Choose the next experiment with Chebyshev scalarisation and expected improvement.
# - Train competing ARS policies on a Gaussian-process surrogate.
# - Compare three search methods at equal budgets, and say how sure the ranking is.
#
# **Before you start.** This is an elective after notebook 3, which introduces ARS. You also need
# the normal distribution. Here we **minimise costs**; only a policy's return is maximised. In every
# exercise, arrays may hold integers, and your function must not change its arguments.
#
# **Time.** About two hours.

# %%
import numpy as np

from rlutils import challenge, check, ready
from rlutils.design.problems import HIDDEN_VALLEYS, NETWORKS, VALLEYS
from rlutils.design.search import diverse_starts
from rlutils.design.surrogate import GaussianProcess
from rlutils.experiments import ars_in_practice as experiments
from rlutils.plots import ars_in_practice as draw
from rlutils.plots import scenes

# %% [markdown]
# ## 1. Two costs, and no single winner
#
# A **design** $x$ has $m$ costs $f_1(x), \dots, f_m(x)$. One design **dominates** another if it is no
# worse in every cost, and better in at least one. The designs that nothing dominates form the
# **Pareto front**. Among them, every gain has a price, and the choice is a matter of taste.
#
# | design | size | error | |
# |---|---|---|---|
# | A | 1 | 4 | on the front |
# | B | 2 | 2 | on the front |
# | C | 3 | 2 | dominated by B: just as accurate, but larger |
# | D | 4 | 1 | on the front |

# %% [markdown]
# ### Exercise 1 · `pareto_mask` (2 points, easy, 10 minutes)
#
# `costs` has shape `(n, m)`, with a row for each of $n \ge 1$ designs and $m \ge 1$ costs. Return a
# Boolean array of shape `(n,)` that is true for the designs that no other dominates.
#
# Designs with identical costs do not dominate each other: on the front, all copies stay.
#
# <details><summary>Hint 1</summary>
#
# Settle one pair first. Domination has two conditions: one about *all* costs, and one about *any*.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Comparing one row with the whole array tests it against every rival at once. No design is strictly
# better than itself, so you need not leave it out.
#
# </details>

# %%
def pareto_mask(costs):
    """Return, for each row of costs, whether no other row dominates it."""
    ### BEGIN SOLUTION
    # Entry [i, j] compares rival i with design j.
    no_worse = (costs[:, None] <= costs).all(axis=2)
    better = (costs[:, None] < costs).any(axis=2)
    return ~(no_worse & better).any(axis=0)
    ### END SOLUTION

# %%
check("pareto_mask")

# %% [markdown]
# To compare two *searches*, we need one number for a whole front. Fix a **reference point** $r$, the
# worst costs that we would accept. Each design covers the rectangle between itself and $r$, and the
# **hypervolume** is the area of the union of those rectangles. It grows when the front moves
# forwards, and also when a gap in it is filled.
#
# With $r = (5, 5)$, A covers $4 \times 1$. B adds $3 \times 2$ below that, C adds nothing, and D adds
# $1 \times 1$. The hypervolume is 11.

# %% [markdown]
# ### Exercise 2 · `hypervolume` (3 points, medium, 15 minutes)
#
# `costs` has shape `(n, 2)` with $n \ge 1$, and `reference` has shape `(2,)`. Return the number
#
# $$
# \mathrm{HV} = \operatorname{area} \bigcup_i \big\{\, y : f(x_i) \le y \le r \,\big\}.
# $$
#
# The rows come in any order, and may be dominated, repeated or negative. A design that is beyond the
# reference in *either* cost covers nothing, so the result may be 0.
#
# <details><summary>Hint 1</summary>
#
# Draw the four designs above. The region is a staircase: cut it into strips that do not overlap.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Visit the designs in order of their first cost, and remember the lowest second cost so far. Only a
# design that beats it adds a strip.
#
# </details>

# %%
def hypervolume(costs, reference):
    """Return the area that the rows of costs dominate, up to the reference point."""
    ### BEGIN SOLUTION
    # A design beyond the reference moves onto its edge, where its rectangle is empty.
    first, second = np.minimum(costs, reference)[np.argsort(costs[:, 0])].T
    widths = np.diff(first, append=reference[0])
    heights = reference[1] - np.minimum.accumulate(second)
    return np.sum(widths * heights)
    ### END SOLUTION

# %%
check("hypervolume")

# %% [markdown]
# Now for real designs. Each is a small neural network that reads handwritten digits. It takes weighted
# sums of some pixels, sets the negative ones to 0, and takes weighted sums of those as scores for the ten digits.

# %%
if ready():
    draw.some_digits()
    scenes.network([16, 5, 10], layers=["pixels read", "hidden units", "digits"])

# %% [markdown]
# Training fits the weights to 600 images, in 72 small steps downhill. You can treat it as a black
# box with four settings: two give the network's shape, the learning rate is the size of the steps, and the
# penalty keeps the weights small. They make a point $x$ of the unit cube, each on a logarithmic scale:
#
# | pixels read, most varied first | hidden units | learning rate | weight penalty |
# |---|---|---|---|
# | 4 to 64 | 2 to 64 | 0.001 to 1 | 0.0001 to 10 |
#
# The costs are $\log_{10}$ of the number of parameters and $\log_{10}$ of the error rate on about 600
# other images, the *validation* images. So halving either is worth the same everywhere. The reference point is 5000
# parameters and 50% errors.
#
# **Predict.** We train 40 random designs. How many are on the front? Is a larger network always better?

# %%
if ready("pareto_mask", "hypervolume"):
    draw.front(experiments.random_networks(pareto_mask, hypervolume))

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# Only a minority of the designs reach the front, and some large networks are far worse than small
# ones. Most of the training was wasted.
#
# </details>
#
# ### The front under constraints
#
# A real device has hard limits too. Ours has time to read 16 pixels, and room for 1,000 parameters. A design
# that keeps to every limit is **feasible**. The engineer wants the **feasible front**: the best trade-offs
# among the designs that can be built.

# %% [markdown]
# ### Bug hunt · `feasible_front` (practice, 10 minutes)
#
# `dominates` is a Boolean array of shape `(n, n)`, whose entry `[i, j]` says that design $i$ dominates
# design $j$. `usage`, of shape `(n, k)`, says how much each design uses of $k$ resources, such as pixels.
# `limits` has shape `(k,)`, and a design may use exactly the limit.
# The function should return a Boolean array of shape `(n,)` that marks the feasible front.
#
# Everything that it offers does fit. But an engineer complains that she found a network by hand which
# fits too, and makes fewer errors than any on offer. Run the experiment below, and then repair the function.
#
# ```python
# def feasible_front(dominates, usage, limits):
#     """Return, for each design, whether it is on the feasible front."""
#     feasible = (usage <= limits).all(axis=1)
#     beaten = dominates.any(axis=0)
#     return feasible & ~beaten
# ```
#
# <details><summary>Hint 1</summary>
#
# In the figure, find a good blue dot that has no ring. Which designs dominate it?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# A design that cannot be built is no rival. Which rows of `dominates` should count?
#
# </details>

# %%
def feasible_front(dominates, usage, limits):
    """Return, for each design, whether it is on the feasible front."""
    ### BEGIN SOLUTION
    feasible = (usage <= limits).all(axis=1)
    beaten = dominates[feasible].any(axis=0)
    return feasible & ~beaten
    ### END SOLUTION

# %%
check("feasible_front")

# %%
if ready("pareto_mask", "feasible_front"):
    draw.offer(experiments.within_limits(feasible_front, pareto_mask))

# %% [markdown]
# <details><summary>What the bug was</summary>
#
# It found the front first and applied the limits afterwards, so designs that cannot be built knocked out
# designs that can. The feasible front is not a piece of the ordinary front: apply the limits first.
#
# The wrong order does no harm if every limit is on a cost, such as size, since whatever dominates a
# feasible design then fits too. The pixels are not one of our costs.
#
# </details>
#
# ## 2. From two costs to one
#
# An optimiser wants one number, so we **scalarise**: choose weights $w_j \ge 0$ that sum to 1, and
# combine the costs. New weights at each attempt aim at a new part of the front. First we rescale each
# cost, so that its units do not matter: among the designs seen so far, the best gets 0, the worst gets 1,
# and the others lie in proportion between.
#
# The obvious way to combine them is a weighted sum. The **augmented Chebyshev** scalarisation takes the
# *worst* of the weighted costs instead. To settle ties in favour of the design that is better
# elsewhere, it adds a small multiple $\rho$ of the weighted sum. We use $\rho = 0.05$.

# %% [markdown]
# ### Exercise 3 · `chebyshev` (2 points, easy, 10 minutes)
#
# `costs` has shape `(n, m)`, `weights` has shape `(m,)`, and `rho` is $\rho \ge 0$. Rescale each
# column by its own minimum and maximum, and return every design's augmented Chebyshev value $c$, with shape `(n,)`.
# Work it out by hand first, for designs A to D with equal weights: B should get about 0.183, and A 0.525.
#
# If all values in a column are equal, its rescaled values are 0. Any other column spans $[0, 1]$,
# however small its range.
#
# <details><summary>Hint 1</summary>
#
# Rescaling runs down the designs. The maximum and the sum in $c$ run across the costs.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# In a constant column, the numerator is 0 already. Any divisor but 0 will do there.
#
# $$
# \begin{aligned}
# \tilde f_j &= (f_j - \min f_j) \,/\, (\max f_j - \min f_j), \\
# c &= \max_j\, w_j \tilde f_j + \rho \sum_j w_j \tilde f_j.
# \end{aligned}
# $$
#
# </details>

# %%
def chebyshev(costs, weights, rho):
    """Return the augmented Chebyshev value of each row, after rescaling each column to [0, 1]."""
    ### BEGIN SOLUTION
    span = np.ptp(costs, axis=0)
    weighted = weights * (costs - costs.min(axis=0)) / np.where(span == 0, 1, span)
    return weighted.max(axis=1) + rho * weighted.sum(axis=1)
    ### END SOLUTION

# %%
check("chebyshev")

# %% [markdown]
# ### Counter-example: why not a weighted sum?
#
# **Predict.** Fifteen designs have costs on a quarter of a circle around the origin, from $(0, 1)$ to $(1, 0)$.
# None dominates another. As $w_1$ goes
# from 0 to 1, how many of them get their turn at having the lowest weighted sum?

# %%
if ready("chebyshev"):
    draw.bulging_front(experiments.bulging_front(chebyshev))

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# Two. The contours of a weighted sum are straight lines, and a line that advances on this front always
# touches an end first. No choice of weights finds a compromise. The contours of a maximum have a
# corner, which reaches into the hollow: move the slider, and Chebyshev's choice travels along the front.
#
# With $\rho = 0.05$ it skips the designs next to the ends, which gain almost nothing in one cost for a
# large loss in the other. With $\rho = 0$ it reaches them too.
#
# </details>
#
# ## 3. Where to look next
#
# A **surrogate** is a cheap model of an expensive function. Ours is a **Gaussian process**. It assumes
# that nearby designs have similar costs, and predicts the cost at any $x$ as a normal distribution,
# $Y \sim \mathcal N(\mu, \sigma^2)$. Near an evaluated design, $\sigma$ is small. Far from all of them, ours
# expects the worst cost seen so far, with a large $\sigma$.
#
# Where should we look next? Say that our best cost so far is $c^* = 1$. One design will cost 0.9 for certain, and
# so gains 0.1. Another will cost 0 or 3, with equal chances. It is worse on average, but a bad result
# loses nothing, since we keep the old design. So it gains 1 or 0, and 0.5 on average. That average is the
# **expected improvement**, EI.

# %% [markdown]
# ### Exercise 4 · `expected_improvement` (3 points, medium, 20 minutes)
#
# Derive $\mathrm{EI} = \mathbb E\big[\max(c^* - Y,\ 0)\big]$ for $Y \sim \mathcal N(\mu, \sigma^2)$. It has a closed form
# in the standard normal density $\varphi(u) = e^{-u^2/2} / \sqrt{2\pi}$ and its distribution function $\Phi$.
# For $\mu = 0$, $\sigma = 2$ and $c^* = 1$ it is about 1.396.
#
# `mean` and `std` have shape `(n,)`, and `best` is the number $c^*$. Return EI, with shape `(n,)`.
# Where `std` is 0, the cost is certain, and the definition still applies. For $\Phi$, import `ndtr` from
# `scipy.special` inside your function.
#
# <details><summary>Hint 1</summary>
#
# Write $Y = \mu + \sigma u$ for a standard normal $u$. For which $u$ do we improve? Integrate over
# those alone. For one of the two terms, differentiate $\varphi$ and look at what you get.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# We improve when $u$ is below $z = (c^* - \mu)/\sigma$. Since $\varphi'(u) = -u\,\varphi(u)$,
#
# $$
# \begin{aligned}
# \mathrm{EI} &= \int_{-\infty}^{z} (c^* - \mu - \sigma u)\, \varphi(u)\, du \\
# &= (c^* - \mu)\, \Phi(z) + \sigma\, \varphi(z).
# \end{aligned}
# $$
#
# Where $\sigma = 0$ it is $\max(c^* - \mu, 0)$. `np.where` works out both alternatives before it chooses, so make
# the divisor safe first.
#
# </details>

# %%
def expected_improvement(mean, std, best):
    """Return the expected amount by which each normal cost falls below best."""
    ### BEGIN SOLUTION
    from scipy.special import ndtr

    gain, certain = best - mean, std == 0
    z = gain / np.where(certain, 1, std)
    density = np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
    return np.where(certain, np.maximum(gain, 0), gain * ndtr(z) + std * density)
    ### END SOLUTION

# %%
check("expected_improvement")

# %% [markdown]
# EI rises as $\mu$ falls, and also as $\sigma$ grows.
# **Bayesian optimisation** repeats three steps: fit the surrogate, find the design with the highest
# EI, and evaluate it for real.
#
# **Predict.** We start with four evaluations of a wavy curve. Does the fifth go where the
# surrogate's mean is lowest?

# %%
if ready("expected_improvement"):
    draw.one_dimension(experiments.one_dimension(expected_improvement))
    draw.lowest_on_the_line(experiments.lowest_on_the_line(expected_improvement))

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# No. It goes into the wide gap on the right, where the mean is worse but much is unknown. Step the slider on:
# within a few evaluations the search has found the deepest valley, at 15. The table shows the control.
# Always trying the lowest $\mu$, with the same surrogate and budget, never leaves the first valley.
#
# </details>
#
# The band holds the truth here, but $\sigma$ is only as good as its assumptions. This surrogate assumes that an
# unknown cost may be off by the whole range seen so far. The searches below assume only the standard deviation
# of the costs seen. That is bolder than the truth deserves, so do not read their $\sigma$ as a guarantee.
#
# Run this loop on Chebyshev values, with new random weights each time, and you have **ParEGO**
# (Knowles, 2006). One step is still open: how do we *find* the highest EI? On a line we can try
# every point, but a grid of 100 values for each of 10 settings has $10^{20}$.
#
# ## 4. Policies that search the surrogate
#
# Deutel and colleagues (2025) hand that step to an ensemble of policies, trained by ARS. Each policy
# walks to a design, and the best of those designs wins the **contest** for the next real evaluation.
# Episodes on the surrogate are almost free, so ARS's appetite for them no longer matters. In our version:
#
# | | on the surrogate |
# |---|---|
# | state | a design $x_t$ in the unit cube |
# | action | a small change to that design |
# | start | a good design that we have evaluated |
# | return | the EI of the design where the episode ends |

# %% [markdown]
# ### Exercise 5 · `policy_paths` (4 points, medium, 15 minutes)
#
# Roll out $P$ linear policies, each from its own start, for $T$ = `steps` $\ge 1$ steps. At the design $x_t$, a
# policy computes $W x_t + b$: one number for each of the $d$ settings. A tanh squashes each, and the setting changes by
# $\eta$ times the result. A setting that would leave $[0, 1]$ stops at the border.
#
# `thetas` has shape `(P, d, d + 1)`: each policy's first $d$ columns are $W$, and its last is $b$.
# `starts` has shape `(P, d)`, and `max_step` is $\eta$. Return all the states $x_0, \dots, x_T$, with
# shape `(P, steps + 1, d)`.
#
# With $d = 1$, $W = 0$, $b = 100$ and $\eta = 0.3$, three steps from 0.5 visit 0.5, 0.8, 1 and 1.
#
# <details><summary>Hint 1</summary>
#
# Each action depends on where the policy is *now*. Collect the states in a list, beginning with the
# start, and make a new array at each step.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# $$
# x_{t+1} = \operatorname{clip}\big(x_t + \eta \tanh(W x_t + b),\ 0,\ 1\big).
# $$
#
# You need a loop over time, but none over policies: `@` multiplies a stack of matrices by a stack of
# columns, of shape `(P, d, 1)`. The experiments run much faster that way.
#
# </details>

# %%
def policy_paths(thetas, starts, steps, max_step):
    """Return the states of each policy's episode, with shape (P, steps + 1, d)."""
    ### BEGIN SOLUTION
    weights, biases = thetas[..., :-1], thetas[..., -1]
    states = [starts]
    for _ in range(steps):
        outputs = np.einsum("pij,pj->pi", weights, states[-1]) + biases
        states.append(np.clip(states[-1] + max_step * np.tanh(outputs), 0, 1))
    return np.stack(states, axis=1)
    ### END SOLUTION

# %%
check("policy_paths")

# %% [markdown]
# ARS needs no gradient of EI. It draws $N$ random directions $\delta_k$, plays the policies
# $\theta \pm \nu\delta_k$, and steps along each direction in proportion to the difference between
# the two returns $R_k^\pm$. It divides by the returns' standard deviation $\sigma_R$, so their scale
# does not matter. We shall need that: EI is soon a few narrow peaks on a plain that is almost 0.

# %% [markdown]
# ### Exercise 6 · `competing_update` (4 points, hard, 20 minutes)
#
# Make one step of notebook 3's ARS V1 for each of $P$ policies, keeping all $N$ directions. Work out which
# axis each sum runs along, so that no policy's step depends on another's. A policy with one direction, $R^+ = 5$ and
# $R^- = 1$, moves by $2\alpha\delta$. So does a policy with two copies of that direction and those returns.
#
# `thetas` has shape `(P, d, d + 1)` and `deltas` has shape `(P, N, d, d + 1)`. `returns_plus` and
# `returns_minus` have shape `(P, N)`, and `step_size` is $\alpha$. Return the new `thetas`.
#
# - $\sigma_{R,p}$ is the population standard deviation (`ddof=0`) of policy $p$'s **own** $2N$ returns.
# - Returns may be as small as $10^{-12}$, and those still count.
# - A policy with $\sigma_{R,p} = 0$ stays as it is, while the others move.
#
# <details><summary>Hint 1</summary>
#
# The policies share nothing. Get the update right for one, and then apply it to each. If you
# update a copy of `thetas`, make it a copy in floats.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Put the two arrays of returns side by side, and take a standard deviation for each row. Do not guard
# the division with a small constant or a tolerance: either may be far larger than the returns.
#
# $$
# \theta_p' = \theta_p + \frac{\alpha}{N\,\sigma_{R,p}} \sum_{k=1}^{N} \big(R_{p,k}^+ - R_{p,k}^-\big)\,\delta_{p,k}.
# $$
#
# </details>

# %%
def competing_update(thetas, deltas, returns_plus, returns_minus, step_size):
    """Return the new thetas, after one independent ARS step for each policy."""
    ### BEGIN SOLUTION
    spreads = np.hstack([returns_plus, returns_minus]).std(axis=1, keepdims=True)
    # Without any spread, the differences are 0 already.
    weights = (returns_plus - returns_minus) / np.where(spreads == 0, 1, spreads)
    return thetas + step_size * (weights[..., None, None] * deltas).mean(axis=1)
    ### END SOLUTION

# %%
check("competing_update")

# %% [markdown]
# ## 5. A search that we can watch
#
# We try the method on a cost that we can see: a rippled bowl on $[0, 20]^2$.
#
# $$
# f(x) = \sum_{j=0}^{1} \Big(\frac{u_j^2}{100} + \frac{1 - \cos u_j}{2}\Big)
# $$
#
# Here $u = x - (15, 5)$. The minimum is 0, and the next best valleys lie at about 0.38. With a single cost,
# scalarising only rescales. The searches still work in the unit square, which the pictures stretch by 20.
# Each run has 40 evaluations, of which the first 5 are spread over the square.

# %%
if ready():
    draw.valleys()

# %% [markdown]
# Here is the whole method, in two loops. The inner one is the contest. It trains the policies on
# the surrogate's EI, and never touches the real cost.

# %%
def contest(surrogate, best, starts, rng, iterations=8, directions=8, noise=0.05, step_size=0.05):
    """Train one policy from each start, and return the best design that any of them reaches."""
    policies, d = starts.shape

    def ends(thetas):
        return np.asarray(policy_paths(thetas, starts, 4, 0.15))[:, -1]  # 4 steps of at most 0.15

    def promise(designs):
        return expected_improvement(*surrogate.predict(designs), best)

    thetas = np.zeros((policies, d, d + 1))
    for _ in range(iterations):
        deltas = rng.standard_normal((policies, directions, d, d + 1))
        shakes = [noise * deltas[:, k] for k in range(directions)]
        plus = np.column_stack([promise(ends(thetas + shake)) for shake in shakes])
        minus = np.column_stack([promise(ends(thetas - shake)) for shake in shakes])
        thetas = np.asarray(competing_update(thetas, deltas, plus, minus, step_size))
    finalists = ends(thetas)
    return finalists[np.argmax(promise(finalists))]

# %% [markdown]
# The outer loop spends the real evaluations. It begins with a **Latin hypercube**: $n$ designs that put one value
# in each $n$-th of every setting's range. `diverse_starts` picks the best design and three others from the front or the better half,
# as far apart as it can. Early on there may be too few, and two policies share a start.

# %%
def optimise(problem, seed):
    """Return every design that was evaluated, and its costs."""
    rng, contest_rng = np.random.default_rng(seed).spawn(2)
    designs = problem.first_designs(rng)
    costs = np.array([problem.costs(design, seed) for design in designs])
    while len(designs) < problem.budget:
        weights = rng.dirichlet(np.ones(costs.shape[1]))  # Random, and they sum to 1.
        values = np.asarray(chebyshev(costs, weights, 0.05))
        surrogate = GaussianProcess(problem, designs, values)
        starts = diverse_starts(designs, values, pareto_mask(costs))
        design = contest(surrogate, values.min(), starts, contest_rng)
        designs = np.vstack([designs, design])
        costs = np.vstack([costs, problem.costs(design, seed)])  # The one expensive line.
    return designs, costs

# %%
if ready("pareto_mask", "chebyshev", "expected_improvement", "policy_paths", "competing_update"):
    draw.one_search(*optimise(VALLEYS, seed=0))

# %% [markdown]
# Each dot is a real evaluation, the newest is red, and the star is the lowest point.
# Change the seed or the contest's settings, and run it again. To compare methods we use a faster copy of
# these loops, which takes the same steps with your functions. The three methods differ only in how they choose
# the next design.
#
# | method | next design | surrogate queries |
# |---|---|---|
# | ARS policies | The winner of `contest`, among four policies. | $4\,(8 \cdot 16 + 1) = 516$ |
# | ParEGO | The highest EI among uniformly random candidates. | 516 |
# | random search | Any design, uniformly at random. | 0 |
#
# **Predict.** Do the policies walk downhill?

# %%
if ready("pareto_mask", "chebyshev", "expected_improvement", "policy_paths", "competing_update"):
    answers = experiments.Answers(
        pareto_mask, chebyshev, expected_improvement, policy_paths, competing_update
    )
    valleys = experiments.compare(VALLEYS, answers, seeds=range(20))
    draw.search_paths(experiments.snapshots(valleys, run=0))

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# Not necessarily. The policies never see the true cost on the left. They climb the EI in the middle,
# which may lead them over a ridge into unknown country. Each looks for a peak near its own start,
# and the contest picks the highest that they find. Now and then one overshoots, or follows EI to the border,
# where the clip stops it. Move the slider to see the peaks shrink as the evaluations gather.
#
# </details>
#
# One run proves little. Here are all twenty.

# %%
if ready("pareto_mask", "chebyshev", "expected_improvement", "policy_paths", "competing_update"):
    draw.lowest_costs(experiments.lowest_costs(valleys))

# %% [markdown]
# The surrogate pays. With either method, the typical run ends at the very bottom of the deepest valley. Random search
# does not come close, and often misses that valley altogether. Between ARS and ParEGO, the clouds of dots overlap.
#
# ### Counter-example: one spread for all
#
# A colleague's update computes `np.std([returns_plus, returns_minus])`, which is right for one policy.
# With four, it raises no error, and the search still proposes a design every time. We replay one contest from
# each run with that line. Each dot is a policy. Further left are those whose returns spread less, in the first
# iteration, than the others' in their contest.
#
# **Predict.** What has gone wrong, and which policies suffer?

# %%
if ready("pareto_mask", "chebyshev", "expected_improvement", "policy_paths", "competing_update"):
    draw.shared_spread(experiments.shared_spread(answers, valleys))

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# Within one contest, the spreads differ by orders of magnitude: one policy starts beside a peak of EI,
# another far out on the plain. With its own $\sigma_R$, a policy follows even the faintest slope. With a
# shared one, the loudest policy sets the scale, and the quietest hardly leave their starts.
#
# </details>
#
# ## 6. Searching for small networks
#
# Back to the digits, with four settings and two costs. Each run may train 30 networks, of which the
# first 6 are the Latin hypercube. On each of 12 seeds, all three methods share those 6, so we can
# compare them seed by seed. This cell trains nearly a thousand networks, and takes a few seconds.
#
# **Predict.** Rank the three methods by their final hypervolume. Will 12 seeds be enough to tell?

# %%
if ready("pareto_mask", "hypervolume", "chebyshev", "expected_improvement", "policy_paths", "competing_update"):
    answers = experiments.Answers(
        pareto_mask, chebyshev, expected_improvement, policy_paths, competing_update
    )
    networks = experiments.compare(NETWORKS, answers, seeds=range(12))
    draw.hypervolumes(experiments.hypervolumes(hypervolume, networks))

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# Both surrogate methods lead random search on average. Between ARS and ParEGO **we find no winner**:
# the interval for their difference contains 0, and single runs vary far more than the methods do.
#
# So here the gain comes from having a surrogate, and how we search it matters much less. But twelve seeds
# are few. Try `range(12, 24)`, and see which of your conclusions survive.
#
# </details>
#
# What did all that training buy? We pool every network, and take the front, with and without the device's limits.
# Then we try its members on test images, which played no part in any search.

# %%
if ready("pareto_mask", "hypervolume", "chebyshev", "expected_improvement", "policy_paths", "competing_update"):
    pool = experiments.best_networks(pareto_mask, networks)
    draw.best_networks(pool)

# %% [markdown]
# The first few hundred parameters buy most of the accuracy, and the last few per cent cost several times as many.
# The limits cost nothing while the networks are tiny. Then the feasible front falls behind, and ends at two or
# three times the validation error of the free one. Our searches knew nothing of the limits, and one that did could spend its whole budget within them.
#
# An engineer can now read off the best network for the device at hand. Which error should she quote? Notebook 3
# warned that winners are partly lucky. But the two sets of images might also just differ in difficulty. To tell these
# apart, we swap their roles, and choose a front on the test images.

# %%
if ready("pareto_mask", "hypervolume", "chebyshev", "expected_improvement", "policy_paths", "competing_update"):
    draw.luck_of_the_front(pool)

# %% [markdown]
# Both are at work. The middle row is below 1, so the test images are a little easier for everyone. If that were
# all, the two fronts would have the same ratio. They do not: each looks better on the images that chose it. Quote the error on images that played no part in the choice.
#
# ### Ours and the paper's
#
# Deutel and colleagues report that their method consistently beats existing multi-objective Bayesian
# optimisers. Our experiment borrows the idea, and is no reproduction.
#
# | | the paper | here |
# |---|---|---|
# | networks | ResNet-18 and MobileNetV3, with pruning and quantisation | one hidden layer, four settings |
# | costs | accuracy, memory and computation, within a device's limits | error and size |
# | budget | 150 evaluations, 5 seeds | 30 evaluations, 12 seeds |
#
# The linear policies, their return and their starts are our own choices, and we tuned $\alpha$ and $\nu$
# (both 0.05) on other seeds. We use a single Gaussian process, and fix its length scale instead of
# fitting it. Our ParEGO is simplified too: the original searches EI with an evolutionary algorithm.

# %% [markdown]
# ### Question · Does this refute the paper? (2 points)
#
# A colleague reads the 95% intervals for the final hypervolume, and says: "So ARS is no better than ParEGO, and the paper
# is wrong." Give one statistical reason and one reason from the set-up why that does not follow.
# Which experiment would you run next?

# %% [markdown] answer="refuting_the_paper"
# **Model answer.** An interval that contains 0 shows that we cannot tell the methods apart, not that
# they are equal. It also contains modest gains for either of them. Halving its
# width takes about four times as many seeds.
#
# And our problem is not theirs. The two methods differ only in how they search EI. With four settings,
# 516 random candidates may well be enough, which would leave a cleverer search little to add. With dozens of
# settings, random candidates hardly ever land near a good design, while the policies start at one.
#
# Next I would raise the number of settings, for instance with a pruning rate for each layer of a deeper
# network. I would keep both budgets equal, fix the number of seeds beforehand, and add a rival that also
# searches locally from good designs, to learn whether any gain comes from ARS or merely from its starts.

# %% [markdown] rubric
# - `statistics` (+1): An interval that holds 0 does not show that the methods are equal.
#   > Right: failing to find a difference does not show that there is none.
# - `setup` (+0.5): The problem differs from the paper's, for instance in having few settings.
#   > Right: this problem gives a cleverer search little to do.
# - `experiment` (+0.5): A next experiment that addresses one of the two reasons.
#   > Your next experiment would tell us something new.
# - `equal` (0): Agrees that the methods are shown to be equal.
#   > Look at the ends of the interval. Which differences has it ruled out?
# - `vague` (0): Says only that more tests are needed.
#   > Say what you would change, what you would keep equal, and which result would change your mind.

# %% [markdown]
# ## Challenge
#
# Now the rippled bowl has eight settings, and on each of 20 fixed seeds its lowest point is somewhere else. You have 60
# evaluations, of which the first 8 are a Latin hypercube. Write `propose`, which sees the designs and costs so far and
# returns the next design. The score is the mean of the lowest costs found. **Get below 2.**
#
# The starting entry takes the highest EI of 516 random candidates. You may use anything that looks only at the
# arguments. How far does `contest` get you? Does the formula of the bowl suggest something better?

# %%
if ready("expected_improvement"):

    def propose(designs, costs, rng):
        surrogate = GaussianProcess(HIDDEN_VALLEYS, designs, costs)
        candidates = rng.random((516, 8))
        promise = expected_improvement(*surrogate.predict(candidates), costs.min())
        return candidates[np.argmax(promise)]

    challenge(experiments.hidden_valley_score(propose), to_beat=2, what="mean lowest cost", lower_is_better=True)

# %% [markdown]
# ## Recap
#
# - With several costs, the answer is a Pareto front, and hypervolume measures it.
# - Under constraints, drop the infeasible designs first, and then take the front.
# - Chebyshev scalarisation reaches parts of a front that no weighted sum can.
# - Expected improvement values both a low prediction and an uncertain one.
# - A surrogate turns a few expensive evaluations into many cheap episodes. ARS can search it without
#   gradients, and each policy's own $\sigma_R$ copes with returns of any scale.
# - Compare methods at equal budgets, include random search, and give an interval with every ranking.
#
# ## Further reading
#
# - Deutel, Kontes, Mutschler and Teich (2025), [*Combining multi-objective Bayesian optimization with
#   reinforcement learning for TinyML*](https://arxiv.org/abs/2305.14109), ACM Transactions on
#   Evolutionary Learning and Optimization 5(3).
# - Knowles (2006), *ParEGO: a hybrid algorithm with on-line landscape approximation for expensive
#   multiobjective optimization problems*, IEEE Transactions on Evolutionary Computation 10(1).
# - Mania, Guy and Recht (2018), [*Simple random search provides a competitive approach to reinforcement
#   learning*](https://arxiv.org/abs/1803.07055).
# - The digits are Alpaydin and Kaynak's *Optical Recognition of Handwritten Digits*, from the UCI Machine
#   Learning Repository, as shipped with scikit-learn.

# %% [markdown]
# <details><summary>If you have the slides</summary>
#
# - They cite Deutel and colleagues by the paper's earlier title, *Augmented random search for multi-objective
#   Bayesian optimization of neural networks*. The paper's budget in our table is the one in their figure.
# - Their synthetic case also has its minimum at $(15, 5)$, 5 initial evaluations and 40 in all. They give no formula,
#   so the rippled bowl is our own.
#
# </details>
