# %% [markdown]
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
# - Write a stochastic ascent loop, and train a policy that has no derivative.
# - Learn a gait with Kohl and Stone's method.
#
# **Before you start.** You need partial derivatives, Taylor's theorem and variances. Notebook 1
# explains policies and how the checks work, but none of its answers is needed here.
#
# **Time.** About 2 hours.

# %%
import numpy as np

from rlutils import check, ready
from rlutils.experiments import fdsa as experiments
from rlutils.plots import fdsa as draw

# %% [markdown]
# ## 1. A slope from two scores
#
# A policy has $n$ parameters $\theta$, and we want to maximise its expected return
# $J(\theta) = \mathbb{E}[G(\tau)]$, where $G(\tau)$ is the return of an episode's trajectory $\tau$.
# Gradient ascent takes small steps uphill, scaled by a step size $\alpha$:
#
# $$
# \theta \leftarrow \theta + \alpha \, \nabla J(\theta).
# $$
#
# > **If you have seen the lecture slides:** they write this step with $\nabla G$. The return of a
# > given trajectory does not depend on $\theta$; its *expectation* does, so read $\nabla \mathbb{E}[G]$.
#
# In this notebook $J$ is a black box: parameters go in, and a score comes out. So nudge one
# parameter, and see how the score responds. With $u_i$ the $i$-th unit vector, the **forward
# difference** is
#
# $$
# \hat g_i = \frac{J(\theta + \varepsilon u_i) - J(\theta)}{\varepsilon}.
# $$
#
# Our test bed is notebook 1's short corridor, in which every step costs 1 and the agent chooses
# "right" with probability $1 / (1 + e^{-\theta})$. Its objective happens to have a closed form, which
# lets us mark our estimates:
#
# $$
# J(\theta) = -6 - 4 e^{-\theta} - 2 e^{\theta}, \qquad J'(0) = 2.
# $$
#
# With $\varepsilon = 0.1$, the forward difference at 0 is $(-11.83 + 12) / 0.1 = 1.7$.

# %% [markdown]
# ### Exercise 1 · `forward_difference` (2 points, easy, 8 minutes)
#
# `objective` takes one vector of shape `(n,)` and returns a number. Return $\hat g$ at `theta`, shape
# `(n,)`, from **at most $n + 1$ evaluations**: each will soon cost whole episodes. As in every
# exercise, `theta` may hold integers, and you must not change it.
#
# <details><summary>Hint 1</summary>
#
# One of the two terms is the same for every $i$.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# The rows of `np.eye(n)` are the unit vectors. Adding a multiple of one to `theta` makes a new array
# of floats, whereas a copy of an integer `theta` would round your nudge away.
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
# explains the missing 0.3. Subtract the two expansions from each other, and the $J''$ terms cancel.
# That is the **central difference**:
#
# $$
# \hat g_i = \frac{J(\theta + \varepsilon u_i) - J(\theta - \varepsilon u_i)}{2 \varepsilon} = J' + \tfrac16 \varepsilon^2 J''' + \dots
# $$
#
# With the same $\varepsilon = 0.1$, it gives 2.003. The error that comes from $\varepsilon$ not being
# zero is the estimate's **bias**.
#
# > **If you have seen the lecture slides:** they define the forward difference, and then speak of two
# > returns $R^+$ and $R^-$. Those are the two evaluations of the central difference.

# %% [markdown]
# ### Exercise 2 · `central_difference` (2 points, easy, 5 minutes)
#
# The arguments are as before. Return the central estimate, shape `(n,)`, from the points
# $\theta \pm \varepsilon u_i$ and **at most $2n$ evaluations**.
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
# **Predict.** Can a large $\varepsilon$ make either estimate point *downhill*? Can $\varepsilon$ be
# too small, even without noise?

# %%
if ready("forward_difference", "central_difference"):
    estimators = forward_difference, central_difference
    draw.secant_slider(experiments.exact_slopes(*estimators, epsilons=np.arange(1, 16) / 10))
    draw.exact_errors(experiments.exact_slopes(*estimators, epsilons=np.logspace(-15, 0, 31)))

