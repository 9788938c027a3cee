# %% [markdown]
# # 1 · Stochastic policies
#
# Q-learning estimates what every action is worth and then takes the best one. Why would an agent
# ever do better by tossing a coin? You will meet three small worlds in which it must, measure
# exactly what determinism costs in each, and write a learner that improves a policy without
# learning any action values.
#
# **Goals.**
#
# - Tell model-based, value-based and policy-based learning apart, and say what each gains and loses.
# - Turn numbers into action probabilities, with softmax and with ε-greedy.
# - Evaluate a policy exactly, against an opponent and in a Markov decision process (MDP).
# - Recognise when the best policy is stochastic, and why ε-greedy is no substitute.
#
# **Before you start.** You need NumPy, expectations, and the words *state*, *action*, *reward* and
# *value*.
#
# **Time.** About 100 minutes.

# %%
import numpy as np

from rlutils import check, plots, ready
from rlutils.experiments import stochastic_policies as experiments
from rlutils.plots import stochastic_policies as draw
from rlutils.worlds import aliased_gridworld

# %% [markdown]
# ## How these notebooks work
#
# Run the cells from the top, with Shift+Enter. In each exercise, replace
# `raise NotImplementedError()` with your code and run that cell. Keep the function's name and
# arguments, and do not change the arrays that it is given, which may hold integers. Where an
# array is asked for, a list will do, but an iterator such as `reversed(...)` will not.
#
# | you see | it does |
# |---|---|
# | `check("softmax")` | tests your function: ○ still open, ✓ right, or ✗ with the smallest failing input and, where it can, the names of your mistakes |
# | `if ready("softmax"):` | runs an experiment on **your** function, or says which exercise or cell it waits for |
# | ▸ Hint | unfolds when you click it, at no cost. The first nudges, and the second is concrete |
#
# Before you hand in, save the notebook and run its last cell.
# It tests the saved file from a fresh start, so it notices an answer that relies on a cell you have
# since deleted. Marks come from the same kinds of case with other numbers, and a person marks the
# written questions.

# %% [markdown]
# ## 1. What should an agent learn?
#
# We want a **policy** $\pi(a \mid s)$, the probability of action $a$ in state $s$, that earns a high
# expected return
#
# $$
# J = \mathbb{E}\left[\sum_{t=0}^{T-1} \gamma^t r_t\right].
# $$
#
# Here $r_t$ is the reward at step $t$ of an episode of $T$ steps, and the **discount** $\gamma$, between
# 0 and 1, makes later rewards count less. There are three routes to a good policy.
#
# | route | it learns | then acts by | strength | weakness |
# |---|---|---|---|---|
# | model-based | what happens next | planning | supervised learning, on everything in the data | models details that never affect a decision; planning is costly |
# | value-based | $q(s, a)$, the expected return after action $a$ | taking the best action, mostly | closer to the goal, and much like regression | a smaller error in $q$ need not give a better policy |
# | policy-based | $\pi_\theta(a \mid s)$ | drawing from it | optimises $J$ itself | ignores most of what the data could teach |
#
# *Actor-critic* methods combine the last two. This course follows the third, on the advice known
# as **Vapnik's rule**: do not solve a more general problem as a step towards the one you care about.
# To balance a pole you need only know which way to push, which is far simpler than predicting for
# how long the pole will stay up.
#
# Learning the parameters $\theta$ directly has other gains. Continuous actions need no search for a
# maximum, small changes to $\theta$ change behaviour gradually, and the policy can be random on
# purpose. It has a price too: the search can settle on a local optimum, it tends to need many
# episodes, and what it learns is of little use for another task.

# %% [markdown]
# ## 2. From numbers to probabilities
#
# Give each action a real number $z_a$, its **logit** or preference. The **softmax** makes the
# numbers positive, then scales them to sum to 1:
#
# $$
# \pi(a) = \frac{e^{z_a}}{\sum_b e^{z_b}}.
# $$
#
# Logits $(0, \log 3)$ give $(1/4, 3/4)$. So do $(1000, 1000 + \log 3)$: a constant added to every
# logit cancels, and only differences matter.

