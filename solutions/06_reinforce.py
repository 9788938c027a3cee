# %% [markdown] summary="The whole training loop, from a corridor to CartPole."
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
# - State the policy gradient theorem, and say what an advantage is.
# - Write the whole algorithm yourself, on Gymnasium's environments.
# - Solve CartPole, and find out which of three improvements deserves the credit.
# - Carry the algorithm over to continuous actions.
#
# **Before you start.** You need `env.step` and the values $v$ and $q$ (notebook 0), the softmax
# (notebook 1), the score $\nabla_\theta \log \pi_\theta$ (notebook 4), and the reward-to-go and baselines
# (notebook 5). No earlier code is needed.
#
# **Time.** About three hours.

# %%
import gymnasium
import numpy as np

from rlutils import challenge, check, ready
from rlutils.experiments import reinforce as experiments
from rlutils.plots import reinforce as draw
from rlutils.plots import scenes, small_worlds
from rlutils.rollouts import Softmax, rollout

# %% [markdown]
# ## 1. From a gradient to an algorithm
#
# At each step $t = 0, \dots, T-1$ the agent sees $s_t$, draws $a_t$ from its policy $\pi_\theta$ and is paid $r_t$.
# We want to raise the expected return $J(\theta) = \mathbb E[\sum_t \gamma^t r_t]$.
#
# Notebook 5 estimated $\nabla_\theta J$ without bias, from each step's score and its reward-to-go
# $G_t = \sum_{k \ge t} \gamma^{k-t} r_k$. It averaged over many episodes. REINFORCE does not wait for
# that. It plays **one** episode, trusts that episode's estimate a little, and plays the next. Each
# step is noisy, but on average it points uphill. This is stochastic gradient ascent.

# %% [markdown]
# ### Exercise 1 · `reinforce_update` (2 points, easy, 5 minutes)
#
# Return $\theta$ after one step of gradient ascent on $J$, with the step size $\alpha$. Estimate the
# gradient from one episode of $T \ge 1$ steps, crediting each action only with the rewards from its own
# step onwards. Work out what weight each score needs: $G_t$ is discounted from step $t$, but $J$ from step 0.
#
# With $\theta = 0$, the scores $(1, -1)$, the returns $(3, 4)$, $\gamma = 0.5$ and $\alpha = 0.1$, the new $\theta$ is 0.1.
#
# - `theta` has any shape, and so has the result. `scores` has shape `(T, *theta.shape)`.
# - `returns` has shape `(T,)` and already holds $G_0, \dots, G_{T-1}$.
# - $0 \le \gamma \le 1$, with $0^0 = 1$.
#
# Here and in every exercise, arrays may hold integers and must not be modified.
#
# <details><summary>Hint 1</summary>
#
# Each step has one weight, a plain number: the part of $\sum_k \gamma^k r_k$ that comes from $k \ge t$. Write it in terms of $G_t$.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# You need a weighted sum over the first axis of `scores`. A loop will do; `np.tensordot` and `np.einsum` do it for any shape.
#
# </details>
#
# <details><summary>Hint 3</summary>
#
# $\theta + \alpha \sum_t \gamma^t \, G_t \, \text{score}_t$.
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
# ### The same gradient, state by state
#
# Go back to notebook 4's fishing trip. From the harbour you sail near or far. You find a shoal or empty
# water, and there you cast a line or a net. Let a coin make both choices, and take $\gamma = 0.9$.

# %%
if ready():
    small_worlds.fishing_trip()