# %% [markdown]
# Beyond $\varepsilon = \log 2$ the forward difference looks so far past the peak that it points
# downhill, while the central secant stays much closer to the tangent's slope. Read the second figure
# from the right: the errors fall like $\varepsilon$ and $\varepsilon^2$, as Taylor promised. Then they rise
# again, because we divide the computer's rounding errors by a tiny number. Rounding is noise of
# about $10^{-15}$. Episodes are far noisier than that.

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
# Noise rules the left of the figure and bias the right. With independent episodes the best
# $\varepsilon$ is surprisingly large, not far below 1, and the forward difference is poor even at its
# best.
#
# Common random numbers help most where $\varepsilon$ is small: the two policies then play most
# episodes identically, and those cancel exactly. The error still grows as $\varepsilon$ shrinks, but
# like $1 / \sqrt\varepsilon$, because now and then one action flips and changes a whole episode. Near
# $\varepsilon = 1$ the two policies share little luck, and the trick gains almost nothing. Draw a new
# seed for each estimate, or you will tune the policy to one run of luck.

# %% [markdown]
# ## 3. Perturb everything at once
#
# With a thousand parameters, one central estimate costs two thousand evaluations. Spall's
# **simultaneous perturbation stochastic approximation** (SPSA) always costs two. Toss a fair coin for
# each parameter to get a direction $\Delta \in \{-1, +1\}^n$, and move them all together:
#
# $$
# \hat g_i = \frac{J(\theta + \varepsilon \Delta) - J(\theta - \varepsilon \Delta)}{2 \varepsilon \, \Delta_i}.
# $$
#
# How can one difference tell us $n$ slopes? With $g = \nabla J(\theta)$, the numerator is about
# $2 \varepsilon \sum_j g_j \Delta_j$, so
#
# $$
# \hat g_i \approx g_i + \sum_{j \ne i} g_j \frac{\Delta_j}{\Delta_i}.
# $$
#
# Each ratio is $+1$ or $-1$ with equal probability, so the cross terms vanish *on average*. For
# $g = (3, 1)$, the estimate is $(4, 4)$ when the coins agree and $(2, -2)$ when they differ. Both are
# wrong, and their mean is right.

# %% [markdown]
# ### Exercise 3 · `spsa_gradient` (3 points, medium, 10 minutes)
#
# Return the SPSA estimate, shape `(n,)`, from **two evaluations**. On every call, draw a new $\Delta$
# from `rng`, a NumPy `Generator`. Its entries are independent, and $-1$ or $+1$ with equal
# probability. Any method of `rng` will do, but not `np.random`: the same seed must give the same
# directions. You may evaluate the two points in either order.
#
# <details><summary>Hint 1</summary>
#
# The numerator is a single number. All that differs between the entries is a sign.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# `rng.choice` draws from a list of values, and takes a `size`. Draw once, and use that same direction
# in both points and in the denominator.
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
# Without noise, SPSA is the dearer: $n$ unknown slopes take on the order of $n$ evaluations, however
# you arrange them. With noise, the cost of central differences grows like $n^2$, and that of SPSA
# only like $n$. Every SPSA evaluation helps to average the noise out of *every* entry, where a
# central evaluation serves just one. A plane flatters SPSA, though: its points lie $\sqrt n$ times as
# far from $\theta$, which on a curved $J$ can mean more bias.
#
# ### A counter-example: why coins?
#
# A Gaussian direction looks just as natural. It is symmetric too, so surely the cross terms cancel?
# Take $g = (3, 1)$ again, so that $\hat g_1 = 3 + \Delta_2 / \Delta_1$, and average more and more
# estimates.

