# %% [markdown]
# # 4 · The log-derivative trick
#
# A policy acts, the world replies, and a reward comes back. We want the gradient of the expected
# reward, yet we cannot differentiate the world, and usually we do not even know its rules. One line
# of calculus gets round this. By the end you will estimate every entry of that gradient from a
# single episode, without bias, and you will know the price.
#
# **Goals.**
# - Derive the score-function estimator, and watch it converge on an exact gradient.
# - Work out the scores of Gaussian and softmax policies.
# - See why the dynamics drop out of the gradient of a trajectory's log-probability.
# - Compare the estimator's noise with that of finite differences.
#
# **Before you start.** You need NumPy, the chain rule and expectations. The notebook stands alone;
# section 6 refers to the finite differences of notebook 2. In every exercise, arrays may hold
# integers, and your function must not change them.
#
# **Time.** About 90 minutes.

# %%
import numpy as np

from rlutils import check, plots, ready
from rlutils.experiments import log_derivative_trick as experiments
from rlutils.plots import log_derivative_trick as draw

# %% [markdown]
# ## 1. The gradient of an expectation
#
# Start without states or time. You throw a ball, and it lands at $x \sim \mathcal N(\mu, \sigma^2)$.
# You earn $f(x) = 1$ if it lands between 1 and 3, and otherwise 0. How should you change
# $\theta = (\mu, \log\sigma)$ to raise $J(\theta) = \mathbb E[f(x)]$?
#
# The slope of $f$ is no help: it is zero wherever it exists. But $\theta$ does not enter $f$ at all.
# It enters the *probability* $p_\theta(x)$ of each outcome, and that is smooth:
#
# $$
# \begin{aligned}
# \nabla_\theta J(\theta)
# &= \nabla_\theta \int p_\theta(x)\, f(x)\, dx && \text{definition of expectation} \\
# &= \int \nabla_\theta p_\theta(x)\, f(x)\, dx && \text{swap gradient and integral} \\
# &= \int p_\theta(x)\, \frac{\nabla_\theta p_\theta(x)}{p_\theta(x)}\, f(x)\, dx && \text{multiply and divide by } p_\theta(x) \\
# &= \mathbb E\big[f(x)\, \nabla_\theta \log p_\theta(x)\big] && \text{since } \nabla \log p = \nabla p / p.
# \end{aligned}
# $$
#
# The second line is not an expectation, so sampling cannot estimate it. The last line is one: that
# is the **log-derivative trick**. For discrete outcomes, read sums for integrals. We assumed that
# $p_\theta$ is smooth in $\theta$, and that the set of possible outcomes does not move with
# $\theta$. Both hold for Gaussian and softmax policies.
#
# The vector $\nabla_\theta \log p_\theta(x)$ is called the **score**. It points in the direction
# that makes $x$ more likely.

# %% [markdown]
# ### Exercise 1 · `gaussian_score` (3 points, easy, 10 minutes)
#
# Differentiate the log-density
#
# $$
# \log p(x) = -\frac{(x - \mu)^2}{2\sigma^2} - \log\sigma - \tfrac12 \log 2\pi
# $$
#
# by $\mu$ and by $\log\sigma$. We learn $\log\sigma$ because any value of it gives a positive $\sigma$.
#
# `x`, `mean` and `log_std` are arrays of one shape, which may be any. Return the pair
# `(d_mean, d_log_std)`, each of that shape, element by element. It must also work far in the tail,
# where the density itself rounds to 0. For $x = 6$, $\mu = 0$ and $\sigma = 2$ the pair is 1.5 and 8.
#
# <details><summary>Hint 1</summary>
#
# Write $\sigma = e^{\ell}$, and differentiate by $\ell$. Two terms depend on it.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Both results are short in terms of $z = (x - \mu)/\sigma$, since the first term is $-z^2/2$.
# What are $\partial z/\partial\mu$ and $\partial z/\partial\ell$?
#
# </details>

# %%
def gaussian_score(x, mean, log_std):
    """Return (d_mean, d_log_std): the derivatives of the Gaussian log-density at x."""
    ### BEGIN SOLUTION
    std = np.exp(log_std)
    z = (x - mean) / std
    # A sample pulls the mean towards itself, and widens σ if it is over one σ away.
    return z / std, z**2 - 1
    ### END SOLUTION