# %% [markdown]
# ### Exercise 1 · `softmax` (2 points, easy, 7 minutes)
#
# `logits` has shape `(A,)` or `(..., A)`. Return probabilities of the same shape, which sum to 1
# along the **last** axis. Logits may be as large as ±1000, and one row may be huge while another is
# tiny.
#
# To see how a check explains a failure, try `return logits` first.
#
# <details><summary>Hint 1</summary>
#
# $e^{1000}$ overflows. Which constant could you subtract from a row so that no exponent is positive?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Each row needs its own maximum and its own sum. With `keepdims=True`, a reduction keeps an axis of
# length 1, and so broadcasts back against its row.
#
# </details>

# %%
def softmax(logits):
    """Return probabilities along the last axis of `logits`."""
    ### BEGIN SOLUTION
    # After the shift the largest weight is 1: nothing overflows, and the sum cannot be 0.
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)
    ### END SOLUTION

# %%
check("softmax")

# %% [markdown]
# Dividing the preferences by a **temperature** before the softmax sets how decisive the policy is.
#
# **Predict.** Four actions have preferences 2, 1.5, 0 and −1. As the temperature rises from nearly
# 0, does the probability of the second best only ever rise?

# %%
if ready("softmax"):
    draw.temperature_slider(experiments.softmax_by_temperature(softmax, [2, 1.5, 0, -1]))

# %% [markdown]
# A cold softmax is greedy and a hot one is uniform. The runner-up first gains from the leader, then
# loses to the rest. A learner needs no separate temperature: scaling its logits does the same, so it
# can choose for itself how random to be in each state.
#
# A value-based agent has action values in place of logits, and usually acts **ε-greedily**. With
# probability $\varepsilon$ it draws from all $A$ actions alike, and otherwise it takes the best:
#
# $$
# \pi(a) = \frac{\varepsilon}{A} + \begin{cases} 1 - \varepsilon & \text{if } a \text{ is the greedy action,} \\ 0 & \text{otherwise.} \end{cases}
# $$
#
# For values $(1, 5, 2, 0)$ and $\varepsilon = 0.2$, that is $(0.05, 0.85, 0.05, 0.05)$.

# %% [markdown]
# ### Exercise 2 · `epsilon_greedy` (2 points, easy, 5 minutes)
#
# From `q_values` of shape `(A,)` and $0 \le \varepsilon \le 1$, return the action **probabilities**,
# shape `(A,)`. Exploration covers all $A$ actions, the greedy one too. If several actions tie for
# the largest value, split $1 - \varepsilon$ among them in any way you like.
#
# <details><summary>Hint 1</summary>
#
# Nothing is drawn here. First give every action its share of $\varepsilon$.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# `np.argmax` finds one best action, to which you *add* the remainder. Beware of `np.zeros_like` and
# `np.full_like`: given integers, they make an array that cannot hold fractions.
#
# </details>

# %%
def epsilon_greedy(q_values, epsilon):
    """Return the probability of each action, shape (A,)."""
    ### BEGIN SOLUTION
    probs = np.full(len(q_values), epsilon / len(q_values))
    probs[np.argmax(q_values)] += 1 - epsilon
    return probs
    ### END SOLUTION

# %%
check("epsilon_greedy")

# %%
if ready("softmax", "epsilon_greedy"):
    draw.responses(experiments.response_to_a_number(softmax, epsilon_greedy))

# %% [markdown]
# ε-greedy is flat, jumps, and is flat again. A tiny error in a value can reverse its behaviour, and
# with a single best action it offers no probability between its two levels. Softmax reaches every
# probability between 0 and 1, and has a slope that a learner can follow. The next three sections
# show worlds that need those probabilities in between.

# %% [markdown]
# ## 3. An opponent that adapts
#
# Paper beats rock, scissors beat paper, and rock beats scissors. A win pays 1, a loss −1 and a draw
# 0. The opponent below cannot see your throw before it chooses. It only counts what you tended to
# throw after rounds like the last one.
#
# **Predict.** Can you stay level for 50 rounds? Play quickly, and use no dice.

