# %% [markdown] summary="Less noise for the same gradient: causality and baselines."
# # 5 · Reward-to-go
#
# The policy gradient of notebook 4 credits every action with the return of the whole episode. In an
# episode of a thousand steps, that is a great deal of luck to answer for. Which parts of the return
# can we throw away without changing the gradient, and how much noise goes with them? And which
# innocent-looking simplification makes a learner find the *worst* policy?
#
# **Goals.**
# - Compute discounted returns and rewards-to-go.
# - Find the terms of the policy gradient that add only noise, and work out what is left without them.
# - Subtract a baseline without introducing bias.
# - Measure each estimator's bias and variance against the exact gradient, as episodes grow longer.
#
# **Before you start.** Notebook 4 derives the two facts that we start from. Both are restated here,
# and none of its code is needed. In every exercise, arrays may hold integers, and your function must
# not change them.
#
# **Time.** About 2½ hours, and the challenge.

# %%
import numpy as np

from rlutils import challenge, check, exact, plots, ready
from rlutils.experiments import reward_to_go as experiments
from rlutils.plots import reward_to_go as draw
from rlutils.plots import small_worlds
from rlutils.rollouts import Softmax, rollout
from rlutils.worlds.woodcutter import woodcutter

# %% [markdown]
# ## 1. Discounted returns
#
# An episode has steps $t = 0, \dots, T-1$, and $r_t$ is the reward for the action $a_t$. We maximise
# $J(\theta) = \mathbb E[G(\tau)]$, the expected **return** of its trajectory $\tau$.
#
# The return adds up the rewards, and the discount $\gamma$ says what a reward one step later is worth.
# At $\gamma = 0.5$, a reward of 8 is worth 8 now, 4 if it comes a step later, and 2 a step after that.

# %% [markdown]
# ### Exercise 1 · `discounted_return` (1 point, easy, 3 minutes)
#
# Return the number $G(\tau)$. `rewards` has shape `(T,)` with $T \ge 1$, and `gamma` is any number from
# 0 to 1, with $0^0 = 1$. For rewards `[4, 0, 8]` and $\gamma = 0.5$, the result is 6.
#
# <details><summary>Hint 1</summary>
#
# The first reward is not discounted.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Raise `gamma` to a range of powers to get all the weights at once.
#
# </details>
#
# <details><summary>Hint 3</summary>
#
# $G(\tau) = \sum_{t=0}^{T-1} \gamma^t r_t$.
#
# </details>

# %%
def discounted_return(rewards, gamma):
    """Return the discounted sum of the rewards, as a number."""
    ### BEGIN SOLUTION
    return gamma ** np.arange(len(rewards)) @ rewards
    ### END SOLUTION

# %%
check("discounted_return")

# %% [markdown]
# For $\gamma < 1$ all the weights add up to at most $1/(1-\gamma)$, which is roughly how many steps
# ahead the agent cares about. Here is a world in which that matters. An agent can circle for ever,
# earning 1 a step. Or it can walk to the end, after which the episode is over.

# %%
if ready():
    small_worlds.circle_or_end()

# %% [markdown]
# **Predict.** Which is better at $\gamma = 0.5$? Is it the patient agent or the impatient one that
# prefers to circle?

# %%
if ready("discounted_return"):
    worth = experiments.circle_or_end(discounted_return)
    plots.table(["γ", "circling, 40,000 steps", "1/(1 − γ)", "walking to the end"], worth, digits=2)

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# At $\gamma = 0.5$ the walk wins by 126.75 to 2. Only a very patient agent circles: the two tie at
# $\gamma = 0.999$, where $1/(1-\gamma) = 1000$. So $\gamma$ is part of the problem, and changing it can change
# the best policy.
#
# </details>
#
# The **reward-to-go** $G_t$ is the return as seen from step $t$. It leaves out all earlier rewards, and
# resets the clock, so that $r_t$ counts in full. In particular, $G_0 = G(\tau)$.

