# %% [markdown]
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
# - Solve Gymnasium's MountainCar twice on the same features: with a value function, and with a policy.
#
# **Before you start.** You need NumPy's indexing, the idea of an action value, and REINFORCE with a
# softmax policy (notebook 6). Every formula is restated here, and no earlier code is needed.
#
# **Time.** About 100 minutes.

# %%
import numpy as np

from rlutils import check, ready
from rlutils.experiments import tile_coding as experiments
from rlutils.plots import tile_coding as draw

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
# The obvious choice shifts tiling $i$ by $i/n$ in every dimension. A better one moves each dimension at
# its own pace, by the odd numbers $1, 3, 5, \dots$:
#
# $$
# o_{ij} = \frac{i\,(2j + 1) \bmod n}{n}, \qquad i = 0, \dots, n-1, \quad j = 0, \dots, k-1.
# $$
#
# For $n = 4$ tilings in $k = 2$ dimensions, that is $(0, 0)$, $(\frac14, \frac34)$, $(\frac12, \frac12)$ and
# $(\frac34, \frac14)$. The usual advice is to make $n$ a power of two, and at least $4k$. An odd number
# shares no factor with such an $n$, so every dimension meets each of the $n$ offsets once.

# %% [markdown]
# ### Exercise 1 · `tiling_offsets` (2 points, easy, 5 minutes)
#
# Return the offsets $o_{ij}$, in tile widths, as an array of shape `(tilings, dimensions)`. Both arguments
# are whole numbers from 1, and `tilings` need not be a power of two.
#
# <details><summary>Hint 1</summary>
#
# The numerator is a multiplication table: tiling numbers down the side, odd numbers along the top.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# `np.outer` builds such a table, and `%` takes the remainder. Divide last.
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
# ## 2. Active tiles
#
# Let dimension $j$ run from $\text{low}_j$ to $\text{high}_j$ and be $m_j$ tiles wide. Measure the state in
# tile widths, add the offset, and round down. In tiling $i$, the state lies in the tile with coordinates
#
# $$
# c_{ij} = \left\lfloor m_j \, \frac{s_j - \text{low}_j}{\text{high}_j - \text{low}_j} + o_{ij} \right\rfloor .
# $$
#
# Cut the line from 10 to 14 into $m = 2$ tiles, with the offsets $0$ and $\frac12$:
#
# | state | 10.5 | 11.5 | 12.5 | 13.5 |
# |---|---|---|---|---|
# | tile in tiling 0 | 0 | 0 | 1 | 1 |
# | tile in tiling 1 | 0 | 1 | 1 | 2 |
#
# Neighbours share one tile, and yet all four states can be told apart. Notice the 2. A shifted tiling
# overhangs the space, so a coordinate takes $m_j + 1$ values.

# %% [markdown]
# ### Exercise 2 · `active_tiles` (5 points, medium, 20 minutes)
#
# Return the numbers of the state's $n$ active tiles, as $n$ integers in an array or a list.
#
# - `state`, `low` and `high` have shape `(k,)`, for any $k \ge 1$. The state lies between the bounds, and may lie on them.
# - `tiles` has shape `(k,)` and holds the integers $m_j$. `offsets` has shape `(n, k)`, with entries in $[0, 1)$.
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
# Its gradient is $x(s)$. A gradient step on the squared error to a target $y$ therefore moves the active
# weights, all alike, and no others. Each of the $n$ adds to the estimate, so we share the step among them:
#
# $$
# w_i \leftarrow w_i + \frac{\alpha}{n}\,\big(y - \hat v(s)\big) \quad \text{for each active } i .
# $$
#
# Now $\alpha$ is the share of the error that disappears, whatever $n$ is. With active weights $(1, 3)$,
# $y = 8$ and $\alpha = 0.5$, they become $(2, 4)$, and the estimate moves from 4 to 6.

# %% [markdown]
# ### Exercise 3 · `tile_update` (3 points, easy, 5 minutes)
#
# Return the new weights, of shape `(d,)`. `weights` has shape `(d,)`, `active` holds the $n$ different
# indices of the active tiles, `target` is $y$ and `step_size` is $\alpha$.
#
# <details><summary>Hint 1</summary>
#
# There is one error, and it is computed before any weight moves.
#
# </details>
#
# <details><summary>Hint 2</summary>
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
# With uniform offsets the lesson is stretched along the diagonal or pinched into a butterfly, depending on
# where the state happens to lie. More tilings only make these shapes smoother. From eight tilings on, your asymmetric
# offsets give much the same rounded patch everywhere. With four they merely swap one diagonal for the
# other, which is why two dimensions want $n \ge 8$.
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
# learnt from noisy samples at random states. Every design has eight tilings. The squares have
# `tiles = [8, 8]`. Stripes have `[8, 1]` or `[1, 8]`, and no offset along their length.
#
# **Predict.** Here $x$ matters most. Should the stripes be narrow in $x$ or in $y$? And which design is
# best after 2,000 samples?

