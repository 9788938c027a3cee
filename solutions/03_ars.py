# %% [markdown] summary="Three small changes that make random search a serious method." elective_after=2
# # 3 · Augmented random search
#
# Shake a policy's parameters at random, see which shakes helped, and move that way. It sounds too
# naive to control a robot. Yet in 2018 Mania, Guy and Recht showed that this recipe, with three
# small repairs and a *linear* policy, competes with deep reinforcement learning on the standard
# locomotion benchmarks. What do the repairs do, and where is the catch?
#
# **Goals.**
#
# - Write basic random search (BRS), then the three augmentations that make it ARS.
# - Measure what each one buys, and judge a method on 100 seeds rather than on one.
# - Find out how much its settings matter, what more workers buy, and where it is weak.
# - Teach a simulated robot to swim, with your own code.
#
# **Before you start.** This is an elective after notebook 2, whose finite differences it builds on.
# From notebook 0 you need episodes, returns and standard errors.
#
# **Time.** About two and a half hours.

# %%
import numpy as np

from rlutils import challenge, check, plots, ready
from rlutils.ars import Method, sweep
from rlutils.ars.long_runs import train_robot
from rlutils.experiments import ars as experiments
from rlutils.plots import ars as draw
from rlutils.plots import scenes
from rlutils.plots.robots import animate_policy
from rlutils.rollouts import Deterministic

# %% [markdown]
# ## 1. Basic random search
#
# Our policy is a matrix $\theta$ of shape $(A, d)$. In a state $s$ with $d$ coordinates it
# computes the $A$ numbers $\theta s$. With continuous actions, they are the action; with discrete
# ones, the largest wins. The policy never acts at random: all exploration happens in its parameters.
#
# We want to climb $J(\theta)$, the expected return, and all we can do is play episodes. Draw a
# direction $\delta$, shaped like $\theta$, with independent standard normal entries. Play one
# episode with $\theta + \nu\delta$ and one with $\theta - \nu\delta$, and call their returns $R^+$
# and $R^-$.
#
# Say that $R^+ = 5$ and $R^- = 1$. Then $\delta$ seems to point uphill. Had they been 1 and 1.1, it would
# point downhill, but only just. For a small $\nu$, Taylor's theorem puts a number on this:
#
# $$
# \begin{aligned}
# \mathbb{E}[R^+ - R^- \mid \delta] &= J(\theta + \nu\delta) - J(\theta - \nu\delta) \\
# &\approx 2\nu \sum_j \delta_j \, \partial_j J(\theta).
# \end{aligned}
# $$
#
# So two episodes measure one mixture of all the partial derivatives. How do we unmix them?

# %% [markdown]
# ### Exercise 1 · `brs_update` (2 points, easy, 10 minutes)
#
# Multiply the equation above by one entry $\delta_i$, and average over random directions. What is
# left? Use that to turn one direction and its two returns into an estimate of $2\nu\,\nabla J(\theta)$.
# BRS averages $N$ such estimates, and moves $\theta$ uphill by `step_size` $\alpha$ times that average.
# It does not divide by $2\nu$: that constant is part of $\alpha$.
#
# `theta` has any shape, `deltas` has shape `(N, *theta.shape)`, and `returns_plus` and
# `returns_minus` have shape `(N,)`. Return the new $\theta$. Here and in every exercise, the arrays may
# hold integers, and you must not change them.
#
# From $\theta = (1, 1)$ with $\alpha = 0.5$, these two directions lead to $(1.5, 2)$:
#
# | $\delta$ | $R^+$ | $R^-$ |
# |---|---|---|
# | $(1, 0)$ | 5 | 1 |
# | $(1, -2)$ | 2 | 4 |
#
# <details><summary>Hint 1</summary>
#
# The entries of $\delta$ are independent, with mean 0 and variance 1. What is
# $\mathbb{E}[\delta_i \delta_j]$ for $j \ne i$, and for $j = i$?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Only the term with $j = i$ survives, so $\mathbb{E}[(R^+ - R^-)\,\delta] \approx 2\nu\,\nabla J(\theta)$, and
#
# $$
# \theta' = \theta + \frac{\alpha}{N} \sum_{k=1}^{N} (R_k^+ - R_k^-)\,\delta_k.
# $$
#
# A loop over the directions is fine. So is `np.tensordot` with `axes=1`.
#
# </details>

# %%
def brs_update(theta, deltas, returns_plus, returns_minus, step_size):
    """Return the new theta after one step of basic random search."""
    ### BEGIN SOLUTION
    step = np.tensordot(returns_plus - returns_minus, deltas, axes=1) / len(deltas)
    return theta + step_size * step
    ### END SOLUTION

# %%
check("brs_update")

# %% [markdown]
# Try it on $J(\theta) = 3\theta_1 - \theta_2^2$ at $\theta = (0, 1)$, where the gradient is $(3, -2)$.
# With $\alpha = 1/(2\nu)$, your step should be that gradient.