# %%
check("gaussian_score")

# %% [markdown]
# ### Exercise 2 · `score_function_gradient` (2 points, easy, 5 minutes)
#
# Replace the expectation by a mean over $L \ge 1$ samples:
#
# $$
# \hat g = \frac1L \sum_{i=1}^{L} f(x_i)\, \nabla_\theta \log p_\theta(x_i).
# $$
#
# `values` has shape `(L,)` and holds the $f(x_i)$. `scores` has shape `(L, ...)`: each score is
# shaped like $\theta$, which may be a number, a vector or a matrix. Return $\hat g$, shaped like one score.
#
# <details><summary>Hint 1</summary>
#
# Weight first, then average, and average over the samples only.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Broadcasting lines arrays up by their *last* axes, and the samples are along the first. A loop
# works for every shape, and so does `np.tensordot`.
#
# </details>

# %%
def score_function_gradient(scores, values):
    """Return the mean over samples of value × score, shaped like one score."""
    ### BEGIN SOLUTION
    return np.tensordot(values, scores, axes=1) / len(values)
    ### END SOLUTION

# %%
check("score_function_gradient")

# %% [markdown]
# **Predict.** With $\sigma = 1$, you aim at $\mu = 0.5$, left of the target. Which throws contribute to the
# estimate of $\partial J/\partial\mu$, and with which sign? What changes when you aim at the middle, $\mu = 2$?

# %%
if ready("gaussian_score", "score_function_gradient"):
    throws = experiments.target_practice(gaussian_score, score_function_gradient)
    draw.target_practice(throws)

# %% [markdown]
# Each hit pulls the aim towards itself, and a miss does nothing. Move the slider to $\mu = 2$: the
# pulls from the two sides cancel, and the slope is about zero. At $\mu = -1$ only a handful of
# throws hit, and the whole estimate rests on them. The estimator learns only from what it tries.
#
# Here $J$ is a difference of two normal distribution functions, so we know its gradient exactly.
# How fast does the estimate approach it?

# %%
if ready("gaussian_score", "score_function_gradient"):
    estimates = experiments.convergence(gaussian_score, score_function_gradient, runs=100)
    draw.convergence(estimates)

# %% [markdown]
# The estimates close in on both derivatives, although $f$ has no useful slope anywhere. The estimator is
# **unbiased**: its mean is the exact gradient for every $L$. (Its median, drawn on the left, need
# not be: a small batch often holds no hit.) The error falls as $1/\sqrt L$, so one more correct digit
# costs a hundred times the samples.
#
# ## 2. The score of a softmax policy
#
# For $A$ discrete actions, give action $b$ a row $\theta_b$ of weights, and the logit
# $\theta_b \cdot x(s)$ for a state with features $x(s)$. The softmax policy has
#
# $$
# \log \pi_\theta(a \mid s) = \theta_a \cdot x(s) - \log \sum_{b} e^{\theta_b \cdot x(s)}.
# $$
#
# The first term involves only the chosen action's row. The second involves them all.

# %% [markdown]
# ### Exercise 3 · `softmax_score` (3 points, medium, 10 minutes)
#
# Return $\nabla_\theta \log \pi_\theta(a \mid s)$, of shape `(A, d)` like $\theta$. `probs` has shape
# `(A,)` and holds $\pi_\theta(\cdot \mid s)$, of which some entries may be 0. `features` has shape `(d,)`,
# and `action` is the integer $a$. You do not need $\theta$ itself.
#
# For `probs = [0.25, 0.75]`, `features = [4]` and `action = 0`, the score is `[[3], [-3]]`.
#
# <details><summary>Hint 1</summary>
#
# Differentiate by the logit of action $b$ first, once for $b = a$ and once for $b \ne a$. The
# derivative of the second term is something that you were given.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# By the chain rule, row $b$ is that one number times the feature vector. A table of all
# products of two vectors is their outer product.
#
# </details>

# %%
def softmax_score(probs, features, action):
    """Return ∇θ log π(action), of shape (A, d), for the logits θ @ features."""
    ### BEGIN SOLUTION
    chosen = np.arange(len(probs)) == action
    # What happened minus what was expected: a surprising action has a large score.
    return np.outer(chosen - probs, features)
    ### END SOLUTION

# %%
check("softmax_score")

