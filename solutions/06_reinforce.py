# %% [markdown]
# # 6 · REINFORCE
#
# You can estimate the gradient of the expected return from nothing but the agent's own episodes. Is
# that enough to *learn*? Play an episode, take a small step along the estimate, and repeat: this is
# REINFORCE (Williams, 1992). It fits in twenty lines, and by the end of this notebook your twenty
# lines will have met a corridor that defeats every greedy policy, a pole and a puck.
#
# **Goals.**
#
# - Turn the policy gradient into an update, and see what the step size and a baseline do to it.
# - Collect episodes from Gymnasium, and tell termination from truncation.
# - Write the whole algorithm yourself.
# - Make it reliable enough to solve CartPole, and carry it over to continuous actions.
#
# **Before you start.** You need NumPy, the score $\nabla_\theta \log \pi_\theta$ (notebook 4) and the
# reward-to-go (notebook 5). Every formula is restated here, and no earlier code is needed.
#
# **Time.** About two hours.

# %%
import gymnasium
import numpy as np

from rlutils import check, ready
from rlutils.experiments import reinforce as experiments
from rlutils.plots import reinforce as draw

# %% [markdown]
# ## 1. From a gradient to an algorithm
#
# At each step $t = 0, \dots, T-1$ the agent sees $s_t$, draws $a_t$ from its policy $\pi_\theta$ and is paid $r_t$.
# Write $G_t = \sum_{k=t}^{T-1} \gamma^{k-t} r_k$ for the reward-to-go. The gradient of the expected
# return $J(\theta)$ is
#
# $$
# \nabla_\theta J(\theta) = \mathbb{E}\left[\sum_{t=0}^{T-1} \gamma^t \, G_t \, \nabla_\theta \log \pi_\theta(a_t \mid s_t)\right].
# $$
#
# Given $s_t$ and $a_t$, the mean of $G_t$ is the action value $q_\pi(s_t, a_t)$. Putting $q_\pi$ in its
# place gives the *policy gradient theorem*. We do not know $q_\pi$, and need not: $G_t$ is an unbiased
# sample of it, and one episode is an unbiased sample of the whole bracket. Stochastic gradient ascent
# does the rest:
#
# $$
# \theta \leftarrow \theta + \alpha \sum_{t=0}^{T-1} \gamma^t \, G_t \, \nabla_\theta \log \pi_\theta(a_t \mid s_t).
# $$
#
# Take one parameter $\theta = 0$, two steps with scores $(1, -1)$ and returns $(3, 4)$, and
# $\gamma = 0.5$, $\alpha = 0.1$. The new $\theta$ is $0.1\,(3 - 0.5 \cdot 4) = 0.1$.
#
# > **If you have the slides.** They print $\gamma G_t$ where $\gamma^t G_t$ is meant, and call $Q$ a
# > sample of $G$; it is the other way round. Sutton and Barto's box changes $\theta$ after each term of
# > the sum. We add the terms first, so that all scores belong to the policy that played. The two
# > differ by terms of order $\alpha^2$.

# %% [markdown]
# ### Exercise 1 · `reinforce_update` (2 points, easy, 5 minutes)
#
# Return $\theta + \alpha \sum_t \gamma^t G_t \, \text{score}_t$ for one episode of $T \ge 1$ steps.
#
# - `theta` has any shape, and so has the result. `scores` has shape `(T, *theta.shape)`.
# - `returns` has shape `(T,)` and already holds $G_0, \dots, G_{T-1}$.
# - $0 \le \gamma \le 1$, with $0^0 = 1$.
#
# Here and in every exercise, arrays may hold integers and must not be modified.
#
# <details><summary>Hint 1</summary>
#
# Each step has one weight, a plain number. Work out all $T$ of them first.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# You need a weighted sum over the first axis of `scores`. A loop will do; `np.tensordot` and `np.einsum` do it for any shape.
#
# </details>

# %%
def reinforce_update(theta, scores, returns, step_size, gamma):
    """Return the parameters after one episode's REINFORCE step."""
    ### BEGIN SOLUTION
    weights = gamma ** np.arange(len(returns)) * returns
    # Transposing puts time on the last axis, which is the one that a product sums over.
    return theta + step_size * (scores.T @ weights).T
    ### END SOLUTION

# %%
check("reinforce_update")