# %%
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
# perturbation $\varepsilon = c_k$, and take a step of size $\alpha = a_k$:
#
# $$
# \theta_{k+1} = \theta_k + a_k \, \hat g(\theta_k, c_k).
# $$
#
# With one coordinate perturbed at a time, this is **finite-difference stochastic approximation**
# (FDSA). Proofs of convergence ask the **gains** $a_k$ and $c_k$ to shrink, but not too fast:
#
# | condition | so that |
# |---|---|
# | $c_k \to 0$ | the bias vanishes |
# | $\sum_k a_k = \infty$ | we can travel any distance |
# | $\sum_k (a_k / c_k)^2 < \infty$ | the noise in all the steps adds up to something finite |
#
# Spall recommends gains that shrink about as slowly as the theory allows:
#
# $$
# a_k = \frac{a}{(A + k + 1)^{0.602}}, \qquad c_k = \frac{c}{(k + 1)^{0.101}}.
# $$
#
# Here $(a_k / c_k)^2$ falls like $k^{-1.002}$, so its sum is finite, just. The **stability constant**
# $A$, up to about a tenth of the iterations, tames the first steps. The constants $a$ and $c$ set the
# two scales, and a first guess for $c$ is the noise's standard deviation.

# %% [markdown]
# ### Exercise 4 · `spall_gains` (2 points, easy, 5 minutes)
#
# Return the pair `(step_sizes, epsilons)`: two arrays of shape `(iterations,)` that hold $a_k$ and
# $c_k$ for $k = 0, \dots,$ `iterations` $- 1$. `stability` is $A \ge 0$.
#
# <details><summary>Hint 1</summary>
#
# With $A = 0$, the first gains are exactly $a$ and $c$. Only one sequence involves $A$.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Make $k$ an array with `np.arange`, and you need no loop. Python's power is `**`, not `^`.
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
# Write the loop. `estimate(theta, epsilon)` returns a gradient estimate with the shape of `theta`;
# the experiments will build it from your estimators. `theta` is $\theta_0$, and may have any shape.
# `step_sizes` and `epsilons` hold $K \ge 1$ gains each. Call `estimate` **once per step**, and return
# the path $\theta_0, \dots, \theta_K$, shape `(K + 1, *theta.shape)`.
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
# We climb the corridor's $J$ from $\theta = -1.5$, with noise of $\sigma = 1$ added to each
# evaluation. All three schedules begin with the same gains.
#
# **Predict.** Which of the table's conditions does each rival break, and how will that show?

# %%
if ready("central_difference", "spall_gains", "stochastic_ascent"):
    step_sizes, epsilons = experiments.schedule(spall_gains, 1000, a=0.1, c=1.0, stability=3)
    schedules = {
        "Spall's gains": (step_sizes, epsilons),
        "constant gains": (np.full(1000, step_sizes[0]), np.full(1000, epsilons[0])),
        "steps that shrink like 1/k²": (step_sizes[0] / np.arange(1, 1001) ** 2, epsilons),
    }
    draw.schedules(experiments.compare_schedules(stochastic_ascent, central_difference, schedules))

# %% [markdown]
# Constant gains break the first and third conditions. They arrive first, and then jitter around the
# peak at a level that never falls. Steps that shrink like $1/k^2$ break the second, and stall on the
# slope. Spall's gains keep improving, though slowly: accuracy is expensive when every evaluation is
# noisy.

# %% [markdown]
# ## 5. A policy with no derivative
#
# In CartPole, the agent pushes a cart left or right to balance a pole, and earns 1 a step for up to
# 500 steps. The state $s$ holds the cart's position and velocity, and the pole's angle and angular
# velocity. Our policy is a bare `if`:
#
# $$
# \text{push right if } \theta \cdot s > 0, \text{ and otherwise left.}
# $$
#
# Its derivative with respect to $\theta$ is zero or undefined everywhere. Here is the return of
# $\theta = (0, 0, 1, w)$ as $w$ varies.

# %%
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
# does: give more weight to the angular velocity. So we train with $c = 1$, from random weights, with
# five episodes an evaluation and common random numbers within each estimate.
#
# **Predict.** On the same budget of episodes, SPSA takes four steps for each step of FDSA. Will they
# be too rough to help?

# %%
if ready("central_difference", "spsa_gradient", "spall_gains", "stochastic_ascent"):
    curves = experiments.learn_cartpole(stochastic_ascent, spall_gains, central_difference, spsa_gradient)
    draw.cartpole(curves)