# %% [markdown]
# ### Exercise 2 · `rewards_to_go` (3 points, medium, 10 minutes)
#
# Return $G_0, \dots, G_{T-1}$, of shape `(T,)`, from `rewards` of shape `(T,)` with $T \ge 1$. It must work
# for every $0 \le \gamma \le 1$, both ends included, for integer rewards, and for episodes of
# thousands of steps. For rewards `[4, 0, 8]` and $\gamma = 0.5$, the result is `[6, 4, 8]`.
#
# <details><summary>Hint 1</summary>
#
# Write $G_t$ in terms of $r_t$ and $G_{t+1}$. Which $G_t$ do you know without any work?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# One pass from the last step to the first is enough. Store the results as floats, whatever the
# type of `rewards`, and never divide by $\gamma^t$: $0.5^{1100}$ is 0 in floating point.
#
# </details>
#
# <details><summary>Hint 3</summary>
#
# $G_t = \sum_{k=t}^{T-1} \gamma^{k-t}\, r_k = r_t + \gamma\, G_{t+1}$, with $G_T = 0$.
#
# </details>

# %%
def rewards_to_go(rewards, gamma):
    """Return G_t for every step t, of shape (T,)."""
    ### BEGIN SOLUTION
    returns = []
    ahead = 0.0  # Nothing comes after the last step.
    for reward in reversed(rewards):
        ahead = reward + gamma * ahead
        returns.append(ahead)
    return np.flip(returns)
    ### END SOLUTION

# %%
check("rewards_to_go")

# %%
if ready("rewards_to_go"):
    draw.echoes(experiments.echoes(rewards_to_go))

# %% [markdown]
# Each reward echoes *backwards* in time, into the $G_t$ of the steps before it. Move the slider: at
# $\gamma = 0$, $G_t$ is only the step's own reward, and at $\gamma = 1$ all that follow count in full.
#
# ## 2. Which rewards matter to an action?
#
# Meet a **woodcutter**, who starts with a sharp axe and works for $T$ steps. His policy is a softmax
# with one weight for each state and action, and for now he tosses a coin.

# %%
if ready():
    small_worlds.woodcutter()

# %% [markdown]
# Write $\psi_t = \nabla_\theta \log \pi_\theta(a_t \mid s_t)$ for the score of step $t$. Notebook 4's
# policy gradient pairs every reward with every action:
#
# $$
# \nabla_\theta J = \mathbb E\Big[ G(\tau) \sum_t \psi_t \Big] = \sum_{t} \sum_{k} \gamma^k\, \mathbb E[r_k\, \psi_t].
# $$
#
# Let us look at those pairs one by one. We list every trajectory of six steps, and follow the weight
# for *sharpen when blunt*.
#
# **Predict.** In a table with a row for each action $t$ and a column for each reward $k$, where is
# the mean of $r_k \psi_t$ zero, where negative and where positive?

# %%
if ready():
    draw.credit_terms(experiments.credit_terms(horizon=6))

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# On the diagonal is the cost of sharpening, and to its right the later gain, which fades quickly.
# Below the staircase lie the past rewards. Their means are exactly zero, yet they are at least as noisy as
# the rest. (The first row is zero because the axe starts sharp.)
#
# Why zero? Pause just before step $t$, with a blunt axe. The woodcutter has already earned 3, whatever
# he does next. His score is +½ if he sharpens and −½ if he chops, so that reward adds +1.5 or −1.5:
# zero on average, and never zero in one episode.
#
# </details>
#
# The zeros below the staircase appear in any world. Take a pair with $k < t$, and pause at the history
# $h_t = (s_0, a_0, r_0, \dots, s_t)$. The reward $r_k$ is then a known number, and only $a_t$ is still
# random. Notebook 4 showed that the expected score is zero in every state, so
#
# $$
# \mathbb E[r_k\, \psi_t] = \mathbb E\big[\, r_k\; \mathbb E[\psi_t \mid h_t] \,\big] = \mathbb E[r_k \cdot 0] = 0.
# $$
#
# So we may drop all those pairs, and their noise with them.

