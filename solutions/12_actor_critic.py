# %% [markdown] summary="A learnt value function as the baseline, and as the rest of the return."
# # 12 · Actor-critic
#
# A climber leaps for a hold, and catches it. Was that a good move? REINFORCE waits until the climb is
# over, and then credits the leap with all that came after it, every later slip included. The climber
# knows at once: she is two holds higher, and she knows roughly what that is worth.
#
# In this notebook the policy, now called the **actor**, gets a partner. The **critic** learns what each
# state is worth, and judges every action on the spot. Its verdicts are far less noisy than returns.
# But a critic can be wrong, and we will work out exactly what that costs.
#
# **Goals.**
#
# - Compute an exact gradient by the policy gradient theorem, in a world whose episodes cannot be listed.
# - Estimate an advantage from one step, and learn the values that this needs.
# - Treat termination and truncation differently, and see what happens if you do not.
# - Trade bias against variance with generalised advantage estimation (GAE).
# - Write a whole actor-critic, and find a world in which it fails.
#
# **Before you start.** You need $v$, $q$ and the Bellman equation (notebook 0), the softmax's score (notebook 4), baselines (notebook 5),
# and the theorem and the advantage (notebook 6). This notebook follows notebook 11, but uses NumPy alone.
#
# **Time.** About two and a half hours.

# %%
import numpy as np

from rlutils import challenge, check, ready
from rlutils.experiments import actor_critic as experiments
from rlutils.plots import actor_critic as draw
from rlutils.plots import scenes
from rlutils.rollouts import Segments

# %% [markdown]
# ## 1. The exact gradient on a climbing wall
#
# The wall has eight holds. The climber starts at hold 0, and at the top she rings a bell, which pays 10.
# Nothing else pays, but with $\gamma = 0.9$ every move before the bell costs a tenth of the prize. She can
# *step*, which is safe, or *leap*, which is quick. The picture shows both from hold 3. A leap from hold 6 goes no higher than the bell.

# %%
draw.wall()

# %% [markdown]
# She sees which hold she is on, as a one-hot vector, so her softmax policy has two logits for each hold.
# We start with all of them at 0: she tosses a coin. Then a climb takes 13.7 moves on average, and $J = 3.46$.
#
# Notebook 6 wrote the gradient as a sum over states. Each state is weighted by its **discounted visits**:
#
# $$
# \eta_\pi(s) = \sum_{t=0}^{\infty} \gamma^t \, P(s_t = s).
# $$
#
# There we listed all eight fishing trips. Here she may fall any number of times, and the list has no
# end. We need an equation.

# %% [markdown]
# ### Exercise 1 · `discounted_visits` (2 points, medium, 15 minutes)
#
# Return $\eta_\pi$ exactly, in shape `(S,)`. A visit to a state is either the start of an episode, or it comes
# one step after a visit to some state. Turn that sentence into $S$ linear equations, and solve them.
#
# - `start` `(S,)` is the distribution of $s_0$, and `policy[s, a]` is $\pi(a \mid s)$. Either may hold zeros.
# - `transitions` has shape `(S, A, S)`, and holds $p(s' \mid s, a)$ at `[s, a, s']`. Probability that is missing from a row ends the episode.
# - $0 \le \gamma \le 1$. If $\gamma = 1$, every episode ends.
#
# Say that we start in state 0, which leads to state 1. That one repeats with probability ½, and otherwise
# ends. With $\gamma = 0.5$, $\eta = (1, \tfrac23)$.
#
# Here and in every exercise, arrays may hold integers and must not be modified.
#
# <details><summary>Hint 1</summary>
#
# First build the `(S, S)` matrix $M$ whose entry $(s, s')$ is the chance that the policy moves from $s$ to $s'$ in one step. Visits flow *into* a state: does that take a row of $M$, or a column?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# $\eta(s') = \text{start}(s') + \gamma \sum_s \eta(s)\, M_{s s'}$, or $(I - \gamma M^\top)\,\eta = \text{start}$. Use `np.linalg.solve`.
#
# </details>

# %%
def discounted_visits(start, transitions, policy, gamma):
    """Return each state's expected discounted number of visits, of shape (S,)."""
    ### BEGIN SOLUTION
    moves = (policy[:, :, None] * transitions).sum(axis=1)
    return np.linalg.solve(np.eye(len(start)) - gamma * moves.T, start)
    ### END SOLUTION

# %%
check("discounted_visits")

# %%
if ready("discounted_visits"):
    draw.visits(experiments.visits(discounted_visits, episodes=10_000))

