# %% [markdown]
# # 9 · Policy churn
#
# A value-based agent learns action values and takes the best-looking action. Its values change only a little with each update, so surely its behaviour does too? Schaul and colleagues (2022) measured this for DQN on Atari, and found that a *single* update changes the greedy action in about 10% of all states. Where does this **policy churn** come from, does it do harm, and does a policy gradient avoid it?
#
# **Goals.**
#
# - See why a greedy update jumps where a gradient step glides.
# - Measure churn for a table, a small DQN and a policy-gradient learner.
# - Find out where it happens, and how much of it matters.
# - Test the paper's claim that churn explores, even at $\varepsilon = 0$.
# - Compare a simple policy with its value function.
#
# **Before you start.** You need NumPy, the softmax and the idea of an action value. The notebook stands alone, and recalls the Q-learning that it uses. Notebook 7 explains the small network.
#
# **Time.** About 90 minutes.

# %%
import numpy as np

from rlutils import check, ready
from rlutils.experiments import policy_churn as experiments
from rlutils.plots import policy_churn as draw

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
# The **smooth update** climbs by a small gradient step: $\theta \leftarrow \theta + \alpha \nabla_\theta\, \mathbb{E}[G]$. (The slides write $\nabla G$. One episode's return is just a number; it is the *expected* return that depends smoothly on $\theta$.)
#
# Give each state its own logits $z$, with $\pi = \operatorname{softmax}(z)$, and climb that state's average value $v = \sum_b \pi_b\, q_b$ with the estimates $q$ held fixed. The softmax's derivative is $\partial \pi_b / \partial z_a = \pi_b (\mathbb{1}[a = b] - \pi_a)$, so
#
# $$
# \frac{\partial v}{\partial z_a} = \sum_b q_b\, \pi_b\, \big(\mathbb{1}[a = b] - \pi_a\big) = \pi_a\, (q_a - v), \qquad z_a \leftarrow z_a + \alpha\, \pi_a\, (q_a - v) .
# $$
#
# From a 50:50 policy with $\alpha = 1$, the values $(1.00, 1.01)$ move each logit by 0.0025, and give the policy $(0.499, 0.501)$.

# %% [markdown]
# ### Exercise 2 · `smooth_step` (3 points, medium, 10 minutes)
#
# Return the new logits $z_a + \alpha\, \pi_a (q_a - v)$ for every state, with shape `(S, A)`.
#
# - `logits` and `q_values` have shape `(S, A)`, and may hold integers. Logits may reach ±1000.
# - `step_size` is $\alpha$.
#
# In each state, $\pi$ is the softmax of that state's old logits, and $v = \sum_b \pi_b\, q_b$.
#
# <details><summary>Hint 1</summary>
#
# Adding the same number to all of a state's values must not change the step.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Subtract each row's largest logit inside the softmax, but add the step to the original logits. $v$ is one number for each row.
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
# **Predict.** Action B is truly better than A, but before each update both values are estimated afresh, with noise of standard deviation 0.3. Does the greedy policy settle? Does the smooth one? Use the slider to find the lead at which the difference stops mattering.

# %%
if ready("greedy_policy", "smooth_step"):
    draw.noisy_updates(experiments.noisy_updates(greedy_policy, smooth_step, noise=0.3))

# %% [markdown]
# The greedy policy flips whenever an estimate crosses 0, and it never settles while the lead is within reach of the noise. The smooth policy *adds up* its evidence, so errors cancel and the lead accumulates. It pays for that when the lead is large: there the greedy policy is right at once.
#
# ## 2. Measuring change
#
# To compare the two kinds of learner we need one yardstick for both. In a state $s$, ask how much probability has to be moved to turn $\pi$ into $\pi'$. Whatever one action loses, another gains, so that is *half* the sum of the absolute differences:
#
# $$
# W(\pi, \pi' \mid s) = \frac12 \sum_a \big\lvert \pi(a \mid s) - \pi'(a \mid s) \big\rvert, \qquad \overline W(\pi, \pi') = \frac{\sum_s w_s\, W(\pi, \pi' \mid s)}{\sum_s w_s} .
# $$
#
# Going from $(0.5, 0.5, 0)$ to $(0.2, 0.5, 0.3)$ gives $W = 0.3$. For deterministic policies $W$ is 0 or 1, and with equal weights $\overline W$ is the share of states whose action changed. **Churn** is $\overline W$ between the policies before and after one update.

