# %% [markdown] summary="Nudge the parameters, watch the return, and teach a quadruped to trot."
# # 2 · Finite differences
#
# A robot dog walks, and a stopwatch tells you how fast. You have twelve knobs to turn, no equations
# for the robot, and a stopwatch that never gives the same reading twice. Which way should you turn
# the knobs? You will estimate gradients from nothing but scores, find out what noise does to them,
# and more than double a simulated robot's speed.
#
# **Goals.**
#
# - Estimate a gradient by forward differences, central differences and SPSA, and count the cost.
# - Choose the size of a perturbation when evaluations are noisy.
# - Write a stochastic ascent loop, and see the ways in which it can miss the best policy.
# - Train a policy that has no derivative.
# - Learn a gait with Kohl and Stone's method.
#
# **Before you start.** Notebooks 0 and 1 explain policies, returns and how the checks work, but none
# of their answers is needed here. You also need partial derivatives, Taylor's theorem and variances.
#
# **Time.** About 2½ hours, and the challenge.

# %%
import numpy as np

from rlutils import challenge, check, ready
from rlutils.experiments import fdsa as experiments
from rlutils.plots import fdsa as draw
from rlutils.plots import robots, scenes
from rlutils.rollouts import rollout
from rlutils.worlds import quadruped

# %% [markdown]
# ## 1. A slope from two scores
#
# A policy has $n$ parameters $\theta$, and we want to maximise its expected return
# $J(\theta) = \mathbb{E}[G(\tau)]$, where $G(\tau)$ is an episode's return. Its **trajectory** $\tau$ is the
# list of its states and actions.
# Gradient ascent takes small steps uphill, scaled by a step size $\alpha$:
#
# $$
# \theta \leftarrow \theta + \alpha \, \nabla J(\theta).
# $$
#
# In this notebook $J$ is a black box: parameters go in, and a score comes out. Our test bed is
# notebook 1's short corridor, in which every step costs 1.

# %%
if ready():
    scenes.world("rlutils/ShortCorridor-v0")

# %% [markdown]
# The agent chooses "right" with probability $1 / (1 + e^{-\theta})$. Its objective happens to have a
# closed form, which lets us mark our estimates:
#
# $$
# J(\theta) = -6 - 4 e^{-\theta} - 2 e^{\theta}, \qquad J'(0) = 2.
# $$
#
# Now forget that formula, and ask the box. At $\theta = 0$ it says −12. Nudge $\theta$ forwards by
# $\varepsilon = 0.1$, and it says −11.83. So the slope is about 1.7. That is a **forward difference**.
# (This $\varepsilon$ is a distance, and has nothing to do with ε-greedy.)

# %% [markdown]
# ### Exercise 1 · `forward_difference` (2 points, easy, 8 minutes)
#
# Work out how to do the same for $n$ parameters. Entry $i$ of your estimate $\hat g$ is the slope
# that you see when parameter $i$ alone moves forwards by `epsilon`.
#
# `objective` takes one vector of shape `(n,)` and returns a number. Return $\hat g$ at `theta`, shape
# `(n,)`, from **at most $n + 1$ evaluations**: each will soon cost whole episodes. As in every
# exercise, `theta` may hold integers, and you must not change it. For $J = \theta_1^2 \, \theta_2$ at
# $(1, 2)$, with $\varepsilon = 0.5$, the result is `[5, 1]`.
#
# <details><summary>Hint 1</summary>
#
# Each slope compares two scores. One of them is the same for every $i$.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# The rows of `np.eye(n)` are the unit vectors. Adding a multiple of one to `theta` makes a new array
# of floats, whereas a copy of an integer `theta` would round your nudge away.
#
# </details>
#
# <details><summary>Hint 3</summary>
#
# With $u_i$ the $i$-th unit vector, $\hat g_i = \big(J(\theta + \varepsilon u_i) - J(\theta)\big) / \varepsilon$.
#
# </details>

# %%
def forward_difference(objective, theta, epsilon):
    """Estimate the gradient, shape (n,), from at most n + 1 evaluations."""
    ### BEGIN SOLUTION
    here = objective(theta)
    ahead = [objective(theta + nudge) for nudge in epsilon * np.eye(len(theta))]
    return (np.array(ahead) - here) / epsilon
    ### END SOLUTION

# %%
check("forward_difference")

# %% [markdown]
# Why 1.7, and not 2? Expand $J$ along one coordinate, in both directions:
#
# $$
# J(\theta \pm \varepsilon) = J \pm \varepsilon J' + \tfrac12 \varepsilon^2 J'' \pm \tfrac16 \varepsilon^3 J''' + \dots
# $$
#
# The forward difference is $J' + \tfrac12 \varepsilon J'' + \dots$, and here $J''(0) = -6$, which
# explains the missing 0.3. The error that comes from $\varepsilon$ not being zero is the estimate's
# **bias**. A look backwards as well as forwards removes most of it.