# %%
if ready("brs_update"):

    def hill(points):
        return 3 * points[:, 0] - points[:, 1] ** 2

    here, nu, estimates = np.array([0.0, 1.0]), 0.1, []
    for n in (1, 10, 100, 10_000):
        shakes = np.random.default_rng(0).standard_normal((n, 2))
        moved = brs_update(here, shakes, hill(here + nu * shakes), hill(here - nu * shakes), 1 / (2 * nu))
        estimates.append([n, *(moved - here)])
    plots.table(["directions", "estimate of 3", "estimate of −2"], estimates, digits=2)

# %% [markdown]
# One direction gives a poor estimate, but it costs two episodes however many parameters there
# are. For any $\nu$, the estimate is unbiased for the gradient of the *smoothed* objective
# $\mathbb{E}_\delta[J(\theta + \nu\delta)]$, which has a slope even where $J$ has steps.
#
# Now for a real task. In CartPole, a cart is pushed left or right to keep a pole up.

# %%
if ready():
    scenes.world("CartPole-v1")

# %% [markdown]
# `sweep` trains one run for each seed, from $\theta = 0$. It draws the directions, plays the
# episodes and calls your update; you will write that loop yourself in section 5. The curve shows
# the unperturbed policy, tested on fresh episodes.

# %%
if ready("brs_update"):
    basic = Method("CartPole-v1", brs_update, step_size=3e-4, noise=0.03, directions=8)
    draw.learning({"BRS": sweep(basic, seeds=range(50), iterations=12)}, "CartPole")

# %% [markdown]
# Eight numbers and about a hundred episodes balance the pole. But where did a step size of 0.0003
# come from?
#
# ## 2. Two repairs to the update
#
# **Divide by the spread.** The BRS step is proportional to differences between returns. Those
# depend on the units of the reward, and they change as the policy improves: on CartPole they are
# a few points while every policy fails, and hundreds once some succeed. ARS divides by $\sigma_R$,
# the standard deviation of the returns that it uses. The units cancel, and $\alpha$ sets the
# typical length of a step, early and late. This is version **V1**.
#
# **Keep the best directions.** A direction whose two sides both did badly says only which failure
# was milder. Version **V1-t** ranks the directions by $\max(R_k^+, R_k^-)$ and keeps the top $b$.
#
# | direction | $R^+$ | $R^-$ | better side | kept if $b = 2$ |
# |---|---|---|---|---|
# | 1 | 0 | 10 | 10 | yes |
# | 2 | 8 | 6 | 8 | yes |
# | 3 | 7 | 4 | 7 | no |
#
# Direction 1 holds the worst episode of all, and ranks first: $-\delta_1$ is a fine way to go. The
# kept returns 0, 10, 8 and 6 have mean 6 and $\sigma_R = \sqrt{14}$.

# %% [markdown]
# ### Exercise 2 · `ars_update` (4 points, medium, 15 minutes)
#
# Work both repairs into your BRS step: take it as if only the kept directions had been drawn, with
# their returns measured in units of $\sigma_R$. Before you code, show that your step stays the same if
# every return is doubled, or raised by 100.
#
# The arguments are those of `brs_update`, and `top_b` is $b$, from 1 to $N$. Return the new $\theta$.
#
# - Keep the $b$ directions with the largest $\max(R_k^+, R_k^-)$. Break ties as you like.
# - $\sigma_R$ is the population standard deviation (`ddof=0`) of the $2b$ **kept** returns. It may be as small as $10^{-4}$.
# - If $\sigma_R = 0$, return $\theta$ unchanged. This happens whenever all the best episodes reach CartPole's 500.
#
# For the table above, with $b = 2$ and $\alpha = 1$, the step is about $-1.336\,\delta_1 + 0.267\,\delta_2$.
#
# <details><summary>Hint 1</summary>
#
# Select first, and work out everything else from what is left. Test yourself on the table above.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# `np.maximum` compares two arrays entry by entry. `np.argsort` gives indices, smallest first, and
# the same indices can select from all three arrays. Then
#
# $$
# \theta' = \theta + \frac{\alpha}{b\,\sigma_R} \sum_{k \text{ kept}} (R_k^+ - R_k^-)\,\delta_k.
# $$
#
# </details>

# %%
def ars_update(theta, deltas, returns_plus, returns_minus, step_size, top_b):
    """Return the new theta after one step of ARS on the top_b best directions."""
    ### BEGIN SOLUTION
    kept = np.argsort(np.maximum(returns_plus, returns_minus))[-top_b:]
    plus, minus = returns_plus[kept], returns_minus[kept]
    spread = np.std([plus, minus])
    if spread == 0:  # Every kept difference is 0 too: there is nothing to learn.
        return theta
    step = np.tensordot(plus - minus, deltas[kept], axes=1) / (top_b * spread)
    return theta + step_size * step
    ### END SOLUTION

# %%
check("ars_update")

# %% [markdown]
# **Predict.** We multiply every reward by a constant before the update sees it, and change nothing
# else. You know what V1 will do. Does BRS learn faster if the constant is 100, or slower? And if it is
# small? Then move the slider.