# %% [markdown]
# Your solution agrees with the counts from 10,000 climbs. With $\gamma = 1$ the bars add up to the 13.7
# moves, and the bell is visited exactly once. Discounting takes the largest share from the high holds, since they are reached late.

# %% [markdown]
# ### Exercise 2 · `theorem_gradient` (2 points, easy, 10 minutes)
#
# REINFORCE's estimate is $\sum_t \gamma^t G_t \, \text{score}_t$. Sort its terms by state and action, and
# return its exact mean $\nabla_\theta J$, which has the shape of $\theta$.
#
# - `visits` `(S,)` is $\eta_\pi$. `policy` and `q_values` have shape `(S, A)`.
# - `scores[s, a]` is $\nabla_\theta \log \pi_\theta(a \mid s)$. So `scores` has shape `(S, A, *theta.shape)`, where $\theta$ has one or more axes.
#
# Take one state with $\eta = 2$, $\pi = (\tfrac14, \tfrac34)$ and $q = (4, 0)$, and one parameter with the
# scores $(\tfrac34, -\tfrac14)$. The gradient is 1.5.
#
# <details><summary>Hint 1</summary>
#
# Counting step $t$ as $\gamma^t$, how often does an episode take action $a$ in state $s$? And what is the mean of $G_t$ when it does?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# $\sum_s \sum_a \eta(s)\, \pi(a \mid s)\, q(s, a)\, \text{score}(s, a)$. Make the `(S, A)` weights first. Two loops will then do, or `np.tensordot`.
#
# </details>

# %%
def theorem_gradient(visits, policy, q_values, scores):
    """Return the exact gradient of J, with the shape of one score."""
    ### BEGIN SOLUTION
    weights = visits[:, None] * policy * q_values
    return np.einsum("sa,sa...->...", weights, scores)
    ### END SOLUTION

# %%
check("theorem_gradient")

# %% [markdown]
# **Predict.** At which holds should she leap more often than the coin does? And if we hand your function the
# plain visits, those of $\gamma = 1$, what will change?

# %%
if ready("discounted_visits", "theorem_gradient"):
    draw.theorem(experiments.theorem(discounted_visits, theorem_gradient))

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# She should leap more at the bottom, where a fall costs little, and less near the top. At holds 2, 3 and 5
# it hardly matters, and at the bell it does not matter at all.
#
# With discounted visits, the theorem agrees with finite differences. Plain visits are what you get by
# dropping the $\gamma^t$. They give too much weight to the holds that come late. Here every hold has logits of
# its own, so the signs survive. Notebook 5's trap showed that with shared parameters they need not.
#
# </details>
#
# The blue bars are the truth against which we will judge each estimate. An agent cannot compute them, since
# it knows neither the transitions nor $q$.
#
# ## 2. A verdict after one step
#
# Suppose for now that somebody gives her the true values. Hold 4 is worth 5.58, and hold 6 is worth 7.61.
# She leaps from 4, and lands on 6. Seen from one step earlier, that is worth $0.9 \cdot 7.61 = 6.85$,
# which is **1.27 more than she expected**. Had she fallen to hold 0, worth 3.46, it would have been 2.46 less.
#
# This surprise is the **temporal-difference error** $\delta_t$, or TD error. She lands 60% of her leaps, so on
# average it is $0.6 \cdot 1.27 - 0.4 \cdot 2.46 = -0.22$. That is exactly the leap's advantage $q - v$, because
# $q$ is the mean of the reward plus the discounted value of what comes next.
#
# To let an estimate stand in for the rest of an episode is called **bootstrapping**. It makes the two ways
# in which an episode can end matter:
#
# | flag | what happened | on the wall |
# |---|---|---|
# | `terminated` | the world has reached an end, and no more reward can follow | she rang the bell |
# | `truncated` | we stopped watching, and the world would have gone on | we looked away, with her on hold 5 |

# %% [markdown]
# ### Exercise 3 · `td_errors` (2 points, easy, 10 minutes)
#
# Return the TD error of each of $T$ steps, in shape `(T,)`: the best estimate of $G_t$ once the step's
# outcome is known, less the estimate before it. Work out from the table what each flag should do.
#
# - The five arrays have shape `(T,)`. They may hold several episodes, one after the other.
# - `values[t]` is the critic's value of $s_t$. `next_values[t]` is its value of the observation that step $t$ led to, before any reset. The critic gives a number for any observation, even a final one.
# - The flags are Boolean. Both can be true at once: the world ended just as time ran out.
#
# With $\gamma = 0.5$, a step in mid-episode with reward 2, value 2 and next value 8 has the error 4.
#
# <details><summary>Hint 1</summary>
#
# How much reward is still to come after the bell? And how much for a climber on hold 5 when we look away?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# $\delta_t = r_t + \gamma \cdot \text{next value} - \text{value}$, with 0 for the next value where the step terminated. One of the arguments is not needed.
#
# </details>

