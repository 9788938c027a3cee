# %% [markdown] summary="How often a greedy policy changes its mind." elective_after=6
# # 9 · Policy churn
#
# A value-based agent learns action values and takes the best-looking action. Its values change only a little with each update, so surely its behaviour does too? Schaul and colleagues (2022) measured this for DQN, a well-known agent of that kind, on Atari games, and found that a *single* update changes the greedy action in about 10% of all states. Where does this **policy churn** come from, does it do harm, and does a policy gradient avoid it?
#
# **Goals.**
#
# - See why a greedy update jumps where a gradient step glides, and what really stops the jumping.
# - Build a small DQN: Q-learning with a neural network.
# - Measure churn for a table, the DQN and a policy-gradient learner.
# - Find out where it happens, and how much of it matters.
# - Test the paper's claim that churn explores, even at $\varepsilon = 0$.
# - Compare a simple policy with its value function.
#
# **Before you start.** This is an elective. You need action values and the Bellman equation (notebook 0), the softmax and ε-greedy (notebook 1), and REINFORCE (notebook 6). Q-learning, the network and the DQN are explained here, and no earlier code is needed.
#
# **Time.** About two hours.

# %%
import copy

import gymnasium
import numpy as np

from rlutils import challenge, check, ready
from rlutils.experiments import policy_churn as experiments
from rlutils.plots import policy_churn as draw
from rlutils.plots import scenes

# %% [markdown]
# ## 1. Two ways to improve a policy
#
# Suppose we have estimates $q(s, a)$ of the action values. In each state we would like to raise the policy's average value, $\sum_a \pi(a \mid s)\, q(s, a)$.
#
# The **greedy update** goes straight to the maximum: it puts all probability on the best-looking action. The values $(1.00, 0.99)$ give the policy $(1, 0)$, and the values $(1.00, 1.01)$ give $(0, 1)$.

# %% [markdown]
# ### Exercise 1 · `greedy_policy` (2 points, easy, 5 minutes)
#
# From `q_values` of shape `(S, A)`, which may hold integers, return action probabilities of shape `(S, A)`.
#
# In each state, the actions with the largest value share probability 1 **equally**, and all others get 0. Only exactly equal values tie. As in every exercise, leave the argument unchanged.
#
# <details><summary>Hint 1</summary>
#
# `argmax` finds only the first of several maxima. A table that starts at zero is full of ties.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Compare each row with its own maximum, and divide by the number of matches. `keepdims=True` keeps the shapes aligned.
#
# </details>

# %%
def greedy_policy(q_values):
    """Return probabilities (S, A), shared equally among each state's best actions."""
    ### BEGIN SOLUTION
    best = q_values == q_values.max(axis=1, keepdims=True)
    return best / best.sum(axis=1, keepdims=True)
    ### END SOLUTION

# %%
check("greedy_policy")

# %% [markdown]
# The **smooth update** climbs by a small gradient step instead. Give each state its own logits $z$, with $\pi = \operatorname{softmax}(z)$, and climb that state's average value $v = \sum_b \pi_b\, q_b$, with the estimates $q$ held fixed.
#
# Take a 50:50 policy and the values $(1.00, 1.01)$. Raise the second logit by a small amount $h$. That moves $h/4$ of the probability to the second action, which pays 0.01 more, so $v$ rises by $0.0025\,h$. With a step size of 1, the logits go from $(0, 0)$ to $(-0.0025, 0.0025)$, and the policy to $(0.499, 0.501)$.