# %% [markdown]
# With either estimator, most runs balance the pole within a few hundred episodes. With only four
# parameters there is little to choose between them: more steps make up for rougher ones. Neither ever
# looked inside the policy, which could as well have been a decision tree or a hand-written controller.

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
#
# Central differences would need 24 trials a step. Kohl and Stone's method takes any number $t$ of
# trials, and we use 15:
#
# 1. In each trial, move **every** parameter $i$ by $-\varepsilon_i$, $0$ or $+\varepsilon_i$ at random.
# 2. For each parameter, sort the $t$ scores into those three groups, with means $m_i^-$, $m_i^0$ and $m_i^+$.
# 3. Set an adjustment $d_i$, and take a step of fixed length $\eta$ along $d$:
#
# $$
# d_i = \begin{cases} 0 & \text{if } m_i^0 > m_i^- \text{ and } m_i^0 > m_i^+, \\ m_i^+ - m_i^- & \text{otherwise,} \end{cases} \qquad \text{step} = \eta \, \frac{d}{\lVert d \rVert}.
# $$
#
# Means of $(210, 220, 240)$ give $d_i = 30$. Means of $(210, 250, 240)$ give 0, since that parameter
# seems best where it is. If $d = (30, 0, -40)$ and $\eta = 2$, the step is $(1.2, 0, -1.6)$. We measure
# the step in units of each parameter's own $\varepsilon_i$, which makes millimetres and seconds
# comparable.
#
# > **If you have seen the lecture slides:** they present this experiment as FDSA. The method perturbs all the
# > parameters at once and reuses every trial for each of them, so it is a closer relative of SPSA.

# %% [markdown]
# ### Exercise 6 · `kohl_stone_step` (4 points, hard, 20 minutes)
#
# `signs` has shape `(t, n)`, and `signs[j, i]` in $\{-1, 0, 1\}$ says how trial `j` moved parameter
# `i`. `scores` has shape `(t,)`. Return the step, shape `(n,)`, with Euclidean length `step_size`.
#
# - The zero group must be *strictly* better than both others to make $d_i = 0$.
# - If any of a parameter's three groups is empty, $d_i = 0$.
# - If all of $d$ is zero, return zeros.
#
# <details><summary>Hint 1</summary>
#
# Treat one column of `signs` at a time. Scale only at the end, when all of $d$ is known.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Comparing a column with a sign gives a mask that picks one group out of `scores`. Check the groups'
# sizes before you take their means, and `np.linalg.norm` before you divide by it.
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
    draw.three_groups(experiments.learn_gait(kohl_stone_step, seed=0, iterations=1))

# %% [markdown]
# Find a row in which the zero group wins, and see that your step leaves that parameter alone. With
# about five trials a group, and eleven other parameters moving too, some entries will have the wrong
# sign. The step only has to point uphill on average.
#
# **Predict.** Which two parameters must change for the robot to go much faster? The next cell trains
# five robots, each for 20 iterations with $\eta = 2$, and takes several seconds.

# %%
if ready("kohl_stone_step"):
    runs = [experiments.learn_gait(kohl_stone_step, seed) for seed in range(5)]
    draw.gait_learning(runs)
    draw.before_and_after(runs)

# %% [markdown]
# The typical robot doubles its speed in about eight iterations, and more than trebles it in 300 trials,
# or a quarter of an hour of simulated walking. The animation shows the median run.
# Its strides are longer and quicker, which you may have guessed; the
# method found that out from a stopwatch alone, and adjusted the other ten parameters on the way.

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
# - These methods need only scores, so the policy can be any program.
# - They also need many episodes, because each is reduced to a single number.
#
# Notebook 3 turns random directions into a method that trains much larger robots.
#
# ## Further reading
#
# - J. Kiefer and J. Wolfowitz, "Stochastic estimation of the maximum of a regression function",
#   *Annals of Mathematical Statistics*, 1952: the origin of FDSA.
# - J. Spall, "Implementation of the simultaneous perturbation algorithm for stochastic optimization",
#   *IEEE Transactions on Aerospace and Electronic Systems*, 1998: SPSA and its gains.
# - N. Kohl and P. Stone, "Policy gradient reinforcement learning for fast quadrupedal locomotion",
#   ICRA 2004.