# %% [markdown]
# ### Exercise 3 · `reward_to_go_gradient` (3 points, medium, 15 minutes)
#
# Drop the terms with $k < t$ from the double sum above. Write what is left of row $t$ in terms of
# $G_t$, and take care over the discount. That gives one episode's estimate of $\nabla_\theta J$. Return
# the mean of these over $L \ge 1$ episodes, where episode $i$ has $T_i \ge 1$ steps.
#
# `scores` and `returns` are lists of $L$ arrays. `scores[i]` has shape `(T_i, ...)`, and `returns[i]` has
# shape `(T_i,)` and already holds the $G_t$. The lengths may differ, and $0 \le \gamma \le 1$. The result
# is shaped like one score, which may be a number, a vector or a matrix.
#
# For scores `[1, 3]` and `[2]`, returns `[6, 4]` and `[2]`, and $\gamma = 0.5$, the result is 8.
#
# <details><summary>Hint 1</summary>
#
# What weight has $r_t$ in the double sum, and what weight has it in $G_t$? Episodes of unequal length do not stack into
# one array, so loop over them.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# For one episode, build the $T_i$ weights first. `np.tensordot` can then sum weights times scores
# along the first axis, whatever shape a score has.
#
# </details>
#
# <details><summary>Hint 3</summary>
#
# What is left of row $t$ is $\sum_{k \ge t} \gamma^k r_k = \gamma^t G_t$. So
#
# $$
# \hat g = \frac1L \sum_{i=1}^{L} \sum_{t=0}^{T_i-1} \gamma^t\, G^{(i)}_t\, \psi^{(i)}_t.
# $$
#
# </details>

# %%
def reward_to_go_gradient(scores, returns, gamma):
    """Return the episodes' mean estimate of the gradient, shaped like one score."""
    ### BEGIN SOLUTION
    total = 0.0
    for episode_scores, episode_returns in zip(scores, returns, strict=True):
        weights = gamma ** np.arange(len(episode_returns)) * episode_returns
        total = total + np.tensordot(weights, episode_scores, axes=1)
    return total / len(returns)
    ### END SOLUTION

# %%
check("reward_to_go_gradient")

# %% [markdown]
# You have derived the **reward-to-go policy gradient**:
#
# $$
# \nabla_\theta J(\theta) = \mathbb E\Big[ \sum_{t=0}^{T-1} \gamma^t\, G_t\, \psi_t \Big].
# $$
#
# Given $s_t$ and $a_t$, the mean of $G_t$ is the action value $q_\pi(s_t, a_t)$, for the steps that
# remain. So each action is weighted by an unbiased sample of its own value.
#
# ## 3. A counter-example: the missing $\gamma^t$
#
# $G_t$ is discounted already, so the extra $\gamma^t$ looks like a misprint, and much working code leaves
# it out. Here is a world, after Nota and Thomas, that shows what it is for.
#
# There are two decisions between A and B. They look alike, so both have the same $p = P(\mathrm A)$.
#
# | decision | A pays | B pays |
# |---|---|---|
# | first, at $t = 0$ | +1 now, and +4 at $t = 1$ | 0 |
# | second, at $t = 1$ | −4 | 0 |

# %%
if ready():
    small_worlds.discount_trap()

# %% [markdown]
# The two fours arrive at the same step, so they cancel on average: $J = p + \gamma\,(4p - 4p) = p$.
# For every $\gamma$, always A is the best policy and always B is the worst.
#
# We learn as in notebook 4, with a small step along each estimate. The two helpers from `experiments`
# only call your functions, and check what comes back.
#
# **Predict.** Both estimators below see the same discounted $G_t$. What does each learn at $\gamma = 0.5$?

# %%
def estimate_with_gamma_t(scores, rewards, gamma):
    returns = experiments.for_each_episode(rewards_to_go, rewards, gamma)
    return experiments.for_the_batch(reward_to_go_gradient, scores, returns, gamma)


def estimate_without_gamma_t(scores, rewards, gamma):
    returns = experiments.for_each_episode(rewards_to_go, rewards, gamma)
    # With γ = 1 here, the factor in front becomes 1.
    return experiments.for_the_batch(reward_to_go_gradient, scores, returns, 1.0)


if ready("rewards_to_go", "reward_to_go_gradient"):
    rivals = {"with γᵗ": estimate_with_gamma_t, "without γᵗ": estimate_without_gamma_t}
    draw.spring_the_trap(experiments.spring_the_trap(rivals))

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# Without $\gamma^t$ the learner heads steadily for the worst policy. This is bias, and no number of
# samples cures it: the right panel is exact, and there the update points backwards for small $\gamma$.
# In general that update is not the gradient of any function.
#
# </details>
#
# Why do so many leave $\gamma^t$ out? The error vanishes as $\gamma$ nears 1, and with the factor the late steps of
# a long episode get almost no weight: $0.99^{500}$ is under 0.01. If you drop it, do so knowingly.