# %% [markdown]
# ### Exercise 2 · `smooth_step` (3 points, medium, 15 minutes)
#
# Derive $\partial v / \partial z_a$ for any number of actions, and check it against the example. Then return every state's logits after one step of gradient ascent on that state's own $v$, with shape `(S, A)`.
#
# - `logits` and `q_values` have shape `(S, A)`, and may hold integers. Logits may reach ±1000.
# - `step_size` is $\alpha$. Take the gradient at the given logits, and add the step to them as they are.
#
# <details><summary>Hint 1</summary>
#
# Raising $z_a$ changes *every* $\pi_b$. You know $\partial \log \pi_b / \partial z_a$ from notebook 4, and $\partial \pi_b = \pi_b\, \partial \log \pi_b$. As a test, adding the same number to all of a state's values must not change your step.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Subtract each row's largest logit inside the softmax, but add the step to the original logits. $v$ is one number for each row.
#
# </details>
#
# <details><summary>Hint 3</summary>
#
# $$
# \begin{aligned}
# \frac{\partial v}{\partial z_a} &= \sum_b q_b\, \pi_b\, \big(\mathbb{1}[a = b] - \pi_a\big) = \pi_a\, (q_a - v), \\
# z_a &\leftarrow z_a + \alpha\, \pi_a\, (q_a - v) .
# \end{aligned}
# $$
#
# </details>

# %%
def smooth_step(logits, q_values, step_size):
    """Return the logits (S, A) after one gradient step on each state's average value."""
    ### BEGIN SOLUTION
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    probs = weights / weights.sum(axis=1, keepdims=True)
    values = (probs * q_values).sum(axis=1, keepdims=True)
    return logits + step_size * probs * (q_values - values)
    ### END SOLUTION

# %%
check("smooth_step")

# %% [markdown]
# Take one state with two actions, A and B, and a 50:50 policy. Here is the policy after one update of each kind, as B's lead in value varies.

# %%
if ready("greedy_policy", "smooth_step"):
    draw.one_update(experiments.one_update(greedy_policy, smooth_step))

# %% [markdown]
# The greedy policy is a discontinuous function of the values: near a tie, the smallest error can flip it. The smooth update responds in proportion to the evidence.
#
# Now let B be truly better than A, but estimate both values afresh before each update, with noise of standard deviation 0.3. We count the **flips**: how often the likelier action changes.
#
# Careful: our two updates differ in *two* ways. One is smooth and the other is not. But the logits also **remember** every earlier step, while the greedy policy sees only the latest estimate. So we try all four combinations.
#
# | | without memory | with memory |
# |---|---|---|
# | greedy | on the latest estimates | on the mean of all estimates so far |
# | smooth | one step from 50:50, each time | each step adds to the last |
#
# **Predict.** Which of the four stop flipping?

# %%
if ready("greedy_policy", "smooth_step"):
    draw.noisy_updates(experiments.noisy_updates(greedy_policy, smooth_step, noise=0.3))

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# The two with memory. At a lead of 0.2, both forgetful policies flip about 43 times in 100 updates, and always together: whenever an estimate crosses 0. With memory, errors cancel and the lead adds up. Both policies then flip about once, early on, and the greedy one is certain of B sooner.
#
# So **memory stops the flipping, and smoothness does not**. What smoothness does is to make a flip small: from 0.48 to 0.52, say, and not from 0 to 1.
#
# </details>
#
# Move the slider to a lead of 0. Now there is nothing to find out. Memory still makes flips rarer, but luck alone picks the favourite, and more luck can overturn it. Keep that case in mind: it will come back.
#
# ## 2. Measuring change
#
# Counting flips is unfair to a policy that moves only a little. For a better yardstick, ask how much probability has to be moved to turn $\pi$ into $\pi'$, in a state $s$. Call it $W$.
#
# Go from $(0.5, 0.5, 0)$ to $(0.2, 0.5, 0.3)$. It is enough to carry 0.3 from the first action to the third, so $W = 0.3$. For deterministic policies $W$ is 0 or 1, and its average over states is the share whose action changed. **Churn** is this average, $\overline W$, between the policies before and after one update.

# %% [markdown]
# ### Exercise 3 · `policy_change` (3 points, easy, 10 minutes)
#
# Find a formula for $W$, the least probability that must be moved, for any two distributions. Return its weighted average over the states, a number between 0 and 1.
#
# - `before` and `after` have shape `(S, A)`. Each row is a distribution over actions.
# - `weights` `(S,)` holds each state's weight $w_s \ge 0$. They need not sum to 1, and not all are 0.
#
# The arrays may hold integers.
#
# <details><summary>Hint 1</summary>
#
# Whatever one action loses, another gains. If every state switches from one certain action to another, the result is exactly 1.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# $$
# \begin{aligned}
# W_s &= \frac12 \sum_a \big\lvert \pi(a \mid s) - \pi'(a \mid s) \big\rvert, \\
# \overline W &= \frac{\sum_s w_s\, W_s}{\sum_s w_s} .
# \end{aligned}
# $$
#
# </details>