# %%
def td_errors(rewards, values, next_values, terminated, truncated, gamma):
    """Return each step's temporal-difference error, of shape (T,)."""
    ### BEGIN SOLUTION
    # A truncated episode would have gone on, so its next value counts like any other.
    return rewards + gamma * np.where(terminated, 0, next_values) - values
    ### END SOLUTION

# %%
check("td_errors")

# %% [markdown]
# We now have two estimates of an advantage: $\delta_t$, and REINFORCE's return less a baseline,
# $G_t - v_\pi(s_t)$. Here are both, for every move from hold 4 in 30,000 climbs.
#
# **Predict.** Which has the smaller spread? Is the gap wider for the step or for the leap?

# %%
if ready("td_errors"):
    draw.signals(experiments.signals(td_errors, hold=4, episodes=30_000))

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# Both have the advantage as their mean, up to the noise of the sample. The TD error takes just two values, one for each outcome of this
# move. The return also carries the luck of every later move. After a step, that makes its spread more than five
# times as large. A leap is a gamble in itself, and no critic can remove that part.
#
# </details>
#
# ## 3. Learning the critic
#
# Nobody gives us the values, so we learn them. Our critic is linear in a state's features,
# $\hat v(s) = w \cdot x(s)$. On the wall $x$ is one-hot, so $w$ is simply a table.
#
# Say that it rates hold 4 at 5, and a step from there has the TD error $+1$. Then 6 would have been a better
# guess. We call that the step's **target**, $y_t = \hat v(s_t) + \delta_t$, and fit the critic to the targets
# by regression.
#
# The targets were made with $w$, yet we hold them fixed while we differentiate, as `detach` does in PyTorch.
# A guess should move towards the better-informed one that follows it, and not pull that one back.

# %% [markdown]
# ### Exercise 4 · `update_critic` (2 points, easy, 10 minutes)
#
# Return the weights after one step of gradient descent, of size `step_size`, on the loss
#
# $$
# \frac{1}{2T} \sum_{t=0}^{T-1} \big(y_t - w \cdot x_t\big)^2 .
# $$
#
# `weights` has shape `(d,)`, `features` `(T, d)` and `targets` `(T,)`. The features need not be one-hot.
#
# From $w = (1, 0)$, with the rows $(1, 0)$ and $(1, 2)$ and the targets $(3, 0)$, a step of size 0.5 leads to
# $(1.25, -0.5)$.
#
# <details><summary>Hint 1</summary>
#
# Differentiate one term by $w$. If its target lies above the prediction, which way should the weight of a positive feature move?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# $w + \alpha \, \frac1T \sum_t (y_t - w \cdot x_t)\, x_t$. All $T$ errors use the same, old $w$.
#
# </details>

# %%
def update_critic(weights, features, targets, step_size):
    """Return the critic's weights after one gradient step towards the targets."""
    ### BEGIN SOLUTION
    errors = targets - features @ weights
    return weights + step_size * (errors @ features) / len(targets)
    ### END SOLUTION

# %%
check("update_critic")

# %% [markdown]
# A critic need not wait for an episode to end. `Segments` keeps several climbers going, and each `play` lets
# them all make a few more moves. It marks each climber's last move of the call as truncated, unless it
# terminated. So with four moves to a call, about a quarter of all steps are truncated.

# %%
def learn_values(updates, step_size, merge_the_flags=False, seed=0):
    """Learn the values of the coin-tossing climber. Return the weights after every update."""
    segments = Segments(experiments.WALL, seed, environments=32)
    history = [np.zeros(8)]
    for _ in range(updates):
        weights = history[-1]
        batch = segments.play(experiments.COIN, steps=4).flattened()
        values, next_values = batch.observations @ weights, batch.next_observations @ weights
        terminated = batch.terminated | batch.truncated if merge_the_flags else batch.terminated
        errors = td_errors(batch.rewards, values, next_values, terminated, batch.truncated, 0.9)
        targets = values + np.asarray(errors)
        history.append(np.asarray(update_critic(weights, batch.observations, targets, step_size)))
    return history

# %% [markdown]
# Much public code has a single flag, `done`, for both endings. We run that too, on the very same moves.
#
# **Predict.** All values start at 0. Which hold's value moves first? And where does the critic with one flag end up?