# %% [markdown]
# ### Question · Why the trap springs (2 points)
#
# Replace the two fours by any $k > 0$. For each decision, work out by how much choosing A rather than
# B changes the expected $G_t$. Use this to write both expected updates as multiples of
# $\nabla_\theta p$. For which $k$ does the update without $\gamma^t$ point the wrong way, and why?

# %% [markdown] answer="discount_trap"
# **Model answer.** At the first decision, A raises the expected $G_0$ by $1 + \gamma k$. At the second,
# it changes $G_1$ by $-k$. Each decision contributes its difference times $\nabla p$. With $\gamma^t$ the
# expected update is $(1 + \gamma k - \gamma k)\,\nabla p = \nabla p = \nabla J$. Without it, it is
# $(1 + \gamma k - k)\,\nabla p$, which points backwards when $k > 1/(1-\gamma)$. For $k = 4$ that is
# $\gamma < 0.75$, as in the figure.
#
# The gain $+k$ and the loss $-k$ arrive at the same step and ought to cancel. But the gain is seen from
# $t = 0$ and is discounted, while the loss is seen from $t = 1$ and is not. The factor $\gamma^t$ puts
# both on the same clock.

# %% [markdown] rubric
# - `updates` (+1): Differences 1 + γk and −k, giving ∇p with γᵗ and (1 + γk − k)∇p without.
#   > Both expected updates are right.
# - `threshold` (+0.5): It points the wrong way for k > 1/(1 − γ).
#   > Your threshold is right.
# - `why` (+0.5): The gain is discounted and the loss is not, though they arrive together.
#   > Right: without the factor, the two are measured from different times.
# - `undiscounted_gain` (0): Takes the first difference to be 1 + k.
#   > Seen from the first decision, the reward $k$ comes a step later.
# - `variance` (0): Blames variance or sampling noise.
#   > These are expected updates, so no number of episodes would change them.

# %% [markdown]
# ## 4. Baselines
#
# The argument of section 2 used only one property of a past reward: given the history, it does not
# depend on $a_t$. So we may subtract *any* number $b_t$ with that property, called a **baseline**:
#
# $$
# \nabla_\theta J(\theta) = \mathbb E\Big[ \sum_t \gamma^t\, (G_t - b_t)\, \psi_t \Big].
# $$
#
# A good $b_t$ is near the typical $G_t$. An action is then reinforced when it turns out *better than
# usual*, not whenever rewards are positive. A batch of episodes tells us what is usual, for free.

# %% [markdown]
# ### Exercise 4 · `leave_one_out_baseline` (2 points, easy, 5 minutes)
#
# `returns` has shape `(L,)` with $L \ge 2$, one return for each episode. Give each episode the mean
# return of the *others*, and return these baselines with shape `(L,)`.
#
# For `[2, 4, 12]` the result is `[8, 7, 3]`. Several episodes may have the same return.
#
# <details><summary>Hint 1</summary>
#
# You do not need a new sum for each episode.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# How does the sum of the others differ from the sum of all?
#
# </details>
#
# <details><summary>Hint 3</summary>
#
# $b^{(i)} = \big(\sum_j G^{(j)} - G^{(i)}\big) / (L - 1)$.
#
# </details>

# %%
def leave_one_out_baseline(returns):
    """Return, for each episode, the mean return of the others, of shape (L,)."""
    ### BEGIN SOLUTION
    return (returns.sum() - returns) / (len(returns) - 1)
    ### END SOLUTION

# %%
check("leave_one_out_baseline")

# %% [markdown]
# **Predict.** Why leave one out, when the mean of the whole batch is simpler? We estimate the gradient
# of a coin-tossing policy on a bandit whose arms pay 10 and 11. Which of these three baselines give
# the right mean?

