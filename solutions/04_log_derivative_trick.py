# %% [markdown] summary="The gradient of an expectation, from samples alone."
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
# **Before you start.** You need notebook 1's softmax policy, notebook 2's finite differences, the chain
# rule and expectations. None of your earlier code is needed. In every exercise, arrays may hold
# integers, and your function must not change them.
#
# **Time.** About 2 hours, and the challenge.

# %%
import numpy as np
from scipy.special import softmax

from rlutils import challenge, check, exact, plots, ready
from rlutils.experiments import log_derivative_trick as experiments
from rlutils.plots import log_derivative_trick as draw
from rlutils.plots import small_worlds
from rlutils.rollouts import Softmax, rollout
from rlutils.worlds.fishing import fishing_trip

# %% [markdown]
# ## 1. The gradient of an expectation
#
# Start without states or time. You throw a ball, and it lands at $x \sim \mathcal N(\mu, \sigma^2)$.
# You earn $f(x) = 1$ if it lands between 1 and 3, and otherwise 0. How should you change
# $\theta = (\mu, \log\sigma)$ to raise $J(\theta) = \mathbb E[f(x)]$?

# %%
if ready():
    draw.throw(mean=0.5)

# %% [markdown]
# The slope of $f$ is no help: it is zero wherever it exists. But $\theta$ does not enter $f$ at all.
# It enters the *probability* $p_\theta(x)$ of each outcome, and that is smooth:
#
# $$
# \begin{aligned}
# \nabla_\theta J(\theta)
# &= \nabla_\theta \int p_\theta(x)\, f(x)\, dx && \text{by definition} \\
# &= \int \nabla_\theta p_\theta(x)\, f(x)\, dx && \text{swap } \nabla \text{ and } \textstyle\int \\
# &= \int p_\theta(x)\, \frac{\nabla_\theta p_\theta(x)}{p_\theta(x)}\, f(x)\, dx && \text{multiply by } p / p \\
# &= \mathbb E\big[f(x)\, \nabla_\theta \log p_\theta(x)\big] && \nabla \log p = \nabla p / p.
# \end{aligned}
# $$
#
# The second line is not an expectation, so sampling cannot estimate it. The last line is one: that
# is the **log-derivative trick**. For discrete outcomes, read sums for integrals. We assumed that
# $p_\theta$ is smooth in $\theta$, and that the set of possible outcomes does not move with
# $\theta$. Both hold for Gaussian and softmax policies.
#
# The vector $\nabla_\theta \log p_\theta(x)$ is called the **score**. It points in the direction
# that makes $x$ more likely. The name is from statistics: unlike notebook 2's scores, it does not say how
# well you did.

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
#
# <details><summary>Hint 3</summary>
#
# The derivatives are $z / \sigma$ and $z^2 - 1$.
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
# We cannot do that integral in general, but we can throw. Turn the log-derivative trick into an
# estimate $\hat g$ of $\nabla_\theta J$ from $L \ge 1$ samples $x_1, \dots, x_L$. It must be right on
# average for every $L$, and treat all samples alike.
#
# `values` has shape `(L,)` and holds the $f(x_i)$. `scores` has shape `(L, ...)`: each score is
# shaped like $\theta$, which may be a number, a vector or a matrix. Return $\hat g$, shaped like one
# score. For `scores = [2, -1, 4]` and `values = [1, 0, 1]`, it is 2.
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
#
# <details><summary>Hint 3</summary>
#
# $\hat g = \frac1L \sum_i f(x_i)\, \nabla_\theta \log p_\theta(x_i)$.
#
# </details>

# %%
def score_function_gradient(scores, values):
    """Return the estimate of the gradient from these samples, shaped like one score."""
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
# <details><summary>Compare with your prediction</summary>
#
# Each hit pulls the aim towards itself, and a miss does nothing. Move the slider to $\mu = 2$: the
# pulls from the two sides cancel, and the slope is about zero. At $\mu = -1$ only a handful of
# throws hit, and the whole estimate rests on them. The estimator learns only from what it tries.
#
# </details>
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
# Now bring back the states. Describe each by a vector $x(s)$ of $d$ numbers, its **features**, such as
# CartPole's four readings. (So $x$ is no longer a throw.) Give each of the $A$ actions $b$ a row
# $\theta_b$ of $d$ weights, and the logit $\theta_b \cdot x(s)$. The softmax policy has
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
#
# <details><summary>Hint 3</summary>
#
# Row $b$ is $\big(\mathbb 1[b = a] - \pi_\theta(b \mid s)\big)\, x(s)$.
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
# \begin{aligned}
# \sum_a \pi_\theta(a \mid s)\, \nabla_\theta \log \pi_\theta(a \mid s)
# &= \nabla_\theta \sum_a \pi_\theta(a \mid s) \\
# &= \nabla_\theta 1 = 0.
# \end{aligned}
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
# ### A counter-example: is the logarithm needed?
#
# Why not simply move $\theta$ along *reward* $\times\, \nabla\pi$, with no logarithm? That sounds
# reasonable. Since $\nabla\pi = \pi\, \nabla\log\pi$, both vectors point the same way, and both make
# the chosen action more likely. We try both on a **bandit**: a world of one decision, whose actions
# are called arms.