# %%
if ready("tiling_offsets", "active_tiles", "tile_update"):
    draw.stripes(experiments.stripes(tiling_offsets, active_tiles, tile_update))

# %% [markdown]
# Stripes should be **narrow in the dimension that matters**, and long in the other. One sample then teaches
# all states with a similar $x$, and the right stripes are far ahead of the squares after 100 samples. The wrong ones
# average $x$ away and learn next to nothing.
#
# But a belief built into the features cannot be unlearnt. Stripes never see the ripple in $y$, so their
# error stays above $0.3/\sqrt 2 \approx 0.21$, and the slow squares overtake them. A mixture has most of the
# early speed without that floor.
#
# ## 5. MountainCar with a value function
#
# A car in a valley must reach a flag on the right-hand hill. It can push left, coast or push right, but
# is too weak to drive straight up, so it must first swing away from the flag. Each step pays $-1$, and
# episodes are truncated after 200. Gymnasium counts a mean return of $-110$ as solved.
#
# We cover position and velocity with eight tilings of $7 \times 7$ tiles, and keep one row of weights for
# each action: $\hat q(s, a) = \sum_{i \text{ active}} w_{a,i}$. **Sarsa** moves the value of each step towards
# its reward plus the value of the step that followed:
#
# $$
# y_t = r_t + \gamma\, \hat q(s_{t+1}, a_{t+1}), \qquad
# w_{a_t, i} \leftarrow w_{a_t, i} + \frac{\alpha}{n}\,\big(y_t - \hat q(s_t, a_t)\big) \quad \text{for each active } i.
# $$
#
# The textbook version updates while it drives. Ours waits for the episode's end and sweeps *backwards*, so
# that news of the flag reaches the start in one pass. Take two steps that pay $-1$ and then terminate, with
# no tile in common, $w = 0$ and $\alpha = \gamma = 1$. Backwards, their values become $-2$ and $-1$, which is
# right. Forwards, they would both be $-1$.

# %% [markdown]
# ### Exercise 4 · `sarsa_sweep` (4 points, medium, 20 minutes)
#
# Apply the update for $t = T-1, \dots, 0$, always reading the latest weights, and return them.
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
# The features come from your `active_tiles`. They are constant on each cell of a $56 \times 56$ grid, so we
# ask your function once for each cell and look the answers up while driving. Every five updates the policy
# is tested. Each run keeps its best policy, and that is scored on 100 fresh episodes of Gymnasium's own
# environment.
#
# **Predict.** The weights start at 0 and the agent is purely greedy, with no ε at all. Why would it ever
# find the flag?

# %%
if ready("tiling_offsets", "active_tiles", "sarsa_sweep"):
    table = experiments.mountain_car_table(tiling_offsets, active_tiles)
    by_values = experiments.sarsa(table, sarsa_sweep)
    draw.learning(by_values, experiments.scores(by_values), "Sarsa")
    draw.values(by_values)

# %% [markdown]
# All true values are negative, so 0 is **optimistic**. Whatever the agent tries looks worse afterwards than
# what it has not tried, and it works its way outwards until it meets the flag. The black spiral is one
# episode: the car backs up the left slope, and then crosses the valley at speed.
#
# Nearly every run solves the task. A rare one settles for a slower route, as optimism wears off and nothing
# else explores. The learning curves are ragged, and that is why we keep the best policy and not the
# last. Two actions often have nearly equal values, so a small update flips the greedy choice. Notebook 9 measures this.
#
# ## 6. MountainCar with a policy
#
# The very same sums can serve as logits: $\pi_\theta(\cdot \mid s) = \operatorname{softmax}(\theta\, x(s))$.
# With advantages $A_t$, REINFORCE's gradient estimate is
#
# $$
# \hat g = \sum_t A_t \,\big(e_{a_t} - \pi_\theta(\cdot \mid s_t)\big)\, x(s_t)^\top ,
# $$
#
# where $e_a$ is the one-hot vector of $a$. As $x$ holds only ones and zeros, step $t$ adds one vector to each
# of its active columns. With two equally likely actions, $a_t = 0$ and $A_t = 4$, that vector is $(2, -2)$.
#
# ### Bug hunt: the vanishing visits
#
# A slow car stays in a tile for many steps, and every one of them must count. Here is an attempt to count
# visits to three tiles.
#
# **Predict.** What does it print?