# %%
if ready("leave_one_out_baseline"):
    baselines = {
        "no baseline": np.zeros_like,
        "mean of the batch": lambda returns: np.full(len(returns), returns.mean()),
        "leave one out": leave_one_out_baseline,
    }
    draw.compare_baselines(experiments.compare_baselines(baselines))

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# With no baseline the estimate is unbiased, but so noisy that a thousand batches barely pin down its
# mean. Either baseline cuts the variance a hundredfold or more. The batch's mean, however, contains the
# episode's own return, which does depend on its action. Since
#
# $$
# G^{(i)} - \frac1L \sum_j G^{(j)} = \frac{L-1}{L}\, \big(G^{(i)} - b^{(i)}\big),
# $$
#
# it shrinks the gradient by $(L-1)/L$, to a half when $L = 2$. This bias is a mild one, as it keeps
# the direction. Leaving one out has none.
#
# </details>
#
# ### When episodes end at different times
#
# In a longer episode, the usual $G_t$ depends on how many steps remain. So each step gets its own
# baseline, from the same step of the other episodes. But what if some of them are over by then?
#
# | | $G_0$ | $G_1$ | $G_2$ |
# |---|--:|--:|--:|
# | episode 1 | 9 | 6 | 2 |
# | episode 2 | 7 | 4 | *ended:* 0 |
# | episode 3 | 3 | *ended:* 0 | *ended:* 0 |
# | baselines for episode 1 | 5 | 2 | 0 |
#
# **In this notebook, a finished episode stays in the mean, and counts as 0.** It has nothing more to
# come, so 0 really is its reward-to-go. At step 1, episode 1's baseline is the mean of 4 and 0, not 4.
# Once all the others have ended, it is 0.
#
# This rule always gives a number, and adds no bias, since it looks only at other episodes. Its price
# is that the zeros pull the late baselines of a long episode towards 0. Notebook 6 makes the other
# choice, and leaves finished episodes out.

# %% [markdown]
# ### Exercise 5 · `leave_one_out_gradient` (4 points, hard, 20 minutes)
#
# Put that baseline into your estimator of exercise 3. At step $t$, each episode's baseline is the mean
# $G_t$ of all $L - 1$ others, in which a finished episode counts as 0.
#
# The arguments and the result are as in exercise 3, but $L \ge 2$. With returns `[6, 4]` and `[2]`, the
# baselines are `[2, 0]` and `[6]`. With scores `[1, 3]` and `[2]`, and $\gamma = 0.5$, the result is then 1.
#
# Write it without calling your other answers, so that a slip in one of them cannot cost marks twice.
#
# <details><summary>Hint 1</summary>
#
# Put the returns in a table with a row for each episode and a column for each step of the
# longest. What belongs in the gaps?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Exercise 4 then applies to every column at once. Cut each row back to its episode's length before
# you weight the scores.
#
# </details>
#
# <details><summary>Hint 3</summary>
#
# With $G^{(j)}_t = 0$ for $t \ge T_j$,
#
# $$
# \begin{aligned}
# b^{(i)}_t &= \frac{1}{L-1} \sum_{j \ne i} G^{(j)}_t, \\
# \hat g &= \frac1L \sum_{i=1}^{L} \sum_{t=0}^{T_i-1} \gamma^t \big(G^{(i)}_t - b^{(i)}_t\big)\, \psi^{(i)}_t.
# \end{aligned}
# $$
#
# </details>

# %%
def leave_one_out_gradient(scores, returns, gamma):
    """Return the reward-to-go estimate with a leave-one-out baseline at each step."""
    ### BEGIN SOLUTION
    episodes, longest = len(returns), max(map(len, returns))
    table = np.zeros((episodes, longest))
    for row, episode_returns in zip(table, returns, strict=True):
        row[: len(episode_returns)] = episode_returns
    baselines = (table.sum(axis=0) - table) / (episodes - 1)
    weights = gamma ** np.arange(longest) * (table - baselines)
    total = 0.0
    for row, episode_scores in zip(weights, scores, strict=True):
        total = total + np.tensordot(row[: len(episode_scores)], episode_scores, axes=1)
    return total / episodes
    ### END SOLUTION

# %%
check("leave_one_out_gradient")

# %% [markdown]
# ### Bug hunt · `better_than_usual` (practice, 10 minutes)
#
# A sharp axe promises more wood than a blunt one, so a baseline can do better if it knows the state.
# `usual[t, s]` is the mean $G_t$ of episodes that are in state $s$ at step $t$. The function should
# subtract that from each of one episode's `returns`, shape `(T,)`. `start` is the state that
# `env.reset` gave, and `reached`, shape `(T,)`, holds the states that `env.step` gave.
#
# The estimates below become wonderfully steady. But they say that sharpening a blunt axe is a *bad*
# idea. Run the experiment to see that, and then repair the function.
#
# ```python
# def better_than_usual(returns, start, reached, usual):
#     """Return each G_t minus its baseline, of shape (T,)."""
#     steps = np.arange(len(returns))
#     return returns - usual[steps, reached]
# ```
#
# <details><summary>Hint 1</summary>
#
# A baseline may depend on anything but one thing. What is it?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# The axe is blunt at step 3, and the woodcutter sharpens it. What is `reached[3]`? What would it be if
# he had chopped?
#
# </details>