# %% [markdown]
# ### Exercise 2 · `central_difference` (2 points, easy, 5 minutes)
#
# Combine the two expansions above into an estimate of $J'$ that has no $J''$ term. That is the
# **central difference**. Use it for each parameter in turn, moving that one alone by $\pm\varepsilon$.
#
# The arguments are as before. Return the estimate, shape `(n,)`, from **at most $2n$ evaluations**.
# For $J = \theta_1^2 \, \theta_2$ at $(1, 2)$, with $\varepsilon = 0.5$, the result is `[4, 1]`.
#
# <details><summary>Hint 1</summary>
#
# How far apart are the two points? $J(\theta)$ itself is not needed.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Build both points afresh from `theta`, for each $i$. Python reads `x / 2 * epsilon` from left to
# right, so a denominator needs brackets.
#
# </details>
#
# <details><summary>Hint 3</summary>
#
# $\hat g_i = \big(J(\theta + \varepsilon u_i) - J(\theta - \varepsilon u_i)\big) / (2\varepsilon)$.
#
# </details>

# %%
def central_difference(objective, theta, epsilon):
    """Estimate the gradient, shape (n,), from at most 2n evaluations."""
    ### BEGIN SOLUTION
    nudges = epsilon * np.eye(len(theta))
    rises = [objective(theta + nudge) - objective(theta - nudge) for nudge in nudges]
    return np.array(rises) / (2 * epsilon)
    ### END SOLUTION

# %%
check("central_difference")

# %% [markdown]
# What is left of the bias is $\tfrac16 \varepsilon^2 J'''$. On the corridor, $\varepsilon = 0.1$ now gives 2.003.
#
# **Predict.** Can a large $\varepsilon$ make either estimate point *downhill*? Can $\varepsilon$ be
# too small, even without noise?

# %%
if ready("forward_difference", "central_difference"):
    estimators = forward_difference, central_difference
    draw.secant_slider(experiments.exact_slopes(*estimators, epsilons=np.arange(1, 16) / 10))
    draw.exact_errors(experiments.exact_slopes(*estimators, epsilons=np.logspace(-15, 0, 31)))

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# Beyond $\varepsilon = \log 2$ the forward difference looks so far past the peak that it points
# downhill, while the central secant stays much closer to the tangent's slope.
#
# Read the second figure from the right: the errors fall like $\varepsilon$ and $\varepsilon^2$, as
# Taylor promised. Then they rise again, because we divide the computer's rounding errors by a tiny
# number. The third curve checks that. It keeps 7 digits of each score in place of 16, and turns
# upwards much sooner.
#
# </details>
#
# The computer's rounding puts noise of about $10^{-15}$ on each of these scores. Episodes are far noisier than that.

# %% [markdown]
# ## 2. Noise
#
# In practice an evaluation is the mean return of some episodes, and is off by noise with a standard
# deviation $\sigma$. Two independent evaluations differ by noise of variance $2\sigma^2$, so the
# central difference has a mean square error of about
#
# $$
# \underbrace{\left(\tfrac16 \varepsilon^2 J'''\right)^2}_{\text{bias}^2} + \underbrace{\frac{\sigma^2}{2 \varepsilon^2}}_{\text{variance}}.
# $$
#
# A thousand corridor episodes give $\sigma \approx 0.3$. At $\varepsilon = 0.01$, that is an error
# of about 20 on a slope of 2.
#
# A simulator offers a trick: give both evaluations the **same seed**. Luck that they share then
# cancels, since
#
# $$
# \operatorname{Var}(X - Y) = \operatorname{Var} X + \operatorname{Var} Y - 2 \operatorname{Cov}(X, Y).
# $$
#
# This is the method of **common random numbers**. It changes neither evaluation's mean, and so adds
# no bias.
#
# **Predict.** With a thousand episodes an evaluation, is the best $\varepsilon$ nearest to 0.01, 0.1
# or 1?

# %%
if ready("forward_difference", "central_difference"):
    draw.noisy_errors(experiments.errors_under_noise(forward_difference, central_difference))

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# Nearest to 1, which is surprisingly large. The pale line is the central difference without noise.
# On the right it accounts for all the error, which is therefore bias. On the left it accounts for
# none. The forward difference is poor even at its best.
#
# Common random numbers help most where $\varepsilon$ is small. The right panel shows why: the two
# policies then play most episodes identically, and those cancel exactly. Still, now and then one
# action flips and changes a whole episode. For a small $\varepsilon$, the share of such episodes
# is proportional to $\varepsilon$, so the error grows like $1 / \sqrt\varepsilon$ in place of $1 / \varepsilon$. Near
# $\varepsilon = 1$ most pairs differ, and the trick gains almost nothing.
#
# </details>

# %% [markdown]
# ### Bug hunt · `paired_rise` (practice, 10 minutes)
#
# A colleague has written common random numbers by hand. `play(theta, rng)` plays one episode, takes
# all its luck from the NumPy generator `rng`, and gives the return. For each of the `seeds`, the
# policies `ahead` and `behind` should play one episode each, on the luck of
# `np.random.default_rng(seed)`. The result is the mean lead of `ahead` over `behind`.
#
# The code runs, and is right on average. But it is just as noisy as with no pairing at all. Run the
# experiment below to see that, and then repair the function.
#
# ```python
# def paired_rise(play, ahead, behind, seeds):
#     """Return the mean of (return of `ahead` − return of `behind`), with one pair for each seed."""
#     rises = []
#     for seed in seeds:
#         rng = np.random.default_rng(seed)  # Both policies get the same luck.
#         rises.append(play(ahead, rng) - play(behind, rng))
#     return np.mean(rises)
# ```
#
# <details><summary>Hint 1</summary>
#
# Try it with `ahead` equal to `behind`. What should every rise be then?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Make a generator, and print `rng.random()` twice.
#
# </details>