# %%
if ready("brs_update", "ars_update"):
    draw.reward_scales(experiments.reward_scales(brs_update, ars_update), start=100)

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# At scale 1 the two are about equal, because BRS has been tuned for it. Multiplying its rewards by
# 100 is the same as multiplying its $\alpha$ by 100, and many runs are stranded. At small scales it
# learns slowly. V1's curve does not move.
#
# </details>
#
# ### A problem with a known answer
#
# Could we not just tune $\alpha$? Not if the scale changes *during* training. The paper's
# linear-quadratic regulator (LQR) has three states. Think of the temperatures of three machines in a
# row, each of which heats itself and its neighbours. A controller $a = \theta s$ cools them, at a price:
#
# $$
# \begin{aligned}
# s' &= \begin{pmatrix} 1.01 & 0.01 & 0 \\ 0.01 & 1.01 & 0.01 \\ 0 & 0.01 & 1.01 \end{pmatrix} s + a + w, \\
# r &= -\big(0.001\,\lVert s \rVert^2 + \lVert a \rVert^2\big),
# \end{aligned}
# $$
#
# with standard normal noise $w$.

# %%
if ready():
    draw.machines()

# %% [markdown]
# Left alone, the state grows exponentially: an episode of 300 steps
# costs hundreds of thousands, against about 40 for a good controller. Control theory gives every
# controller's long-run cost exactly, and the Riccati equation gives the best. ARS is told neither.

# %%
if ready("brs_update", "ars_update"):
    regulation = experiments.regulator(brs_update, ars_update)
    draw.regulator(regulation)
    print("V1's θ, averaged over the runs:", regulation.learned.round(3), sep="\n")
    print("The Riccati θ:", regulation.best_theta.round(3), sep="\n")

# %% [markdown]
# V1 stabilises the system in every run, and settles a few per cent above the optimum. BRS differs
# only in not dividing by $\sigma_R$, and neither step size serves it. With the larger, most runs jump to
# a wildly unstable controller: they make the flat line at the top, where our simulator caps the state.
# With the smaller, most
# survive, but stall well above V1's cost. The other powers of ten from $10^{-13}$ to $10^{-9}$ do no better.
#
# ## 3. The third repair: normalise the states
#
# The perturbation $\nu\delta$ has the same size for every entry of $\theta$, but it changes the
# action by $\nu\delta s$. A coordinate of $s$ with large values dominates that change, and a small
# one is hardly explored. In MountainCar, a weak car must rock to and fro to climb a hill. The
# secret is to push the way it is moving, yet its velocity is tiny beside its position.

# %%
if ready():
    scenes.world("MountainCar-v0")

# %% [markdown]
# Version **V2** keeps each coordinate's mean $\mu$ and variance $v$ over all states since training
# began, and uses them to put the coordinates on one scale. With top-$b$, it is **V2-t**.

# %% [markdown]
# ### Exercise 3 · `ars_action` (2 points, easy, 5 minutes)
#
# Shift and scale each coordinate of the state, so that over the states seen so far it would have mean 0
# and variance 1. Apply the linear policy to the result. A coordinate whose variance is under $10^{-8}$
# counts as 0 instead, so that it is not magnified without limit. That variance may be exactly 0.
#
# `theta` has shape `(A, d)`; `state`, `mean` and `var` have shape `(d,)`. Return the action, of shape
# `(A,)`, without clipping it. With $\theta = (3 \;\; 5)$, $s = (7, 2)$, $\mu = (1, 1)$ and $v = (4, 0)$, it is $(9)$.
#
# <details><summary>Hint 1</summary>
#
# Adding a small number to the variance is a different rule. What would it do if a constant
# coordinate suddenly changed by 1?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# `np.where` computes both of its branches, so choose the *divisor* with it. Which divisor turns
# any number into 0? You want $a = \theta z$, with
#
# $$
# z_i = \begin{cases} (s_i - \mu_i)/\sqrt{v_i} & \text{if } v_i \ge 10^{-8} \\ 0 & \text{otherwise.} \end{cases}
# $$
#
# </details>

# %%
def ars_action(theta, state, mean, var):
    """Return the action of the linear policy theta on the normalised state."""
    ### BEGIN SOLUTION
    std = np.where(var < 1e-8, np.inf, np.sqrt(var))  # Dividing by infinity gives 0.
    return theta @ ((state - mean) / std)
    ### END SOLUTION

# %%
check("ars_action")

# %% [markdown]
# Training sees millions of states, so we keep only their count $c$, mean $\mu$ and variance $v$.
# When a batch of $m$ more arrives, those three must be brought up to date without the old states.
# Averaging the two variances will not do. The groups $\{0, 0\}$ and $\{2, 2\}$ each have variance 0.
# Together they have variance 1, all of it from the gap between them.