# %%
draw.rock_paper_scissors()

# %% [markdown]
# Any habit can be learned. To judge a policy, then, assume the worst: the opponent knows our
# probabilities, though not our next throw. Let $M_{ij}$ be our payoff for action $i$ against its
# action $j$. The game is **zero-sum**, so its best reply is the one that is worst for us:
#
# $$
# w(\pi) = \min_j \sum_i \pi(i) \, M_{ij}.
# $$
#
# Throw rock half the time and the others a quarter each. Against rock, paper and scissors you
# expect $0$, $-1/4$ and $+1/4$, so $w = -1/4$.

# %% [markdown]
# ### Exercise 3 · `worst_case_payoff` (2 points, easy, 5 minutes)
#
# `policy` has shape `(A,)`. `payoff` has shape `(A, B)`, and `payoff[i, j]` is **ours** for action
# `i` against action `j`. Return $w(\pi)$ as one number. It must work for any zero-sum game, square
# or not, fair or not.
#
# <details><summary>Hint 1</summary>
#
# Work out one expected payoff for each of the opponent's $B$ actions. It picks among those.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# A vector times a matrix averages over the matrix's rows. Take the minimum afterwards: taking it
# first would let the opponent see your throw.
#
# </details>

# %%
def worst_case_payoff(policy, payoff):
    """Return our expected payoff against the opponent's best reply."""
    ### BEGIN SOLUTION
    return np.min(policy @ payoff)
    ### END SOLUTION

# %%
check("worst_case_payoff")

# %%
if ready("worst_case_payoff"):
    draw.guarantees(*experiments.guarantees(worst_case_payoff))

# %% [markdown]
# Each point of the triangle is a policy. The deterministic ones are its corners, and lose every
# round. Only the centre guarantees 0, and when both sides play it neither can gain by changing: it
# is the game's **Nash equilibrium**. ε-greedy lies on a line from a corner, with
# $w = -(1 - \varepsilon)$, and reaches the centre only by ignoring its values altogether.
#
# **Predict.** A real agent would not keep throwing a losing rock. Suppose that after each round it
# moves the value of its throw a tenth of the way to the payoff it got. Does that save it?

# %%
if ready("epsilon_greedy", "worst_case_payoff"):
    draw.matches(experiments.matches(epsilon_greedy, worst_case_payoff, epsilons=[0, 0.1, 0.5, 1]))

# %% [markdown]
# With fixed values, the opponent soon drives each player down to the payoff that your function
# predicts. Learning softens the loss, but a rule for changing your throw is one more habit, and the
# opponent learns that too. Only uniform play, $\varepsilon = 1$, breaks even.

# %% [markdown]
# ### Question · Safe, or best? (2 points)
#
# A friend throws rock 60% of the time, paper and scissors 20% each, and never adapts. What does the
# uniform policy earn a round against them? Which policy earns most, and how much? In what sense,
# then, is the uniform policy optimal?

# %% [markdown] answer="safe_or_best"
# **Model answer.** The uniform policy earns 0, as it does against anyone: whatever the friend
# throws, it wins, draws and loses equally often. Always throwing paper earns most,
# $0.6 - 0.2 = 0.4$ a round. Against a fixed opponent the payoff is linear in our probabilities, so
# some deterministic policy is always among the best. But paper's worst case is −1, should the friend
# begin to adapt. The uniform policy is optimal in that it has the highest *worst-case* payoff: it
# cannot be exploited, and in return it exploits no one.

# %% [markdown] rubric
# - `zero` (+0.5): The uniform policy earns 0.
#   > Right: the uniform policy earns 0 against any opponent.
# - `paper` (+0.5): Always paper earns most, 0.4 a round.
#   > Right: against this fixed friend, always paper is best.
# - `worst_case` (+1): Uniform is optimal in the worst case: it cannot be exploited.
#   > You separate the best reply from the best worst case.
# - `mixes` (0): Best reply is a mixture, such as 60% paper.
#   > Against a fixed opponent the payoff is linear in your probabilities. Can a mixture then beat
#   > its best ingredient?
# - `ignores_losses` (0): Says that paper earns 0.6.
#   > Paper also loses to scissors. Subtract those rounds.
# - `best_on_average` (0): Calls uniform optimal because it is fair or unpredictable, with no worst
#   case.
#   > Say against what it is optimal: compare the policies by what the most awkward opponent could
#   > do to each.