# %% [markdown]
# ## 2. The short corridor
#
# Sutton and Barto's Example 13.1 has three cells and then the goal. The agent starts in the first, with a
# wall to its left, and every step pays $-1$. In the middle
# cell the controls are swapped: *right* moves left, and *left* moves right. The agent cannot
# tell the cells apart, so its whole policy is one number, the probability $p$ of choosing *right*.
# Solving the three Bellman equations gives, with $\gamma = 1$,
#
# $$
# J(p) = -\frac{2\,(2 - p)}{p\,(1 - p)}, \qquad p^* = 2 - \sqrt 2 \approx 0.586, \qquad J(p^*) \approx -11.66.
# $$

# %%
right = np.linspace(0.01, 0.99, 99)
draw.corridor_values(right, experiments.corridor_values(right))

# %% [markdown]
# Neither deterministic policy ever arrives. An ε-greedy one with $\varepsilon = 0.1$ arrives slowly, in 44
# or 82 steps on average. A softmax policy can settle anywhere on the curve, so let yours climb it. We start at
# $p = 0.05$ and use the step sizes of the book's Figure 13.1, with 100 runs each. (The start and the
# number of runs are our choice.) That makes 300,000 calls of your function.
#
# **Predict.** All rewards are negative, so each update makes the actions just taken *less* likely. How
# can the policy improve at all?

# %%
if ready("reinforce_update"):
    plain = experiments.corridor(reinforce_update, step_sizes=[2**-12, 2**-13, 2**-14])
    draw.corridor(plain)

# %% [markdown]
# With a good step size the return approaches the optimum, as in the book. Probabilities sum to one, so
# only differences matter: an action that is followed by a long episode is pushed down harder than one
# followed by a short episode, and the second gains what the first loses.
#
# Here each doubling of $\alpha$ learns faster. Why not go on doubling? Move the slider, and follow $p$
# in single runs.

# %%
if ready("reinforce_update"):
    sweep = experiments.corridor(reinforce_update, 2.0 ** np.arange(-14, -5), runs=20, episodes=300)
    draw.step_size_slider(sweep, start=-7)

# %% [markdown]
# Small steps creep and middling steps jitter around $p^*$. Large steps can be fatal. One long episode
# throws $p$ close to 0 or 1, where episodes are longer still and the next step is wilder. At the edge
# the policy stops trying the other action, its score is nearly zero, and it stays there. In supervised
# learning the data survive a bad step. Here the policy *makes* the data.
#
# ## 3. A baseline
#
# Subtracting from $G_t$ a number $b$ that does not depend on $a_t$ leaves the gradient's mean as it is,
# because a score has mean zero:
#
# $$
# \theta \leftarrow \theta + \alpha \sum_t \gamma^t \,(G_t - b)\, \nabla_\theta \log \pi_\theta(a_t \mid s_t).
# $$
#
# Your `reinforce_update` can do this already: pass it $G_t - b$. A good $b$ is the typical return, and
# in the corridor, where all states look alike, that is a single number which we can learn on the side.
# To keep $b$ independent of an episode's actions, we update $\theta$ first and $b$ afterwards.

# %% [markdown]
# ### Exercise 2 · `update_baseline` (2 points, easy, 5 minutes)
#
# For $t = 0, 1, \dots, T-1$ in turn, move the baseline a share $\alpha_b$ of the way to $G_t$:
#
# $$
# b \leftarrow b + \alpha_b \,(G_t - b).
# $$
#
# `baseline` is a number, `returns` has shape `(T,)`, and `step_size` is $\alpha_b \in (0, 1]$. Return
# the final $b$, a number. From $b = 0$, the returns $(-2, -1)$ with $\alpha_b = 0.5$ give $-1$ and then
# $-1$ again.
#
# <details><summary>Hint 1</summary>
#
# The $b$ on the right-hand side is the one that the previous step left behind.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# A plain `for` loop over the returns is the clearest way. Return after it, not in it.
#
# </details>

# %%
def update_baseline(baseline, returns, step_size):
    """Return the baseline after one small step towards each of the returns."""
    ### BEGIN SOLUTION
    for value in returns:
        baseline = baseline + step_size * (value - baseline)
    return baseline
    ### END SOLUTION

# %%
check("update_baseline")

# %% [markdown]
# **Predict.** The book's Figure 13.2 uses $\alpha_b = 2^{-6}$ and $\alpha = 2^{-9}$. How many
# episodes will the agent need now?

# %%
if ready("reinforce_update", "update_baseline"):
    helped = experiments.corridor(reinforce_update, [2**-9], update_baseline=update_baseline)
    draw.with_baseline(plain, helped)