# %%
def paired_rise(play, ahead, behind, seeds):
    """Return the mean of (return of `ahead` − return of `behind`), with one pair for each seed."""
    ### BEGIN SOLUTION
    rises = []
    for seed in seeds:
        luck, same_luck = np.random.default_rng(seed), np.random.default_rng(seed)
        rises.append(play(ahead, luck) - play(behind, same_luck))
    return np.mean(rises)
    ### END SOLUTION

# %%
check("paired_rise")

# %%
if ready("paired_rise"):
    draw.paired_slopes(experiments.paired_slopes(paired_rise))

# %% [markdown]
# <details><summary>What was the bug?</summary>
#
# A generator moves on with every draw. The second episode carried on from where the first had
# stopped, so the two shared a generator and no luck. Each needs a generator of its own, started from
# the same seed. That cuts the spread of these estimates to about a third, at no cost in episodes.
#
# </details>

# %% [markdown]
# ## 3. Perturb everything at once
#
# With a thousand parameters, one central estimate costs two thousand evaluations. Spall's
# **simultaneous perturbation stochastic approximation** (SPSA) always costs two. Toss a fair coin for
# each parameter to get a direction $\Delta \in \{-1, +1\}^n$. Move them all together, to
# $\theta + \varepsilon \Delta$ and to $\theta - \varepsilon \Delta$, and compare the two scores.
#
# Which parameter made the difference? We cannot tell. So each one takes *all* the credit, as if it
# alone had moved.

# %% [markdown]
# ### Exercise 3 · `spsa_gradient` (3 points, medium, 10 minutes)
#
# Work out the slope that parameter $i$ would claim, from how far, and which way, it moved between
# the two points. For $J = 3\theta_1 + \theta_2$ and $\Delta = (+1, -1)$, the estimate is `[2, -2]`.
#
# Return that estimate, shape `(n,)`, from **two evaluations**. On every call, draw a new $\Delta$
# from `rng`, a NumPy `Generator`. Its entries are independent, and $-1$ or $+1$ with equal
# probability. Any method of `rng` will do, but not `np.random`: the same seed must give the same
# directions. You may evaluate the two points in either order.
#
# <details><summary>Hint 1</summary>
#
# The rise in the score is a single number. All that differs between the entries is a sign.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# `rng.choice` draws from a list of values, and takes a `size`. Draw once, and use that same direction
# in both points and in the denominator.
#
# </details>
#
# <details><summary>Hint 3</summary>
#
# $\hat g_i = \big(J(\theta + \varepsilon \Delta) - J(\theta - \varepsilon \Delta)\big) / (2 \varepsilon \Delta_i)$.
#
# </details>

# %%
def spsa_gradient(objective, theta, epsilon, rng):
    """Estimate the gradient, shape (n,), from two evaluations along a random ±1 direction."""
    ### BEGIN SOLUTION
    nudge = epsilon * rng.choice([-1, 1], size=len(theta))
    return (objective(theta + nudge) - objective(theta - nudge)) / (2 * nudge)
    ### END SOLUTION

# %%
check("spsa_gradient")

# %% [markdown]
# How can one difference tell us $n$ slopes? For the gradient $g = (3, 1)$, the estimate is $(4, 4)$
# when the coins agree and $(2, -2)$ when they differ. Both are wrong, and their mean is right. In
# general the score rises by about $2 \varepsilon \sum_j g_j \Delta_j$, so
#
# $$
# \hat g_i \approx g_i + \sum_{j \ne i} g_j \frac{\Delta_j}{\Delta_i}.
# $$
#
# Each ratio is $+1$ or $-1$ with equal probability, so the cross terms vanish *on average*.
#
# An SPSA estimate is cheap but rough, so a fair contest asks for the same accuracy from both methods.
# On a plane whose gradient has length 1, and with $\varepsilon = 1$, the mean square error summed over
# the $n$ entries is
#
# $$
# \text{central: } \frac{n \sigma^2}{2}, \qquad \text{SPSA: } (n - 1) + \frac{n \sigma^2}{2}.
# $$
#
# Averaging $m$ estimates divides it by $m$. We measure your estimators' errors, and work out how many
# evaluations it takes to bring the root mean square error down to 0.5.
#
# **Predict.** Which method is cheaper without noise? And with it?

# %%
if ready("central_difference", "spsa_gradient"):
    quiet = experiments.cost_by_dimension(central_difference, spsa_gradient, noise=0)
    noisy = experiments.cost_by_dimension(central_difference, spsa_gradient, noise=2)
    draw.costs([quiet, noisy])

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# Without noise, SPSA is the dearer: $n$ unknown slopes take on the order of $n$ evaluations, however
# you arrange them. With noise, the cost of central differences grows like $n^2$, and that of SPSA
# only like $n$. Every SPSA evaluation helps to average the noise out of *every* entry, where a
# central evaluation serves just one.
#
# </details>
#
# Remember that this was a plane, on which no estimate has a bias. SPSA's points lie $\sqrt n$ times
# as far from $\theta$, so the contest on a curved $J$ may end differently.
#
# ### A counter-example: why coins?
#
# A Gaussian direction looks just as natural. It is symmetric too, so surely the cross terms cancel?
# Take $g = (3, 1)$ again, so that $\hat g_1 = 3 + \Delta_2 / \Delta_1$, and average more and more
# estimates.