# %%
def better_than_usual(returns, start, reached, usual):
    """Return each G_t minus its baseline, of shape (T,)."""
    ### BEGIN SOLUTION
    steps = np.arange(len(returns))
    states = np.append(start, reached[:-1])
    return returns - usual[steps, states]
    ### END SOLUTION

# %%
check("better_than_usual")

# %%
if ready("better_than_usual", "rewards_to_go", "reward_to_go_gradient"):
    draw.state_baseline(experiments.state_baseline(better_than_usual, rewards_to_go, reward_to_go_gradient))

# %% [markdown]
# <details><summary>What was the bug?</summary>
#
# `reached[t]` is $s_{t+1}$, which depends on $a_t$. Sharpening was held to the high standard of a sharp
# axe, and chopping to the low standard of a blunt one. That subtracts the very gain for which one
# sharpens, and leaves the cost. The state $s_t$ was there *before* the action, so it is safe.
#
# A steady estimate need not be a right one. The next section measures the two things apart.
#
# </details>
#
# ## 5. Bias and variance as the horizon grows
#
# An estimator can be wrong on average, or scattered around its average. Say that the truth is 1, and
# two estimates are 2 and 6. Their mean is 3 too high: that is the **bias**. Each lies 2 from that mean,
# so the **variance** is 4. And the mean squared error is $(1 + 25) / 2 = 13$, which is $3^2 + 4$.

# %% [markdown]
# ### Exercise 6 · `bias_and_variance` (3 points, medium, 10 minutes)
#
# Carry that over to $N$ estimates $\hat g_m$ of a whole gradient $g$. The bias is now an array. Work out
# the one number, the variance, for which
#
# $$
# \frac1N \sum_{m} \lVert \hat g_m - g \rVert^2 = \lVert \text{bias} \rVert^2 + \text{variance}
# $$
#
# holds exactly. Here $\lVert \cdot \rVert^2$ is the sum of the squares of all entries.
#
# `estimates` has shape `(N, ...)` with $N \ge 1$, and `truth` is a vector or a matrix shaped like one
# estimate. Return the pair `(bias, variance)`. `bias` is shaped like `truth`, and is positive where the
# estimates are too high. For `[[2, 0], [6, 2]]` and the truth `[1, 1]`, the pair is `[3, 0]` and 5.
#
# <details><summary>Hint 1</summary>
#
# The variance does not involve `truth` at all.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Add and subtract the estimates' mean $\bar g$ inside the square, and multiply out. What does the cross
# term sum to?
#
# </details>
#
# <details><summary>Hint 3</summary>
#
# The bias is $\bar g - g$, and the variance is $\frac1N \sum_m \lVert \hat g_m - \bar g \rVert^2$. That is each
# entry's variance, with the divisor $N$ and not $N - 1$, added up over the entries.
#
# </details>

# %%
def bias_and_variance(estimates, truth):
    """Return (bias, variance): an array shaped like `truth`, and a number."""
    ### BEGIN SOLUTION
    return estimates.mean(axis=0) - truth, estimates.var(axis=0).sum()
    ### END SOLUTION

# %%
check("bias_and_variance")

# %% [markdown]
# Back to the woodcutter, with days of 2 to 128 steps. That length $T$ is the **horizon**.
# Each estimator gets the same 150 batches of
# 8 episodes. A measured bias is never exactly zero, so we draw its length in standard errors,
# $\sqrt{\text{variance}/N}$. An unbiased estimator scores about 1, and rarely over 3.
#
# **Predict.** Rank the estimators by variance at $\gamma = 1$. At $\gamma = 0.9$, rewards after step 50
# hardly matter: whose variance stops growing with $T$?

# %%
def estimate_with_full_return(scores, rewards, gamma):
    # Notebook 4's estimator: every step has the weight G(τ) = G_0.
    returns = experiments.for_each_episode(rewards_to_go, rewards, gamma)
    weights = [np.full_like(each, each[0]) for each in returns]
    return experiments.for_the_batch(reward_to_go_gradient, scores, weights, 1.0)