# %% [markdown]
# As in the book, the agent with a baseline is close to the optimum within a hundred episodes, several
# times sooner than the best one without. But we changed two things at once. A fair test gives both the
# same step size.

# %%
if ready("reinforce_update", "update_baseline"):
    draw.spreads(experiments.corridor(reinforce_update, [2**-9], episodes=300), helped)

# %% [markdown]
# Now they start equally fast, as they should: the baseline does not change the expected update. The speed
# came from the larger step. What the baseline buys is less noise, so that the runs stay closer to $p^*$
# and the larger step is safer.
#
# ## 4. Episodes from Gymnasium
#
# So far the episodes came from us. Gymnasium is the usual interface to a world, and has two calls:
#
# ```python
# observation, info = env.reset(seed=seed)
# observation, reward, terminated, truncated, info = env.step(action)
# ```
#
# | flag | meaning | on CartPole |
# |---|---|---|
# | `terminated` | the world has reached an end, and no more reward can follow | the pole has fallen, or the cart has left the track |
# | `truncated` | we have stopped watching | 500 steps have passed |
#
# Either one ends the episode, and both can be true on the same step. REINFORCE treats them alike, and so
# maximises the return *up to the time limit*. A method that estimates what would have come next must
# tell them apart, as notebook 8 does.

# %% [markdown]
# ### Exercise 3 · `collect_episode` (3 points, medium, 10 minutes)
#
# Reset `env` with `seed`, and play one episode to its end. `policy(observation)` returns an action that
# `env.step` accepts. It is random, so call it once for each step. Return four things:
#
# - `observations`, of length $T$: entry $t$ is what the policy saw when it chose $a_t$. The observation after the last step is left out.
# - `actions` and `rewards`, of length $T$, the last step included. Lists and arrays are both fine.
# - `terminated`: the last step's flag of that name.
#
# The check plays Gymnasium's CartPole, MountainCar, Pendulum and FrozenLake, so assume nothing about
# the type of an observation or an action. Never call `env.step` once the episode has ended.
#
# <details><summary>Hint 1</summary>
#
# Follow one step on paper. Which observation belongs with this action, the one before `env.step` or the one after?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Keep three lists and a loop that runs until either flag is set. Store the observation before the step overwrites it.
#
# </details>

# %%
def collect_episode(env, policy, seed):
    """Play one episode. Return (observations, actions, rewards, terminated)."""
    ### BEGIN SOLUTION
    observations, actions, rewards = [], [], []
    observation, _ = env.reset(seed=seed)
    while True:
        action = policy(observation)
        observations.append(observation)
        actions.append(action)
        observation, reward, terminated, truncated, _ = env.step(action)
        rewards.append(reward)
        if terminated or truncated:
            return observations, actions, rewards, terminated
    ### END SOLUTION

# %%
check("collect_episode")

# %%
if ready("collect_episode"):
    cartpole = gymnasium.make("CartPole-v1", max_episode_steps=25)
    coin = np.random.default_rng(0)
    draw.endings([collect_episode(cartpole, lambda _: coin.integers(2), seed) for seed in range(30)])

# %% [markdown]
# A coin keeps the pole up for about twenty steps. With a limit of 25, most episodes terminate and some
# are cut off. Those that terminate stop just short of $\pm 12°$, because the observation after the last step
# is not kept.
#
# ## 5. The whole algorithm
#
# For discrete actions we use a softmax of linear logits. The observation serves as the feature vector
# $x$, and $\theta$ has one row for each action:
#
# $$
# \pi_\theta(\cdot \mid x) = \operatorname{softmax}(\theta x), \qquad
# \nabla_\theta \log \pi_\theta(a \mid x) = \big(e_a - \pi_\theta(\cdot \mid x)\big)\, x^\top,
# $$
#
# where $e_a$ is the one-hot vector of $a$. With probabilities $(0.5, 0.5)$, $a = 0$ and $x = (2, 4)$,
# the score has the rows $(1, 2)$ and $(-1, -2)$.