# %% [markdown]
# Probabilities sum to 1 whatever $\theta$ is, so **the expected score is zero**:
#
# $$
# \sum_a \pi_\theta(a \mid s)\, \nabla_\theta \log \pi_\theta(a \mid s) = \nabla_\theta \sum_a \pi_\theta(a \mid s) = \nabla_\theta 1 = 0.
# $$
#
# This is a handy test of any score, and all of notebook 5 rests on it.

# %%
if ready("softmax_score"):
    probs, features = np.array([0.2, 0.3, 0.5]), np.array([1.0, -2.0])
    by_action = [np.ravel(softmax_score(probs, features, a)) for a in range(3)]
    print("score of action 0:", by_action[0])
    print("expected score:   ", (probs @ by_action).round(6) + 0)

# %% [markdown]
# ### Bug hunt: is the logarithm needed?
#
# The whiteboard lecture moves $\theta$ along *return* $\times\, \partial\pi/\partial\theta$, with no
# logarithm. That sounds reasonable. Since $\nabla\pi = \pi\, \nabla\log\pi$, both vectors point the
# same way, and both make the chosen action more likely.
#
# **Predict.** A bandit's two arms always pay 1 and 2. Will both rules find the better arm from a
# start of 50:50? And if the worse arm starts with probability 0.8?

# %%
if ready("softmax_score"):

    def whiteboard_direction(probs, features, action):
        return probs[action] * np.asarray(softmax_score(probs, features, action))  # ∇π

    rules = {"reward × ∇ log π": softmax_score, "reward × ∇π": whiteboard_direction}
    draw.bandit_runs({name: experiments.bandit_runs(rule) for name, rule in rules.items()})

# %% [markdown]
# With the logarithm, the expected update points away from the worse arm everywhere. Without it, the
# update changes sign, and a policy that starts with a bad habit deepens it. Read $\partial\ln\pi$
# wherever the whiteboard's rule has $\partial\pi$. (Its warm-up has a slip too: for
# $f = x^2 + y^2 + 7\sin y$ at $(1, 3)$, $\partial f/\partial y = 6 + 7\cos 3 \approx -0.93$, not $-9.3$.)

# %% [markdown]
# ### Question · Where the rule without the logarithm turns (2 points)
#
# Let $p$ be the probability of the arm that pays 1. Write the expected update of each rule as a
# multiple of $\nabla_\theta p$, and find the $p$ at which the $\nabla\pi$ rule starts to favour the
# worse arm. In words, what does dividing by $\pi$ correct?

# %% [markdown] answer="missing_logarithm"
# **Model answer.** The arms have probabilities $p$ and $1 - p$, with gradients $\nabla p$ and
# $-\nabla p$. The $\nabla\pi$ rule has the expected update
# $p \cdot 1 \cdot \nabla p - (1 - p) \cdot 2 \cdot \nabla p = (3p - 2)\,\nabla p$, which raises $p$
# once $p > 2/3$. With the logarithm, each term is divided by its probability, which leaves
# $(1 - 2)\,\nabla p = -\nabla p$: the gradient of $J = 2 - p$, for every $p$.
#
# An action is reinforced only when it is sampled, so a frequent action gets more updates merely for
# being frequent. Dividing by $\pi$ cancels that head start, and only the rewards decide.

# %% [markdown] rubric
# - `updates` (+1): Both expected updates: (3p − 2)∇p without the logarithm, and −∇p with it.
#   > Both expected updates are right.
# - `threshold` (+0.5): The rule turns at p > 2/3.
#   > Right: it turns at two thirds.
# - `frequency` (+0.5): Dividing by π cancels the extra updates that a frequent action gets.
#   > Right: the division removes the advantage of being sampled often.
# - `unweighted` (0): Forgets to weight each arm by its probability.
#   > An arm's update happens only when it is sampled, so weight it by that probability.
# - `sign` (0): Gives both arms the gradient ∇p.
#   > The second arm has probability $1 - p$. What is its gradient?
# - `stability` (0): Says that the logarithm is there for normalisation or numerical stability.
#   > It changes the expected direction, not just the size. Think of how often each arm is updated.