# %%
if ready():
    generator, shape = np.random.default_rng(0), (2, 10, 10_000)
    kinds = {"coins": generator.choice([-1, 1], shape), "Gaussian": generator.normal(size=shape)}
    draw.running_means({name: 3 + second / first for name, (first, second) in kinds.items()}, truth=3)

# %% [markdown]
# ### Question · The average that never settles (2 points)
#
# Why does averaging fail with Gaussian directions? Suppose that we *multiply* by $\Delta_i$ where
# SPSA divides. Show that the estimate is then right on average for a linear $J$, with standard
# Gaussian directions too. What does that change for coins?

# %% [markdown] answer="gaussian_directions"
# **Model answer.** A Gaussian $\Delta_1$ is often close to 0, and dividing by it gives enormous
# values: $\mathbb{E}\,|1 / \Delta_1|$ is infinite. The ratio $\Delta_2 / \Delta_1$ has a Cauchy
# distribution, which has no mean, so the law of large numbers does not apply. The average of 10,000
# such ratios is as widely spread as a single one.
#
# Multiplying gives $\hat g_i = \sum_j g_j \Delta_j \Delta_i$. For independent entries with mean 0 and
# variance 1, $\mathbb{E}[\Delta_j \Delta_i]$ is 1 if $j = i$ and 0 otherwise, so
# $\mathbb{E}[\hat g_i] = g_i$, and the variance is finite. For coins nothing changes, because
# $1 / \Delta_i = \Delta_i$. The Gaussian form is the random search of notebook 3.

# %% [markdown] rubric
# - `no_mean` (+1): Dividing by a Gaussian near 0 gives a ratio with no mean, so averages do not
#   converge.
#   > Right: without a mean, the law of large numbers does not apply.
# - `product` (+0.5): Shows that E[Δⱼ Δᵢ] is 1 or 0, so the product is right on average.
#   > Your derivation of the multiplied estimate holds.
# - `coins` (+0.5): For coins nothing changes, since 1/Δ = Δ.
#   > Right: for ±1, dividing and multiplying are the same.
# - `more_samples` (0): Says only that the variance is large, or that more samples would help.
#   > It is worse than a large variance. Check whether the mean of $1/|\Delta|$ exists.
# - `asserted` (0): Asserts that the product is unbiased, with no expectation taken.
#   > Write the estimate as a sum over $j$, and take the expectation of each term.

# %% [markdown]
# ## 4. Climbing on noisy gradients
#
# Now put an estimate to work. At iteration $k = 0, 1, \dots$, estimate the gradient with a
# perturbation $\varepsilon = c_k$, and take a step of gradient ascent with $\alpha = a_k$. With one
# coordinate perturbed at a time, this is **finite-difference stochastic approximation** (FDSA).
#
# Proofs of convergence ask the **gains** $a_k$ and $c_k$ to shrink, but not too fast:
#
# | | condition | so that |
# |---|---|---|
# | 1 | $c_k \to 0$ | the bias vanishes |
# | 2 | $\sum_k a_k = \infty$ | we can travel any distance |
# | 3 | $\sum_k (a_k / c_k)^2 < \infty$ | the noise in all the steps adds up to something finite |
#
# Those three bring us to a peak. To say how *fast*, Spall adds a fourth, under which the bias never
# outlasts the noise. Late in a run, the bias moves
# $\theta$ off the peak in proportion to $c_k^2$, and the noise scatters it in proportion to
# $\sqrt{a_k} / c_k$. **The first of these must shrink at least as fast as the second.**

# %% [markdown]
# ### Exercise 4 · `spall_gains` (2 points, medium, 15 minutes)
#
# Let the step sizes shrink like $k^{-p}$, and the perturbations like $k^{-q}$. Turn the four
# conditions into inequalities for $p$ and $q$. (The sum of $k^{-s}$ is finite exactly when $s > 1$.)
# Spall wants gains that shrink as slowly as possible,
# and takes the **smallest $p$ and $q$ with three decimal places** that meet all four. Find them.
#
# The perturbations start at $c$, and follow their power law along the counts $1, 2, 3, \dots$ The step
# sizes would start at $a$ and do the same, but they skip the first $A$ counts, and so begin at $A + 1$.
# This **stability constant**, `stability` $\ge 0$, leaves out the largest steps. It need not be whole.
#
# Return the pair `(step_sizes, epsilons)`: two arrays of shape `(iterations,)`. To three decimals,
# `spall_gains(2, a=10, c=10, stability=3)` gives `[4.341, 3.795]` and `[10, 9.324]`.
#
# <details><summary>Hint 1</summary>
#
# Write each quantity in the conditions as one
# power of $k$.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# The third condition is $p - q > \tfrac12$, and the fourth is $2q \ge p/2 - q$. Together they put a
# floor under $q$. Mind which inequalities are strict.
#
# </details>
#
# <details><summary>Hint 3</summary>
#
# From $q + \tfrac12 < p \le 6q$ follows $q > 0.1$. So $q = 0.101$, and then $p > 0.601$. For
# $k = 0, 1, \dots$, which `np.arange` gives you,
#
# $$
# a_k = \frac{a}{(A + k + 1)^{0.602}}, \qquad c_k = \frac{c}{(k + 1)^{0.101}}.
# $$
#
# </details>

