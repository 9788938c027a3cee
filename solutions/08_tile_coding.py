# %% [markdown] summary="Features for a continuous state, on MountainCar." elective_after=6
# # 8 · Tile coding
#
# A table needs a row for every state, and a car on a hill has infinitely many. A linear function of
# position and velocity needs only two weights, but can represent only a plane. Is there something as
# simple to train as a linear model and as flexible as a table? Tile coding is, and it lets you *draw*
# how the learner will generalise before it has seen any data.
#
# **Goals.**
#
# - Build overlapping tilings, and find a state's active tiles.
# - See how the offsets and the shape of the tiles decide what one sample teaches.
# - Drive Gymnasium's MountainCar twice on the same features: with a value function, and with a policy.
# - Find out what makes each of them explore, and which of them holds still.
#
# **Before you start.** This is an elective. You need action values and the Bellman equation (notebook 0), and
# REINFORCE with a softmax policy (notebook 6). Sarsa is explained here, and no earlier code is needed.
#
# **Time.** About two hours.

# %%
import gymnasium
import numpy as np

from rlutils import challenge, check, ready
from rlutils.experiments import tile_coding as experiments
from rlutils.plots import scenes
from rlutils.plots import tile_coding as draw
from rlutils.rollouts import Greedy, Softmax
from rlutils.rollouts.tiled import HIGH, LOW, rollout_tiled, tiles_at

# %% [markdown]
# Here is the car. It is too weak to drive straight up to the flag, so it must first swing away from it. Its
# state is two real numbers, a point in a rectangle. We first learn how to cover such a rectangle with
# features, and come back to drive in section 5.

# %%
if ready():
    scenes.world("MountainCar-v0")

# %% [markdown]
# ## 1. Tilings and offsets
#
# Lay a grid over the state space, and give each cell one weight. The grid is a **tiling** and its cells
# are **tiles**. One tiling forces a bad choice. Large tiles learn fast but cannot show detail, and small
# ones show detail but must each be visited.
#
# So lay down $n$ coarse tilings, each shifted by a fraction of a tile: its **offset**. A state lies in
# exactly one tile of each tiling, and these $n$ are its **active tiles**. Its feature vector $x(s)$ has a
# 1 for each of them and 0 elsewhere. The width of a tile now sets how far a lesson spreads, while the
# offsets set the detail, which is $n$ times finer.
#
# The obvious choice moves each new tiling on by $1/n$ of a tile in every dimension, so that they all slide along
# the diagonal. These are **uniform** offsets. **Asymmetric** ones give each dimension its own pace: 1 such step in the first dimension, 3 in the
# second, 5 in the third, and so on through the odd numbers.
#
# Try it with $n = 4$ tilings of a plane. Tiling 0 is not shifted, and tiling 1 has the offset $(\frac14, \frac34)$.
# Tiling 2 would have $(\frac24, \frac64)$. But a grid that is moved by a whole tile is the same grid, so we
# write $(\frac12, \frac12)$.

# %% [markdown]
# ### Exercise 1 · `tiling_offsets` (2 points, easy, 10 minutes)
#
# Work out tiling 3 of the example by hand. Then derive the offset $o_{ij}$ of tiling $i = 0, \dots, n-1$ in dimension
# $j = 0, \dots, k-1$, at these odd paces.
#
# Return all offsets, in tile widths and in $[0, 1)$, as an array of shape `(tilings, dimensions)`. The
# arguments are $n$ and $k$, and may be any whole numbers from 1.
#
# <details><summary>Hint 1</summary>
#
# Count in steps of $1/n$. What is the pace of dimension $j$? How many steps has tiling $i$ taken there, and how many of them make up whole tiles?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# $$
# o_{ij} = \frac{i\,(2j + 1) \bmod n}{n}.
# $$
#
# `np.outer` builds the multiplication table, and `%` takes the remainder. Divide last.
#
# </details>

# %%
def tiling_offsets(tilings, dimensions):
    """Return each tiling's shift along each dimension, as a fraction of a tile."""
    ### BEGIN SOLUTION
    steps = np.outer(np.arange(tilings), 2 * np.arange(dimensions) + 1)
    return steps % tilings / tilings
    ### END SOLUTION