# %%
def policy_change(before, after, weights):
    """Return the weighted average, over states, of the probability that moved."""
    ### BEGIN SOLUTION
    moved = np.abs(after - before).sum(axis=1) / 2
    return np.average(moved, weights=weights)
    ### END SOLUTION

# %%
check("policy_change")

# %% [markdown]
# ## 3. Three learners play Catch
#
# In **Catch**, a ball falls straight down a board of 10 rows and 5 columns. A paddle starts in the middle of the bottom row, and moves left, stays or moves right. After nine steps a catch pays $+1$ and a miss $-1$. The agent sees the 50 cells, with a 1 for the ball and a 1 for the paddle.

# %%
if ready():
    draw.catch()

# %% [markdown]
# The ball and the paddle can stand in 225 ways before the last step. Only 195 of these states can be reached, so we can look at a policy in *all* of them, with equal weights, and compute its catch rate exactly.
#
# ### Q-learning
#
# How can an agent learn action values without knowing the rules? It takes one step, and looks at its own estimates for the state that it lands in. Say the step pays 0, and those next values are $(0.2, 1, -1)$. From there it would take the best action, which is worth 1. With $\gamma = 0.9$, the step that it has just made seems to be worth 0.9.
#
# That number is the **target** $y$, and **Q-learning** moves $q(s, a)$ part of the way towards it. It is the Bellman equation of the greedy policy, with one observed step in place of the average. At first the targets are guesses built on guesses. But the last step's target is the real reward, and from there the truth spreads backwards.

# %% [markdown]
# ### Exercise 4 · `q_learning_targets` (3 points, easy, 10 minutes)
#
# Write the target for any observed step $(s, a, r, s')$, including one that ends the episode. Return the targets for a batch of $B$ steps, with shape `(B,)`.
#
# - `rewards` has shape `(B,)`, and `next_q_values` `(B, A)` holds $q(s', \cdot)$. Both may hold integers.
# - `terminated` `(B,)` is boolean. Where it is `True`, the next values are finite but meaningless.
# - $0 \le$ `gamma` $\le 1$.
#
# <details><summary>Hint 1</summary>
#
# After the last step there is no future, but its reward still counts.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# $$
# y = \begin{cases} r & \text{if the step ended the episode,} \\ r + \gamma \max_{a'} q(s', a') & \text{otherwise.} \end{cases}
# $$
#
# Keep the maxima of shape `(B,)`: adding `(B,)` to `(B, 1)` silently makes a matrix.
#
# </details>

# %%
def q_learning_targets(rewards, next_q_values, terminated, gamma):
    """Return one target (B,) for each step of the batch."""
    ### BEGIN SOLUTION
    future = np.where(terminated, 0, next_q_values.max(axis=1))
    return rewards + gamma * future
    ### END SOLUTION

# %%
check("q_learning_targets")

# %% [markdown]
# ### The DQN
#
# A table can hold Catch's values, but not those of a video game. A **deep Q-network**, or DQN, computes them instead. Ours is small. Each of 32 hidden units takes a weighted sum of the 50 cells, adds a bias, and replaces a negative result by 0 (a *ReLU*). Each of the three values is a weighted sum of those units, plus a bias.

# %%
if ready():
    scenes.network(
        [50, 32, 3],
        inputs="the board",
        layers=["cells", "ReLU units", "values"],
        outputs=["q(s, left)", "q(s, stay)", "q(s, right)"],
    )

# %% [markdown]
# We supply the network. `network(boards)` gives the values, and `network.nudge(boards, errors, step_size)` takes a gradient step that moves each value in the direction of its error. It uses *RMSProp*, which divides each weight's gradient by its recent typical size, so that every weight moves by about `step_size`.
#
# Two more ideas make it a DQN.
#
# - **Replay.** Keep every step in a memory, and learn from a random batch of 32. An old step still serves, because its target does not depend on the policy that took it.
# - **A target network.** Take the next values from a copy of the network that is refreshed only every 10 updates. In between, the targets hold still.
#
# One piece is missing, and the version that we were handed has a bug.