# %%
if ready("td_errors", "update_critic"):
    draw.critics_learning(
        {
            "two flags": learn_values(updates=400, step_size=1.0),
            "one flag": learn_values(updates=400, step_size=1.0, merge_the_flags=True),
        }
    )

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# The bell moves first, since only its target holds a reward. The news then spreads down the wall, each hold
# learning from those above it, until the guesses lie on the true values.
#
# With one flag, the critic believes that the world ends after one move in four. That acts like a much
# smaller $\gamma$, and hold 0 is rated at less than a quarter of its worth. More data will not help.
#
# </details>

# %% [markdown]
# ### Bug hunt · `collect_steps` (practice, 10 minutes)
#
# A friend has the two flags right, and collects steps from Gymnasium with the function below. It resets `env`,
# and plays exactly `steps` steps, through as many episodes as that takes. Each row should say what the policy saw, what it did,
# what that paid, where that led, and the step's two flags.
#
# The critic learns the true values from these rows, until your friend gives the wall a time limit. Run the
# check and the experiment below, and then repair the function.
#
# <details><summary>Hint 1</summary>
#
# She is on hold 5, steps up to hold 6, and time runs out. Write down the row that is stored.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Where one step led and where the next one starts are usually the same observation. When are they not?
#
# </details>
#
# ```python
# def collect_steps(env, policy, steps):
#     """Return a list of (observation, action, reward, next_observation, terminated, truncated)."""
#     rows = []
#     observation, _ = env.reset()
#     for _ in range(steps):
#         action = policy(observation)
#         next_observation, reward, terminated, truncated, _ = env.step(action)
#         if terminated or truncated:
#             next_observation, _ = env.reset()
#         rows.append((observation, action, reward, next_observation, terminated, truncated))
#         observation = next_observation
#     return rows
# ```

# %%
def collect_steps(env, policy, steps):
    """Return a list of (observation, action, reward, next_observation, terminated, truncated)."""
    ### BEGIN SOLUTION
    rows = []
    observation, _ = env.reset()
    for _ in range(steps):
        action = policy(observation)
        next_observation, reward, terminated, truncated, _ = env.step(action)
        rows.append((observation, action, reward, next_observation, terminated, truncated))
        observation = next_observation
        if terminated or truncated:
            observation, _ = env.reset()
    return rows
    ### END SOLUTION

# %%
check("collect_steps")

# %%
if ready("collect_steps"):
    draw.settled(
        {
            f"a time limit of {limit}": experiments.settled_values(collect_steps, limit, steps=40_000)
            for limit in (1000, 6)
        }
    )

# %% [markdown]
# The figure shows the values on which a critic settles if it goes over the rows again and again. Once the function is
# repaired, both lines follow the true values.
#
# <details><summary>The bug</summary>
#
# The reset overwrote the observation that the last step led to. After the bell that does no harm, because
# the next value is not used. After a truncation it is used, and the row claims that a safe step sent her to hold 0. The
# critic learns of a fall that never happened.
#
# Some vector environments reset for you, and so set this very trap. Taking `values[t + 1]` for `next_values[t]`
# is the same mistake.
#
# </details>
#
# ## 4. Between one step and the whole return
#
# A TD error has little noise, but it takes the critic's word for everything after one step. A return trusts nobody, and
# is noisy. In between, we can watch $n$ rewards and then ask the critic:
#
# $$
# \hat A_t^{(n)} = \sum_{k=0}^{n-1} \gamma^k r_{t+k} + \gamma^n \hat v(s_{t+n}) - \hat v(s_t).
# $$
#
# Which $n$? **Generalised advantage estimation** (Schulman et al., 2016) takes them all. With $\lambda = 0.5$ it
# gives half the weight to $n = 1$, a quarter to $n = 2$, an eighth to $n = 3$, and so on:
#
# $$
# \hat A_t = (1 - \lambda) \sum_{n=1}^{\infty} \lambda^{n-1} \hat A_t^{(n)}.
# $$
#
# We can only look as far as this episode's recorded steps go. The longest estimate that they allow gets all the
# weight that is left. So $\lambda = 0$ gives the TD error, and $\lambda = 1$ gives that longest estimate.