# %% [markdown]
# ### Exercise 4 · `update_moments` (3 points, medium, 15 minutes)
#
# Derive the count, mean and variance of the old states and the batch together, and return them as
# `(count, mean, var)`. From $c = 2$, $\mu = 0$ and $v = 1$, a batch with the one state 6 leads to $(3,\ 2,\ 26/3)$.
#
# `count` is $c \ge 0$, `mean` and `var` have shape `(d,)`, and `states` has shape `(m, d)` with
# $m \ge 1$. Each coordinate is treated by itself. All variances are
# population variances, with no floor under them: one may be 0.
# If `count` is 0, the old mean and variance carry no weight. `count` may be a fraction:
# treat it as a weight, and do not round it.
#
# <details><summary>Hint 1</summary>
#
# Find the new mean first. Then show that a group's mean squared distance from any point $x$ is its own
# variance plus $(\text{its mean} - x)^2$. Which $x$ do you need?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# With the batch's mean $\mu_B$ and variance $v_B$, and $c' = c + m$:
#
# $$
# \begin{aligned}
# \mu' &= (c\,\mu + m\,\mu_B) / c', \\
# v' &= \frac{c}{c'}\big[v + (\mu - \mu')^2\big] + \frac{m}{c'}\big[v_B + (\mu_B - \mu')^2\big].
# \end{aligned}
# $$
#
# A count of 0 needs no special case.
#
# </details>

# %%
def update_moments(count, mean, var, states):
    """Return (count, mean, var) of the earlier states together with this batch."""
    ### BEGIN SOLUTION
    batch_size, batch_mean = len(states), states.mean(axis=0)
    total = count + batch_size
    new_mean = (count * mean + batch_size * batch_mean) / total
    old_squares = count * (var + (mean - new_mean) ** 2)
    batch_squares = batch_size * (states.var(axis=0) + (batch_mean - new_mean) ** 2)
    return total, new_mean, (old_squares + batch_squares) / total
    ### END SOLUTION

# %%
check("update_moments")

# %% [markdown]
# Here are the states of a car that pushes at random, before and after your moments normalise them.
# We also let 1,000 random policies drive, as ARS's first iteration would.

# %%
if ready("update_moments"):
    car_states = experiments.mountain_car_states()
    car_moments = 0, np.zeros(2), np.ones(2)
    for car_episode in np.split(car_states, 30):
        car_moments = update_moments(*car_moments, car_episode)
    draw.state_scales(car_states, *car_moments[1:])
    draw.random_drivers(experiments.random_drivers(*car_moments[1:]))

# %% [markdown]
# A linear policy switches its action along lines through the origin (+). On the left, almost every
# such line misses the cloud, so almost every random policy takes one action for ever. On the right,
# every line cuts it in two. The table takes the repair apart: scaling helps more than centring,
# and the two together help most. That matters, since ARS learns nothing from equal returns.
#
# ## 4. What does each repair buy?
#
# An *ablation* takes a method apart to see which parts matter. All five versions get $N = 32$
# directions and $\nu = 0.03$, and the "-t" versions keep $b = 2$. To be fair, each gets the best of
# five step sizes, chosen on other seeds than those shown.
#
# **Predict.** Does every repair help on both CartPole and MountainCar? Which matters most?

# %%
if ready("brs_update", "ars_update", "update_moments"):
    draw.ablation(experiments.ablation(brs_update, ars_update, update_moments))

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# - **Normalising** helps on CartPole, and is decisive on MountainCar.
# - **Dividing by $\sigma_R$** buys little here, where BRS has a tuned step size. Its gift is the tuning that we no longer need, and problems like the LQR.
# - **Top-$b$** speeds up V1's first iterations on CartPole, but the lead does not last. On MountainCar it does not help.
#
# </details>
#
# ### A puzzle
#
# A colleague trains V2-t on MountainCar, and is pleased. They keep the policy with
# `np.save("policy.npy", theta)`. The next day they load it, and act by `np.argmax(theta @ state)`.
# Here are the results for 50 seeds, and the first seed's car.

# %%
if ready("ars_update", "update_moments"):
    saved = experiments.saved_weights(ars_update, update_moments)
    draw.spread_of_scores(saved.scores)
    scenes.replay("MountainCar-v0", saved.drives)

# %% [markdown]
# ### Question · The policy that forgot (2 points)
#
# The file is intact. Why does the loaded policy fail? Could some other matrix $\theta'$, with the
# same rule `np.argmax(theta @ state)`, reproduce the trained policy in general?

# %% [markdown] answer="policy_that_forgot"
# **Model answer.** A V2 policy is the triple $(\theta, \mu, v)$. Its weights were learned for
# normalised states, and now receive raw ones, in which the velocity is tiny and the position is
# always negative. So the car takes the same action whatever its velocity. The moments must be saved
# with $\theta$.
#
# No matrix alone will do in general. With $D = \operatorname{diag}(v)^{-1/2}$, the outputs are
# $\theta D (s - \mu) = (\theta D)\,s - \theta D \mu$. The scaling can be folded into $\theta' = \theta D$,
# but the second term is a bias, which $\theta' s$ lacks. V2 policies are affine, not linear.