# %%
check("tiling_offsets")

# %% [markdown]
# The usual advice is to make $n$ a power of two, and at least $4k$. An odd number shares no factor with
# such an $n$, so every dimension meets each of the $n$ offsets once.
#
# ## 2. Active tiles
#
# Which tile is a state in? Measure its distance from the lower bound in tile widths, and count tiles from 0.
# An offset moves the grid towards the lower bound, so the state lies that much further along it.
#
# Cut the line from 10 to 14 into $m = 2$ tiles, with the offsets $0$ and $\frac12$:
#
# | state | 10.5 | 11.5 | 12.5 | 13.5 |
# |---|---|---|---|---|
# | tile in tiling 0 | 0 | 0 | 1 | 1 |
# | tile in tiling 1 | 0 | 1 | 1 | 2 |
#
# Neighbours share one tile, and yet all four states can be told apart. Notice the 2. A shifted tiling
# overhangs the space, so it needs one tile more.

# %% [markdown]
# ### Exercise 2 · `active_tiles` (5 points, medium, 20 minutes)
#
# Turn the table into a formula for the state's tile along dimension $j$ of tiling $i$. Then return the numbers
# of its $n$ active tiles, as $n$ integers in an array or a list.
#
# - `state`, `low` and `high` have shape `(k,)`, for any $k \ge 1$. The state lies between the bounds, and may lie on them.
# - `tiles` has shape `(k,)` and holds the integers $m_j$: from `low` to `high`, dimension $j$ is $m_j$ tiles wide.
# - `offsets` has shape `(n, k)`, with entries in $[0, 1)$. A state on the edge between two tiles belongs to the upper one.
#
# **Number the tiles as you like**, and list them in any order. There is one rule: a tile always gets the
# same number, and no other tile gets it, in that tiling or in any other. The check looks only at how many
# numbers two states have in common.
#
# Here and in every exercise, arrays may hold integers and must not be modified.
#
# <details><summary>Hint 1</summary>
#
# First find all the coordinates, an `(n, k)` array. A tile is then named by $k + 1$ integers: its tiling, and its coordinates.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Treat these as the digits of one number, as hours, minutes and seconds make a count of seconds. How many values can each digit take? `np.ravel_multi_index` does this too.
#
# </details>
#
# <details><summary>Hint 3</summary>
#
# The coordinates are
#
# $$
# c_{ij} = \left\lfloor m_j \, \frac{s_j - \text{low}_j}{\text{high}_j - \text{low}_j} + o_{ij} \right\rfloor ,
# $$
#
# and each takes $m_j + 1$ values.
#
# </details>

# %%
def active_tiles(state, low, high, tiles, offsets):
    """Return the number of the tile that holds `state` in each tiling."""
    ### BEGIN SOLUTION
    coordinates = np.floor(tiles * (state - low) / (high - low) + offsets).astype(int)
    tilings = len(offsets)
    return np.ravel_multi_index((np.arange(tilings), *coordinates.T), (tilings, *(tiles + 1)))
    ### END SOLUTION

# %%
check("active_tiles")

# %%
if ready("tiling_offsets", "active_tiles"):
    draw.overlaps(experiments.overlaps(tiling_offsets, active_tiles, state=[0.54, 0.46]))

# %% [markdown]
# Each colour is a tiling, and the shading comes from your function. With one tiling, another state is
# either the same as the dot or a stranger. With four, likeness fades with distance, and only a small
# square has all its tiles in common with the dot. Change `state`, and watch the tiles jump.
#
# ## 3. What one sample teaches
#
# The estimate is linear in the features, so it is simply the sum of the active weights:
#
# $$
# \hat v(s) = w^\top x(s) = \sum_{i \text{ active}} w_i .
# $$
#
# Now we see a target $y$ for this state, and take a gradient step on the squared error. We want a step size
# $\alpha$ that means the same for any number of tilings: **the share of the error that disappears**. With active
# weights $(1, 3)$, $y = 8$ and $\alpha = 0.5$, the estimate should move from 4 to 6. The weights become $(2, 4)$.