# %% [markdown]
# ### Bug hunt · `value_errors` (practice, 10 minutes)
#
# For each of $B$ replayed steps, this function should say how far each of the network's values `(B, A)` is from where we want it. For the action that was taken, that is the step's target minus the value. About the other actions the step says nothing, so their errors are 0. `actions` and `targets` have shape `(B,)`.
#
# It runs, and the shape is right. But the DQN below catches no more balls than a paddle that ignores them. Run it to see that, and then repair the function.
#
# <details><summary>Hint 1</summary>
#
# Try two steps with different actions. How many entries of the result should differ from 0, and how many do?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# What shape has `q_values[:, actions]`? To pick one entry from each row, index with two arrays.
#
# </details>
#
# ```python
# def value_errors(q_values, actions, targets):
#     """Return errors (B, A): target minus value for each step's action, and 0 for the others."""
#     errors = np.zeros(q_values.shape)
#     errors[:, actions] = targets - q_values[:, actions]
#     return errors
# ```

# %%
def value_errors(q_values, actions, targets):
    """Return errors (B, A): target minus value for each step's action, and 0 for the others."""
    ### BEGIN SOLUTION
    errors, steps = np.zeros(q_values.shape), np.arange(len(actions))
    errors[steps, actions] = targets - q_values[steps, actions]
    return errors
    ### END SOLUTION

# %%
check("value_errors")

# %% [markdown]
# Here is the whole DQN. It acts at random with probability $\varepsilon$ and greedily otherwise, and it updates after every step.

# %%
def train_dqn(env, rng, steps=2700, step_size=0.01, epsilon=0.1, gamma=0.9, batch=32):
    """Return the values of all 225 states after each update, with shape (steps, 225, 3)."""
    network = experiments.QNetwork(rng)
    memory, history, terminated = [], [], True
    for step in range(steps):
        if terminated:
            board, _ = env.reset()
        if step % 10 == 0:
            target_network = copy.deepcopy(network)

        probs = np.full(3, 1 / 3) if rng.random() < epsilon else greedy_policy(network([board]))[0]
        action = rng.choice(3, p=probs)
        next_board, reward, terminated, _, _ = env.step(action)
        memory.append((board, action, reward, next_board, terminated))
        board = next_board

        replayed = [memory[i] for i in rng.integers(len(memory), size=batch)]
        boards, actions, rewards, next_boards, ends = map(np.array, zip(*replayed, strict=True))
        targets = np.array(q_learning_targets(rewards, target_network(next_boards), ends, gamma))
        network.nudge(boards, value_errors(network(boards), actions, targets), step_size)
        history.append(network.everywhere())
    return np.array(history)

# %%
if ready("greedy_policy", "q_learning_targets", "value_errors"):
    env = gymnasium.make("rlutils/Catch-v0")
    env.reset(seed=0)
    history = train_dqn(env, np.random.default_rng(0), step_size=0.01, epsilon=0.1)
    draw.one_run(history)
    draw.play({"after one update": history[0], "after training": history[-1]})

# %% [markdown]
# <details><summary>The bug</summary>
#
# `q_values[:, actions]` takes *every* row for each action, and has shape `(B, B)`. The targets broadcast against it without complaint. So every board in the batch was pulled towards some other step's target, and the network learnt to ignore the board.
#
# </details>
#
# With the repair, the paddle finds the ball, though it may dither on the way. There are only five different balls, so the catch rate moves in steps of 20%. Notice that it can dip again after it has reached the top.
#
# ### Two rivals
#
# | learner | what it stores | one update |
# |---|---|---|
# | table | one value for each state and action, starting at 0 | moves 32 replayed entries halfway to their targets |
# | DQN | the network above | one RMSProp step on the errors of 32 replayed steps |
# | policy gradient | the same network, with its outputs as logits | one RMSProp step of REINFORCE on four fresh episodes |
#
# The table runs the DQN's loop in every other respect, and we judge both by their *greedy* policies. From here on we use a version of that loop that plays twelve runs at once.