# %% [markdown]
# In a shoal the line pays 2 and the net 6. Those are the action values $q$, and the state's value $v$ is
# their mean, 4. So the net is 2 better than what you usually do there, and the line is 2 worse. This
# difference is the action's **advantage**:
#
# $$
# A_\pi(s, a) = q_\pi(s, a) - v_\pi(s).
# $$
#
# How much does the shoal matter to $J$? You reach it on 55% of trips, and one step late, so it counts
# $0.9 \cdot 0.55 = 0.495$. These are its **discounted visits**,
# $\eta_\pi(s) = \sum_t \gamma^t P(s_t = s)$.
#
# Now take the expectation of your update's direction, and sort its terms by state instead of by time. Write
# $\psi(s, a)$ for the score. Given $s_t$ and $a_t$, the mean of $G_t$ is $q_\pi(s_t, a_t)$, so
#
# $$
# \begin{aligned}
# \nabla_\theta J
# &= \sum_t \gamma^t \, \mathbb E\big[q_\pi(s_t, a_t)\, \psi(s_t, a_t)\big] \\
# &= \sum_t \gamma^t \sum_s P(s_t = s) \sum_a \pi_\theta(a \mid s)\, q_\pi(s, a)\, \psi(s, a) \\
# &= \sum_s \eta_\pi(s) \sum_a q_\pi(s, a)\, \nabla_\theta \pi_\theta(a \mid s).
# \end{aligned}
# $$
#
# The last line uses $\pi\, \psi = \nabla \pi$. It is the **policy gradient theorem**: in each state, move
# probability towards the actions of high value, and weight the state by its visits. (If a time limit
# makes $q$ depend on the clock, count the clock as part of the state.)
#
# **Predict.** Changing $\theta$ also changes where you sail, yet the theorem has no term with
# $\nabla \eta$. Will it agree with finite differences of the exact $J$? And what if we put the advantage in the place of $q$?

# %%
if ready():
    # One logit for each action (rows) in the harbour, the shoal and empty water. Try others.
    logits = np.array([[0.0, 0.0, 0.0], [0.0, 0.0, 0.0]])
    draw.theorem(experiments.fishing_theorem(logits, gamma=0.9))

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# All three agree, to every digit shown. No term is missing: sailing far does lead to more shoals, and
# $q(\text{harbour}, \text{far})$ has already counted that.
#
# The advantage gives the same sum because $v_\pi(s)$ is the same for all actions, and
# $\sum_a \nabla \pi_\theta(a \mid s) = \nabla 1 = 0$. It is a baseline.
#
# </details>
#
# Each logit here belongs to one state and one action, so you can check an entry by hand. For the net
# in a shoal it is visits × probability × advantage: $0.495 \cdot 0.5 \cdot 2 = 0.495$.
#
# We got these tables by listing all eight trips. REINFORCE needs no tables. Playing visits the
# states, and $G_t$ is a sample of $q$. Notebook 12 will learn the values instead.
#
# ## 2. The short corridor
#
# Sutton and Barto's Example 13.1 has three cells and then the goal. The agent starts in the first, with a
# wall to its left, and every step pays $-1$. In the middle
# cell the controls are swapped: *right* moves left, and *left* moves right.

# %%
scenes.world("rlutils/ShortCorridor-v0")

# %% [markdown]
# The agent cannot tell the cells apart, so its whole policy is one number, the probability $p$ of
# choosing *right*. Solving the three Bellman equations gives, with $\gamma = 1$,
#
# $$
# J(p) = -\frac{2\,(2 - p)}{p\,(1 - p)}.
# $$

# %%
right = np.linspace(0.01, 0.99, 99)
draw.corridor_values(right, experiments.corridor_values(right))

# %% [markdown]
# The best policy has $p^* = 2 - \sqrt 2 \approx 0.586$, and needs 11.66 steps. Neither deterministic
# policy ever arrives. An ε-greedy one with $\varepsilon = 0.1$ arrives slowly, in 44
# or 82 steps on average. A softmax policy can settle anywhere on the curve, so let yours climb it. We start at
# $p = 0.05$ and use the step sizes of the book's Figure 13.1, with 100 runs each. (The start and the
# number of runs are our choice.) That makes 300,000 calls of your function. An episode that has not
# arrived after 1,000 steps is cut off.
#
# **Predict.** All rewards are negative, so each update makes the actions just taken *less* likely. How
# can the policy improve at all?