# %% [markdown] rubric
# - `moments` (+1): The weights were learnt on normalised states, and the mean and variance were not
#   saved.
#   > Right: the moments are part of the policy.
# - `scale` (+0.5): The scaling can be folded into θ′.
#   > Right: the scaling can be folded into the matrix.
# - `bias` (+0.5): Subtracting the mean leaves a bias, which no matrix alone gives.
#   > Right: the policy is affine, not linear.
# - `chance` (0): Blames overfitting, the seed or the file.
#   > The weights are the same and so is the task. Compare what they are multiplied by, in training
#   > and now.
# - `says_yes` (0): Says that a rescaled θ′ reproduces the policy.
#   > Multiply out $\theta D (s - \mu)$. One term does not depend on $s$.

# %% [markdown]
# ## 5. The whole algorithm
#
# So far `sweep` has run the loop for you. Now write it. One detail needs care: $R_k^+ - R_k^-$ must
# measure the effect of $\delta_k$ alone. If the moments changed between the two episodes, it would
# compare two different normalisations too. So they stay frozen for a whole iteration.

# %% [markdown]
# ### Exercise 5 · `ars_loop` (5 points, hard, 25 minutes)
#
# You are given three functions, which accept lists or arrays. Use these, so that the exercise does not depend on your other answers.
#
# | function | returns |
# |---|---|
# | `play(theta, mean, var)` | one episode's return, and its states, of shape `(T, d)`; $T$ varies |
# | `update(theta, deltas, returns_plus, returns_minus)` | the new $\theta$; it knows $\alpha$ and $b$ |
# | `update_moments(count, mean, var, states)` | the new `(count, mean, var)` |
#
# Start from `theta`, of shape `(A, d)`, with count 0, mean 0 and variance 1 for each of the $d$
# coordinates. Then, `iterations` times (perhaps 0):
#
# 1. Draw `directions` new standard normal $\delta_k$ from the NumPy generator `rng`, not from `np.random`.
# 2. Play $\theta + \nu\delta_k$ and $\theta - \nu\delta_k$ once each, in any order; $\nu$ is `noise`. All these episodes use the moments from the start of the iteration.
# 3. Call `update` once, with the $\delta_k$ themselves, not multiplied by $\nu$.
# 4. Add the states of all these episodes to the moments.
#
# Play no other episodes. Return `(theta, mean, var)`.
#
# <details><summary>Hint 1</summary>
#
# Three things outlive an iteration besides $\theta$. The directions, returns and states do not.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Collect the episodes' states in a list as you play, and join them with `np.concatenate` when the
# iteration ends. Row $k$ of the directions and of both returns must belong together.
#
# </details>

# %%
def ars_loop(play, update, update_moments, theta, iterations, directions, noise, rng):
    """Train with ARS V2, and return (theta, mean, var)."""
    ### BEGIN SOLUTION
    _, d = theta.shape
    count, mean, var = 0, np.zeros(d), np.ones(d)
    for _ in range(iterations):
        deltas = rng.standard_normal((directions, *theta.shape))
        plus = [play(theta + noise * delta, mean, var) for delta in deltas]
        minus = [play(theta - noise * delta, mean, var) for delta in deltas]
        returns_plus = [total for total, _ in plus]
        returns_minus = [total for total, _ in minus]
        theta = update(theta, deltas, returns_plus, returns_minus)
        # Only now, when every episode has been played, may the moments change.
        visited = np.concatenate([states for _, states in plus + minus])
        count, mean, var = update_moments(count, mean, var, visited)
    return theta, mean, var
    ### END SOLUTION

# %%
check("ars_loop")

# %% [markdown]
# Now every piece is yours: `play` steps Gymnasium's own CartPole with your `ars_action`.
# Change a setting or the seed, and run it again.

# %%
if ready("ars_update", "ars_action", "update_moments", "ars_loop"):
    play_cartpole = experiments.player("CartPole-v1", ars_action)
    balancer = ars_loop(
        play_cartpole,
        experiments.with_settings(ars_update, step_size=0.01, top_b=3),
        experiments.accepting_lists(update_moments),
        theta=np.zeros((2, 4)),
        iterations=8,
        directions=8,
        noise=0.03,
        rng=np.random.default_rng(0),
    )
    beginner = np.zeros((2, 4)), np.zeros(4), np.ones(4)
    print("Before:", [play_cartpole(*beginner)[0] for _ in range(5)])
    print("After: ", [play_cartpole(*balancer)[0] for _ in range(5)])
    scenes.replay("CartPole-v1", {"before": play_cartpole(*beginner)[1], "after": play_cartpole(*balancer)[1]})

# %% [markdown]
# ## 6. One seed is an anecdote
#
# ARS is cheap, so its authors could afford 100 seeds where three were usual, and they plotted the
# results by percentile. We do the same, with `sweep`, which plays all seeds' episodes together
# and calls your `ars_update` and `update_moments`.
#
# The second task is Pendulum: swing a pole up with a weak motor, and hold it there. A return above
# about −300 does both.

# %%
if ready():
    scenes.world("Pendulum-v1")