# %%
if ready("greedy_policy", "q_learning_targets"):
    parts = greedy_policy, q_learning_targets
    learners = {
        "table": experiments.q_learning(*parts, epsilon=0.1, table_start=0),
        "DQN": experiments.q_learning(*parts, epsilon=0.1),
        "policy gradient": experiments.policy_gradient(),
    }
    draw.learning(learners)

# %% [markdown]
# All three learn to catch, though the DQN still drops a ball now and then. This is not a race: a policy-gradient update uses 36 new steps, and a Q-learning update only one.
#
# **Predict.** By the end, the curves are nearly flat. Have the policies stopped changing? The animation shows the last eight updates of one run of each learner, with one cell for each state. A blend of colours is a blend of actions, and white states cannot be reached.

# %%
if ready("greedy_policy", "q_learning_targets"):
    draw.flicker(learners)

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# The table's and the policy gradient's pictures stand all but still, while the DQN's keeps flickering.
#
# </details>
#
# Now put a number on it, first for the Q-learners. We add a control, a DQN with a tenth of the step size. And we use your `weights` to split the states in two: those in the update's batch, and all the others.

# %%
if ready("greedy_policy", "q_learning_targets", "policy_change"):
    compared = {
        "table": learners["table"],
        "DQN": learners["DQN"],
        "DQN, a tenth of the step size": experiments.q_learning(*parts, epsilon=0.1, step_size=0.001),
    }
    churns = {name: experiments.churn(policy_change, run) for name, run in compared.items()}
    draw.churn(churns)
    draw.outside_batch({
        name: experiments.churn_outside_batch(policy_change, run) for name, run in compared.items()
    })

# %% [markdown]
# - **The DQN** changes its action in over a tenth of the states in an average update, and does not calm down once it plays well.
# - **The table** has the same targets and the same `argmax`, yet it churns over a hundred times less. A greedy policy alone is not enough to cause churn.
# - **Shared weights spread each update.** The table never changes a state that it did not replay. The DQN changes a tenth of those too, and they are the great majority.
# - **The step size matters.** A tenth of it leaves about a quarter of the churn.
#
# Our DQN lands near the paper's Atari figure, but **that does not reproduce it**. The game, network, optimiser settings and states all differ, and you have just seen how one setting moves the number. What carries over is the phenomenon and not the 10%.
#
# The policy gradient has the same shared weights and the same step size. Why is it so still? Perhaps because its probabilities move smoothly. To take that away, we judge the same runs by their *most likely* action. Or perhaps because it becomes certain, and an action with probability 1 has a score of 0. To take that away, we add a gentle pull of its logits towards 0.
#
# **Predict.** Which of the two changes keeps it churning to the end?

# %%
if ready("greedy_policy", "q_learning_targets", "policy_change"):
    usual = learners["policy gradient"]
    gradients = {
        "policy gradient": usual,
        "kept uncertain": experiments.policy_gradient(pull=0.01),
        "judged by its likeliest action": experiments.made_greedy(greedy_policy, usual),
    }
    draw.churn({name: experiments.churn(policy_change, run) for name, run in gradients.items()})

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# Only the pull. Smoothness matters at the very start, where the likeliest action flips about as often as the DQN's while little probability moves. After that, the green curve dies away along with the blue one.
#
# Kept uncertain, the policy gradient goes on moving about 1.5% of its probability in each update. That is far less than the DQN, but it does not stop. Our policy gradient stands still because it has made up its mind.
#
# </details>
#
# ## 4. Where the churn is
#
# To flip a state, an update must close its **action gap**, the lead of the best action over the runner-up. The values $(0.2, 0.9, 0.85)$ have a gap of 0.05.

# %% [markdown]
# ### Exercise 5 · `action_gaps` (2 points, easy, 5 minutes)
#
# From `q_values` of shape `(S, A)`, with $A \ge 2$, return each state's largest value minus its second largest, with shape `(S,)`.
#
# If two actions tie for the best, the gap is 0. The values may be negative, or integers.
#
# <details><summary>Hint 1</summary>
#
# Which action is best does not matter here, so you are free to reorder each row.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# `np.sort` returns a copy in ascending order, whereas the method `.sort()` changes its array.
#
# </details>