# %%
def spall_gains(iterations, a, c, stability):
    """Return (step_sizes, epsilons), each of shape (iterations,)."""
    ### BEGIN SOLUTION
    k = np.arange(iterations)
    return a / (stability + k + 1) ** 0.602, c / (k + 1) ** 0.101
    ### END SOLUTION

# %%
check("spall_gains")

# %% [markdown]
# ### Exercise 5 · `stochastic_ascent` (3 points, medium, 10 minutes)
#
# Write the loop of gradient ascent. `estimate(theta, epsilon)` returns a gradient estimate with the shape of `theta`;
# the experiments will build it from your estimators. `theta` is $\theta_0$, and may have any shape.
# `step_sizes` and `epsilons` hold $K \ge 1$ gains each. Call `estimate` **once per step**, and return
# the path $\theta_0, \dots, \theta_K$, shape `(K + 1, *theta.shape)`. If every estimate is 2, then
# $\theta_0 = 1$ and the step sizes 0.5 and 0.25 give the path `[1, 2, 2.5]`.
#
# <details><summary>Hint 1</summary>
#
# Each step estimates the gradient at the *latest* parameters, with that step's own $\varepsilon$. We
# are maximising.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Start a list with `theta`, and `zip` the two sequences of gains. Avoid `+=` on an array that is
# already in the list: every entry would end up as the same array.
#
# </details>
#
# <details><summary>Hint 3</summary>
#
# $\theta_{k+1} = \theta_k + a_k \, \hat g(\theta_k, c_k)$.
#
# </details>

# %%
def stochastic_ascent(estimate, theta, step_sizes, epsilons):
    """Return the parameters at the start and after each step, shape (K + 1, *theta.shape)."""
    ### BEGIN SOLUTION
    path = [theta]
    for step_size, epsilon in zip(step_sizes, epsilons, strict=True):
        theta = theta + step_size * estimate(theta, epsilon)
        path.append(theta)
    return np.array(path)
    ### END SOLUTION

# %%
check("stochastic_ascent")

# %% [markdown]
# Are the conditions needed? We break the table's three, one at a time, on two peaks. One is
# $J = -\cosh\theta$, which is symmetric. The other is $J = \theta - e^\theta$, which has the same top
# and the same curvature there, but is lopsided.

# %%
if ready():
    draw.peaks()

# %% [markdown]
# We climb both from $\theta = -1.5$, with noise of $\sigma = 1$ on each evaluation. Each rival begins
# with Spall's gains, and then changes one of the two sequences.
#
# **Predict.** Which of the table's conditions does each rival break, and how will that show? One of
# them goes unpunished on one of the peaks. Which?

# %%
if ready("central_difference", "spall_gains", "stochastic_ascent"):
    step_sizes, epsilons = experiments.schedule(spall_gains, 600, a=0.5, c=2.0, stability=3)
    schedules = {
        "Spall's gains": (step_sizes, epsilons),
        "ε stays at 2": (step_sizes, np.full(600, epsilons[0])),
        "steps shrink like 1/k²": (step_sizes[0] / np.arange(1, 601) ** 2, epsilons),
        "steps do not shrink": (np.full(600, step_sizes[0]), epsilons),
    }
    draw.schedules(experiments.compare_schedules(stochastic_ascent, central_difference, schedules))

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# **A constant ε** breaks the first condition. The climb stops where its two probes score the same.
# On a symmetric peak that is the top, for every $\varepsilon$, and nothing is lost. (The corridor's
# $J$ is such a peak.) On the lopsided one the probes are level at $\theta = -0.6$, and there the
# runs stay for ever. Spall's gains drift on towards the top as $\varepsilon$ shrinks, though slowly:
# after 600 steps they are still about 0.2 short.
#
# **Steps like $1/k^2$** break the second condition, and stall on the slope. **Constant steps** break
# the third, and never stop jittering.
#
# </details>
#
# In practice, a first guess for $c$ is the noise's standard deviation, and $A$ is up to a tenth of
# the iterations.
#
# ### The top of which hill?
#
# The conditions promise a place where the gradient is zero. They do not promise the best policy.
#
# You throw a ball at two baskets. The near one pays 1, and the far one pays 2. Your policy is your
# aim $\theta$, and the ball lands around it with a standard deviation of 1.

# %%
if ready():
    draw.baskets()

# %% [markdown]
# This time we hand your functions the *exact* $J$, so there is no noise to blame. We climb from nine
# aims with a tiny $\varepsilon$. Then we change only $\varepsilon$, which starts wide and shrinks.
#
# **Predict.** Which starts end at the far basket? Does the more accurate gradient do better?