# %%
if ready("reinforce_update"):
    plain = experiments.corridor(reinforce_update, step_sizes=[2**-12, 2**-13, 2**-14])
    draw.corridor(plain)

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# With a good step size the return approaches the optimum, as in the book. Probabilities sum to one, so
# only differences matter: an action that is followed by a long episode is pushed down harder than one
# followed by a short episode, and the second gains what the first loses.
#
# </details>
#
# Here each doubling of $\alpha$ learns faster. Why not go on doubling? Move the slider, and follow $p$
# in single runs.

# %%
if ready("reinforce_update"):
    sweep = experiments.corridor(reinforce_update, 2.0 ** np.arange(-14, -5), runs=20, episodes=300)
    draw.step_size_slider(sweep, start=-7)

# %% [markdown]
# Small steps creep and middling steps jitter around $p^*$. Large steps can be fatal: one update throws
# $p$ almost to 0 or 1, and if it lands far enough out, it stays there. In supervised learning the data survive a bad step. Here
# the policy *makes* the data.
#
# **Predict.** Why does it stay? The curve of $J$ above is *steepest* at its edges. We compute the exact
# gradient by the logit $\log \frac{p}{1-p}$, once with our cut-off at 1,000 steps and once without. Is it
# small at the edges in both?

# %%
if ready():
    draw.edges(experiments.corridor_edges(logits=np.linspace(-15, 15, 121)))

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# Only with the cut-off. At the logit $-10$ nearly every episode is stopped after 1,000 steps, whatever
# the agent does. All returns are alike, and the gradient is 0.33. Without the cut-off it is 88,106. So it
# is our time limit that makes the edges flat.
#
# Lifting the limit would be no cure. One episode there would last about 88,000 steps, and each unit further out
# multiplies that by $e$. Real experiments have a time limit, and it is part of the objective.
#
# </details>
#
# ## 3. A baseline
#
# We saw that subtracting $v_\pi(s)$ leaves the gradient as it is. So does any number $b$ that does not
# depend on $a_t$. Your `reinforce_update` can use one already: pass it $G_t - b$ in place of $G_t$.
#
# With $b = v_\pi(s_t)$, that would be a sample of the advantage. Our agent cannot tell the states apart, so it
# makes do with one number for all three, the typical $G_t$, which it learns on the side.
# To keep $b$ independent of an episode's actions, we update $\theta$ first and $b$ afterwards.

# %% [markdown]
# ### Exercise 2 · `update_baseline` (2 points, easy, 5 minutes)
#
# Treat $b$ as a prediction of $G_t$, with the loss $\tfrac12 (G_t - b)^2$. For $t = 0, 1, \dots, T-1$ in
# turn, take one step of gradient *descent* on that step's loss. Derive the step.
#
# `baseline` is a number, `returns` has shape `(T,)`, and `step_size` is $\alpha_b \in (0, 1]$. Return
# the final $b$, a number. From $b = 0$, the returns $(-8, -6)$ with $\alpha_b = 0.25$ end at $-3$.
#
# <details><summary>Hint 1</summary>
#
# Differentiate the loss by $b$. Each step takes that slope at the $b$ which the previous step left behind.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# A plain `for` loop over the returns is the clearest way. Return after it, not in it.
#
# </details>
#
# <details><summary>Hint 3</summary>
#
# $b \leftarrow b + \alpha_b \,(G_t - b)$: a share $\alpha_b$ of the way to $G_t$.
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
# <details><summary>Compare with your prediction</summary>
#
# As in the book, the agent with a baseline is close to the optimum within a hundred episodes, several
# times sooner than the best one without.
#
# </details>
#
# That comparison changed two things at once, the baseline and the step size. A fair test gives both agents the
# same step size.