# %% [markdown]
# ## 3. The probability of a trajectory
#
# In reinforcement learning the random outcome is a whole trajectory,
# $\tau = (s_0, a_0, s_1, \dots, a_{T-1}, s_T)$. Its value is the return
# $G(\tau) = \sum_{t=0}^{T-1} \gamma^t r_t$, where $r_t$ is the reward for $a_t$ and $\gamma$ discounts later
# rewards. We maximise $J(\theta) = \mathbb E[G(\tau)]$. The world picks a start; then the policy and the world take turns:
#
# $$
# P(\tau \mid \theta) = p(s_0) \prod_{t=0}^{T-1} \pi_\theta(a_t \mid s_t)\, p(s_{t+1} \mid s_t, a_t).
# $$
#
# Our example is a **fishing trip** of two decisions, with $\gamma = 1$. The features are one-hot
# for its three decision states, so $\theta$ has $2 \times 3$ entries.
#
# | state | action | reward | what follows |
# |---|---|---|---|
# | harbour | sail near | 0 | a shoal with probability 0.3, else empty water |
# | harbour | sail far | −1 | a shoal with probability 0.8, else empty water |
# | shoal | line / net | 2 / 6 | home |
# | empty | line / net | 1 / −2 | home |

# %% [markdown]
# ### Exercise 4 · `trajectory_log_probability` (4 points, medium, 15 minutes)
#
# Return the number $\log P(\tau \mid \theta)$.
#
# | argument | shape | holds |
# |---|---|---|
# | `start` | `(S,)` | $p(s_0)$ |
# | `transitions` | `(S, A, S)` | $p(s' \mid s, a)$ at `[s, a, s']` |
# | `policy` | `(S, A)` | $\pi_\theta(a \mid s)$ at `[s, a]` |
# | `states` | `(T + 1,)` | the integers $s_0, \dots, s_T$ |
# | `actions` | `(T,)` | the integers $a_0, \dots, a_{T-1}$, with $T \ge 1$ |
#
# The trajectory is always a possible one, though the tables may hold zeros elsewhere. It can be
# hundreds of steps long, and the result must still be finite.
#
# <details><summary>Hint 1</summary>
#
# There are $2T + 1$ factors. The smallest positive float is about $10^{-324}$: what becomes of
# a product of 800 factors near 0.2?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Take the logarithm of each factor, and add. Indexing a table with several integer arrays
# picks one entry for each step; you need the states without the last, and without the first.
#
# </details>

# %%
def trajectory_log_probability(start, transitions, policy, states, actions):
    """Return log P(τ), for the trajectory with these states and actions."""
    ### BEGIN SOLUTION
    before, after = states[:-1], states[1:]
    agent = np.log(policy[before, actions]).sum()
    world = np.log(start[states[0]]) + np.log(transitions[before, actions, after]).sum()
    return agent + world  # Only the first of these depends on θ.
    ### END SOLUTION

# %%
check("trajectory_log_probability")

# %% [markdown]
# The trip can go in only eight ways. Here they all are, for the policy that tosses a coin at each decision.

# %%
if ready("trajectory_log_probability"):
    trips = experiments.list_trips(trajectory_log_probability)
    plots.table(["trip τ", "G(τ)", "policy's factors", "world's factors", "your P(τ)"], trips)
    print(f"Σ P(τ) = {sum(trip[-1] for trip in trips):.3f}")
    print(f"J = Σ P(τ) G(τ) = {sum(trip[-1] * trip[1] for trip in trips):.3f}")

# %% [markdown]
# ## 4. The dynamics drop out
#
# To fill in that table we needed the chance of a shoal, which no real crew knows. But the trick asks
# only for the *gradient* of the *logarithm*. The logarithm turns the product into a sum, and the
# world's terms do not depend on $\theta$:
#
# $$
# \begin{aligned}
# \nabla_\theta \log P(\tau \mid \theta)
# &= \underbrace{\nabla_\theta \log p(s_0)}_{0} + \sum_{t=0}^{T-1} \Big( \nabla_\theta \log \pi_\theta(a_t \mid s_t) + \underbrace{\nabla_\theta \log p(s_{t+1} \mid s_t, a_t)}_{0} \Big) \\
# &= \sum_{t=0}^{T-1} \nabla_\theta \log \pi_\theta(a_t \mid s_t).
# \end{aligned}
# $$
#
# The slides run these sums up to $T$. They end at $T - 1$, because no action is taken in $s_T$.
#
# **Predict.** We pick a random $\theta$, and differentiate your log-probability numerically, for each
# trip and parameter. Then we move the shoals to the coast (0.9 near, 0.1 far) and do it again. Which
# numbers change?