# %% [markdown]
# ## 4. States that look alike
#
# Randomness can pay even without an opponent. In this gridworld, after David Silver's, the agent
# starts in a random cell of the top row and moves west (0), east (1) or south (2). A move into a
# wall leaves it in place. Every step costs 1. Reaching the money adds 10, a skull takes away 10, and
# either ends the episode.
#
# The agent senses only the walls around it, so the two grey cells look the same: they are
# **aliased**. The money lies east of one and west of the other, yet both must get the same action
# probabilities.

# %%
draw.gridworld()

# %% [markdown]
# We can evaluate a policy here without playing a single episode. The **value** $v_\pi(s)$ is the
# expected return from state $s$. It is one step's reward plus the discounted value of what follows:
#
# $$
# v_\pi(s) = \sum_a \pi(a \mid s) \left[ r(s, a) + \gamma \sum_{s'} p(s' \mid s, a) \, v_\pi(s') \right].
# $$
#
# Average over the actions first, to get a vector and a matrix:
#
# $$
# r_\pi(s) = \sum_a \pi(a \mid s) \, r(s, a), \qquad P_\pi(s, s') = \sum_a \pi(a \mid s) \, p(s' \mid s, a).
# $$
#
# What remains is $S$ linear equations in $S$ unknowns:
#
# $$
# v_\pi = r_\pi + \gamma P_\pi v_\pi \quad\Longleftrightarrow\quad (I - \gamma P_\pi) \, v_\pi = r_\pi.
# $$
#
# A row of $P_\pi$ may sum to less than 1: the missing probability ends the episode. Take one state
# that pays 1 and continues with probability 3/4. With $\gamma = 1$, $v = 1 + \tfrac34 v$, so $v = 4$.

# %% [markdown]
# ### Exercise 4 · `policy_values` (4 points, medium, 15 minutes)
#
# | argument | shape | holds |
# |---|---|---|
# | `transitions` | `(S, A, S)` | $p(s' \mid s, a)$ at `[s, a, s']`; missing probability ends the episode |
# | `rewards` | `(S, A)` | $r(s, a)$, paid on the last step too |
# | `policy` | `(S, A)` | $\pi(a \mid s)$ |
#
# Return the exact values $v_\pi$, shape `(S,)`, for $0 \le \gamma \le 1$. When $\gamma = 1$, you may
# assume that every episode ends.
#
# <details><summary>Hint 1</summary>
#
# Build $r_\pi$, of shape `(S,)`, and $P_\pi$, of shape `(S, S)`. In both, the action axis is weighted
# by the policy and summed away.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Give `policy` a third axis of length 1 so that it broadcasts against `transitions`, or use
# `np.einsum`. `np.eye` makes $I$, and `np.linalg.solve` solves a linear system.
#
# </details>

# %%
def policy_values(transitions, rewards, policy, gamma):
    """Return the value of each state under `policy`, shape (S,)."""
    ### BEGIN SOLUTION
    mean_rewards = (policy * rewards).sum(axis=1)
    moves = np.einsum("sa,san->sn", policy, transitions)
    return np.linalg.solve(np.eye(len(moves)) - gamma * moves, mean_rewards)
    ### END SOLUTION

# %%
check("policy_values")

# %% [markdown]
# Values can count things, too. If every step pays 1 and $\gamma = 1$, a state's value is the expected
# number of steps that remain. Compare a fair coin in the grey cells with one that goes east only one
# time in twenty. Both make the best move everywhere else.