# %%
if ready("reinforce_update", "update_baseline"):
    draw.spreads(experiments.corridor(reinforce_update, [2**-9], episodes=300), helped)

# %% [markdown]
# Now they start equally fast, as they should: the baseline does not change the expected update. The speed
# came from the larger step. What the baseline buys is less noise, so that the runs settle closer to $p^*$.
#
# ## 4. Episodes from Gymnasium
#
# So far the episodes came from us. Now you collect them, in a new world. CartPole asks you to keep a
# pole upright by pushing the cart under it.

# %%
scenes.world("CartPole-v1")

# %% [markdown]
# You know Gymnasium's two calls from notebook 0:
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
# tell them apart, as notebook 12 does.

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
# \pi_\theta(\cdot \mid x) = \operatorname{softmax}(\theta x).
# $$
#
# You found its score in notebook 4. To check your memory: with probabilities $(0.5, 0.5)$, $a = 0$ and
# $x = (2, 4)$, the score has the rows $(1, 2)$ and $(-1, -2)$.

# %% [markdown]
# ### Exercise 4 · `train_reinforce` (5 points, hard, 30 minutes)
#
# Start from $\theta = 0$, of shape `(A, d)`, where `A = env.action_space.n` and
# `d = env.observation_space.shape[0]`. Then, exactly `episodes` times:
#
# 1. Call `env.reset()`, and play until the episode terminates or is truncated, drawing each action from $\pi_\theta$ with the NumPy generator `rng`.
# 2. Take the step of exercise 1, with that episode's scores and rewards-to-go.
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
#
# <details><summary>Hint 3</summary>
#
# With $e_a$ the one-hot vector of $a$, the score is $\big(e_a - \pi_\theta(\cdot \mid x)\big)\, x^\top$.
# After each episode, add $\alpha \sum_t \gamma^t G_t \, \text{score}_t$ to $\theta$.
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
# Now let it loose on Gymnasium's CartPole, for a short run of 130 episodes.
#
# **Predict.** Four runs differ only in their seed. How alike will their curves be?

# %%
if ready("train_reinforce"):
    curves = experiments.own_loop(train_reinforce, episodes=130, step_size=0.005, gamma=0.99, runs=4)
    draw.own_loop(curves)

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# It learns, and every line of it is yours. But the runs disagree, and a run that is doing well can lose
# ground again. One curve says little about an algorithm: always look at several seeds.
#
# </details>
#
# ## 6. Making it reliable
#
# Here are three changes that people make. We will build them all in, and then ask what each is worth.
#
# 1. **Scaled observations.** The pole's angle is about 0.05, and the velocities are about 0.5. So the angle's weight must be ten times larger to have the same say, yet its gradient is ten times smaller. Divide each observation by its typical size.
# 2. **A batch.** Play $L$ episodes with the same $\theta$, and average. They are independent, so they can run in parallel.
# 3. **Standardised advantages.** Compare $G_t$ with the batch's other returns *at the same $t$*. Their mean is a rough stand-in for $v_\pi(s_t)$, so the difference is a rough estimate of the advantage $q - v$. Then divide by the spread and average over the steps, so that updates do not grow as returns go from 20 to 500.
#
# **What about episodes that have ended?** Say that four episodes last 10, 10, 50 and 60 steps. At
# $t = 20$, with $\gamma = 1$, two are still running, with $G_t = 30$ and 40. Is the 30 good?
#
# Notebook 5 counted an ended episode as 0, which gives the 30 a baseline of $(0 + 0 + 40)/3 \approx 13$. It
# looks good, merely for having got this far. Here we **leave ended episodes out**, and the baseline is
# $(30 + 40)/2 = 35$. We want the value of a state at step 20, and only a running episode has one.
#
# Notebook 5's rule is exactly unbiased, and works when all the others have ended. Ours is biased, because an episode's
# own return is in the mean and in the spread. The longest episode's last steps, with nobody left to
# compare them to, get no weight at all. We accept that for a baseline that is nearer to $v$.