# %% [markdown]
# ### Exercise 3 · `policy_change` (3 points, easy, 10 minutes)
#
# Return $\overline W$, a number between 0 and 1.
#
# - `before` and `after` have shape `(S, A)`. Each row is a distribution over actions.
# - `weights` `(S,)` holds the $w_s \ge 0$. They need not sum to 1, and not all are 0.
#
# The arrays may hold integers.
#
# <details><summary>Hint 1</summary>
#
# If every state switches from one certain action to another, the result is exactly 1.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# First make one distance for each state, then take their weighted average.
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
# In **Catch**, a ball falls straight down a board of 10 rows and 5 columns. A paddle starts in the middle of the bottom row, and moves left, stays or moves right. After nine steps a catch pays $+1$ and a miss $-1$. Only 195 states can be reached, so we can look at the policy in *all* of them, with equal weights, and compute its catch rate exactly.
#
# **Q-learning** moves $q(s, a)$ towards a target made from one observed step $(s, a, r, s')$:
#
# $$
# y = \begin{cases} r & \text{if the step ended the episode,} \\ r + \gamma \max_{a'} q(s', a') & \text{otherwise.} \end{cases}
# $$
#
# With $r = 0$, $\gamma = 0.9$ and next values $(0.2, 1, -1)$, the target is 0.9.

# %% [markdown]
# ### Exercise 4 · `q_learning_targets` (3 points, easy, 10 minutes)
#
# Return the targets $y$ for a batch of $B$ steps, with shape `(B,)`.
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
# Take each row's maximum, and zero it where the episode ended. Keep it of shape `(B,)`: adding `(B,)` to `(B, 1)` silently makes a matrix.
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
# | learner | what it stores | one update |
# |---|---|---|
# | table | one value for each state and action, starting at 0 | moves 32 replayed entries halfway to their targets |
# | DQN | a network from the 50 pixels, through 32 ReLU units, to three values | one RMSProp step on the squared errors of 32 replayed steps |
# | policy gradient | the same network, with its outputs as logits | one RMSProp step of REINFORCE on four fresh episodes |
#
# The two Q-learners share everything else. They update after every step, replay steps drawn from all of their past, and take targets from a copy of the values that is refreshed every 10 updates. They use $\gamma = 0.9$ and act at random with probability $\varepsilon = 0.1$, but we judge their *greedy* policies.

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
# Two of the pictures stand all but still, while the DQN's keeps flickering. Now put a number on it. We add two controls: the policy-gradient run, judged by its *most likely* action, and a DQN with a tenth of the step size.

# %%
if ready("greedy_policy", "q_learning_targets", "policy_change"):
    compared = learners | {
        "policy gradient, made greedy": experiments.made_greedy(greedy_policy, learners["policy gradient"]),
        "DQN, a tenth of the step size": experiments.q_learning(*parts, epsilon=0.1, step_size=0.001),
    }
    churns = {name: experiments.churn(policy_change, run) for name, run in compared.items()}
    draw.churn(churns)

# %% [markdown]
# - **The DQN** changes its action in over a tenth of the states in an average update, and does not calm down once it plays well. Its weights are shared, so each noisy batch moves the values of *all* states.
# - **The table** has the same targets and the same `argmax`, yet it churns over a hundred times less. A greedy policy alone is not enough to cause churn.
# - **The policy gradient** starts gently, although its most likely action at first flips about as often as the DQN's. That is section 1's smoothness. It is no guarantee, for the change reaches a few per cent while learning is fastest. But it dies away, because a policy that has become certain has scores near 0.
#
# Our DQN lands near the paper's Atari figure, but **that does not reproduce it**. The game, network, optimiser settings and states all differ, and a smaller step size gives a much smaller number. What carries over is the phenomenon and not the 10%.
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
# That suggests why the DQN can churn and still catch: moving probability from one optimal action to another costs nothing. Let $\mathcal{O}$ be a state's optimal actions and $\Delta_a = \pi'(a \mid s) - \pi(a \mid s)$. The probability that can be counted as moving *within* $\mathcal{O}$ is limited both by what its members gain and by what they lose:
#
# $$
# H = \min\Big( \sum_{a \in \mathcal{O}} \max(\Delta_a, 0),\; \sum_{a \in \mathcal{O}} \max(-\Delta_a, 0) \Big) .
# $$
#
# Go from $(0.6, 0.1, 0.3)$ to $(0.4, 0.6, 0)$, with the first two actions optimal. They gain 0.5 and lose 0.2, so $H = 0.2$ out of $W = 0.5$. The other 0.3 came from a bad action: that is real learning.