# %%
if ready():
    small_worlds.bandit(1, 2)

# %% [markdown]
# **Predict.** The arms always pay 1 and 2. Will both rules find the better arm from a start of 50:50?
# And if the worse arm starts with probability 0.8?

# %%
if ready("softmax_score"):

    def without_logarithm(probs, features, action):
        return probs[action] * np.asarray(softmax_score(probs, features, action))  # ∇π

    rules = {"reward × ∇ log π": softmax_score, "reward × ∇π": without_logarithm}
    draw.bandit_runs({name: experiments.bandit_runs(rule) for name, rule in rules.items()})

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# From 50:50, both do. With the logarithm, the expected update points away from the worse arm
# everywhere. Without it, the update changes sign, and a policy that starts with a bad habit deepens it.
#
# </details>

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
# rewards. We maximise $J(\theta) = \mathbb E[G(\tau)]$.
#
# Our example is a **fishing trip** of two decisions, with $\gamma = 1$. Its three decision states have
# the **one-hot** features $(1, 0, 0)$, $(0, 1, 0)$ and $(0, 0, 1)$. So $\theta$ has $2 \times 3$ entries: a logit
# for each action in each state.

# %%
if ready():
    small_worlds.fishing_trip()

# %% [markdown]
# Let the crew toss a coin at each decision. How likely is the trip *near, shoal, net*? They start in
# the harbour for certain. Half of all trips sail near, 30% of those find a shoal, and half of those
# cast the net. That leaves 0.075.

# %% [markdown]
# ### Exercise 4 · `trajectory_log_probability` (4 points, medium, 15 minutes)
#
# Work out the probability $P(\tau \mid \theta)$ of any trajectory in any world. The world picks a start,
# and then the policy and the world take turns, until the world has picked $s_T$. Return the number
# $\log P(\tau \mid \theta)$. For the trip above it is −2.59.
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
#
# <details><summary>Hint 3</summary>
#
# $$
# P(\tau \mid \theta) = p(s_0) \prod_{t=0}^{T-1} \pi_\theta(a_t \mid s_t)\, p(s_{t+1} \mid s_t, a_t).
# $$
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
# &= \underbrace{\nabla_\theta \log p(s_0)}_{0} + \sum_{t=0}^{T-1} \nabla_\theta \log \pi_\theta(a_t \mid s_t) \\
# &\qquad + \sum_{t=0}^{T-1} \underbrace{\nabla_\theta \log p(s_{t+1} \mid s_t, a_t)}_{0}.
# \end{aligned}
# $$
#
# **Predict.** We pick a random $\theta$, and differentiate your log-probability numerically, for each
# trip and parameter. Then we move the shoals to the coast (0.9 near, 0.1 far) and do it again. Which
# numbers change?

# %%
if ready("trajectory_log_probability", "softmax_score"):
    slopes = experiments.dynamics_drop_out(trajectory_log_probability, softmax_score)
    draw.dynamics_drop_out(slopes)

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# Every log-probability changes, and no derivative does. In both seas the derivatives equal the sum
# of your softmax scores, which never saw `transitions`. The sea still matters to $\nabla_\theta J$,
# since it decides how often each trip occurs.
#
# </details>
#
# ## 5. The policy gradient
#
# You now hold both pieces. Section 1 gives the gradient of any expectation, and section 4 gives the
# score of a trajectory.

# %% [markdown]
# ### Exercise 5 · `full_return_gradient` (4 points, medium, 10 minutes)
#
# Apply the log-derivative trick to $J(\theta) = \mathbb E[G(\tau)]$, with the whole trajectory as the
# outcome and its whole discounted return as the value. Return the estimate $\hat g$ that one episode gives.
#
# `scores` has shape `(T, ...)`, and holds $\nabla_\theta \log \pi_\theta(a_t \mid s_t)$ for each of
# $T \ge 1$ steps. `rewards` has shape `(T,)`. `gamma` is any number from 0 to 1, with $0^0 = 1$. The
# result is shaped like one score, which may be a number, a vector or a matrix. For `scores = [1, 2]`,
# `rewards = [4, 6]` and $\gamma = 0.5$, it is 21.
#
# <details><summary>Hint 1</summary>
#
# The return is a single number, shared by all the steps. Nothing is averaged.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Raise `gamma` to a range of powers to get all the weights at once. Sum the scores along the
# time axis only.
#
# </details>
#
# <details><summary>Hint 3</summary>
#
# $$
# \hat g = \Big( \sum_{t=0}^{T-1} \gamma^t r_t \Big) \Big( \sum_{t=0}^{T-1} \nabla_\theta \log \pi_\theta(a_t \mid s_t) \Big).
# $$
#
# </details>