# %% [markdown]
# ### Exercise 4 · `train_reinforce` (5 points, hard, 30 minutes)
#
# Start from $\theta = 0$, of shape `(A, d)`, where `A = env.action_space.n` and
# `d = env.observation_space.shape[0]`. Then, exactly `episodes` times:
#
# 1. Call `env.reset()`, and play until the episode terminates or is truncated, drawing each action from $\pi_\theta$ with the NumPy generator `rng`.
# 2. Add $\alpha \sum_t \gamma^t G_t \, \nabla_\theta \log \pi_\theta(a_t \mid x_t)$ to $\theta$.
#
# Return the final $\theta$. Write it all in this cell, without your earlier answers, so that no mistake
# costs marks twice. Add no baseline, scaling or clipping. Logits may reach the thousands.
#
# The check trains your function on small random worlds and judges **the policy that it returns**. Each
# world is built so that a particular mistake changes the outcome and luck does not. Any method of
# `rng` will do, but not `np.random`: the same seed must give the same actions.
#
# <details><summary>Hint 1</summary>
#
# Work in two phases. While you play, store each step's score and reward and leave $\theta$ alone. When the episode is over, compute the returns and update.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Subtract the largest logit before `np.exp`. `rng.choice` takes probabilities, and `np.outer` builds the score. Going backwards through the episode, $G_t = r_t + \gamma G_{t+1}$.
#
# </details>

# %%
def train_reinforce(env, episodes, step_size, gamma, rng):
    """Train a linear softmax policy from zero. Return its parameters, of shape (A, d)."""
    ### BEGIN SOLUTION
    n_actions = env.action_space.n
    theta = np.zeros((n_actions, *env.observation_space.shape))
    for _ in range(episodes):
        features, _ = env.reset()
        scores, rewards, done = [], [], False
        while not done:
            logits = theta @ features
            odds = np.exp(logits - logits.max())
            probs = odds / odds.sum()
            action = rng.choice(n_actions, p=probs)
            scores.append(np.outer(np.eye(n_actions)[action] - probs, features))
            features, reward, terminated, truncated, _ = env.step(action)
            rewards.append(reward)
            done = terminated or truncated
        # The scores are stored, so changing theta now does not affect them.
        to_go = 0.0
        for t in reversed(range(len(rewards))):
            to_go = rewards[t] + gamma * to_go
            theta += step_size * gamma**t * to_go * scores[t]
    return theta
    ### END SOLUTION

# %%
check("train_reinforce")

# %% [markdown]
# Now let it loose on Gymnasium's CartPole. The policy sees the cart's position and velocity and the
# pole's angle and angular velocity, and pushes left or right. Every step pays 1, up to 500.
#
# **Predict.** Four runs differ only in their seed. How alike will their curves be?

# %%
if ready("train_reinforce"):
    curves = experiments.own_loop(train_reinforce, episodes=130, step_size=0.005, gamma=0.99, runs=4)
    draw.own_loop(curves)

# %% [markdown]
# It learns, and every line of it is yours. But the runs disagree, and a run that is doing well can lose
# ground again. One curve says little about an algorithm: always look at several seeds.
#
# ## 6. Making it reliable
#
# Three changes tame the noise.
#
# 1. **A batch.** Play $L$ episodes with the same $\theta$, and average. They are independent, so they can run in parallel.
# 2. **A baseline for each step.** On CartPole, $G_t$ falls with $t$ whatever the agent does. So compare $G_t$ with the other episodes *at the same $t$*. The difference is called an *advantage*.
# 3. **A fixed scale.** Returns grow from 20 to 500 during training, and the steps would grow with them. Dividing the advantages by their spread lets one $\alpha$ serve throughout.
#
# The batch's mean and spread depend a little on each episode's own actions, so this estimate is slightly
# biased, and less so the larger $L$ is. It is a price that most implementations pay.

# %% [markdown]
# ### Exercise 5 · `standardised_advantages` (3 points, medium, 15 minutes)
#
# `returns[i, t]` is $G_t$ of episode $i$, in an array of shape `(L, T)`. Episode $i$ has `lengths[i]` real
# steps, and $T$ is the greatest length. The rest of its row is padding, which may hold any finite
# numbers and must be ignored. Return, in shape `(L, T)`,
#
# $$
# \frac{G_{i,t} - b_t}{\sigma} \text{ for real steps, and } 0 \text{ for padding.}
# $$
#
# - $b_t$ is the mean of $G_{i,t}$ over the episodes in which step $t$ is real.
# - $\sigma$ is one number: the population standard deviation of $G_{i,t} - b_t$ over all real steps.
# - If $\sigma < 10^{-8}$, return zeros.
#
# For the rows $(3, 2)$ and $(1, \text{padding})$, $b = (2, 2)$. The differences are $1, 0, -1$, and
# $\sigma = \sqrt{2/3}$.
#
# <details><summary>Hint 1</summary>
#
# Begin with a Boolean array of shape `(L, T)` that says which entries are real.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Compare `np.arange(T)` with the lengths as a column. NumPy's `mean` and `std` accept such a mask as `where=`.
#
# </details>