# %%
if ready("trajectory_log_probability", "softmax_score"):
    slopes = experiments.dynamics_drop_out(trajectory_log_probability, softmax_score)
    draw.dynamics_drop_out(slopes)

# %% [markdown]
# Every log-probability changes, and no derivative does. In both seas the derivatives equal the sum
# of your softmax scores, which never saw `transitions`. The sea still matters to $\nabla_\theta J$,
# since it decides how often each trip occurs. Sampling real trips takes care of that.
#
# ## 5. The policy gradient
#
# Apply the trick with $\tau$ for $x$ and $G$ for $f$:
#
# $$
# \nabla_\theta J(\theta) = \mathbb E\Big[\, G(\tau) \sum_{t=0}^{T-1} \nabla_\theta \log \pi_\theta(a_t \mid s_t) \Big].
# $$
#
# Everything inside the brackets is known to an agent that has just played an episode. Gradient
# ascent is then $\theta \leftarrow \theta + \alpha\, \hat g$, where $\hat g$ is one such sample, or the
# mean of $L$. It follows $\nabla_\theta \mathbb E[G]$. Where the slides write $\nabla G$, the
# expectation is missing: the return of a given trajectory does not depend on $\theta$.

# %% [markdown]
# ### Exercise 5 · `full_return_gradient` (4 points, medium, 10 minutes)
#
# Return one episode's estimate,
#
# $$
# \hat g = \Big( \sum_{t=0}^{T-1} \gamma^t r_t \Big) \Big( \sum_{t=0}^{T-1} \nabla_\theta \log \pi_\theta(a_t \mid s_t) \Big).
# $$
#
# `scores` has shape `(T, ...)`, one score for each of $T \ge 1$ steps, and `rewards` has shape `(T,)`.
# `gamma` is any number from 0 to 1, with $0^0 = 1$. The result is shaped like one score, which may be
# a number, a vector or a matrix.
#
# <details><summary>Hint 1</summary>
#
# The first bracket is a single number, shared by all the steps. Nothing is averaged.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Raise `gamma` to a range of powers to get all the weights at once. Sum the scores along the
# time axis only.
#
# </details>

# %%
def full_return_gradient(scores, rewards, gamma):
    """Return G(τ) × the sum of the episode's scores, shaped like one score."""
    ### BEGIN SOLUTION
    episode_return = gamma ** np.arange(len(rewards)) @ rewards
    return episode_return * scores.sum(axis=0)
    ### END SOLUTION

# %%
check("full_return_gradient")

# %% [markdown]
# With eight trips we need no sampling to test for bias. Weight your estimate for each trip by the
# trip's probability, and compare with the gradient from dynamic programming.

# %%
if ready("softmax_score", "full_return_gradient"):
    rows = experiments.expected_estimate(softmax_score, full_return_gradient)
    plots.table(["parameter", "mean of your ĝ", "exact ∇J", "std of your ĝ"], rows, digits=4)

# %% [markdown]
# The means are exact. But look at the last column: for every parameter, the noise in one estimate is
# larger than the signal. Small steps let it average out, so let us learn, with one update per trip.
#
# **Predict.** An update raises the log-probability of the sampled trip if its return is positive,
# and lowers it if negative. The best trip of all is *near, shoal, net*, with $G = 6$. Will it end up
# as the most likely one?

# %%
if ready("softmax_score", "full_return_gradient"):
    training = experiments.learn_to_fish(softmax_score, full_return_gradient, runs=30)
    draw.learn_to_fish(training)