# %% [markdown]
# ### Exercise 3 · `tile_update` (3 points, easy, 10 minutes)
#
# Differentiate $\frac12 (y - \hat v(s))^2$ with respect to each weight. Then scale the step down that gradient so that
# exactly the share $\alpha$ of the error disappears.
#
# Return the new weights, of shape `(d,)`. `weights` has shape `(d,)`, `active` holds the $n$ different
# indices of the active tiles, `target` is $y$ and `step_size` is $\alpha$.
#
# <details><summary>Hint 1</summary>
#
# There is one error, and it is computed before any weight moves. If each active weight grows by 1, how much does the estimate grow?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# $$
# w_i \leftarrow w_i + \frac{\alpha}{n}\,\big(y - \hat v(s)\big) \quad \text{for each active } i .
# $$
#
# An array of indices selects all the active weights at once. Work on a copy, and make sure that it can hold fractions.
#
# </details>

# %%
def tile_update(weights, active, target, step_size):
    """Return the weights after moving the estimate a share `step_size` of the way to `target`."""
    ### BEGIN SOLUTION
    weights = weights.astype(float)
    weights[active] += step_size / len(active) * (target - weights[active].sum())
    return weights
    ### END SOLUTION

# %%
check("tile_update")

# %% [markdown]
# Start from zero, and train once at a single state with $y = 1$ and $\alpha = 1$. The estimate is then 1
# at that state, and elsewhere it is the share of tiles in common. We do so at three different states.
#
# **Predict.** Uniform offsets move every tiling along the diagonal. What shape will the lesson have? Will
# more tilings cure it?

# %%
if ready("tiling_offsets", "active_tiles", "tile_update"):
    draw.footprint_slider(experiments.footprints(tiling_offsets, active_tiles, tile_update))

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# With uniform offsets the lesson is stretched along the diagonal or pinched into a butterfly, depending on
# where the state happens to lie. More tilings only make these shapes smoother. From eight tilings on, your asymmetric
# offsets give much the same rounded patch everywhere. With four they merely swap one diagonal for the
# other, which is why two dimensions want $n \ge 8$.
#
# </details>
#
# ## 4. The shape of the tiles
#
# Tiles need not be square. Sutton and Barto's Exercise 9.4 asks which tilings to use if you believe that
# one of two dimensions affects the value much more than the other. Let us try some on
#
# $$
# v(x, y) = \sin 2\pi x + 0.3 \cos 2\pi y,
# $$
#
# where $x$ and $y$ are now the state's two coordinates. We learn it from noisy samples at random states. Every design has eight tilings. The squares have
# `tiles = [8, 8]`. Stripes have `[8, 1]` or `[1, 8]`, and no offset along their length. A mixture has four tilings of squares and four of stripes.
#
# **Predict.** Here $x$ matters most. Should the stripes be narrow in $x$ or in $y$? And which design is
# best after 2,000 samples?

# %%
if ready("tiling_offsets", "active_tiles", "tile_update"):
    draw.stripes(experiments.stripes(tiling_offsets, active_tiles, tile_update))

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# Stripes should be **narrow in the dimension that matters**, and long in the other. One sample then teaches
# all states with a similar $x$, and the right stripes are far ahead of the squares after 100 samples. The wrong ones
# average $x$ away and learn next to nothing.
#
# But a belief built into the features cannot be unlearnt. Stripes never see the ripple in $y$, so their
# error stays above $0.3/\sqrt 2 \approx 0.21$, and the slow squares overtake them. A mixture has most of the
# early speed without that floor.
#
# </details>
#
# So far the samples came one at a time. With a whole batch at hand, it is tempting to handle all of them in one line
# of NumPy. Someone has tried.