# %%
if ready("central_difference", "stochastic_ascent"):
    starts, steps = np.linspace(0, 8, 9), np.full(100, 0.5)
    probes = {"ε = 0.01": np.full(100, 0.01), "ε shrinks from 4 to 0.01": np.linspace(4, 0.01, 100)}
    climbs = {
        name: experiments.climb_baskets(stochastic_ascent, central_difference, starts, (steps, epsilons))
        for name, epsilons in probes.items()
    }
    draw.basket_climbs(climbs)

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# With the accurate gradient, the start decides. The four runs that begin left of the valley end at
# the near basket, with half the best reward. That is a **local optimum**: every small change makes
# the policy worse, so more steps cannot help.
#
# A wide probe feels the far basket from across the valley, and eight of the nine reach it. A central
# difference is the *mean* slope between its two points, so it climbs a smoothed $J$. For once, the
# bias is a help.
#
# </details>
#
# Every gradient method in this course can end on the wrong hill. Wide exploration and fresh starts
# improve the odds, and guarantee nothing.

# %% [markdown]
# ## 5. A policy with no derivative
#
# In CartPole, the agent pushes a cart left or right to balance a pole, and earns 1 a step for up to
# 500 steps.

# %%
if ready():
    scenes.world("CartPole-v1")

# %% [markdown]
# The state $s$ holds the cart's position and velocity, and the pole's angle and angular velocity. Our
# policy is a bare `if`:
#
# $$
# \text{push right if } \theta \cdot s > 0, \text{ and otherwise left.}
# $$
#
# Its derivative with respect to $\theta$ is zero or undefined everywhere. Here is the return of
# $\theta = (0, 0, 1, w)$ as $w$ varies.

# %%
if ready():
    draw.staircase(*experiments.cartpole_slice())

# %% [markdown]
# From one starting state the return is a staircase: nothing changes until some action flips. Averaged
# over starting states there is a slope to climb, but a few episodes reveal it only to a perturbation
# that spans many stairs. Here are your central differences at $w = 0.01$. Every evaluation uses the
# same five starting states.

# %%
if ready("central_difference"):
    slopes = experiments.cartpole_slopes(central_difference, [0, 0, 1, 0.01], epsilons=[1e-9, 0.1, 1])
    draw.cartpole_slopes(slopes)

# %% [markdown]
# The "accurate" $\varepsilon = 10^{-9}$ reports that nothing matters. The coarse ones agree on what
# does: give more weight to the angular velocity. So we train with $c = 1$.
#
# Here is the whole algorithm, built from your functions. `rollout` plays episodes quickly, and
# `experiments.pusher` is the `if` above. Change anything you like, and run the cell again.

# %%
def train_cartpole(method, theta, iterations, rng):
    """Return the path of θ, shape (iterations + 1, 4). `method` is "central" or "SPSA"."""

    def estimate(theta, epsilon):
        # Common random numbers: one seed for all of this estimate's evaluations.
        seed = rng.integers(2**63)

        def objective(theta):
            played = rollout("CartPole-v1", experiments.pusher(theta), seed, episodes=5)
            return played.returns.mean()

        if method == "SPSA":
            return spsa_gradient(objective, theta, epsilon, rng)
        return central_difference(objective, theta, epsilon)

    step_sizes, epsilons = spall_gains(iterations, a=0.004, c=1.0, stability=4)
    return stochastic_ascent(estimate, theta, step_sizes, epsilons)


if ready("central_difference", "spsa_gradient", "spall_gains", "stochastic_ascent"):
    path = train_cartpole("central", np.zeros(4), iterations=20, rng=np.random.default_rng(0))
    print("θ =", np.round(path[-1], 2))
    scenes.replay("CartPole-v1", experiments.cartpole_episodes(path))

# %% [markdown]
# One run proves little, so we repeat that function from 150 random starts, with each method.
#
# **Predict.** On the same 800 episodes, SPSA takes four steps for each step of central differences.
# Will they be too rough to help?

# %%
if ready("central_difference", "spsa_gradient", "spall_gains", "stochastic_ascent"):
    draw.cartpole(experiments.cartpole_runs(train_cartpole, {"central": 20, "SPSA": 80}), episodes=800)

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# No. SPSA's steps *are* rougher: the right panel compares the runs step for step, and there central
# differences lead. But SPSA can afford four times as many, and comes out ahead. On the same episodes, about nine
# SPSA runs in ten end up balancing the pole, against three in four.
#
# </details>
#
# Neither method ever looked inside the policy, which could as well have been a decision tree or a
# hand-written controller.

# %% [markdown]
# ## 6. Teaching a robot dog to trot
#
# In robot football, the faster team gets to the ball. In 2004, Nate Kohl and Peter Stone let Sony AIBO
# robots time their own walks across a field. After about three hours, the robots had a faster gait
# than any that people had tuned by hand.
#
# We repeat the experiment **in simulation, on a small MuJoCo robot of our own. It is not the AIBO**,
# and its speeds cannot be compared with theirs. As in their work, diagonal feet move together, and
# each foot follows a half-ellipse, its *locus*: back along the ground, then forwards through the air.
# Twelve parameters set the loci's size and position, the body's height and the timing. A gait's score
# is its speed in one noisy three-second trial.