# %% [markdown]
# Good trips grow more likely, with a twist. The winner is *far, shoal, net*, with $G = 5$, and the
# trip with $G = 6$ fades. It needs luck, and the policy controls only its own factors of
# $P(\tau \mid \theta)$. Sailing near is worth at best $0.3 \cdot 6 + 0.7 \cdot 1 = 2.5$, against 4 for
# sailing far. The gradient climbs the *expected* return. Other trips with positive returns fade too:
# probabilities sum to 1, so a trip loses ground when its rivals are pushed harder. And *far, empty,
# line* grows although it earns nothing, since it is what the best policy does on an unlucky day.
#
# ## 6. The price: variance
#
# Finite differences need no model either. A central difference estimates each of the $n$ entries of
# the gradient as $\big(\hat J(\theta + \varepsilon u_k) - \hat J(\theta - \varepsilon u_k)\big) / 2\varepsilon$,
# for the unit vector $u_k$, so it splits its episodes among $2n$ policies. The score-function
# estimator uses every episode for every entry.
#
# We give each method 1200 trips at the coin-tossing policy. Differences get a second try in which both
# sides share their random numbers, which takes a simulator.
#
# **Predict.** Which method is the most accurate? Then we add a constant bonus to every reward,
# which changes neither the best policy nor $\nabla_\theta J$. Which method notices?

# %%
if ready("softmax_score", "full_return_gradient"):
    contest = experiments.against_finite_differences(softmax_score, full_return_gradient)
    draw.against_finite_differences(contest)

# %% [markdown]
# On the left, differences are caught between noise at small $\varepsilon$ and bias at large
# $\varepsilon$. The score function has no $\varepsilon$ to tune and no bias, and here it beats them
# at their best. On the right it loses that lead: its error grows with a bonus that carries no
# information at all, while a difference cancels the bonus exactly.

# %% [markdown]
# ### Question · A bonus that changes nothing (2 points)
#
# Every trip has two steps, so the bonus adds the same constant $c$ to every return. Show that the
# mean of $\hat g$ stays the same, and say how its variance grows for large $c$. What remedy does
# this suggest?

# %% [markdown] answer="constant_bonus"
# **Model answer.** Write $\psi = \nabla_\theta \log P(\tau \mid \theta)$. The estimate becomes
# $(G + c)\,\psi = G\psi + c\psi$. The expected score is zero, so $\mathbb E[c\psi] = 0$ and the mean is unchanged.
# But $c\psi$ is not zero in any one episode. For each entry,
# $\operatorname{Var}[(G + c)\psi] = \operatorname{Var}[G\psi] + 2c\,\mathbb E[G\psi^2] + c^2\,\mathbb E[\psi^2]$,
# so the variance grows like $c^2$, and the error like $c$. Every trip is pushed up hard, and the signal
# is a small difference between large pushes.
#
# Since any constant is harmless to the mean, we may choose a helpful one: subtract a *baseline* near
# the typical return, so that only trips that are better than usual are pushed up.

# %% [markdown] rubric
# - `mean` (+1): Shows that the mean is unchanged, because the expected score is zero.
#   > Right: the constant multiplies a score whose mean is zero.
# - `variance` (+0.5): The variance grows like c².
#   > Right: the variance grows with the square of the bonus.
# - `baseline` (+0.5): Suggests subtracting a baseline.
#   > Right: a baseline uses the same fact in your favour.
# - `constant_gradient` (0): Argues only that the gradient of a constant is zero.
#   > That shows that $\nabla J$ is unchanged. For the estimator, take the expectation of the extra
#   > term.
# - `shift` (0): Says that the variance is unchanged, or grows like c.
#   > The bonus is not added to the estimate: it multiplies the score, which is random.
# - `more_episodes` (0): Remedy is only more episodes or a smaller step.
#   > That helps, at a price. If any constant leaves the mean alone, which one would you choose?

# %% [markdown]
# ## Recap
#
# - $\nabla_\theta \mathbb E[f(x)] = \mathbb E[f(x)\, \nabla_\theta \log p_\theta(x)]$. It takes samples
#   and scores, and no derivative of $f$.
# - The expected score is zero. The logarithm is what stops frequent actions from winning by frequency alone.
# - A trajectory's score is the sum of its actions' scores. The dynamics drop out, so no model is needed.
# - The estimator is unbiased, but noisy, and even a constant added to the rewards changes its variance.
#   Notebook 5 removes much of that noise.
#
# ## Further reading
#
# - Williams (1992), *Simple statistical gradient-following algorithms for connectionist reinforcement
#   learning*, Machine Learning 8. The paper that introduced REINFORCE.
# - Sutton and Barto (2018), *Reinforcement Learning: An Introduction*, second edition, chapter 13.
# - Mohamed, Rosca, Figurnov and Mnih (2020), [*Monte Carlo gradient estimation in machine
#   learning*](https://arxiv.org/abs/1906.10652), JMLR 21. The score function beside its alternatives.