# %% [markdown]
# ### Bug hunt · `tile_means` (practice, 10 minutes)
#
# This function should give each tile the mean target of the samples that lie in it, or 0 if there is none. Row $t$ of
# `active`, shape `(T, n)`, holds the $n$ different tiles of sample $t$, and `targets` has shape `(T,)`. Tiles are numbered
# from 0 to `size` − 1.
#
# Its pictures look plausible. But averaging should wash out noise, and here a hundred times more samples do not help.
# Run the experiment below to see that, and then repair the function.
#
# <details><summary>Hint 1</summary>
#
# Put three samples into one tile, and print `counts`.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# `a[i] += 1` means `a[i] = a[i] + 1`. What does that do if `i` is `[0, 0, 0]`? Look up `np.add.at`.
#
# </details>
#
# ```python
# def tile_means(active, targets, size):
#     """Return each tile's mean target (size,), or 0 for a tile that holds no sample."""
#     totals, counts = np.zeros(size), np.zeros(size)
#     totals[active] += targets[:, None]
#     counts[active] += 1
#     return totals / np.maximum(counts, 1)
# ```

# %%
def tile_means(active, targets, size):
    """Return each tile's mean target (size,), or 0 for a tile that holds no sample."""
    ### BEGIN SOLUTION
    totals, counts = np.zeros(size), np.zeros(size)
    np.add.at(totals, active, targets[:, None])
    np.add.at(counts, active, 1)
    return totals / np.maximum(counts, 1)
    ### END SOLUTION

# %%
check("tile_means")

# %%
if ready("tiling_offsets", "active_tiles", "tile_means"):
    draw.averages(experiments.averages(tiling_offsets, active_tiles, tile_means))

# %% [markdown]
# <details><summary>The bug</summary>
#
# NumPy reads all the old values, adds to them, and writes them back. With a repeated index only one write
# survives, so each tile kept a single sample and a count of 1. The two slips hid each other: the result had the right
# size, and all of one sample's noise.
#
# That was harmless in `tile_update`, where the indices differ. Remember it in section 6, where a slow car stays in a tile for many steps.
#
# </details>
#
# ## 5. MountainCar with a value function
#
# Back to the car. Each step pays $-1$, and episodes are truncated after 200. Gymnasium counts a mean return of
# $-110$ as solved.
#
# **Predict.** A driver picks each action at random. In how many of 20,000 episodes will it reach the flag?

# %%
if ready():
    print(experiments.random_arrivals(episodes=20_000), "arrivals")

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# None, or next to none. Random pushes cancel, and the car jiggles at the bottom of the valley. Whatever learns here must first explore better than chance.
#
# </details>
#
# We cover position and velocity with eight tilings of $7 \times 7$ tiles, and keep one row of weights for
# each action: $\hat q(s, a) = \sum_{i \text{ active}} w_{a,i}$. The car takes the action with the largest $\hat q$.
#
# But where do the targets come from? Nobody tells us the true values. Say that we rate a push at $-50$. We
# make it, get $-1$, and choose a next push that we rate at $-59$. With $\gamma = 1$, the first one now looks more
# like $-60$. That is still a guess, but it holds one step of real experience, so we use it as the target. With $\alpha = 0.4$
# the rating moves to $-54$.
#
# This is **Sarsa**, named after the five things that it uses: a state, an action, the reward, the next state and the
# next action. It is the Bellman equation for $q$, with one observed step in place of the average over all of them.
#
# The textbook version updates while it drives. Ours waits for the episode's end and sweeps *backwards*, so
# that news of the flag can travel far in one pass. Take two steps that pay $-1$ and then terminate, with
# no tile in common, $w = 0$ and $\alpha = \gamma = 1$. Backwards, their values become $-2$ and $-1$, which is
# right. Forwards, they would both be $-1$.