# %% [markdown]
# ### Exercise 5 · `gae` (4 points, hard, 25 minutes)
#
# Return $\hat A_t$ for each step, in shape `(T,)`. The sums above would take $T^2$ operations, and $T$ may be in the
# thousands. Find what $\hat A_t^{(n+1)}$ adds to $\hat A_t^{(n)}$, and from that a rule which gets $\hat A_t$ from $\hat A_{t+1}$.
#
# - The arrays are those of `td_errors`, and span several episodes. Write all you need in this cell, without calling that answer.
# - After a step with either flag, the next row belongs to another episode.
# - The last row may have neither flag. Its episode goes on, unrecorded.
# - $0 \le \gamma \le 1$ and $0 \le \lambda \le 1$. Do not standardise the result.
#
# Take two steps with the rewards $(2, 6)$, values $(2, 2)$ and next values $(2, 8)$, and $\gamma = \lambda = 0.5$. If the
# second step terminates, $\hat A_0^{(1)} = 1$ and $\hat A_0^{(2)} = 3$, and the result is $(2, 4)$. If it is truncated instead, the result is $(3, 8)$.
#
# <details><summary>Hint 1</summary>
#
# Looking one step further adds $\gamma^n \delta_{t+n}$. So each $\hat A_t^{(n)}$ is a sum of TD errors. What total weight does $\delta_{t+k}$ get in $\hat A_t$?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# There are two questions to ask at each step. Does the next *value* count? Does the next *row* count? They have different answers when the step is truncated.
#
# </details>
#
# <details><summary>Hint 3</summary>
#
# Going backwards, $\hat A_t = \delta_t + \gamma \lambda \hat A_{t+1}$. Leave out the second term if step $t$ has either flag, or is the last row.
#
# </details>

# %%
def gae(rewards, values, next_values, terminated, truncated, gamma, lam):
    """Return each step's generalised advantage estimate, of shape (T,)."""
    ### BEGIN SOLUTION
    # Each entry starts as its step's TD error, and then takes in what follows.
    advantages = rewards + gamma * np.where(terminated, 0.0, next_values) - values
    for t in reversed(range(len(rewards) - 1)):
        if not (terminated[t] or truncated[t]):
            advantages[t] += gamma * lam * advantages[t + 1]
    return advantages
    ### END SOLUTION

# %%
check("gae")

# %% [markdown]
# Put your advantages where REINFORCE has the returns, and one whole climb gives the estimate
#
# $$
# \hat g = \sum_t \gamma^t \, \hat A_t \, \nabla_\theta \log \pi_\theta(a_t \mid s_t).
# $$
#
# It can be wrong in two ways. Its **bias** is the distance from its mean to the gradient of section 1. Its
# **variance** is its scatter around its own mean, summed over the 16 parameters. On the wall, both can be solved for
# exactly. We try the true values, and a critic that is off by 1 at every hold: too high at some, too low at the others.
#
# **Predict.** Sketch the squared bias and the variance against $\lambda$ for both critics. Where is the bias zero?

# %%
if ready("gae"):
    draw.bias_and_variance(experiments.bias_and_variance(gae, critic_errors=[0, 1], episodes=10_000))

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# With the true values there is no bias at any $\lambda$, and $\lambda = 0$ has a sixth of the variance of $\lambda = 1$.
#
# The wrong critic's bias is largest at $\lambda = 0$, and vanishes at $\lambda = 1$. It is no small matter: the
# true gradient's squared length is only 0.09. The wrong critic adds variance too, and its least variance
# lies near $\lambda = 0.4$.
#
# </details>
#
# Averaging a batch of 20 climbs divides the variance by 20, and leaves the bias as it is. Add the squared bias, and you have the batch's mean squared
# error. Move the slider to corrupt the critic, and watch the best $\lambda$.

# %%
if ready():
    draw.critic_slider(batch=20, start=0.6)

# %% [markdown]
# A perfect critic is best trusted almost at once. The worse it gets, the further we should look before we ask it. So $\lambda$
# says how much we distrust the critic. A larger batch also favours a larger $\lambda$, since averaging cures only
# variance: try `batch=200`.

# %% [markdown]
# ### Question · A wrong critic, and no bias (2 points)
#
# Show why the estimate from a whole climb has no bias at $\lambda = 1$, however wrong the critic is, as long as it was
# fixed before the climb. Why does your argument fail at $\lambda = 0$? And does it still hold at $\lambda = 1$ if we cut the climb into
# segments of four moves, as in section 3?

# %% [markdown] answer="wrong_critic_no_bias"
# **Model answer.** At $\lambda = 1$, $\hat A_t = \sum_k \gamma^k \delta_{t+k}$. Each later value comes once with a
# plus and once with a minus, and the value after the bell is 0, so the sum telescopes to $G_t - \hat v(s_t)$. What is left of the critic
# does not depend on $a_t$. It is a baseline, and multiplies a score whose mean is zero.
#
# At $\lambda = 0$, $\hat A_t$ holds $\gamma \hat v(s_{t+1})$. The next state depends on $a_t$, so the critic's error there
# is correlated with the score. An action that leads to overrated holds looks better than it is.
#
# In a segment the sum stops at the cut, and leaves $\gamma^n \hat v(s_{t+n})$ with $n \le 4$. That state depends on
# $a_t$ too, so the bias is back, even at $\lambda = 1$.