# %%
def action_gaps(q_values):
    """Return the lead (S,) of each state's best action over its second best."""
    ### BEGIN SOLUTION
    ranked = np.sort(q_values)
    return ranked[:, -1] - ranked[:, -2]
    ### END SOLUTION

# %%
check("action_gaps")

# %%
if ready("greedy_policy", "q_learning_targets", "action_gaps"):
    draw.flips(experiments.flips_by_gap(action_gaps, learners["DQN"]))

# %% [markdown]
# States near a tie flip at almost every other update, and those with a wide gap hardly ever. And Catch is full of true ties. While the ball is high there is time to spare, and once it is out of reach nothing helps. In 158 of the 195 states, all three actions are optimal.
#
# That is section 1's lead of 0, and it suggests why the DQN can churn and still catch: moving probability from one optimal action to another costs nothing. How much of the churn is of this **harmless** kind?
#
# Go from $(0.6, 0.1, 0.3)$ to $(0.4, 0.6, 0)$, with the first two actions optimal. In all, $W = 0.5$ moves. Of that, 0.2 goes from the first action to the second, so the harmless part is $H = 0.2$. The other 0.3 comes from a bad action: that is real learning.

# %% [markdown]
# ### Exercise 6 · `harmless_change` (4 points, hard, 20 minutes)
#
# Probability moves only from actions that lose some to actions that gain some. Derive $H$, the most that can be counted as moving from one optimal action to another. Return it for every state, with shape `(S,)`.
#
# - `before` and `after` have shape `(S, A)`. Each row is a distribution, and may hold integers.
# - `optimal` `(S, A)` is boolean, with at least one `True` in each row. Its rows may have different numbers of them.
#
# <details><summary>Hint 1</summary>
#
# Test two extremes. If all actions are optimal, $H = W$. If only one is, $H = 0$. Then run the example backwards: what limits $H$ now?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Indexing with `optimal` would flatten the states, so zero the other actions' changes instead. Split what is left into gains and losses *before* you sum.
#
# </details>
#
# <details><summary>Hint 3</summary>
#
# With $\mathcal{O}$ the optimal actions and $\Delta_a = \pi'(a \mid s) - \pi(a \mid s)$,
#
# $$
# H = \min\Big( \sum_{a \in \mathcal{O}} \max(\Delta_a, 0),\; \sum_{a \in \mathcal{O}} \max(-\Delta_a, 0) \Big) .
# $$
#
# </details>

# %%
def harmless_change(before, after, optimal):
    """Return the probability (S,) that moved between each state's optimal actions."""
    ### BEGIN SOLUTION
    change = np.where(optimal, after - before, 0)
    gained = np.maximum(change, 0).sum(axis=1)
    lost = np.maximum(-change, 0).sum(axis=1)
    return np.minimum(gained, lost)
    ### END SOLUTION

# %%
check("harmless_change")

# %% [markdown]
# **Predict.** What share of the DQN's churn is harmless at the end of training: a half, three quarters, or more?

# %%
if ready("greedy_policy", "q_learning_targets", "policy_change", "harmless_change"):
    draw.harmless(churns["DQN"], experiments.harmless_churn(harmless_change, learners["DQN"]))

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# Over nine tenths. Catch flatters the DQN here, since four states in five admit no mistake at all. Still, the harmless part grows during training while the rest shrinks. The rest does not reach 0, and one bad flip on the ball's path is enough to drop it.
#
# </details>
#
# ## 5. Does churn explore?
#
# An agent whose greedy action keeps changing tries many actions without ever rolling a die. The paper's second claim is that churn is a significant source of exploration, in two senses: learning with no random actions ($\varepsilon = 0$) becomes viable, and reducing churn can reduce performance.
#
# We test both. To take the churn out of the *behaviour* and leave the learning rule alone, we let the agent act with a frozen copy of its network, refreshed only every 900 updates. The curves still judge the network that learns.
#
# **Predict.** Rank the four DQNs: $\varepsilon = 0.1$ or $0$, acting with the live network or the frozen copy.