# %% [markdown]
# ### Exercise 4 · `sarsa_sweep` (4 points, medium, 20 minutes)
#
# Write down Sarsa's target for step $t$, for any $\gamma$. Then, for $t = T-1, \dots, 0$, move $\hat q(s_t, a_t)$ the share
# $\alpha$ of the way to it, as in Exercise 3. Always read the latest weights, and return them at the end.
#
# - `weights` has shape `(A, d)`. Row $t$ of `active`, shape `(T, n)`, holds the $n$ different tiles of $s_t$.
# - `actions` and `rewards` have shape `(T,)`, with $T \ge 1$.
# - If `terminated` is true, nothing follows the last step, and its target is its reward alone.
# - Otherwise the episode was truncated. The last step has a future that we did not see, so make no update for it. Its value still serves in the target of the step before.
#
# <details><summary>Hint 1</summary>
#
# Only the last step is special. For any other, you need two sums of weights: this step's, and the next one's.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# `weights[a, indices]` selects one action's active weights. Make a float copy once, before the loop.
#
# </details>
#
# <details><summary>Hint 3</summary>
#
# For each active tile $i$ of $s_t$,
#
# $$
# \begin{aligned}
# y_t &= r_t + \gamma\, \hat q(s_{t+1}, a_{t+1}), \\
# w_{a_t, i} &\leftarrow w_{a_t, i} + \frac{\alpha}{n}\,\big(y_t - \hat q(s_t, a_t)\big).
# \end{aligned}
# $$
#
# </details>

# %%
def sarsa_sweep(weights, active, actions, rewards, terminated, step_size, gamma):
    """Return the weights after Sarsa updates on one episode, from its last step to its first."""
    ### BEGIN SOLUTION
    weights = weights.astype(float)
    steps, tilings = active.shape
    ahead = 0.0
    for t in reversed(range(steps)):
        row, tiles = weights[actions[t]], active[t]  # The row is a view into the weights.
        if terminated or t < steps - 1:
            row[tiles] += step_size / tilings * (rewards[t] + gamma * ahead - row[tiles].sum())
        ahead = row[tiles].sum()
    return weights
    ### END SOLUTION

# %%
check("sarsa_sweep")

# %% [markdown]
# Here is the whole learner. Its features come from your `active_tiles`. They are constant on each cell of a
# $56 \times 56$ grid, so we ask your function once for each cell, keep the answers in a `table`, and look them up while driving.

# %%
def train_sarsa(env, table, episodes=500, step_size=0.4, gamma=1.0):
    """Return the weights (3, d) after driving greedily and sweeping each episode."""
    weights = np.zeros((3, table.max() + 1))
    for _ in range(episodes):
        active, actions, rewards = [], [], []
        state, _ = env.reset()
        terminated = truncated = False
        while not (terminated or truncated):
            tiles = experiments.look_up(table, state)
            action = weights[:, tiles].sum(axis=1).argmax()
            state, reward, terminated, truncated, _ = env.step(action)
            active.append(tiles)
            actions.append(action)
            rewards.append(reward)
        episode = np.array(active), np.array(actions), np.array(rewards)
        weights = np.array(sarsa_sweep(weights, *episode, terminated, step_size, gamma))
    return weights

# %%
if ready("tiling_offsets", "active_tiles", "sarsa_sweep"):
    table = experiments.mountain_car_table(tiling_offsets, active_tiles)
    env = gymnasium.make("MountainCar-v0")
    env.reset(seed=0)
    weights = train_sarsa(env, table, episodes=500, step_size=0.4)
    print("Mean return of 100 fresh episodes:", experiments.gymnasium_score(table, Greedy(weights)))
    draw.values(table, weights)
    scenes.replay("MountainCar-v0", {
        "a random driver": experiments.one_drive(table, Softmax(0 * weights)),
        "after Sarsa": experiments.one_drive(table, Greedy(weights)),
    })

# %% [markdown]
# The left panel shows $-\max_a \hat q$, the number of steps that the car expects to need. On the right, white means coasting.
# The black spiral is the episode of the animation: the car swings higher each time, until it reaches the flag.
# In the corners the estimate is still near its starting value of 0, and means nothing. The car has seldom been there.
#
# ### Why does it explore?
#
# Look at the loop again. It never takes a random action, and yet it found a flag that 20,000 random episodes
# missed. Two things might explain that. Values start at 0, far above the truth. And every step costs 1. We change one at a time,
# with a faster version of the same loop that lets us afford six runs of each.
#
# **Predict.** Which change keeps the car from the flag: starting all values at $-1000$, or paying nothing for a step and $+1$ at the flag?