# %% [markdown]
# ### Exercise 5 · `standardised_advantages` (3 points, medium, 15 minutes)
#
# `returns[i, t]` is $G_t$ of episode $i$, in an array of shape `(L, T)`. Episode $i$ has `lengths[i]` real
# steps, and $T$ is the greatest length. The rest of its row is padding, which may hold any finite
# numbers and must be ignored. Return the standardised advantages in shape `(L, T)`, with 0 for padding.
#
# - A real step's baseline is the mean over all episodes in which that step is real, its own included.
# - One divisor $\sigma$ serves the whole batch. Choose it so that the results of all real steps together have a standard deviation of 1. That is the population one, which divides by their number.
# - If $\sigma < 10^{-8}$, return zeros.
#
# The rows $(3, 2)$ and $(1, \text{padding})$ give $(1.22, 0)$ and $(-1.22, 0)$.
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
#
# <details><summary>Hint 3</summary>
#
# A real step gets $(G_{i,t} - b_t)/\sigma$, where $b_t$ is the mean of column $t$'s real entries, and $\sigma$ is the standard deviation of $G_{i,t} - b_t$ over all real steps.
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
# Here is the whole algorithm with all three changes, and with $\gamma = 1$. `rollout` does the work of
# your `collect_episode` for a whole batch, in compiled code. It lays the scores of all episodes end to end.

# %%
SIZES = np.array([1.0, 0.5, 0.05, 0.5])  # position, velocity, angle, angular velocity