# %% [markdown]
# This policy is a small network. Each of eight hidden units takes the tanh of a weighted sum of the
# state, and the torque is a weighted sum of those. ARS does not mind: with the biases, $\theta$ is just
# 41 numbers to shake.
#
# **Predict.** Only the seed differs between runs. If the best succeed, how bad can the worst tenth be?

# %%
if ready("ars_update", "update_moments"):
    hundred = experiments.many_seeds(ars_update, update_moments, seeds=range(100))
    draw.percentiles(hundred)
    scenes.replay("Pendulum-v1", experiments.extreme_swings(hundred["Pendulum-v1"]))

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# On CartPole nearly every seed gets there, some much later than others. On Pendulum the better runs
# swing up and balance, while the worst tenth is still far from it after the same training. Three
# seeds could have told either story. The paper found such variation on its MuJoCo tasks too.
#
# </details>
#
# ### How much do the settings matter?
#
# ARS has a name for needing little tuning. Let us test that. We start from settings that work
# (the dotted lines) and change one at a time, with $\alpha$ and the number of episodes fixed. So more
# directions mean fewer iterations. As $N$ grows, $b$ keeps its share of it.
#
# **Predict.** Does ARS survive a $\nu$ that is ten times too large, or ten times too small?

# %%
if ready("ars_update", "update_moments"):
    draw.robustness(experiments.robustness(ars_update, update_moments))

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# On MountainCar it does. There $\nu$ can vary a hundredfold, $N$ sixteenfold and $b$ at will, for nearly the same
# score. Only the extremes fail, such as an $N$ that spends the whole budget on one iteration.
#
# On Pendulum it does not. A factor of ten in $\nu$, either way, loses most of the progress, and so does
# four times the $N$. The choice of $b$ matters less. Robustness belongs to a method *and* a task.
#
# </details>
#
# ### More workers: sooner, but dearer
#
# An iteration's $2N$ episodes do not depend on each other, so $2N$ workers can play them all at once.
# They need not even send directions around, only the seeds that make them, and the returns. The
# time that we wait is then about one episode for each iteration. We count those iterations on CartPole,
# until a test averages 475, keeping half of the directions.
#
# **Predict.** With 2 workers the typical run takes about a dozen iterations. How many with 16? With 256?

# %%
if ready("ars_update", "update_moments"):
    draw.workers(experiments.more_workers(ars_update, update_moments))

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# About three, and one. Up to 8 workers the speed-up is nearly free: twice the workers halve the wait,
# and use the same number of episodes. After that it fades, and no run can take less than one iteration.
# With 256 workers we finish about ten times sooner than with 2, and play about ten times the episodes.
#
# </details>
#
# When a method is called fast, ask whether that means hours or episodes. A simulator's episodes are
# cheap, and a robot's are not.
#
# ## 7. Where ARS is weak
#
# ### It favours lucky rollouts
#
# ARS judges a policy by one episode. Pendulum starts at a random angle, and some starts are much
# kinder than others. Below, each dot is one perturbed policy. We play it
# once, as ARS would, and then 100 times more.

# %%
if ready():
    draw.luck(experiments.lucky_rollouts())

# %% [markdown]
# Single returns spread much more widely than the policies' true values. The red policies are the
# first that top-$b$ would keep, and they lie well below the dashed line: much of their lead was
# luck, and is gone when they play again.

# %% [markdown]
# ### Bug hunt · `pick_winner` (practice, 10 minutes)
#
# A colleague holds a contest. `returns` has shape `(P, E)`: each of $P$ policies has played $E$
# episodes, where $E$ is even. The winner is the policy with the best mean over the *first half* of its
# episodes; there are no ties. The function should return the winner's index, and the best unbiased estimate of
# its expected return that these episodes allow.
#
# It picks the right winner. But when the winners are put to work, they earn less than was promised,
# contest after contest. Run the experiment below to see it, and then repair the function.
#
# ```python
# def pick_winner(returns):
#     """Return (index of the winner, unbiased estimate of its expected return)."""
#     half = returns.shape[1] // 2
#     winner = returns[:, :half].mean(axis=1).argmax()
#     return winner, returns[winner].mean()
# ```
#
# <details><summary>Hint 1</summary>
#
# Imagine a thousand copies of one policy. What do you know about the winner's first episodes?
# And about its last ones?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# An episode that helped to choose the winner cannot also judge it. Use all the others.
#
# </details>

# %%
def pick_winner(returns):
    """Return (index of the winner, unbiased estimate of its expected return)."""
    ### BEGIN SOLUTION
    half = returns.shape[1] // 2
    winner = returns[:, :half].mean(axis=1).argmax()
    return winner, returns[winner, half:].mean()
    ### END SOLUTION

# %%
check("pick_winner")

# %%
if ready("pick_winner"):
    draw.overstatements(experiments.overstatements(pick_winner, experiments.lucky_rollouts()))