# %%
if ready("policy_values"):
    grid = aliased_gridworld()
    rows = []
    for east in (0.5, 0.05):
        grey = [1 - east, east, 0]
        policy = np.array([[0, 1, 0], grey, [0, 0, 1], grey, [1, 0, 0]])
        steps = experiments.state_values(policy_values, grid, policy, gamma=1.0, rewards=np.ones((5, 3)))
        rows.append([east, *steps])
    plots.table(["P(east | grey)", *(f"steps from {state}" for state in range(5))], rows, digits=2)

# %% [markdown]
# The fair coin needs 5, 4, 1, 4 and 5 steps. The lopsided one saves two steps in the east, and needs
# about 40 steps in the west. Could some deterministic policy do better than either? There are few
# enough to try them all.

# %% [markdown]
# ### Exercise 5 · `deterministic_policies` (3 points, medium, 15 minutes)
#
# `observations`, of shape `(S,)`, says what the agent sees in each state. Its entries are the
# integers $0, \dots, O-1$, each at least once and in any order. The gridworld's is `[0, 1, 2, 1, 3]`.
#
# A deterministic policy chooses one of $A$ = `n_actions` actions for each **observation**, so there
# are $A^O$ of them. Return them all, in any order, as an array of shape `(A**O, S, A)`. Each is a
# table $\pi(a \mid s)$ with a single 1 in every row. For `[0, 0]` and two actions, the two tables
# are `[[1, 0], [1, 0]]` and `[[0, 1], [0, 1]]`.
#
# <details><summary>Hint 1</summary>
#
# Take three steps: list every choice of one action for each observation; look up each state's
# action through its observation; turn actions into rows of zeros with a 1.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# `itertools.product` with `repeat=` lists the choices, and so does `np.ndindex`. Row $a$ of the
# identity matrix is the row that you need for action $a$.
#
# </details>

# %%
def deterministic_policies(observations, n_actions):
    """Return every deterministic policy that acts on observations alone, shape (A**O, S, A)."""
    ### BEGIN SOLUTION
    n_observations = observations.max() + 1
    choices = np.array(list(np.ndindex((n_actions,) * n_observations)))
    # Aliased states look up the same column, and so get the same action.
    return np.eye(n_actions)[choices[:, observations]]
    ### END SOLUTION

# %%
check("deterministic_policies")

# %% [markdown]
# A deterministic policy can pace up and down for ever, so in this world we discount with
# $\gamma = 0.9$, which makes endless pacing worth $-1 / (1 - 0.9) = -10$. $J$ is the mean of the five
# states' values.
#
# **Predict.** From how many of the five cells does the best deterministic policy reach the money?
# Can some $\varepsilon$ make ε-greedy as good as the fair coin?

# %%
if ready("deterministic_policies", "epsilon_greedy", "policy_values"):
    contest = experiments.gridworld_contest(deterministic_policies, epsilon_greedy, policy_values)
    draw.contest(contest)
    draw.walks(experiments.walks(contest.policies))

# %% [markdown]
# The best of all 81 deterministic policies reaches the money from three cells, and is trapped in the
# other two. ε-greedy lets the trapped walkers out, slowly, and no $\varepsilon$ comes near the fair coin.
# One number sets the randomness of *every* cell, so what helps in the grey cells also walks into
# skulls. A greedy agent that split an exact tie between east and west would toss the coin too, but
# the slightest error in a learned value breaks a tie.
#
# > **If you have seen the lecture slides:** they group ε-greedy with the deterministic policies,
# > which may never reach the money. With $\varepsilon > 0$ it is stochastic, and is never trapped for
# > good. It arrives, but slowly, unless a random move finds a skull first.

# %% [markdown]
# ## 5. Learning the policy directly
#
# We chose that coin by hand. To learn it, give each of the four observations three logits. That
# makes a table $\theta$ of twelve parameters, a policy $\pi_\theta$ by softmax, and a number
# $J(\theta)$ to maximise.
#
# The simplest policy-based learner is a **hill climber**. It tries a random change $\delta_k$, and
# keeps it only if it helps:
#
# $$
# \theta_{k+1} = \begin{cases} \theta_k + \delta_k & \text{if } J(\theta_k + \delta_k) > J(\theta_k), \\ \theta_k & \text{otherwise.} \end{cases}
# $$
#
# On $J(\theta) = -(\theta - 3)^2$, starting at 0, the changes $+2, -1, +1$ give the path $0, 2, 2, 3$.