# %%
if ready("greedy_policy", "q_learning_targets"):
    draw.learning({
        "live, ε = 0.1": learners["DQN"],
        "live, ε = 0": experiments.q_learning(*parts, epsilon=0),
        "frozen, ε = 0.1": experiments.q_learning(*parts, epsilon=0.1, acting_period=900),
        "frozen, ε = 0": experiments.q_learning(*parts, epsilon=0, acting_period=900),
    })

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# Both observations hold here. With the live network, switching $\varepsilon$ off costs little. With the frozen copy and $\varepsilon = 0$, the agent replays the same five episodes until the next refresh, and learns far less. Random actions win back part of the loss, but not all.
#
# </details>
#
# Does this experiment show that churn explores? The table offers a test. It hardly churns, so if learning needs churn, it will be stuck at $\varepsilon = 0$.
#
# **Predict.** We start its values at 0, as before, and also at $-2$. Which of the two tables is stuck: both, one, or neither?

# %%
if ready("greedy_policy", "q_learning_targets"):
    draw.learning({
        "table from 0, ε = 0": experiments.q_learning(*parts, epsilon=0, table_start=0, updates=1350),
        "table from −2, ε = 0": experiments.q_learning(*parts, epsilon=0, table_start=-2, updates=1350),
    })

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# Started at 0, it learns Catch perfectly, and sooner than any of our DQNs. Its ties are broken at random, and an action that has led to a miss sinks below the untried ones. This is exploration by **optimism**. Started at $-2$, below every possible return, the same table clings to the first actions it tries and never improves.
#
# So our experiment agrees with the paper's observations, but it does not establish the paper's explanation. In Catch, $\varepsilon = 0$ is viable with almost no churn. Our DQN also starts near 0, so it may profit from the same optimism. And freezing the copy withholds useful changes of policy along with the random ones. The paper studies far larger games, about which a 195-state world can settle nothing.
#
# </details>

# %% [markdown]
# ### Question · What has been shown? (3 points)
#
# A colleague sees the figure with the four DQNs and writes: "Churn is necessary for learning without $\varepsilon$, and since it is over 10% per update, the agent never converges to a good policy." Assess both halves of that sentence with evidence from this notebook. Then propose one experiment that would separate exploration by churn from exploration by optimism in the DQN, and say what each explanation predicts. (An agent is *optimistic* if untried actions look better to it than those that it has tried.)

# %% [markdown] answer="what_churn_shows"
# **Model answer.** Churn is not necessary: the table that starts at 0 hardly churns, and learns perfectly at $\varepsilon = 0$. The frozen copy shows only that behaviour must keep changing, for it blocks purposeful changes as well as random ones.
#
# The second half confuses the policy with its quality. The policy does not converge, but over nine tenths of its late change is between optimal actions, and the catch rate stays high. Only the small remainder costs anything.
#
# An experiment: start the DQN pessimistic, with its output biases at $-2$, and keep $\varepsilon = 0$. If optimism was doing the exploring, it should get stuck like the pessimistic table. If churn was, it should still learn. One should check that its churn stays comparable, and that untried actions really stay pessimistic, since shared weights can lift them too. (Any experiment that varies one of the two and controls the other will do.)

# %% [markdown] rubric
# - `not_necessary` (+1): Churn is not necessary: the optimistic table learns without it.
#   > You give a counter-example to the first half.
# - `quality` (+1): Most late change is between optimal actions, so the policy is good though it
#   does not settle.
#   > You separate the policy from its quality.
# - `experiment` (+0.5): An experiment that varies optimism or churn, and holds the other fixed.
#   > Your experiment changes one thing at a time.
# - `predictions` (+0.5): Says what each explanation predicts for it.
#   > Your two predictions differ, so the experiment can decide.
# - `frozen` (0): Takes the frozen copy as proof that churn is necessary.
#   > Freezing stops purposeful changes along with random ones.
# - `no_evidence` (0): Gives opinions, with no evidence from the notebook.
#   > Name the figure or the number that supports each judgement.
# - `confounded` (0): The experiment changes both, or only ε.
#   > Both explanations would predict the same result for that experiment.