# %% [markdown]
# <details><summary>What the bug was</summary>
#
# To choose the largest of many noisy numbers is partly to choose noise. The winner's first episodes
# were picked for being high, so any mean that includes them is too high. Its later episodes played no
# part in the choice, and their errors average to 0. This is the *winner's curse*. It is why our
# curves show fresh episodes, and never training returns.
#
# </details>
#
# ### It cannot tell its own noise from the world's
#
# Is $R^+ - R^-$ large because of $\delta$, or because the episodes started differently? In a
# simulator we can remove the doubt, by giving all episodes of an iteration the same random numbers.
# The Pendulum runs above did so. Here are twenty of them again, beside runs that do not.

# %%
if ready("ars_update", "update_moments"):
    draw.learning(experiments.environment_noise(ars_update, update_moments), "Pendulum, V2-t")

# %% [markdown]
# The algorithm and its budget are the same, yet the typical run learns far more with common
# random numbers. A real robot cannot be reset to the same random numbers, and must average its noise away with more episodes.
#
# ### It ignores what happens inside an episode
#
# ARS shakes the parameters once, and never looks at a state or an action. Its rival **REINFORCE** leaves
# the parameters alone and shakes *every action*: it plays $a_t = \theta s_t + \sigma \xi_t$, with a fixed
# size $\sigma$ and a new standard normal $\xi_t$ at each step. If an episode's return $R$ beats the average,
# it makes those shakes a habit.
# It need not guess how. To raise the action in state $s_t$, add a little of $s_t$ to $\theta$. So it moves
# $\theta$ along
#
# $$
# (R - \text{average return}) \sum_t \xi_t \, s_t .
# $$
#
# Notebook 4 derives this, but you need no more of it here. Which way of shaking is better?
# Two different tasks differ in too many ways to tell us. So we build one task with two dials.

# %%
if ready():
    draw.ferry()

# %% [markdown]
# As it casts off, a ferry reads $d$ gauges $s$. The day's wind will carry it sideways by an unknown
# weighted sum of them. It steers against that $T$ times, each time by up to $1/T$, and is paid minus its
# squared distance from the jetty. The gauges are not read again, so $s$ stays the same all the way.
# The policy has $d$ parameters, and one action at each step.
#
# Neither dial changes how far an unsteered ferry drifts, or how far it can steer. Both methods see the same
# standard normal gauges, play 16 episodes an update, and divide by the spread of the returns. At every point,
# each gets the best of twelve pairs of step size and noise, chosen on other runs.
#
# **Predict.** We count the episodes that it takes to halve the typical miss. What does a larger $T$ do to
# each method? And a larger $d$?

# %%
if ready("ars_update"):
    draw.ferry_race(*experiments.ferry_race(ars_update))

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# More steps leave ARS as it was: its rudder holds still, so any wobble in its line is the error of our
# measurement. REINFORCE leads with few steps, and trails with 512.
#
# More parameters cost both methods, but ARS far more. With 2 parameters it is level or ahead, and with 32 it
# needs about five times the episodes of REINFORCE.
#
# </details>

# %% [markdown]
# ### Question · Parameters or actions? (2 points)
#
# ARS explores by perturbing parameters, and REINFORCE by perturbing actions. Use this to explain
# why the two dials shift the race in opposite directions. Which would you expect to need fewer episodes for a
# network of a million weights, and what could still speak for ARS?

# %% [markdown] answer="parameters_or_actions"
# **Model answer.** Each method must work out, from one return, which of its random choices helped. ARS
# makes one choice for each parameter, so its noise grows with $d$, and more steps add no choices.
# REINFORCE makes one at each step, so its noise grows with $T$: the shakes mostly cancel, and each has less
# effect on the return. More parameters leave it more to learn, but add no choices, since the state
# tells it how each parameter moves the action. So many steps favour ARS, and many parameters favour REINFORCE.
#
# A million weights are far more than the actions in an episode, so REINFORCE should need far fewer
# episodes. ARS still needs no derivative of the policy, has few settings, and is easy to parallelise:
# workers need to exchange only seeds and returns. With a cheap simulator and many cores, it can finish
# sooner while using more episodes.

# %% [markdown] rubric
# - `noise` (+1): ARS's noise grows with the parameters, REINFORCE's with the steps; applies both to
#   the race that the student's notebook shows (the ferry's two dials, or CartPole and Catch).
#   > You tie each method's noise to the number of random choices that it makes.
# - `million` (+0.5): For a million weights, REINFORCE (a policy gradient) needs fewer episodes.
#   > Right: at that size, perturbing the actions should need fewer episodes.
# - `for_ars` (+0.5): Names a real merit of ARS: no derivatives, few settings, or cheap parallelism.
#   > That does speak for ARS.
# - `restates` (0): Reports who wins, with no cause.
#   > Count the random choices that each method must give credit to in one episode.
# - `ars_scales` (0): Expects ARS to need fewer episodes, because it is gradient-free or parallel.
#   > Running episodes side by side saves time, but not episodes.

# %% [markdown]
# ## 8. Learn to swim
#
# Gymnasium's Swimmer is a chain of three links in a viscous fluid, simulated by MuJoCo. It is paid
# for its forward speed over 1,000 steps. Like the paper, we count a return of 325 as success; Gymnasium's own threshold is 360.

# %%
if ready():
    draw.swimmer()