# %%
if ready("tiling_offsets", "active_tiles", "sarsa_sweep"):
    draw.first_arrivals({
        "as above": experiments.sarsa(table, sarsa_sweep, episodes=60),
        "values start at −1000": experiments.sarsa(table, sarsa_sweep, episodes=60, start=-1000),
        "only the flag pays": experiments.sarsa(
            table, sarsa_sweep, episodes=60, step_reward=0, flag_reward=1
        ),
    })

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# The starting level makes no difference at all to the first arrival. With $\gamma = 1$, and until an episode terminates, a constant
# added to all values is also added to every target, and cancels.
#
# It is the cost of a step that explores. Whatever the car tries sinks below what it has not tried, so it works its way outwards until it
# meets the flag. Untried actions look better than they are, *compared with tried ones*: this is called **optimism**. Without the cost,
# every error is 0, no weight moves, and the car repeats itself for ever.
#
# </details>
#
# ### How good is it?
#
# One run says little. We train six, and test each after every fifth update, on the same 100 starts. (For Sarsa, an update is one episode's sweep.) A run's
# **late mean** is the average of its tests during the last 100 updates.
#
# **Predict.** Once a run has crossed the line at $-110$, will it stay above it?

# %%
if ready("tiling_offsets", "active_tiles", "sarsa_sweep"):
    by_values = experiments.sarsa(table, sarsa_sweep)
    draw.learning({"Sarsa": by_values})

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# No. The runs cross the line again and again, in both directions, and their late means average about $-112$: just short of solved.
#
# Had we reported each run's *best* test, all six would have passed. But the best of 100 tests describes one
# lucky moment. The late mean tells you what to expect when you stop training.
#
# </details>
#
# ## 6. MountainCar with a policy
#
# The very same sums can serve as logits: $\pi_\theta(\cdot \mid s) = \operatorname{softmax}(\theta\, x(s))$.
# With an estimate $\hat A_t$ of each step's advantage, REINFORCE's gradient estimate is, as ever,
#
# $$
# \hat g = \sum_t \hat A_t \, \nabla_\theta \log \pi_\theta(a_t \mid s_t).
# $$
#
# As $x$ holds only ones and zeros, most of each score is 0. Take two equally likely actions, $a_t = 0$ and $\hat A_t = 4$. That
# step adds $(2, -2)$ to each of its active columns of $\hat g$, and nothing to the others.

# %% [markdown]
# ### Exercise 5 · `tile_policy_gradient` (4 points, hard, 20 minutes)
#
# Derive the score for these features, and return $\hat g$, of shape `(A, d)` like `theta`. Row $t$ of `active`, shape `(T, n)`, holds the $n$ different
# tiles of $s_t$, and a tile may appear in many rows. `actions` and `advantages` have shape `(T,)`. Any
# discounting is already in the advantages. Logits may reach $\pm 1000$.
#
# A loop over the steps earns full marks, but the experiments will then take minutes, not seconds.
#
# <details><summary>Hint 1</summary>
#
# First find all the logits, one row for each step. Differentiate $\log \pi$ with respect to them. Which weights does each logit depend on?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# `theta.T[active]` has shape `(T, n, A)`. Remember the bug hunt when you add at repeated indices.
#
# </details>
#
# <details><summary>Hint 3</summary>
#
# With $e_a$ the one-hot vector of $a$,
#
# $$
# \hat g = \sum_t \hat A_t \,\big(e_{a_t} - \pi_\theta(\cdot \mid s_t)\big)\, x(s_t)^\top .
# $$
#
# </details>

# %%
def tile_policy_gradient(theta, active, actions, advantages):
    """Return the sum over steps of advantage × score, for a softmax policy on tile features."""
    ### BEGIN SOLUTION
    logits = theta.T[active].sum(axis=1)
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    probs = odds / odds.sum(axis=1, keepdims=True)
    by_logit = advantages[:, None] * (np.eye(len(theta))[actions] - probs)
    gradient = np.zeros(theta.shape)
    np.add.at(gradient.T, active, by_logit[:, None, :])
    return gradient
    ### END SOLUTION

# %%
check("tile_policy_gradient")