# %%
def standardised_advantages(returns, lengths):
    """Return each real step's advantage over the batch, scaled to unit spread; 0 for padding."""
    ### BEGIN SOLUTION
    real = np.arange(returns.shape[1]) < lengths[:, None]
    advantages = np.where(real, returns - returns.mean(axis=0, where=real), 0)
    spread = advantages.std(where=real)
    if spread < 1e-8:
        return np.zeros(returns.shape)
    return advantages / spread
    ### END SOLUTION

# %%
check("standardised_advantages")

# %% [markdown]
# The experiment plays batches of 16 episodes with $\gamma = 1$, hands your advantages to your
# `reinforce_update`, and averages over the batch's steps. It also divides each observation by a typical
# size, since the pole's angle is some ten times smaller than the velocities. CartPole-v1 counts as
# solved at a mean return of 475.
#
# **Predict.** How many of ten seeds will get there, with a policy of only eight parameters?

# %%
if ready("reinforce_update", "standardised_advantages"):
    training = experiments.cartpole(reinforce_update, standardised_advantages, runs=10)
    draw.cartpole(training, experiments.cartpole_scores(training, episodes=20))

# %% [markdown]
# The runs now agree, and they solve the task. The scores on the right come from fresh episodes on
# Gymnasium's own environment, with actions still drawn at random from the policy. Once all 16 episodes
# of a batch last 500 steps, the spread is zero and learning pauses: your guard is in constant use.
#
# ## 7. Continuous actions
#
# A value-based agent must maximise over its actions at every step, which is hard when they are real
# numbers. REINFORCE needs only to draw an action and to score it. Let each coordinate $j$ be Gaussian,
# with a mean that is linear in $x$ and a spread that is learnt too:
#
# $$
# a_j \sim \mathcal N(\mu_j, \sigma_j^2), \quad \mu = \theta x, \qquad
# \log \pi(a \mid x) = \sum_j \left[-\frac{(a_j - \mu_j)^2}{2\sigma_j^2} - \log \sigma_j\right] + \text{const}.
# $$
#
# We learn $\log \sigma_j$, so that no step can make $\sigma_j$ negative. By the chain rule,
#
# $$
# \frac{\partial \log \pi}{\partial \theta_{jk}} = \frac{a_j - \mu_j}{\sigma_j^2}\, x_k, \qquad
# \frac{\partial \log \pi}{\partial \log \sigma_j} = \frac{(a_j - \mu_j)^2}{\sigma_j^2} - 1.
# $$
#
# With $\mu = 1$, $\sigma = 2$, $a = 5$ and $x = 3$, both equal 3. If that action does well, the mean moves
# towards it; and as it lay more than one $\sigma$ out, the policy also widens.

# %% [markdown]
# ### Exercise 6 · `gaussian_policy_scores` (3 points, medium, 10 minutes)
#
# Compute both scores for each of $T$ steps. `theta` has shape `(A, d)`, `log_std` `(A,)`, `observations`
# `(T, d)` and `actions` `(T, A)`. Return the pair `(d_theta, d_log_std)`, of shapes `(T, A, d)` and
# `(T, A)`.
#
# <details><summary>Hint 1</summary>
#
# All $T$ means are one matrix product, and have the shape of `actions`.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Each step's `d_theta` is an outer product. Give a `(T, A)` array a new last axis and a `(T, d)` array a new middle one, or loop over the steps.
#
# </details>

# %%
def gaussian_policy_scores(theta, log_std, observations, actions):
    """Return the derivatives of each step's log-density by theta and by log_std."""
    ### BEGIN SOLUTION
    std = np.exp(log_std)
    z = (actions - observations @ theta.T) / std
    return (z / std)[:, :, None] * observations[:, None, :], z**2 - 1
    ### END SOLUTION

# %%
check("gaussian_policy_scores")

# %% [markdown]
# A puck starts at distance 1 from the middle of a table. The policy sees its position and velocity, and
# applies two forces, which the world clips to $[-1, 1]$. Each of 30 steps pays minus the distance to
# the middle. The update and the advantages are the ones that solved CartPole. Only the score is new.
#
# **Predict.** Nothing tells the policy to explore less as it learns. What will $\sigma$ do?

# %%
if ready("reinforce_update", "standardised_advantages", "gaussian_policy_scores"):
    puck = experiments.puck(reinforce_update, standardised_advantages, gaussian_policy_scores)
    draw.puck(puck)
    draw.puck_paths(puck)