# %% [markdown] rubric
# - `baseline` (+1): At λ = 1 the estimate is G_t − v̂(s_t), and a term that does not depend on the action is a baseline.
#   > Right: all that is left of the critic is a baseline.
# - `next_state` (+0.5): At λ = 0 the critic's error enters through the next state, which depends on the action.
#   > Right: the error at the next state is correlated with the score.
# - `segments` (+0.5): A cut segment bootstraps at its end, so it is biased even at λ = 1.
#   > Right: the value at the cut does not cancel.
# - `unused` (0): Says that λ = 1 does not use the critic.
#   > It still subtracts v̂(s_t). Why does that term do no harm?
# - `averages_out` (0): Says that the critic's errors average out over many climbs.
#   > The critic is fixed, so it makes the same error in every climb. Ask what that error is multiplied by.
# - `segments_unbiased` (0): Says that λ = 1 is unbiased on segments too.
#   > Write out the sum up to the cut. Which value is left over?

# %% [markdown]
# ## 5. Actor and critic together
#
# Now let both learn at once. The simplest actor-critic (Sutton and Barto, section 13.5) has $\lambda = 0$, and so it
# stores nothing. After every single step, one TD error corrects the critic and instructs the actor.

# %% [markdown]
# ### Exercise 6 · `one_step_actor_critic` (5 points, hard, 30 minutes)
#
# The observation is the feature vector $x$ of both partners. The actor is $\operatorname{softmax}(\theta x)$, with $\theta$ of shape
# `(A, d)`, and the critic is $w \cdot x$. Here `A = env.action_space.n` and `d = env.observation_space.shape[0]`.
#
# Start both at zero, play exactly `episodes` episodes, each from `env.reset()` until either flag is set, and return
# `(theta, weights)`. At each step:
#
# 1. Get the action from `choose(probs)`, which draws one from the probabilities `(A,)` that you give it. Call it once, and play that action.
# 2. Work out the step's TD error, once.
# 3. Update the critic as `update_critic` would for this step alone, with the step size `critic_step`.
# 4. Add to $\theta$ this step's term of section 4's $\hat g$ for $\lambda = 0$, times `actor_step`.
#
# Write it all in this cell, without your earlier answers, so that no mistake costs marks twice.
#
# Say that the first step has $x = (1, 2)$, takes action 0 of two, and pays 4. With both step sizes 0.5, $w$
# becomes $(2, 4)$, and $\theta$ gets the rows $(1, 2)$ and $(-1, -2)$.
#
# <details><summary>Hint 1</summary>
#
# You need the observations from before and after the step at the same time, so give them two names. Which of them do the two updates use? What must start afresh with each episode, and what must not?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# With $t$ counted from the start of the episode, and $e_a$ the one-hot vector of the action:
#
# $$
# \begin{aligned}
# w &\leftarrow w + \alpha_w \, \delta \, x \\
# \theta &\leftarrow \theta + \alpha_\theta \, \gamma^t \, \delta \, (e_a - \text{probs})\, x^\top
# \end{aligned}
# $$
#
# </details>

# %%
def one_step_actor_critic(env, choose, episodes, actor_step, critic_step, gamma):
    """Train a linear softmax actor and a linear critic from zero. Return (theta, weights)."""
    ### BEGIN SOLUTION
    n_actions = env.action_space.n
    weights = np.zeros(env.observation_space.shape)
    theta = np.zeros((n_actions, len(weights)))
    for _ in range(episodes):
        features, _ = env.reset()
        discount, done = 1.0, False
        while not done:
            logits = theta @ features
            probs = np.exp(logits - np.logaddexp.reduce(logits))
            action = choose(probs)
            following, reward, terminated, truncated, _ = env.step(action)
            ahead = 0.0 if terminated else weights @ following
            error = reward + gamma * ahead - weights @ features
            score = np.outer(np.eye(n_actions)[action] - probs, features)
            weights += critic_step * error * features
            theta += actor_step * discount * error * score
            features, discount, done = following, gamma * discount, terminated or truncated
    return theta, weights
    ### END SOLUTION

# %%
check("one_step_actor_critic")

# %% [markdown]
# Your agent now climbs the wall 1,000 times, in each of eight runs. As a control we freeze the critic at zero.
#
# **Predict.** The bell still pays 10. What will the actor learn from it without the critic?