# %% [markdown]
# At $\theta = 0$ the policy is our random driver. Every episode returns $-200$, so none is better than another, and
# REINFORCE has nothing to climb.
#
# So we give it a **hint**, in training only. The hill's height is $\sin 3p$ at position $p$, which is about 1 at
# the flag. An episode that *fails* is fined 100 for each unit of height that its final energy, potential
# plus kinetic, falls short of 1. Tests and scores use the true reward.
#
# The loop has one more knob, which is off for now. It can **shrink** $\theta$ a little after each update, to keep the
# policy from becoming certain too soon. It plays 4,800 episodes, so it leaves the driving to `rollout_tiled`.

# %%
def train_policy(table, rng, updates=300, step_size=0.3, hint=100, shrink=0.0, batch=16):
    """Return the weights (3, d) of a softmax policy after REINFORCE on batches of episodes."""
    theta = np.zeros((3, table.max() + 1))
    for _ in range(updates):
        # The episodes lie end to end in played.states and played.actions.
        played = rollout_tiled(table, Softmax(theta), seed=rng.integers(2**63), episodes=batch)
        active = tiles_at(table, played.states)

        # Every step's advantage is its episode's return, standardised over the batch.
        returns = played.returns - hint * experiments.energy_shortfall(played)
        standardised = (returns - returns.mean()) / (returns.std() + 1e-8)
        advantages = np.repeat(standardised, played.lengths)

        gradient = np.array(tile_policy_gradient(theta, active, played.actions, advantages))
        theta = (1 - shrink) * (theta + step_size / batch * gradient)
    return theta

# %%
if ready("tiling_offsets", "active_tiles", "tile_policy_gradient"):
    table = experiments.mountain_car_table(tiling_offsets, active_tiles)
    theta = train_policy(table, np.random.default_rng(0), step_size=0.3, hint=100, shrink=0.0)
    print("Mean return of 100 fresh episodes:", experiments.gymnasium_score(table, Softmax(theta)))
    draw.policy(table, theta)

# %% [markdown]
# The picture is simple: for the most part, push the way you are already moving. It is white, or
# undecided, where the car seldom goes. Now for six runs of each of three settings, one knob apart.
#
# **Predict.** With the hint, will the late means reach $-110$? And does shrinking $\theta$ by 2% after each update help or hurt?

# %%
if ready("tiling_offsets", "active_tiles", "tile_policy_gradient"):
    by_policy = {
        "no hint": experiments.reinforce(table, tile_policy_gradient, hint=0),
        "hint": experiments.reinforce(table, tile_policy_gradient, hint=100),
        "hint and shrinking": experiments.reinforce(
            table, tile_policy_gradient, hint=100, shrink=0.02
        ),
    }
    draw.learning(by_policy)

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# Without the hint, nothing happens, as we expected. The step cost that drove Sarsa outwards is the same in every episode, and so cancels in the advantages.
#
# With the hint, the late means pass the line, and average about $-100$. A run may linger on a slower route for a long time, and on other seeds a rare one is still there at the end.
# Shrinking sounded wise, but here it costs about seven steps an episode.
#
# </details>
#
# This was no race with Sarsa, which had no hint and about a tenth of the episodes.
#
# ### Who holds still?
#
# It is often said that a policy gradient changes its behaviour gently, while a greedy policy jumps. We can measure that. Late in
# training, take the policies before and after a single update. In the states that the car visits, how much
# probability has moved to other actions? And how much has the test return changed?
#
# **Predict.** Rank Sarsa, REINFORCE, and REINFORCE with shrinking, from the calmest to the most restless.

# %%
if ready("tiling_offsets", "active_tiles", "sarsa_sweep", "tile_policy_gradient"):
    draw.movement({
        "Sarsa": experiments.movement(by_values),
        "REINFORCE": experiments.movement(by_policy["hint"]),
        "REINFORCE, shrinking": experiments.movement(by_policy["hint and shrinking"]),
    })

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# Plain REINFORCE is the calmest: an update moves about 0.5% of the probability, against Sarsa's 1.5%. But with shrinking it moves nearly 3%, which is *more*
# than Sarsa, and its return jumps about as much.
#
# So being a policy gradient does not make a learner steady. One small knob puts it on either side of Sarsa. (Each learner is measured per update,
# and Sarsa's uses one episode where REINFORCE's uses 16.)
#
# </details>
#
# Notebook 9 takes this measurement much further.