# %% [markdown]
# The paths turn from scribbles into spokes, and $\sigma$ shrinks by itself, because near the target noise
# only costs reward. Compare the corridor, where the same rule *kept* the policy random.
#
# ### Bug hunt: which action?
#
# The world clips the action, so there are two that we could score: the one drawn and the one applied.
# Take a single step with $a \sim \mathcal N(\mu, 0.5^2)$ and the reward
# $-(\operatorname{clip}(a, -1, 1) - 0.5)^2$. Estimators A and B both use your score, each on one of the two.
#
# **Predict.** Which action gives the true gradient? Where would the other estimator take a policy that
# starts at $\mu = 2$?

# %%
if ready("gaussian_policy_scores"):
    draw.clipping(experiments.clipping(gaussian_policy_scores))

# %% [markdown]
# A scores the action as it was drawn, and lies on the exact curve. Clipping is part of the world, and
# the world drops out of the gradient. B scores the clipped action, which is no sample from the Gaussian,
# so its score no longer has mean zero. For large $\mu$ it has the wrong sign, and drives $\mu$ ever
# further out. No error is raised, and while few actions are clipped the two agree: such a bug can live long.

# %% [markdown]
# ### Question · Old episodes (2 points)
#
# REINFORCE throws each episode away after one update, which makes it hungry for data. A friend proposes
# to keep the last thousand episodes and to update on all of them each time, with scores recomputed at the
# current $\theta$. Is the estimate still unbiased? Name the step of the derivation that decides it, and
# say how you could repair the proposal and at what cost.

# %% [markdown] answer="old_episodes"
# **Model answer.** No. The log-derivative trick writes $\nabla J = \sum_\tau P(\tau \mid \theta)\,
# G(\tau) \nabla \log P(\tau \mid \theta)$, and an average over episodes estimates that sum only if they are
# drawn from $P(\tau \mid \theta)$ at the *current* $\theta$. REINFORCE is on-policy. Old episodes
# over-represent what older policies liked, and recomputing the scores does not change how often each
# one occurs. Under the old distribution a score does not even have mean zero, so a baseline would shift
# the estimate too.
#
# The repair is importance sampling: weight each episode by $\prod_t \pi_\theta(a_t \mid s_t) /
# \pi_{\text{old}}(a_t \mid s_t)$, in which the dynamics cancel. That is unbiased, but the variance of the
# product can grow exponentially with the episode's length, so it helps only while the policies are close.

# %% [markdown] rubric
# - `biased` (+1): Biased, since the expectation needs episodes drawn at the current θ.
#   > Right: the estimate is on-policy.
# - `weights` (+0.5): Repairs it with importance weights.
#   > Right: importance weights restore the mean.
# - `cost` (+0.5): Their product's variance can explode with the episode's length.
#   > Right: the price is variance.
# - `unbiased` (0): Says that recomputing the scores makes it unbiased.
#   > New scores do not change how often each episode occurs in the store.
# - `correlation` (0): Blames correlated samples or overfitting.
#   > Correlation would affect the variance. Ask which distribution the average is taken over.
# - `recent` (0): Repairs it by keeping only recent episodes.
#   > That makes the bias smaller. Is there a weight that removes it?

# %% [markdown]
# ## Recap
#
# - REINFORCE is stochastic gradient ascent on $J$: play, weight each score by $\gamma^t G_t$, and step.
# - It can learn a random policy where that is best, and a Gaussian score is all that continuous actions need.
# - The policy makes its own data, so one step too large can end learning for good.
# - Baselines, batches and a fixed scale reduce the noise, and so permit larger steps.
# - Either of Gymnasium's flags ends an episode. Score the action that was drawn, at the observation that was seen.
# - It is simple and parallel, but on-policy and noisy. For hard control tasks, its descendants add a learnt critic and limit how far each update moves the policy.
#
# ## Further reading
#
# - Williams (1992), *Simple statistical gradient-following algorithms for connectionist reinforcement learning*, Machine Learning 8.
# - Sutton and Barto (2018), *Reinforcement Learning: An Introduction*, 2nd edition, sections 13.3, 13.4 and 13.7.
# - Sutton, McAllester, Singh and Mansour (2000), *Policy gradient methods for reinforcement learning with function approximation*.
# - Duan, Chen, Houthooft, Schulman and Abbeel (2016), *Benchmarking deep reinforcement learning for continuous control*.