# %%
if ready():
    robots.draw_locus(quadruped.START_GAIT)

# %% [markdown]
# Central differences would need 24 trials a step. Kohl and Stone's method takes any number $t$ of
# trials, and we use 15. In each trial, it moves **every** parameter $i$ by $-\varepsilon_i$, $0$ or
# $+\varepsilon_i$ at random. Then each parameter sorts the $t$ scores into those three groups, and
# proposes an **adjustment**:
#
# | mean score at $-\varepsilon_i$ | at 0 | at $+\varepsilon_i$ | adjustment |
# |--:|--:|--:|---|
# | 210 | 220 | 240 | 30, the lead of the + group over the − group |
# | 210 | 250 | 240 | 0, since it seems best where it is |
# | 260 | 200 | 220 | −40 |
#
# The step points the same way as the vector of adjustments, but has a fixed length $\eta$. We measure
# it in units of each parameter's own $\varepsilon_i$, which makes millimetres and seconds comparable.

# %% [markdown]
# ### Exercise 6 · `kohl_stone_step` (4 points, hard, 20 minutes)
#
# Turn that recipe into a function. `signs` has shape `(t, n)`, and `signs[j, i]` in $\{-1, 0, 1\}$
# says how trial `j` moved parameter `i`. `scores` has shape `(t,)`. Return the step, shape `(n,)`, with
# Euclidean length `step_size`. For the three parameters in the table and $\eta = 2$, it is
# `[1.2, 0, -1.6]`.
#
# - The zero group's mean must be *strictly* higher than both others to hold a parameter still.
# - If any of a parameter's three groups is empty, its adjustment is 0.
# - If all adjustments are 0, return zeros.
#
# <details><summary>Hint 1</summary>
#
# Treat one column of `signs` at a time. Scale only at the end, when all the adjustments are known.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Comparing a column with a sign gives a mask that picks one group out of `scores`. Check the groups'
# sizes before you take their means, and `np.linalg.norm` before you divide by it.
#
# </details>
#
# <details><summary>Hint 3</summary>
#
# With the groups' means $m_i^-$, $m_i^0$ and $m_i^+$, the step is $\eta \, d / \lVert d \rVert$, where
#
# $$
# d_i = \begin{cases} 0 & \text{if } m_i^0 > \max(m_i^-, m_i^+), \\ m_i^+ - m_i^- & \text{otherwise.} \end{cases}
# $$
#
# </details>

# %%
def kohl_stone_step(signs, scores, step_size):
    """Return the step, shape (n,): of length `step_size`, or all zeros."""
    ### BEGIN SOLUTION
    adjustment = np.zeros(signs.shape[1])
    for i, column in enumerate(signs.T):
        groups = [scores[column == sign] for sign in (-1, 0, 1)]
        if all(len(group) for group in groups):
            minus, zero, plus = (group.mean() for group in groups)
            adjustment[i] = 0 if zero > max(minus, plus) else plus - minus
    length = np.linalg.norm(adjustment)
    return step_size * adjustment / length if length else adjustment
    ### END SOLUTION

# %%
check("kohl_stone_step")

# %% [markdown]
# Here is one iteration from the starting gait, which already walks at nearly 100 mm/s. Every row
# sorts the *same* 15 trials in a different way.

# %%
if ready("kohl_stone_step"):
    signs = np.random.default_rng(0).integers(-1, 2, size=(15, 12))
    speeds = quadruped.walking_speeds(quadruped.START_GAIT + signs * quadruped.EPSILON)
    draw.three_groups(signs, speeds, kohl_stone_step(signs, speeds, step_size=2.0))

# %% [markdown]
# Find a row in which the zero group wins, and see that your step leaves that parameter alone. With
# about five trials a group, and eleven other parameters moving too, some entries will have the wrong
# sign. The step only has to point uphill on average. Now repeat it.
#
# **Predict.** Which two parameters must change for the robot to go much faster? The next cell trains
# five robots, and takes several seconds.

# %%
def learn_gait(seed, iterations=20, trials=15, step_size=2.0):
    """Return the gait at the start and after each iteration, shape (iterations + 1, 12)."""
    rng = np.random.default_rng(seed)
    gait = quadruped.START_GAIT
    path = [gait]
    for _ in range(iterations):
        signs = rng.integers(-1, 2, size=(trials, len(gait)))
        speeds = quadruped.walking_speeds(gait + signs * quadruped.EPSILON, rng)
        step = kohl_stone_step(signs, speeds, step_size)
        gait = gait + step * quadruped.EPSILON  # From units of ε to millimetres and seconds.
        gait = gait.clip(quadruped.LOWEST, quadruped.HIGHEST)
        path.append(gait)
    return np.array(path)


if ready("kohl_stone_step"):
    gaits = np.array([learn_gait(seed) for seed in range(5)])
    speeds = experiments.time_gaits(gaits)
    draw.gait_learning(speeds, experiments.share_the_credit(gaits[:, -1]))
    draw.before_and_after(gaits, speeds)

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# The typical robot doubles its speed in about eight iterations, and more than trebles it in 300 trials,
# or a quarter of an hour of simulated walking. The animation shows the median run's gait, in a trial of its own.
#
# Its strides are longer and quicker. Is that what made it fast? In the right panel we put only some
# of the learnt values into the starting gait. The locus's length and time bring most of the gain,
# and the other ten, without them, bring little. The method found that out from a stopwatch alone.
#
# </details>