def estimate_with_baseline(scores, rewards, gamma):
    returns = experiments.for_each_episode(rewards_to_go, rewards, gamma)
    return experiments.for_the_batch(leave_one_out_gradient, scores, returns, gamma)


if ready("rewards_to_go", "reward_to_go_gradient", "leave_one_out_gradient", "bias_and_variance"):
    rivals = {
        "full return": estimate_with_full_return,
        "reward-to-go": estimate_with_gamma_t,
        "with baseline": estimate_with_baseline,
        "without γᵗ": estimate_without_gamma_t,
    }
    sweeps = [experiments.horizon_sweep(rivals, bias_and_variance, gamma) for gamma in (1.0, 0.9)]
    draw.horizon_sweep(sweeps)

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# **Bias.** The three derived estimators stay within sampling noise of the exact gradient at every
# horizon. Dropping $\gamma^t$ changes nothing at $\gamma = 1$, but at $\gamma = 0.9$ its bias grows with $T$.
#
# **Variance.** At $\gamma = 1$, reward-to-go divides the variance of long episodes by about 3. The baseline
# does far more, and its lead grows with $T$. At $\gamma = 0.9$ both of these level off, while
# that of the full return keeps growing.
#
# </details>
#
# The savings in these figures are typical, not guaranteed: dropped terms can happen to cancel other noise, and a poor
# baseline adds some.

# %% [markdown]
# ### Question · Reading the variance curves (2 points)
#
# Treat the scores as independent and of similar size, and the rewards as roughly constant and positive.
# (a) At $\gamma = 1$, explain why the full return's variance grows like $T^3$, why reward-to-go saves a
# factor of about 3, and why the baseline saves more. (b) At $\gamma = 0.9$, why does the full return's
# variance keep growing when reward-to-go's does not?

# %% [markdown] answer="variance_growth"
# **Model answer.** With independent scores of mean zero, the variance is proportional to the sum of
# the squared weights.
#
# (a) With a reward of about $r$ a step, the full return gives each of $T$ scores the weight $rT$, for a total of
# $r^2T^3$. Reward-to-go gives step $t$ the weight $r(T-t)$, and $\sum_t (T-t)^2 \approx T^3/3$. Most of that weight is
# predictable, and the baseline removes it. What is left is the fluctuation of $G_t$, of size about $\sqrt{T-t}$,
# so the variance grows only like $T^2$.
#
# (b) $G(\tau)$ levels off near $r/(1-\gamma)$, but it multiplies all $T$ scores, including late ones that can no
# longer affect it. The variance therefore grows like $T$. With reward-to-go the weights $\gamma^t G_t$ shrink
# geometrically, so their squares have a finite sum.

# %% [markdown] rubric
# - `cubic` (+0.5): T scores, each with a weight of about rT, give T³.
#   > Your count for the full return is right.
# - `third` (+0.5): The sum of (T − t)² is about T³/3.
#   > Right: that sum gives the factor of three.
# - `baseline` (+0.5): The baseline removes the predictable part of the weight.
#   > Right: only the fluctuation of the return is left.
# - `discount` (+0.5): (b) The full return weights all T scores; the weights γᵗGₜ shrink
#   geometrically.
#   > You explain why only one of the two levels off.
# - `half` (0): Sums the weights and not their squares, for instance a factor of 2.
#   > Variances of independent terms add with the squares of their weights.
# - `describes` (0): Describes the curves, with no cause.
#   > Write each estimator as a weighted sum of scores, and ask how large the weights are.

# %% [markdown]
# ## 6. Does it matter for learning?
#
# Here is the whole algorithm. It plays a batch of episodes, turns their rewards into rewards-to-go,
# and steps along your estimate. `rollout` works out the scores, as you did in notebook 4, and `split`
# cuts its records into episodes. Try `reward_to_go_gradient` in it, or another step size.

# %%
def learn_in_batches(world, seeds, gamma=1.0, episodes=4, step_size=0.02):
    """Make one update for each seed. Return θ at the start and after each update."""
    theta = np.zeros((2, 2))  # A row for each action, and a column for each state.
    path = [theta]
    for seed in seeds:
        played = rollout(world, Softmax(theta), seed, episodes, record=["scores", "rewards"])
        scores = played.split(played.scores)
        returns = []
        for rewards in played.split(played.rewards):
            returns.append(np.asarray(rewards_to_go(rewards, gamma)))
        gradient = leave_one_out_gradient(scores, returns, gamma)
        theta = theta + step_size * np.asarray(gradient)
        path.append(theta)
    return np.array(path)