# %%
visited = np.array([0, 0, 0, 2])
visits = np.zeros(3)
visits[visited] += 1
print(visits, "but should be", np.bincount(visited))

# %% [markdown]
# NumPy reads all the old values, adds to them, and writes them back, so with a repeated index only the last
# write survives. That was harmless in `tile_update`, where the indices differ. Across the steps of an episode,
# it silently drops most of the gradient.

# %% [markdown]
# ### Exercise 5 · `tile_policy_gradient` (4 points, hard, 20 minutes)
#
# Return $\hat g$, of shape `(A, d)` like `theta`. Row $t$ of `active`, shape `(T, n)`, holds the $n$ different
# tiles of $s_t$, and a tile may appear in many rows. `actions` and `advantages` have shape `(T,)`. Any
# discounting is already in the advantages. Logits may reach $\pm 1000$.
#
# A loop over the steps earns full marks, but the experiment will then take a minute or two, not seconds.
#
# <details><summary>Hint 1</summary>
#
# First find all the logits, one row for each step. Turn them into probabilities, and then into the vector that each step adds.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# `theta.T[active]` has shape `(T, n, A)`. To add at repeated indices, use `np.add.at`, or `np.bincount` with weights.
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
# **Predict.** At $\theta = 0$ the car drives at random. In how many of 20,000 episodes will it reach the flag?

# %%
print(experiments.random_arrivals(episodes=20_000), "arrivals")

# %% [markdown]
# Next to none. Every episode returns $-200$, so every advantage is 0, and REINFORCE has nothing to climb.
# Optimism cannot help, because logits promise nothing: adding a constant to them changes no probability.
#
# So we give it a hint, in training only. The hill's height is $\sin 3p$ at position $p$, which is about 1 at
# the flag. An episode that *fails* pays an extra 100 for each unit of height that its final energy, potential
# plus kinetic, falls short of 1. Episodes that arrive are paid as before. Each update uses 16 episodes, and
# every step's advantage is its episode's return, standardised over the batch. After each update $\theta$
# shrinks by 2%, so that the policy keeps exploring. Tests and scores use the true reward.

# %%
if ready("tiling_offsets", "active_tiles", "tile_policy_gradient"):
    table = experiments.mountain_car_table(tiling_offsets, active_tiles)
    by_policy = experiments.reinforce(table, tile_policy_gradient)
    draw.learning(by_policy, experiments.scores(by_policy), "REINFORCE")
    draw.policy(by_policy)

# %% [markdown]
# The same features solve the task again. The policy needed a hint and many more episodes, but
# its curves climb more steadily than Sarsa's, because a small step in $\theta$ is a small change in
# behaviour. A curve that lingers below the line has found a slower route. Without the shrinking, more runs
# would stay on it: gradient ascent promises only a local optimum.
#
# The policy's picture is simple: for the most part, push the way you are already moving. It is white, or
# undecided, where the car seldom goes.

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
# ## Recap
#
# - A state activates one tile in each of $n$ shifted tilings. An estimate is a sum of $n$ weights, and an update touches only those.
# - The size and shape of the tiles decide how far a lesson spreads. The number of tilings decides the detail.
# - Uniform offsets smear along the diagonal, and odd displacements avoid that.
# - Stripes, narrow in the dimension that matters, learn fast but are blind to the rest.
# - The same features carry a value function or a policy. On MountainCar, optimistic values explore by themselves, while a policy gradient needs returns that differ.
#
# ## Further reading
#
# - Sutton and Barto (2018), *Reinforcement Learning: An Introduction*, 2nd edition: section 9.5.4 on tile coding, and section 10.1 on Sarsa and MountainCar.
# - Sutton (1996), *Generalization in reinforcement learning: successful examples using sparse coarse coding*, Advances in Neural Information Processing Systems 8.
# - Ng, Harada and Russell (1999), *Policy invariance under reward transformations: theory and application to reward shaping*, ICML. It says which hints leave the best policy unchanged.