# %% [markdown]
# ### Question · From the simulator to the laboratory (2 points)
#
# You are to tune a *real* robot with 50 parameters, and have time for 600 noisy trials. A colleague
# proposes central differences with $\varepsilon = 10^{-6}$ "for accuracy", and common random numbers
# to deal with the noise. Give three objections, and say what you would do.

# %% [markdown] answer="real_robot"
# **Model answer.** First, the noise in an estimate is $\sigma / (\sqrt 2 \, \varepsilon)$, so a tiny
# $\varepsilon$ buries the slope under noise, to remove a bias that was never the main error. Second,
# one estimate costs 100 trials, which leaves just six steps. Third, a real robot has no seed: we can
# run paired trials back to back on the same floor and battery, but cannot replay the slips and sensor
# noise.
#
# I would perturb all the parameters at once, with SPSA (300 steps) or Kohl and Stone's method (40
# steps of 15 trials). I would first repeat one gait a few times to measure $\sigma$, then choose each
# $\varepsilon_i$ so that the perturbations change the speed by more than that.

# %% [markdown] rubric
# - `noise` (+0.5): A tiny ε amplifies the noise.
#   > Right: the noise in the estimate grows like $1/\varepsilon$.
# - `budget` (+0.5): One estimate costs 100 trials, which leaves six steps.
#   > Right: the budget allows only a handful of steps.
# - `no_seed` (+0.5): A real robot has no seed to share.
#   > Right: real noise cannot be replayed.
# - `plan` (+0.5): Perturbs all parameters at once, with ε matched to the noise.
#   > Your plan suits the budget.
# - `rounding` (0): Objects to ε because of floating-point rounding.
#   > Rounding is far smaller than the noise of a trial. Work out what that noise does to the
#   > difference quotient.
# - `forward` (0): Proposes forward differences as the remedy.
#   > That only halves the cost, which still grows with the number of parameters.

# %% [markdown]
# ## Challenge
#
# The batteries are nearly flat. You have four robots, and **60 trials** for each. Worse, their twelve
# knobs are shuffled, some are wired backwards, and the labels have come off. $\theta = 0$ is the
# starting gait, and each knob is measured in its own $\varepsilon_i$.
#
# Write a search that calls `objective(theta)` for a trial, and returns its best $\theta$. Your score
# is the robots' mean speed in fresh trials. **Beat 200 mm/s.** Any method in this notebook is allowed,
# and so is one of your own.

# %%
def my_search(objective, rng):
    theta = np.zeros(12)
    for _ in range(4):
        signs = rng.integers(-1, 2, size=(15, 12))
        speeds = np.array([objective(theta + 1.0 * row) for row in signs])
        theta = theta + kohl_stone_step(signs, speeds, step_size=2.0)
    return theta


if ready("kohl_stone_step"):
    challenge(experiments.gait_challenge(my_search), to_beat=200, what="mean speed in mm/s")

# %% [markdown]
# ## Recap
#
# | method | evaluations a step | bias | suits |
# |---|---|---|---|
# | forward difference | $n + 1$ | order $\varepsilon$ | objectives without noise |
# | central difference | $2n$ | order $\varepsilon^2$ | a few parameters |
# | SPSA | 2 | order $\varepsilon^2$ | many parameters and noisy scores |
# | Kohl and Stone | $t$ | gives a direction only | small batches of costly trials |
#
# - Noise is divided by $\varepsilon$, so the best perturbation is far from tiny. Common random numbers
#   cancel much of the noise.
# - On a lopsided peak, a perturbation that never shrinks leaves you beside the top.
# - Even the exact gradient leads only to a local optimum.
# - These methods need only scores, so the policy can be any program.
#
# Notebook 4 looks inside the policy, and gets the whole gradient from one episode. Notebook 3, an
# elective, turns random directions into a method that trains much larger robots.
#
# ## Further reading
#
# - J. Kiefer and J. Wolfowitz, "Stochastic estimation of the maximum of a regression function",
#   *Annals of Mathematical Statistics*, 1952: the origin of FDSA.
# - J. Spall, "Implementation of the simultaneous perturbation algorithm for stochastic optimization",
#   *IEEE Transactions on Aerospace and Electronic Systems*, 1998: SPSA and its gains.
# - N. Kohl and P. Stone, "Policy gradient reinforcement learning for fast quadrupedal locomotion",
#   ICRA 2004.

# %% [markdown]
# <details><summary>If you have the slides</summary>
#
# - They write the ascent step with $\nabla G$. The return of a given trajectory does not depend on
#   $\theta$. Its *expectation* does, so read $\nabla \mathbb{E}[G]$.
# - They define the forward difference, and then speak of two returns $R^+$ and $R^-$. Those are the
#   two evaluations of the central difference.
# - They present the AIBO experiment as FDSA. The method perturbs all the parameters at once and
#   reuses every trial for each of them, so it is a closer relative of SPSA.
#
# </details>