# %% [markdown]
# ### Question · More dimensions (2 points)
#
# A robot arm has $k = 10$ state dimensions. With 8 tiles across each and $n = 64$ tilings, about how many
# weights does one action need, and how many does one update touch? Propose tilings that need far fewer, and
# give a function that yours cannot represent.

# %% [markdown] answer="more_dimensions"
# **Model answer.** It needs $64 \cdot 9^{10} \approx 2 \times 10^{11}$ weights, of which an update touches
# only 64. Time is not the problem. Memory is, and even more so data: two random states almost never share a
# tile, so next to nothing generalises.
#
# Use stripes: let each tiling look at one dimension, or at a pair that we believe to interact, and ignore the
# rest. Eight tilings for each of the 45 pairs need $45 \cdot 8 \cdot 9^2 \approx 29{,}000$ weights. The estimate
# is then a sum of functions of pairs, and cannot represent an interaction of three, such as $s_0 s_1 s_2$.
# Hashing the tiles into a smaller table saves memory too, but does not improve generalisation.

# %% [markdown] rubric
# - `weights` (+0.5): About 64 · 9¹⁰, or 64 · 8¹⁰, weights.
#   > Your count of the weights has the right size.
# - `touched` (+0.5): One update touches 64.
#   > Right: one tile in each tiling.
# - `design` (+0.5): Tilings over single dimensions or small groups of them.
#   > Your tilings need far fewer weights.
# - `limit` (+0.5): A function that this design cannot represent.
#   > Right: that interaction is out of your tilings' reach.
# - `linear_count` (0): Multiplies by the dimension, as in 64 · 8 · 10.
#   > A tiling is a grid over all dimensions at once, so the dimension is an exponent.
# - `hashing` (0): Proposes only hashing, or coarser tiles.
#   > That saves memory, but the number of different tiles still grows exponentially, and so does
#   > the data needed.

# %% [markdown]
# ## Challenge
#
# Design features that make Sarsa learn *fast*. The score is the mean return of its first 100 training episodes, failures and
# all, over five fixed seeds. The features of section 5 score about $-164$. **Beat −150.**
#
# `my_features` may return any tile numbers, as long as there are equally many for every state and none comes twice. We ask it once for
# each cell of a $64 \times 64$ grid. Try other widths, stripes, a mixture, or a coordinate of your own, such as the energy.

# %%
if ready("tiling_offsets", "active_tiles", "sarsa_sweep"):
    my_offsets = np.array(tiling_offsets(8, 2))

    def my_features(state):
        return active_tiles(state, LOW, HIGH, np.array([7, 7]), my_offsets)

    score = experiments.quick_start(my_features, sarsa_sweep, step_size=0.4)
    challenge(score, to_beat=-150, what="mean training return")

# %% [markdown]
# ## Recap
#
# - A state activates one tile in each of $n$ shifted tilings. An estimate is a sum of $n$ weights, and an update touches only those.
# - The size and shape of the tiles decide how far a lesson spreads. The number of tilings decides the detail.
# - Uniform offsets smear along the diagonal, and asymmetric ones avoid that.
# - Stripes, narrow in the dimension that matters, learn fast but are blind to the rest.
# - The same features carry a value function or a policy. Sarsa moves each value towards the reward plus the next value.
# - On MountainCar, the cost of each step makes Sarsa explore, while a policy gradient needs returns that differ.
# - Report what a learner does late in training, not its best moment. Whether it holds still is something to measure.
#
# ## Further reading
#
# - Sutton and Barto (2018), *Reinforcement Learning: An Introduction*, 2nd edition: section 6.4 on Sarsa, 9.5.4 on tile coding, and 10.1 on MountainCar.
# - Sutton (1996), *Generalization in reinforcement learning: successful examples using sparse coarse coding*, Advances in Neural Information Processing Systems 8.
# - Ng, Harada and Russell (1999), *Policy invariance under reward transformations: theory and application to reward shaping*, ICML. It says which hints leave the best policy unchanged.