def train_cartpole(step_size=3.0, batch=16, sizes=SIZES, episodes=640, seed=0):
    """Return the final theta, and the mean return of each batch."""
    rng = np.random.default_rng(seed)
    theta, curve = np.zeros((2, 4)), []
    for _ in range(episodes // batch):
        policy = Softmax(theta, mean=0, var=sizes**2)  # sees observation / sizes
        played = rollout("CartPole-v1", policy, rng.integers(2**63), batch, record="scores")
        curve.append(played.returns.mean())

        # Every step pays 1, so G_t is the number of steps that are left.
        returns = played.lengths[:, None] - np.arange(played.lengths.max())
        table = np.asarray(standardised_advantages(returns, played.lengths))
        advantages = table[returns > 0]  # end to end, like the scores

        per_step = step_size / len(advantages)
        theta = np.asarray(reinforce_update(theta, played.scores, advantages, per_step, 1.0))
    return theta, curve

# %%
if ready("reinforce_update", "standardised_advantages"):
    theta, curve = train_cartpole()
    print("Mean return of every fourth batch:", np.round(curve[::4]))
    before = experiments.first_episode(np.zeros((2, 4)), SIZES)
    after = experiments.first_episode(theta, SIZES)
    scenes.replay("CartPole-v1", {"before": before, "after 640 episodes": after})

# %% [markdown]
# Eight parameters are enough. Change a setting, or a line of the loop, and run both cells again.
#
# That was one seed. `experiments.cartpole` runs the same loop for many side by side, from a `Recipe` of
# its settings. CartPole-v1 counts as solved at a mean return of 475.
#
# **Predict.** How many of ten seeds will get there?

# %%
if ready("reinforce_update", "standardised_advantages"):
    recipe = experiments.Recipe(
        step_size=3.0, batch=16, sizes=SIZES, advantages=standardised_advantages
    )
    training = experiments.cartpole(reinforce_update, recipe, episodes=640, runs=10)
    draw.cartpole(training, experiments.cartpole_scores(training.parameters, SIZES, episodes=10))

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# All ten, or very nearly. The scores on the right come from fresh episodes on
# Gymnasium's own environment, with actions still drawn at random from the policy. Once all 16 episodes
# of a batch last 500 steps, the spread is zero and learning pauses: your guard is in constant use.
#
# </details>
#
# ### Which change did it?
#
# We cannot tell yet. We made three changes at once, and played five times as many episodes as in section 5. So we
# take the algorithm apart, which is called an **ablation**. Every variant gets the same 640 episodes.
# Each change also alters the size of an update, so every variant gets a whole range of step sizes.
#
# **Predict.** You may keep only one: the scaled observations, or the batch with its standardised advantages. Which
# do you keep?

# %%
if ready("reinforce_update", "standardised_advantages"):
    plain_recipe = experiments.Recipe(batch=1)
    batched = experiments.Recipe(batch=16)
    standardised = experiments.Recipe(batch=16, advantages=standardised_advantages)
    recipes = {
        "plain REINFORCE": (plain_recipe, [3e-6, 1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3]),
        "+ batches of 16": (batched, [3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 1e-2, 3e-2]),
        "+ standardised advantages": (standardised, [0.3, 1, 3, 10, 30, 100, 300]),
    }
    draw.ablation(experiments.ablation(reinforce_update, recipes, SIZES, episodes=640))

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# Keep the scaling, the humblest of the three. With it, even plain REINFORCE solves the task in most runs,
# over a tenfold range of step sizes (left, orange). Without it, our whole recipe solves nothing at its
# step size of 3 (right, blue). Raw observations can work, but only in a narrow window of step sizes.
#
# Batches alone do not help on equal episodes: their better estimate costs sixteen times as much. The
# standardised advantages widen the window. On top of the scaling, they let nearly every run succeed at any step
# size from 1 to 30, a thirtyfold range. With ten runs each, though, counts that differ by two or three may be luck.
#
# </details>
#
# Had we compared only our first attempt with our last, we could have told any story we liked. Change one thing at a
# time, keep the budget equal, and tune each side.
#
# ## 7. Continuous actions
#
# A value-based agent must maximise over its actions at every step, which is hard when they are real
# numbers. REINFORCE needs only to draw an action and to score it. Let each coordinate $j$ be Gaussian,
# with a mean that is linear in $x$ and a spread that is learnt too:
#
# $$
# \begin{aligned}
# a_j &\sim \mathcal N(\mu_j, \sigma_j^2), \qquad \mu = \theta x, \\
# \log \pi(a \mid x) &= \sum_j \left[-\frac{(a_j - \mu_j)^2}{2\sigma_j^2} - \log \sigma_j\right] + \text{const}.
# \end{aligned}
# $$
#
# We learn $\log \sigma_j$, so that no step can make $\sigma_j$ negative.

# %% [markdown]
# ### Exercise 6 · `gaussian_policy_scores` (3 points, medium, 10 minutes)
#
# Differentiate $\log \pi(a \mid x)$ by each $\theta_{jk}$ and by each $\log \sigma_j$, for each of $T$ steps.
# `theta` has shape `(A, d)`, `log_std` `(A,)`, `observations`
# `(T, d)` and `actions` `(T, A)`. Return the pair `(d_theta, d_log_std)`, of shapes `(T, A, d)` and
# `(T, A)`.
#
# With $\mu = 1$, $\sigma = 2$, $a = 7$ and $x = 3$, they are 4.5 and 8. If that action does well, the mean moves
# towards it; and as it lay more than one $\sigma$ out, the policy also widens.
#
# <details><summary>Hint 1</summary>
#
# All $T$ means are one matrix product, and have the shape of `actions`. Differentiate by $\mu_j$ first, as in notebook 4. How fast does $\theta_{jk}$ move $\mu_j$?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Each step's `d_theta` is an outer product. Give a `(T, A)` array a new last axis and a `(T, d)` array a new middle one, or loop over the steps.
#
# </details>
#
# <details><summary>Hint 3</summary>
#
# With $z_j = (a_j - \mu_j)/\sigma_j$, the derivative by $\theta_{jk}$ is $z_j\, x_k / \sigma_j$, and that by $\log \sigma_j$ is $z_j^2 - 1$.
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
# the middle.

# %%
draw.puck_table()

# %% [markdown]
# The update and the advantages are the ones that solved CartPole. Only the score is new. For
# comparison, we also train with $\sigma$ held at its starting value of 1.
#
# **Predict.** Nothing tells the policy to explore less as it learns. What will $\sigma$ do when it is free?

# %%
if ready("reinforce_update", "standardised_advantages", "gaussian_policy_scores"):
    parts = reinforce_update, standardised_advantages, gaussian_policy_scores
    free = experiments.puck(*parts)
    draw.puck({"σ learnt": free, "σ held at 1": experiments.puck(*parts, learn_std=False)})
    draw.puck_paths(free)

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# It shrinks by itself, and the paths turn from scribbles into spokes. Noise costs reward here: with
# $\sigma$ held at 1, the return stays well below. So less noise is uphill. Compare the corridor, where the
# same rule *kept* the policy random.
#
# </details>

# %% [markdown]
# ### Bug hunt · `try_forces` (practice, 10 minutes)
#
# A friend tunes a motor with REINFORCE. An episode is one step. The policy asks for a force from
# $\mathcal N(\mu, \sigma^2)$, the motor delivers at most $\pm$`limit`, and the reward is minus the squared
# distance from the delivered force to `target`.
#
# The function below plays $L$ such episodes, from standard normal draws `noise` of shape `(L,)`. REINFORCE then
# scores each of the returned actions under the Gaussian, and weights it by its reward. Your friend's target is 0.5 and the limit is 1, yet $\mu$
# grows without end. Run the check and the experiment below, and then repair the function.
#
# <details><summary>Hint 1</summary>
#
# The estimates are nearly right while few forces reach the limit. Why is the mean of a score zero, and is it zero here?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# There are two forces, the one asked for and the one delivered. Which did the policy draw? Which does the world pay for?
#
# </details>
#
# ```python
# def try_forces(mean, std, noise, limit, target):
#     """Return (actions, rewards), each of shape (L,), for REINFORCE to learn from."""
#     actions = mean + std * noise
#     actions = np.clip(actions, -limit, limit)
#     rewards = -((actions - target) ** 2)
#     return actions, rewards
# ```

# %%
def try_forces(mean, std, noise, limit, target):
    """Return (actions, rewards), each of shape (L,), for REINFORCE to learn from."""
    ### BEGIN SOLUTION
    actions = mean + std * noise
    delivered = np.clip(actions, -limit, limit)
    return actions, -((delivered - target) ** 2)
    ### END SOLUTION

# %%
check("try_forces")

# %%
if ready("try_forces", "gaussian_policy_scores"):
    draw.clipping(experiments.clipping(try_forces, gaussian_policy_scores))

# %% [markdown]
# <details><summary>The bug</summary>
#
# The function handed on the *clipped* action. That is no sample from the Gaussian, so its score no longer
# has mean zero. Once $\mu$ is beyond the limit, every clipped action lies below $\mu$ and earns a negative
# reward, so REINFORCE moves away from it: further out.
#
# Score the action as it was drawn, and pay for the one that was delivered. Clipping is part of the world, and
# the world drops out of the gradient. No error is raised, and while few actions are clipped the two
# nearly agree: such a bug can live long.
#
# The best $\mu$ lies a little above the target, because the limit caps the cost of asking for too much.
#
# </details>

# %% [markdown]
# ### Question · Old episodes (2 points)
#
# REINFORCE throws each episode away after one update, which makes it hungry for data. A friend proposes
# to keep the last thousand episodes and to update on all of them each time, with scores recomputed at the
# current $\theta$. Is the estimate still unbiased? Name the step of the derivation that decides it, and
# say how you could repair the proposal and at what cost.
#
# For the repair, start small. Your data come from a fair coin, and you want a mean for a coin that shows
# heads 80% of the time. How much should each head count, and each tail?

# %% [markdown] answer="old_episodes"
# **Model answer.** No. The log-derivative trick writes $\nabla J = \sum_\tau P(\tau \mid \theta)\,
# G(\tau) \nabla \log P(\tau \mid \theta)$, and an average over episodes estimates that sum only if they are
# drawn from $P(\tau \mid \theta)$ at the *current* $\theta$. REINFORCE is on-policy. Old episodes
# over-represent what older policies liked, and recomputing the scores does not change how often each
# one occurs. Under the old distribution a score does not even have mean zero, so a baseline would shift
# the estimate too.
#
# A head counts $0.8/0.5$, and a tail $0.2/0.5$. That repair is called importance sampling: weight each
# episode by $\prod_t \pi_\theta(a_t \mid s_t) /
# \pi_{\text{old}}(a_t \mid s_t)$, in which the dynamics cancel. That is unbiased, but the variance of the
# product can grow exponentially with the episode's length, so it helps only while the policies are close.

# %% [markdown] rubric
# - `biased` (+1): Biased, since the expectation needs episodes drawn at the current θ.
#   > Right: the estimate is on-policy.
# - `weights` (+0.5): Repairs it with importance weights (new over old probability), by any name.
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
# ## Challenge
#
# Episodes are expensive on a real robot. How well can you balance the pole after only **48 episodes**?
# The score is the mean return of 40 runs' final policies, on fixed seeds. Get it above **480**.
#
# Everything in the recipe is yours to change, and so is the update. `advantages` may be any function of
# `(returns, lengths)`: you could try notebook 5's rule for ended episodes.

# %%
if ready("reinforce_update", "standardised_advantages"):
    entry = experiments.Recipe(
        step_size=3.0,
        batch=16,
        sizes=[1.0, 0.5, 0.05, 0.5],
        advantages=standardised_advantages,
    )
    challenge(experiments.challenge_score(reinforce_update, entry), to_beat=480, what="mean return")

# %% [markdown]
# ## Recap
#
# - REINFORCE is stochastic gradient ascent on $J$: play, weight each score by $\gamma^t G_t$, and step.
# - The policy gradient theorem writes the same gradient over states: discounted visits times $\sum_a q\, \nabla\pi$. The advantage $q - v$ may stand in for $q$.
# - REINFORCE can learn a random policy where that is best, and a Gaussian score is all that continuous actions need.
# - The policy makes its own data, so one step too large can end learning for good.
# - A baseline reduces the noise. On CartPole, scaling the observations mattered most, and only an ablation could show that.
# - Either of Gymnasium's flags ends an episode. Score the action that was drawn, at the observation that was seen.
# - It is simple and parallel, but noisy, and **on-policy**: it learns from the present policy's episodes. For hard control tasks, its descendants learn the values too, and limit how far each update moves the policy.
#
# ## Further reading
#
# - Williams (1992), *Simple statistical gradient-following algorithms for connectionist reinforcement learning*, Machine Learning 8.
# - Sutton and Barto (2018), *Reinforcement Learning: An Introduction*, 2nd edition, sections 13.3, 13.4 and 13.7.
# - Sutton, McAllester, Singh and Mansour (2000), *Policy gradient methods for reinforcement learning with function approximation*.
# - Duan, Chen, Houthooft, Schulman and Abbeel (2016), *Benchmarking deep reinforcement learning for continuous control*.
# - Fujita and Maeda (2018), *Clipped action policy gradient*, arXiv 1802.07564: an unbiased estimator that uses the limits to reduce the variance.

# %% [markdown]
# <details><summary>If you have the slides</summary>
#
# They print $\gamma G_t$ where $\gamma^t G_t$ is meant, and call $Q$ a sample of $G$; it is the other way round.
#
# Their box from Sutton and Barto changes $\theta$ after each term of the sum. We add the terms first, so
# that all scores belong to the policy that played. The two differ by terms of order $\alpha^2$.
#
# </details>