# %%
def full_return_gradient(scores, rewards, gamma):
    """Return one episode's estimate of the policy gradient, shaped like one score."""
    ### BEGIN SOLUTION
    episode_return = gamma ** np.arange(len(rewards)) @ rewards
    return episode_return * scores.sum(axis=0)
    ### END SOLUTION

# %%
check("full_return_gradient")

# %% [markdown]
# Is it right on average? With eight trips we need no sampling to test for bias. Weight your estimate for each trip by the
# trip's probability, and compare with the exact gradient, which the course works out from the tables.

# %%
if ready("softmax_score", "full_return_gradient"):
    rows = experiments.expected_estimate(softmax_score, full_return_gradient)
    plots.table(["parameter", "mean of your ĝ", "exact ∇J", "std of your ĝ"], rows, digits=4)

# %% [markdown]
# The means are exact. You have derived the **policy gradient**:
#
# $$
# \nabla_\theta J(\theta) = \mathbb E\Big[\, G(\tau) \sum_{t=0}^{T-1} \nabla_\theta \log \pi_\theta(a_t \mid s_t) \Big].
# $$
#
# Everything inside the brackets is known to an agent that has just played an episode.
#
# But look at the table's last column: for every parameter, the noise in one estimate is
# larger than the signal. So let us average many.

# %% [markdown]
# ### Bug hunt · `logbook_gradient` (practice, 10 minutes)
#
# A crew sails $L$ trips with one policy, and notes the number of each in `logbook`, shape `(L,)`. Row
# $k$ of `estimates`, shape `(K, n)`, is your $\hat g$ for trip number $k$, and `chances[k]` is that
# trip's probability. The function should estimate $\nabla_\theta J$ from the trips that were sailed,
# without bias.
#
# It looks just like the exact test above. Yet in our usual sea, the one in the picture, its error stops
# falling, however long the logbook grows. Run the experiment below to see that, and then repair the function.
#
# ```python
# def logbook_gradient(logbook, estimates, chances):
#     """Estimate the gradient, shape (n,), from the trips in the logbook."""
#     sailed = estimates[logbook]
#     # The gradient is an expectation: each trip counts with its probability.
#     return np.average(sailed, axis=0, weights=chances[logbook])
# ```
#
# <details><summary>Hint 1</summary>
#
# In the experiment's other sea the code works. What is special about the eight probabilities there?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# One trip is four times as likely as another. In a long logbook, how much more does it add to the
# result? How much more should it?
#
# </details>

# %%
def logbook_gradient(logbook, estimates, chances):
    """Estimate the gradient, shape (n,), from the trips in the logbook."""
    ### BEGIN SOLUTION
    return estimates[logbook].mean(axis=0)
    ### END SOLUTION

# %%
check("logbook_gradient")

# %%
if ready("logbook_gradient", "softmax_score", "full_return_gradient"):
    draw.logbook_errors(experiments.logbook_errors(logbook_gradient, softmax_score, full_return_gradient))

# %% [markdown]
# <details><summary>What was the bug?</summary>
#
# A likely trip is in the logbook more often, so sampling has weighted it already. The faulty code
# weighted it again, by $P(\tau \mid \theta)^2$ in all. That does no harm in the other sea, where all
# eight trips are equally likely. It is the mistake of the rule without the logarithm, in a new coat.
#
# The repair needs no `chances` at all. That is the point of the whole trick: no real crew knows them.
#
# </details>
#
# ### Learning to fish
#
# Here is the whole algorithm: sail one trip, and take a small step along its $\hat g$. `rollout` plays
# an episode, and records what we ask for. Change the step size or the sea, and run the cell again.

# %%
def learn_to_fish(sea, seeds, step_size=0.03):
    """Sail one trip for each seed. Return θ at the start and after each trip."""
    theta = np.zeros((2, 3))
    path = [theta]
    for seed in seeds:
        trip = rollout(sea, Softmax(theta), seed, record=["observations", "actions", "rewards"])
        scores = []
        for features, action in zip(trip.observations, trip.actions, strict=True):
            probs = softmax(theta @ features)
            scores.append(softmax_score(probs, features, action))
        gradient = full_return_gradient(np.array(scores), trip.rewards, 1.0)
        theta = theta + step_size * np.asarray(gradient)
        path.append(theta)
    return np.array(path)