# %% [markdown]
# ## 6. A simple policy, a complicated value
#
# There is one more reason to learn a policy directly: it can be far simpler than its values. In CartPole, the state is the cart's position and velocity, and the pole's angle and angular velocity. Here is a policy with four weights, chosen by hand: push right if their dot product with the state is positive, and otherwise left.

# %%
if ready():
    scenes.world("CartPole-v1")

# %% [markdown]
# **Predict.** We draw this policy over the pole's angle and angular velocity, with the cart at rest in the middle. The dynamics are deterministic, so one simulation for each first action gives its action values ($\gamma = 0.99$, for 500 steps). The policy changes its mind along a straight line. What shape is its value? We also fit it with polynomials of rising degree in each of the two coordinates.

# %%
if ready("action_gaps"):
    draw.cartpole(experiments.cartpole(action_gaps, weights=[0.1, 0.5, 10, 2]))

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# The value is a plateau that ends in cliffs, beyond which this policy cannot recover. Four weights give a perfect return, whereas a polynomial with hundreds of weights still misses the value by several steps, on this slice alone.
#
# The right-hand panel ties the notebook together. The action gap is large only along the cliffs. Inside the plateau it is 0, since the policy can undo one wrong push. A value-based learner has to fit a shape of this kind, and then takes an `argmax` between nearly equal numbers over most of it: just the conditions for churn. Its values need only rank the actions well enough, so it can still succeed, but the policy is the smaller thing to learn.
#
# </details>
#
# ## Challenge
#
# Calm the DQN down. It gets 1,800 steps of Catch, on each of three fixed seeds. The score is its churn per update over all of training, in per cent. It counts only if the greedy policies catch at least 90% of the balls during the last 200 updates; otherwise it is 100. **Get below 6.**
#
# Keep the network, and one update for each step. Anything else is yours to change, here or in a copy of `train_dqn`. A smaller step is calmer, but learns more slowly. And section 4 showed where the flips are: could other targets widen the action gaps?

# %%
if ready("greedy_policy", "q_learning_targets", "value_errors"):
    def my_dqn(env, rng, steps):
        return train_dqn(env, rng, steps, step_size=0.01, epsilon=0.1, gamma=0.9, batch=32)

    result = experiments.calm(my_dqn)
    print(f"Churn: {result.churn:.1%}. Balls caught at the end: {result.caught:.0%}.")
    challenge(result.score, to_beat=6, what="score", lower_is_better=True)

# %% [markdown]
# ## Recap
#
# - A greedy policy is a discontinuous function of the values. A gradient step changes probabilities in proportion to the evidence.
# - Smoothness makes flips small. It takes memory to stop them.
# - A DQN is Q-learning with a network, replayed steps, and targets from a copy of that network.
# - Churn is the probability that one update moves, averaged over states.
# - On Catch, a small DQN keeps churning after it has learnt. A table hardly churns, and a policy gradient calms down once it is certain.
# - Churn lives where action gaps are small, and here most of it is harmless.
# - Our DQN learns at $\varepsilon = 0$, as the paper would predict. So does a table that hardly churns, so that result alone does not show why.
# - A good policy can be much simpler than its value function.
#
# ## Further reading
#
# - Schaul, Barreto, Quan and Ostrovski, "The phenomenon of policy churn", NeurIPS 2022, arXiv 2206.00730.
# - Mnih and colleagues, "Human-level control through deep reinforcement learning", *Nature* 518 (2015), which describes DQN.
# - Bellemare, Ostrovski, Guez, Thomas and Munos, "Increasing the action gap: new operators for reinforcement learning", AAAI 2016, arXiv 1512.04860. It may help with the challenge.
# - Sutton and Barto, *Reinforcement Learning: An Introduction*, 2nd edition (2018): section 2.6 on optimistic initial values, 6.5 on Q-learning and 13.1 on the advantages of learning a policy.

# %% [markdown]
# <details><summary>If you have the slides</summary>
#
# They write the smooth update with $\nabla G$. One episode's return is just a number. It is the *expected* return that depends smoothly on $\theta$, so read $\nabla_\theta\, \mathbb{E}[G]$.
#
# They also call greedy updates potentially unstable, and smooth ones stable. Section 1 shows how much of that is owed to memory.
#
# </details>