# %%
if ready("one_step_actor_critic"):
    draw.climbs(
        {
            f"critic_step = {critic_step}": experiments.climb_online(
                one_step_actor_critic, episodes=1000, actor_step=0.05, critic_step=critic_step, runs=8
            )
            for critic_step in (0.1, 0)
        }
    )

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# Nothing. With a frozen critic, every TD error below the bell is 0, and the coin stays a coin. This actor never sees a
# later reward. All it knows of the future comes through the critic.
#
# With a learning critic, she gets most of the way to the best $J$. She learns to leap at the bottom and to step near the
# top. In between, where the choice matters little, the runs disagree.
#
# </details>
#
# ### A critic that cannot see
#
# Go back to the short corridor, which REINFORCE solved in notebook 6. All three states look alike. So the
# actor is one probability $p$ of going right, best at 0.59, and the critic is one number. Here $\gamma = 1$.

# %%
scenes.world("rlutils/ShortCorridor-v0")

# %% [markdown]
# **Predict.** Your agent starts at $p = 0.5$, close to the best policy. Where will it end?

# %%
if ready("one_step_actor_critic"):
    draw.blind_critic(
        experiments.blind_critic(
            one_step_actor_critic, episodes=150, actor_step=0.005, critic_step=0.1, runs=10
        )
    )

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# Every run sails past the best policy, and on towards $p = 1$, where the goal is never reached.
#
# That is no bad luck. In the right panel, the true gradient changes sign at the best $p$, and the red line never does.
#
# </details>
#
# The red line in the right panel is an episode's exact mean update to the logit of *right*, per unit of step size, once the critic
# has settled at $J$. The dots are two controls. Each changes one thing: blue keeps the critic and takes $\lambda = 1$, and green keeps $\lambda = 0$ and
# gives the critic the three true values.

# %% [markdown]
# ### Question · The blind critic (2 points)
#
# The critic has settled on one number, say $w = -12$. Work out the TD error of a step that does not end the episode,
# and of one that does. Use them to explain the red line. Would smaller step sizes, or more episodes, repair the agent?

# %% [markdown] answer="blind_critic"
# **Model answer.** A step that stays in the corridor has $\delta = -1 + w - w = -1$, whatever the action and wherever it
# leads. The step into the goal has $\delta = -1 - w = 11$.
#
# A constant $-1$ on every step is a baseline, and moves nothing on average. What remains is a bonus of 12 for the last step, and the
# last step is always *right*. So $p$ is pushed up at every $p$. The critic cannot say that going right in the middle state
# is a step backwards, since it gives all states one value.
#
# Neither repair works. This is bias, not noise: the mean update itself points the wrong way, and smaller steps
# only follow it more faithfully. It takes a critic that tells the states apart, or a $\lambda$ near 1.

# %% [markdown] rubric
# - `errors` (+0.5): The TD error is −1 inside the corridor, and −1 − w = 11 on the last step.
#   > Right: only the last step stands out.
# - `last_step` (+1): The step that stands out is always *right*, while the harm of going right in the middle state is invisible to the critic.
#   > Right: the action that finishes gets all the credit.
# - `bias` (+0.5): Smaller steps or more episodes do not help, because the mean update is wrong.
#   > Right: averaging cures variance, and this is bias.
# - `noise` (0): Blames noise, the step sizes or too little training.
#   > The red line is an exact mean, for a critic that has settled. No noise is left in it.
# - `actor` (0): Blames the actor's being unable to tell the states apart.
#   > The blue and green dots have the same actor, and lie on the true gradient.
# - `bootstrapped_end` (0): Gives −1 for the last step too.
#   > That step terminates, so its next value is 0.

# %% [markdown]
# ## 6. Segments, batches and CartPole
#
# Most actor-critics in use today put these pieces together differently. They play a short segment in several
# environments, estimate its advantages by GAE, and make one update from the whole batch. This is known as A2C, for
# *advantage actor-critic*. We try it on CartPole.

# %%
scenes.world("CartPole-v1")

# %% [markdown]
# The actor is linear in the four observations, each divided by a typical size. A critic that is linear in those could not
# say that leaning either way is bad. So its features are 81 overlapping bumps, which say softly where the state is.
#
# The critic's target is again its own value plus the estimated advantage. Like nearly all implementations, the loop drops the $\gamma^t$ in front of
# the score. Here we want the pole to stay up at step 400 as much as at step 0, and $\gamma$ is only a way to limit the noise.