if ready("softmax_score", "full_return_gradient"):
    path = learn_to_fish(fishing_trip(), seeds=range(600))
    print("J after 0, 50, 200 and 600 trips:", exact.value(fishing_trip(), path[[0, 50, 200, 600]]).round(2))

# %% [markdown]
# Now 30 crews run that loop side by side, each on its own seeds. Then they all start again, in a sea
# that differs in one number: sailing near finds a shoal 80% of the time, as sailing far does.
#
# **Predict.** An update raises the log-probability of the sampled trip if its return is positive,
# and lowers it if negative. The best trip of all is *near, shoal, net*, with $G = 6$. Will it end up
# as the most likely one, in each sea?

# %%
if ready("softmax_score", "full_return_gradient"):
    seeds, learnt = np.arange(30 * 600).reshape(30, 600), {}
    for name, sea in {"the usual sea": fishing_trip(), "80% near too": fishing_trip(near=0.8)}.items():
        paths = experiments.fishing_paths(softmax_score, full_return_gradient, sea, seeds, step_size=0.03)
        learnt[name] = experiments.fishing_progress(sea, paths)
    draw.learn_to_fish(learnt["the usual sea"])
    draw.one_trip("near, shoal, net", learnt)

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# Not in the usual sea, which the animation shows. There the winner is *far, shoal, net*, with $G = 5$,
# and the trip with $G = 6$ fades. It needs luck, and the policy controls only its own factors of
# $P(\tau \mid \theta)$. Sailing near is worth at best $0.3 \cdot 6 + 0.7 \cdot 1 = 2.5$, against 4 for
# sailing far. In the second sea the same trip, with the same return, needs less luck, and there it
# wins. The gradient climbs the *expected* return.
#
# Other trips with positive returns fade too: probabilities sum to 1, so a trip loses ground when its
# rivals are pushed harder. And *far, empty, line* grows although it earns nothing, since it is what
# the best policy does on an unlucky day.
#
# </details>
#
# ## 6. The price: variance
#
# Finite differences need no model either. But for $n$ parameters, notebook 2's central difference
# splits its episodes among $2n$ nudged policies. The score-function estimator uses every episode for
# every entry.
#
# We give each method 1200 trips at the coin-tossing policy. Differences get a second try with notebook 2's
# common random numbers, which both sides share. That takes a simulator.
#
# **Predict.** Which method is the most accurate? Then we add a constant bonus to every reward,
# which changes neither the best policy nor $\nabla_\theta J$. Which method notices?

# %%
if ready("softmax_score", "full_return_gradient"):
    contest = experiments.against_finite_differences(softmax_score, full_return_gradient)
    draw.against_finite_differences(contest)

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# On the left, differences are caught between noise and bias. The dashed line is their error without
# noise: it explains the rise at large $\varepsilon$, and none of the rise at small $\varepsilon$. The
# score function has no $\varepsilon$ to tune and no bias, and here it beats them at their best.
#
# On the right it loses that lead. Its error grows with a bonus that carries no information at all,
# while a difference cancels the bonus exactly.
#
# </details>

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
# ## Challenge
#
# The season is short: a crew gets only **60 trips** to learn from. And a subsidy adds 5 to every
# reward. After each trip, `my_step` returns the change in $\theta$. It sees that trip's scores and
# rewards, and an array with the returns of the crew's earlier trips, which is empty at first.
#
# Your score is the expected return of the final policy, without the subsidy, averaged over 200 crews.
# Tossing coins earns 1.475, and the best policy 4. **Beat 3.5.** Try the step size first, and see how
# far that gets you.

# %%
def my_step(scores, rewards, earlier_returns):
    return 0.03 * np.asarray(full_return_gradient(scores, rewards, 1.0))


if ready("softmax_score", "full_return_gradient"):
    challenge(experiments.fishing_challenge(my_step, softmax_score), to_beat=3.5, what="expected return")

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

# %% [markdown]
# <details><summary>If you have the slides</summary>
#
# - The slides run the sums over a trajectory up to $T$. They end at $T - 1$, because no action is
#   taken in $s_T$.
# - Where they write $\nabla G$, read $\nabla \mathbb E[G]$. The return of a given trajectory does not
#   depend on $\theta$.
# - The whiteboard lecture's rule has $\partial\pi$, which is section 2's rule without the logarithm.
#   Read $\partial\ln\pi$.
# - Its warm-up has a slip too. For $f = x^2 + y^2 + 7\sin y$ at $(1, 3)$,
#   $\partial f/\partial y = 6 + 7\cos 3 \approx -0.93$, not $-9.3$.
#
# </details>