# %% [markdown]
# ### Exercise 6 · `hill_climb` (3 points, medium, 10 minutes)
#
# `objective(theta)` returns $J(\theta)$, without noise. `theta` is $\theta_0$ and may have any shape.
# `deltas` holds the $K \ge 1$ changes to try in turn, shape `(K, *theta.shape)`. Return the whole path
# $\theta_0, \dots, \theta_K$, shape `(K + 1, *theta.shape)`.
#
# A change that only equals the current score is rejected. Evaluations are the costly part: use **at
# most $K + 1$**.
#
# <details><summary>Hint 1</summary>
#
# Carry two things through the loop: the current parameters and their score. They change together.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Append to the path after every proposal, accepted or not. `+=` changes an array in place, and so
# also changes the caller's `theta` and every entry of your list that is that same array.
#
# </details>

# %%
def hill_climb(objective, theta, deltas):
    """Return the parameters at the start and after each proposal, shape (K + 1, *theta.shape)."""
    ### BEGIN SOLUTION
    path, best = [theta], objective(theta)
    for delta in deltas:
        score = objective(theta + delta)
        if score > best:
            theta, best = theta + delta, score
        path.append(theta)
    return np.array(path)
    ### END SOLUTION

# %%
check("hill_climb")

# %% [markdown]
# **Predict.** The climber starts from random logits, and plays no episodes: it is told the exact $J$,
# which your `softmax` and `policy_values` compute. In the white cells it should become ever more
# certain. Will it in the grey ones?

# %%
if ready("hill_climb", "softmax", "policy_values"):
    draw.learning(experiments.learn_gridworld(hill_climb, softmax, policy_values, seeds=30))

# %% [markdown]
# It overtakes every deterministic policy, and nearly all runs settle near P(east | grey) = 0.5. Nothing
# told it to stay random there: the coin is simply where $J$ is highest. The exact $J$ was a luxury,
# since computing it takes a model of the world. From notebook 2 on, learners must make do with the
# noisy returns of episodes.

# %% [markdown]
# ## 6. The best coin need not be fair
#
# Sutton and Barto's **short corridor** has three states that all look alike, with the goal beyond the
# third. Every step pays −1, and $\gamma = 1$. The catch is that in the middle state, "left" moves
# right and "right" moves left. In the first state, "left" bumps into a wall.
#
# A policy is a single number, the probability $p$ of "right". The three Bellman equations are
#
# $$
# \begin{aligned}
# v(0) &= -1 + p \, v(1) + (1 - p) \, v(0), \\
# v(1) &= -1 + p \, v(0) + (1 - p) \, v(2), \\
# v(2) &= -1 + (1 - p) \, v(1),
# \end{aligned}
# $$
#
# and eliminating $v(1)$ and $v(2)$ leaves
#
# $$
# J(p) = v(0) = -\frac{2 \, (2 - p)}{p \, (1 - p)}.
# $$
#
# A fair coin gives $-12$. Neither deterministic policy ever arrives.
#
# **Predict.** Is the best $p$ above or below one half?

# %%
if ready("policy_values", "epsilon_greedy"):
    marked = experiments.corridor_epsilon_greedy(policy_values, epsilon_greedy, epsilon=0.1)
    draw.corridor(experiments.corridor_curve(policy_values), marked)

# %% [markdown]
# With $\varepsilon = 0.1$, ε-greedy has a choice between −44 and −82. Setting $J'(p) = 0$ gives
# $p^2 - 4p + 2 = 0$, so the best policy has $p = 2 - \sqrt 2 \approx 0.586$, and is worth
# $-(6 + 4\sqrt 2) \approx -11.66$.
#
# ### A counter-example: improvement that makes things worse
#
# Value-based control rests on one loop: evaluate the policy, then become ε-greedy in its action
# values. When the agent sees the true state, this never makes an ε-greedy policy worse. Let us run
# it in the corridor with *perfect* evaluation. The agent has one value for "left" and one for
# "right", each the exact average over the states that it visits.
#
# **Predict.** It starts from the better ε-greedy policy, worth −44. Does it at least stay there?