if ready("rewards_to_go", "leave_one_out_gradient"):
    path = learn_in_batches(woodcutter(horizon=50), seeds=range(60))
    print("J before and after:", exact.value(woodcutter(horizon=50), path[[0, -1]]).round(1))
    draw.woodcutting_days(experiments.woodcutting_days(path))

# %% [markdown]
# He has learnt to chop while the axe is sharp, and to sharpen it as soon as it is blunt. Now we run
# that loop 30 times with each unbiased estimator, and once with the exact gradient. Then we do it all
# again with a tenth of the step size.
#
# **Predict.** All three estimators have the same mean. Will they learn equally well on average?

# %%
if ready("rewards_to_go", "reward_to_go_gradient", "leave_one_out_gradient"):
    unbiased = {
        "full return": estimate_with_full_return,
        "reward-to-go": estimate_with_gamma_t,
        "with baseline": estimate_with_baseline,
    }
    draw.races([experiments.race(unbiased, step_size) for step_size in (0.02, 0.002)])

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# No. Each grey line is one run, and the dashed line is what each would do without noise. With the
# baseline, the runs follow it closely. In the top row the others do not. A large random step can make
# the softmax nearly deterministic. It then hardly tries the other action, and its line goes flat at a
# poor policy. That is the fate of about half the full-return runs, and of some reward-to-go runs.
#
# The bottom row changes only the step size. The wild jumps are gone, and the noisy estimators keep much
# closer to the dashed line. But that line itself now climbs slowly. Less variance is what lets you take
# large steps.
#
# </details>
#
# ## Challenge
#
# So far we have insisted on no bias at all. Is that always wise?
#
# A thousand woodcutters, each with a random policy, work for four days of 50 steps, with $\gamma = 1$.
# From each one's `scores` and `rewards`, estimate his gradient. Your score is the root-mean-square
# error, as a share of the gradient's own size, so that always answering zero scores 1.
#
# **Get it below 0.35.** The starting entry is your estimator of exercise 5. Look again at the
# table in section 2: how long does an action's effect last here?

# %%
def my_estimate(scores, rewards):
    returns = [np.asarray(rewards_to_go(each, 1.0)) for each in rewards]
    return leave_one_out_gradient(scores, returns, 1.0)


if ready("rewards_to_go", "leave_one_out_gradient"):
    error = experiments.estimation_challenge(my_estimate)
    challenge(error, to_beat=0.35, what="relative error", lower_is_better=True)

# %% [markdown]
# ## Recap
#
# - An action cannot change the past, so past rewards add nothing to the gradient's mean. Weight each score by
#   $\gamma^t G_t$.
# - The factor $\gamma^t$ belongs to the gradient of the discounted objective. Without it the update is
#   biased, and can lead to the worst policy.
# - A baseline that does not depend on the action adds no bias. The other episodes of a batch supply one.
#   Here, those that have finished count as 0.
# - Less variance allows larger steps. Notebook 6 builds this estimator into a whole algorithm, REINFORCE.
#
# ## Further reading
#
# - Sutton and Barto (2018), *Reinforcement Learning: An Introduction*, second edition, sections 13.3 and 13.4.
# - Nota and Thomas (2020), [*Is the policy gradient a gradient?*](https://arxiv.org/abs/1906.07073), AAMAS.
# - Greensmith, Bartlett and Baxter (2004), [*Variance reduction techniques for gradient estimates in
#   reinforcement learning*](https://jmlr.org/papers/v5/greensmith04a.html), JMLR 5. Which baseline is best.
# - Kool, van Hoof and Welling (2019), *Buy 4 REINFORCE samples, get a baseline for free!*, ICLR workshop.
#   The leave-one-out baseline.

# %% [markdown]
# <details><summary>If you have the slides</summary>
#
# - Their reward-to-go estimator has no $\gamma^t$ in front, and their REINFORCE update has $\gamma$ in
#   its place. Section 3 shows why it must be $\gamma^t$.
# - They call $Q$ an unbiased sample of $G$. It is the other way round: $G_t$ is an unbiased sample of
#   $q_\pi(s_t, a_t)$.
# - Their sums run to $T$, where the last step is $T - 1$.
#
# </details>