# %% [markdown]
# To finish in seconds, we train on the first 400 steps only, with bolder settings than the paper's:
# $\alpha = 0.1$, $\nu = 0.2$, $N = 4$, $b = 1$. Tests use whole episodes.
#
# REINFORCE swims beside it, with the same linear policy, the same normalisation by your
# `update_moments`, and the same 8 episodes an update. It judges each action by the rewards that follow it,
# and has the best of eight settings that we tried on other seeds.
#
# **Predict.** The policy has 16 parameters, and a training episode has 400 steps of 2 actions. Who wins?

# %%
if ready("ars_update", "update_moments"):
    swimmers = experiments.swimming_race(ars_update, update_moments, seeds=range(4))
    draw.swimming(swimmers)

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# ARS. Most of its runs pass 325 within 200 episodes. Some of REINFORCE's learn to swim, more slowly, and
# others never get going. That is what the ferry suggests, with 16 random choices against 800. But this is
# a few seeds on a small budget, with no dial to turn, so it cannot confirm the cause.
#
# </details>
#
# We keep the ARS policy with the best test. That test could be lucky, as you know, so the final
# score comes from new episodes, played in Gymnasium by your `ars_action`.

# %%
if ready("ars_update", "ars_action", "update_moments"):
    stroke, stroke_mean, stroke_var = swimmers.best
    play_swimmer = experiments.player("Swimmer-v5", ars_action)
    swims = [play_swimmer(stroke, stroke_mean, stroke_var)[0] for _ in range(5)]
    print(f"Mean return of five episodes in Gymnasium's Swimmer-v5: {np.mean(swims):.0f}")
    animate_policy("Swimmer-v5", Deterministic(stroke, mean=stroke_mean, var=stroke_var))

# %% [markdown]
# Nobody told it to undulate. The stroke comes from 16 numbers, found by shaking them.
#
# To go further, name a robot in the next cell. It trains for a few minutes, with your functions and the
# paper's settings, and saves as it goes, in the folder `ars-runs`. If you interrupt it, run the cell again and it
# carries on. Some seeds fail, so try `seeds=3` if you have the time.

# %%
if ready("ars_update", "update_moments"):
    robot = None  # "Swimmer", "Hopper" or "HalfCheetah"
    if robot:
        animate_policy(f"{robot}-v5", train_robot(robot, ars_update, update_moments, seeds=1))

# %% [markdown]
# ## Challenge
#
# Swing Pendulum up on a budget. Your entry is trained on 20 fixed seeds, for 1,200 episodes each, and scored by
# the mean return of their final policies. The settings of section 6 are a start. **Beat −450.**
#
# Change any setting, or write an update of your own, with the arguments of `ars_update`. Should a
# policy that already balances take steps as long as a beginner's?

# %%
if ready("ars_update", "update_moments"):
    entry = Method(
        "Pendulum-v1",
        ars_update,
        step_size=0.4,
        noise=1.0,
        directions=6,
        top_b=2,
        update_moments=update_moments,
        hidden=8,
        common_noise=True,
    )
    challenge(experiments.pendulum_score(entry), to_beat=-450, what="mean return")

# %% [markdown]
# ## Recap
#
# | version | adds | so that |
# |---|---|---|
# | BRS | central differences along Gaussian directions | an estimate costs $2N$ episodes, for any number of parameters |
# | V1 | division by $\sigma_R$ | the step does not depend on the scale of the returns |
# | V1-t, V2-t | only the best $b$ directions | the step follows the best episodes |
# | V2, V2-t | normalised states | every coordinate is explored equally |
#
# - A V2 policy is $\theta$ together with its moments.
# - ARS is simple and needs no derivatives. How much tuning it needs depends on the task.
# - More workers shorten the wait, at first for free and then at a price in episodes.
# - It mistakes luck for skill. Judge a winner on episodes that did not choose it.
# - Shaking parameters suits few parameters and many steps. Shaking actions, the subject of notebook 4, suits the opposite.
# - Report many seeds, and the failures too.
#
# ## Further reading
#
# - Mania, Guy and Recht (2018), [Simple random search provides a competitive approach to reinforcement learning](https://arxiv.org/abs/1803.07055). It calls our $\theta$ $M$.
# - Salimans, Ho, Chen, Sidor and Sutskever (2017), [Evolution strategies as a scalable alternative to reinforcement learning](https://arxiv.org/abs/1703.03864): the same estimator with neural networks, on over a thousand cores.
# - Vemula, Sun and Bagnell (2019), [Contrasting exploration in parameter and action space](https://arxiv.org/abs/1901.11503): the theory behind the ferry race.

# %% [markdown]
# <details><summary>If you have the slides</summary>
#
# - They print the ARS update with a minus sign after $\theta$. We maximise, so it is a plus.
# - They call ARS robust to its settings. Section 6 finds that on one task of two.
# - Their rule of thumb is that ARS needs about ten times the samples of well-tuned deep RL. Our plain
#   REINFORCE is a weaker rival, but the ferry shows how much the factor depends on the task.
#
# </details>