# %%
if ready("policy_values", "epsilon_greedy"):
    q_values, rows = np.array([0.0, 1.0]), []
    for iteration in range(5):
        p = experiments.action_probabilities(epsilon_greedy, q_values, 0.1)[1]  # improve
        q_values = experiments.corridor_action_values(policy_values, p)  # evaluate
        rows.append([iteration, p, experiments.corridor_value(policy_values, p), *q_values])
    plots.table(["iteration", "p", "J", "q(left)", "q(right)"], rows, digits=2)

# %% [markdown]
# It flips between −44 and −82 for ever. The values are not wrong: at $p = 0.95$ a little more "left"
# really would help. But the greedy step turns "a little more" into "almost always", and leaps over
# the peak. The direction was right and the step too long, which is the case for following a
# gradient in small steps.

# %% [markdown]
# ### Question · A theorem in trouble? (2 points)
#
# A classic theorem says that every finite, discounted MDP has an optimal policy that is
# deterministic. Why does the aliased gridworld not contradict it? Suggest one change to the
# *agent* that would let a deterministic policy beat the fair coin, and describe that policy.

# %% [markdown] answer="theorem_in_trouble"
# **Model answer.** The theorem is about policies that may depend on the true state, and one of those
# is indeed optimal here: east in states 0 and 1, south in 2, west in 3 and 4. Our agent's policies
# depend on its observation, which merges states 1 and 3, so that policy is not among them. Within
# the restricted set, the best can be stochastic.
#
# A sensor that tells the grey cells apart would restore the optimal policy. One step of memory
# would also beat the coin: in a grey cell, keep going the way you last moved, or west if you have
# not moved yet. From states 0 to 4 that takes 3, 4, 1, 2 and 3 steps, against the coin's 5, 4, 1, 4
# and 5.

# %% [markdown] rubric
# - `true_state` (+1): The theorem's policies see the true state; this agent sees an aliased
#   observation.
#   > Right: the theorem is about a larger set of policies than this agent has.
# - `change` (+0.5): Gives the agent memory, or a sensor that tells the grey cells apart.
#   > That change removes the aliasing.
# - `policy` (+0.5): Describes a deterministic policy that then beats the coin.
#   > Your policy does beat the coin.
# - `blames_mdp` (0): Says that the world is not finite, discounted or Markov.
#   > The world itself is a finite MDP. Look at what the agent's policy is allowed to depend on.
# - `changes_world` (0): Changes the rewards or the grid, or adds exploration.
#   > The question asks for a change to the agent that lets it act differently in the two grey
#   > cells.

# %% [markdown]
# ## Recap
#
# - Policy-based methods optimise $J(\theta)$ itself, with no model or action values in between.
# - Softmax is smooth in its logits, and can be certain in one state and undecided in the next.
#   ε-greedy jumps, and is equally random everywhere.
# - A stochastic policy can be strictly best against an opponent that adapts, and when different
#   states look alike.
# - In a small MDP, one linear solve gives a policy's exact values. Later notebooks hold their
#   estimates against that truth.
#
# Notebook 2 replaces blind proposals with an estimate of the gradient, and teaches a robot to walk
# faster.
#
# ## Further reading
#
# - R. Sutton and A. Barto, *Reinforcement Learning: An Introduction*, 2nd edition, 2018. Section 13.1
#   has the short corridor.
# - D. Silver, *UCL Course on Reinforcement Learning*, 2015. Lecture 7 has rock-paper-scissors and the
#   aliased gridworld.
# - S. Singh, T. Jaakkola and M. Jordan, "Learning without state-estimation in partially observable
#   Markovian decision processes", ICML 1994: why aliasing calls for stochastic policies.
# - V. Vapnik, *Statistical Learning Theory*, 1998.