# %%
def actor_critic(segments, updates, steps, lam, actor_step, critic_step, gamma=0.99):
    """Train on CartPole. Return the actor's theta at the start and after every update."""
    thetas, weights = [np.zeros((2, 4))], np.zeros(81)
    for _ in range(updates):
        segment, scores = segments.play_with_scores(experiments.policy(thetas[-1]), steps)
        batch, scores = segment.flattened(), scores.reshape(-1, 2, 4)

        features = experiments.critic_features(batch.observations)
        values = features @ weights
        next_values = experiments.critic_features(batch.next_observations) @ weights
        flags = batch.terminated, batch.truncated
        advantages = np.asarray(gae(batch.rewards, values, next_values, *flags, gamma, lam))

        weights = np.asarray(update_critic(weights, features, values + advantages, critic_step))
        gradient = np.mean(advantages[:, None, None] * scores, axis=0)
        thetas.append(thetas[-1] + actor_step * gradient)
    return thetas

# %%
if ready("gae", "update_critic"):
    segments = Segments("CartPole-v1", seed=0, environments=8)
    thetas = actor_critic(segments, updates=150, steps=32, lam=0.95, actor_step=0.3, critic_step=64)
    scenes.replay("CartPole-v1", experiments.episodes_before_and_after(thetas))

# %% [markdown]
# It learnt to balance for 500 steps without ever looking more than 32 steps ahead. (The critic's step size looks
# huge because each of its features is small.)
#
# One run proves little, so here are ten for each of three $\lambda$. We give them a slow critic and a quick one, and as a
# control none at all: with `critic_step=0`, the values stay at zero.
#
# **Predict.** Which $\lambda$ will suffer most from a slow critic?

# %%
if ready("gae", "update_critic"):
    settings = [(critic_step, lam) for critic_step in (8, 64) for lam in (0, 0.8, 1)] + [(0, 1)]
    draw.cartpole(
        experiments.compare_on_cartpole(
            actor_critic, settings, runs=10, updates=150, steps=32, actor_step=0.3
        )
    )

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# The smaller $\lambda$ is, the more the actor depends on the critic. With the slow one, $\lambda = 0$ stays
# below 100, far behind having no critic at all, and $\lambda = 0.8$ stalls halfway. The quick critic lifts both. Meanwhile $\lambda = 1$ does well with
# either, and better than without one.
#
# </details>
#
# Do not conclude that $\lambda = 1$ is always best. Here it means “at most 32 steps, and then ask the critic”.
# On whole episodes of their own cart-pole, with a network for a critic, Schulman et al.
# learnt fastest with $\lambda$ between 0.92 and 0.98. A common default is 0.95.
#
# Each batch here serves for one update, and is then thrown away. Notebook 13 keeps your `gae`, and gets many updates out of a batch.
#
# ## Challenge
#
# Each run above took 38,400 steps. How well can you balance the pole with only **4,096**? That is 512 for
# each of the eight environments. The score is the mean return of 20 runs' final policies, on fixed seeds. Get it above **475**, which counts as solved.
#
# Start with the settings. If they are not enough, the loop is yours to rewrite: `entry` only has to return a $\theta$.

# %%
if ready("gae", "update_critic"):

    def entry(segments):
        return actor_critic(segments, updates=16, steps=32, lam=0.8, actor_step=0.3, critic_step=8)[-1]

    challenge(experiments.challenge_score(entry), to_beat=475, what="mean return")

# %% [markdown]
# ## Recap
#
# - The exact gradient weights each state by its discounted visits, which solve a linear system.
# - With the true values, one step's TD error is an unbiased estimate of the advantage, and much less noisy than a return.
# - A critic learns by regression on targets that it helps to make.
# - After termination the next value is 0. After truncation it counts, and must be that of the observation before the reset. Either flag ends GAE's sum.
# - A wrong critic biases the gradient, and enough bias drives the actor the wrong way. $\lambda$ trades that bias against variance.
# - With a critic, an agent can learn from short segments, without waiting for an episode to end.
#
# ## Further reading
#
# - Sutton and Barto (2018), *Reinforcement Learning: An Introduction*, 2nd edition: section 13.5 for the one-step actor-critic, chapter 6 for TD errors, and chapter 12 for $\lambda$.
# - Schulman, Moritz, Levine, Jordan and Abbeel (2016), *High-dimensional continuous control using generalized advantage estimation*, arXiv 1506.02438.
# - Mnih et al. (2016), *Asynchronous methods for deep reinforcement learning*, arXiv 1602.01783. A2C is its synchronous form.
# - Pardo, Tavakoli, Levdik and Kormushev (2018), *Time limits in reinforcement learning*, arXiv 1712.00378.