# %% [markdown]
# ### Exercise 6 · `harmless_change` (4 points, hard, 15 minutes)
#
# Return $H$ for every state, with shape `(S,)`.
#
# - `before` and `after` have shape `(S, A)`. Each row is a distribution, and may hold integers.
# - `optimal` `(S, A)` is boolean, with at least one `True` in each row. Its rows may have different numbers of them.
#
# <details><summary>Hint 1</summary>
#
# Test two extremes. If all actions are optimal, $H = W$. If only one is, $H = 0$.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Indexing with `optimal` would flatten the states, so zero the other actions' changes instead. Split what is left into gains and losses *before* you sum, and take the smaller total state by state.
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
# Over nine tenths. Catch flatters the DQN here, since four states in five admit no mistake at all. Still, the harmless part grows during training while the rest shrinks. The rest does not reach 0, and one bad flip on the ball's path is enough to drop it.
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
# Both observations hold here. With the live network, switching $\varepsilon$ off costs little. With the frozen copy and $\varepsilon = 0$, the agent replays the same five episodes until the next refresh, and learns far less. Random actions win back part of the loss, but not all.
#
# It is tempting to conclude that churn did the exploring. **Look for a counter-example first.** The table hardly churns. By that reasoning it should be stuck at $\varepsilon = 0$. Is it?

# %%
if ready("greedy_policy", "q_learning_targets"):
    draw.learning({
        "table from 0, ε = 0": experiments.q_learning(*parts, epsilon=0, table_start=0, updates=1350),
        "table from −2, ε = 0": experiments.q_learning(*parts, epsilon=0, table_start=-2, updates=1350),
    })

# %% [markdown]
# Started at 0, it learns Catch perfectly, and sooner than any of our DQNs. Its ties are broken at random, and an action that has led to a miss sinks below the untried ones. This is exploration by **optimism**. Started at $-2$, below every possible return, the same table clings to the first actions it tries and never improves.
#
# So our experiment agrees with the paper's observations, but it does not establish the paper's explanation. In Catch, $\varepsilon = 0$ is viable with almost no churn. Our DQN also starts near 0, so it may profit from the same optimism. And freezing the copy withholds useful changes of policy along with the random ones. The paper studies far larger games, about which a 195-state world can settle nothing.

# %% [markdown]
# ### Question · What has been shown? (3 points)
#
# A colleague sees the figure with the four DQNs and writes: "Churn is necessary for learning without $\varepsilon$, and since it is over 10% per update, the agent never converges to a good policy." Assess both halves of that sentence with evidence from this notebook. Then propose one experiment that would separate exploration by churn from exploration by optimism in the DQN, and say what each explanation predicts.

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
#
# **Predict.** We draw it over the pole's angle and angular velocity, with the cart at rest in the middle. The dynamics are deterministic, so one simulation for each first action gives its action values ($\gamma = 0.99$, for 500 steps). The policy is a straight line. What shape is its value?

# %%
if ready("action_gaps"):
    draw.cartpole(experiments.cartpole(action_gaps, weights=[0.1, 0.5, 10, 2]))

# %% [markdown]
# The value is a plateau that ends in cliffs, beyond which this policy cannot recover. Four weights give a perfect return, whereas a polynomial with hundreds of weights still misses the value by several steps, on this slice alone.
#
# The right-hand panel ties the notebook together. The action gap is large only along the cliffs. Inside the plateau it is 0, since the policy can undo one wrong push. A value-based learner has to fit a shape of this kind, and then takes an `argmax` between nearly equal numbers over most of it: just the conditions for churn. Its values need only rank the actions well enough, so it can still succeed, but the policy is the smaller thing to learn.
#
# ## Recap
#
# - A greedy policy is a discontinuous function of the values. A gradient step changes probabilities in proportion to the evidence.
# - Churn is the probability that one update moves, averaged over states.
# - On Catch, a small DQN keeps churning after it has learnt. A table hardly churns, and a policy gradient calms down.
# - Churn lives where action gaps are small, and here most of it is harmless.
# - Our DQN learns at $\varepsilon = 0$, as the paper would predict. So does a table that hardly churns, so that result alone does not show why.
# - A good policy can be much simpler than its value function.
#
# ## Further reading
#
# - Schaul, Barreto, Quan and Ostrovski, "The phenomenon of policy churn", NeurIPS 2022, arXiv 2206.00730.
# - Mnih and colleagues, "Human-level control through deep reinforcement learning", *Nature* 518 (2015), which describes DQN.
# - Sutton and Barto, *Reinforcement Learning: An Introduction*, 2nd edition (2018): section 2.6 on optimistic initial values, 6.5 on Q-learning and 13.1 on the advantages of learning a policy.
