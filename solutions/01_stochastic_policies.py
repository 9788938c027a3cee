# %% [markdown] summary="Why the best policy may have to toss a coin."
# # 1 · Stochastic policies
#
# In notebook 0 you worked out what every action is worth, and took the best one. Why would an agent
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
# **Before you start.** You need notebook 0, or what it teaches: episodes, returns, the values $v$ and
# $q$, the Bellman equation and greedy actions. You also need to solve linear equations with NumPy.
#
# **Time.** About 120 minutes.

# %%
import numpy as np

from rlutils import challenge, check, plots, ready
from rlutils.experiments import stochastic_policies as experiments
from rlutils.plots import scenes
from rlutils.plots import stochastic_policies as draw
from rlutils.worlds import aliased_gridworld
from rlutils.worlds.rock_paper_scissors import PAYOFF, Opponent

# %% [markdown]
# <details><summary>If you skipped notebook 0: how these notebooks work</summary>
#
# Run the cells from the top. In each exercise, replace `raise NotImplementedError()` with your code.
# Keep the function's name and arguments, and do not change the arrays that it is given, which may hold
# integers. Where an array is asked for, a list will do, but an iterator such as `reversed(...)` will not.
#
# `check` tests your function, and names your mistakes where it can. A cell under `if ready(...)` runs an
# experiment on **your** functions, or says what it waits for. Hints cost nothing. Bug hunts and
# challenges are practice, without points.
#
# Before you hand in, save the notebook and run its last cell, which tests the saved file from a fresh
# start. Marks come from the same kinds of case with other numbers, and a person marks the written
# questions.
#
# </details>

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
# Notebook 0 planned with a model that it was given. A value-based agent has none. It keeps an estimate of
# each $q(s, a)$, and after every try moves it a little towards what followed. If the estimate is 2 and
# the try suggests 7, a tenth of the way gives 2.5. *Q-learning* is the best-known method of this kind.

# %% [markdown]
# *Actor-critic* methods combine the last two routes. This course follows the third, on the advice known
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
# Give each action a real number $z_a$, its **logit** or preference. Probabilities must be positive and
# sum to 1. The **softmax** gets there in two moves: it exponentiates each logit, and then scales the
# results. The logits $(0, \log 3)$ become $(1, 3)$, and then $(1/4, 3/4)$.

# %% [markdown]
# ### Exercise 1 · `softmax` (2 points, easy, 7 minutes)
#
# `logits` has shape `(A,)` or `(..., A)`. Return probabilities of the same shape, which sum to 1
# along the **last** axis. Logits may be as large as ±1000, and one row may be huge while another is
# tiny.
#
# A computer cannot hold $e^{1000}$. So first work out on paper what the softmax of
# $(1000, 1000 + \log 3)$ is, and why.
#
# <details><summary>Hint 1</summary>
#
# What happens to the result if you add one constant to every logit? Which constant could you subtract
# from a row so that no exponent is positive?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# $\pi(a) = e^{z_a - m} / \sum_b e^{z_b - m}$ for any $m$, so take the largest logit.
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
# So $\pi(a)$ is proportional to $e^{z_a}$, and only the differences between logits matter. Dividing the
# logits by a **temperature** before the softmax sets how decisive the policy is.
#
# **Predict.** Four actions have preferences 2, 1.5, 0 and −1. As the temperature rises from nearly
# 0, does the probability of the second best only ever rise?

# %%
if ready("softmax"):
    draw.temperature_slider(experiments.softmax_by_temperature(softmax, [2, 1.5, 0, -1]))

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# No. A cold softmax is greedy and a hot one is uniform. The runner-up first gains from the leader, then
# loses to the rest.
#
# </details>
#
# A learner needs no separate temperature: scaling its logits does the same, so it can choose for itself
# how random to be in each state.
#
# A value-based agent has estimated action values in place of logits. If it were always greedy, it would
# never find out that it had underrated an action. So it usually acts **ε-greedily**: with probability
# $\varepsilon$ it *explores*, by drawing from all $A$ actions alike, and otherwise it takes the best.

# %% [markdown]
# ### Exercise 2 · `epsilon_greedy` (2 points, easy, 5 minutes)
#
# From `q_values` of shape `(A,)` and $0 \le \varepsilon \le 1$, return the action **probabilities**,
# shape `(A,)`. Exploration covers all $A$ actions, the greedy one too. If several actions tie for
# the largest value, split the greedy choice among them in any way you like.
#
# Derive each action's total chance. For the values $(1, 5, 2, 0)$ and $\varepsilon = 0.2$, the second
# action's is 0.85.
#
# <details><summary>Hint 1</summary>
#
# Nothing is drawn here. In how many ways can the agent come to take the best action? And any other?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Every action gets $\varepsilon / A$. `np.argmax` finds one best action, to which you *add*
# $1 - \varepsilon$. Beware of `np.zeros_like` and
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
# Paper beats rock, scissors beat paper, and rock beats scissors. Our payoffs are:
#
# | we throw | against rock | against paper | against scissors |
# |---|---|---|---|
# | rock (0) | 0 | −1 | +1 |
# | paper (1) | +1 | 0 | −1 |
# | scissors (2) | −1 | +1 | 0 |
#
# The opponent below cannot see your throw before it chooses. It only counts what you tended to
# throw after rounds like the last one.
#
# **Predict.** Can you stay level for 50 rounds? Play quickly, and use no dice.

# %%
draw.rock_paper_scissors()

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# With luck, yes. But it is hard to be random without dice, and any habit that depends on the last round
# is soon punished. Try throwing in a cycle, or repeating whatever has just won.
#
# </details>
#
# Habits can be learned. To judge a policy, then, assume the worst: the opponent knows our
# probabilities, though not our next throw. The game is **zero-sum**: what we lose, it wins. So its best
# reply is the action that is worst for us on average. What we then expect is the policy's
# **worst-case payoff**, $w(\pi)$.

# %% [markdown]
# ### Exercise 3 · `worst_case_payoff` (2 points, easy, 5 minutes)
#
# `policy` has shape `(A,)`. `payoff` has shape `(A, B)`, and `payoff[i, j]` is **ours** for action
# `i` against action `j`. Return $w(\pi)$ as one number. It must work for any zero-sum game, square
# or not, fair or not.
#
# Start by hand: throw rock half the time, and the others a quarter each. What is the best reply? You
# should find $w = -1/4$.
#
# <details><summary>Hint 1</summary>
#
# Work out one expected payoff for each of the opponent's $B$ actions. It picks among those.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# With $M$ for `payoff`, $w(\pi) = \min_j \sum_i \pi(i) \, M_{ij}$.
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
# A real agent would not keep throwing a losing rock. Here is a whole value-based learner. The game has
# one state, and a round is a whole episode, so it needs just three action values.

# %%
def learn_to_throw(opponent, epsilon, rng, step_size=0.1, rounds=300):
    """Play ε-greedily while learning the action values. Return each round's payoff."""
    q_values = np.array([0.1, 0.0, 0.0])  # a slight preference for rock
    payoffs = []
    for _ in range(rounds):
        ours = rng.choice(3, p=epsilon_greedy(q_values, epsilon))
        (theirs,) = opponent.play([ours])
        payoff = PAYOFF[ours, theirs]
        q_values[ours] += step_size * (payoff - q_values[ours])  # part of the way to what happened
        payoffs.append(payoff)
    return np.array(payoffs)

# %% [markdown]
# **Predict.** With `step_size=0` its values are fixed, and it should lose what `worst_case_payoff` says. Does
# learning save it? The cell plays one match, and then fifty for each curve.

# %%
if ready("epsilon_greedy", "worst_case_payoff"):
    rng = np.random.default_rng(0)
    payoffs = learn_to_throw(Opponent(1, rng), epsilon=0.1, rng=rng, step_size=0.1)
    print(f"One match: {payoffs.mean():+.2f} a round.")
    draw.matches(experiments.matches(epsilon_greedy, worst_case_payoff, epsilons=[0, 0.1, 0.5, 1], step_size=0.1))

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# No. With fixed values, the opponent soon drives each player down to its worst-case payoff. Learning
# softens the loss, but a rule for changing your throw is one more habit, and the opponent learns that
# too. Only uniform play, $\varepsilon = 1$, breaks even.
#
# The right panel tests that reason. There the opponent only counts our throws, and cannot see how one
# follows from the round before. The very same learners now stop losing, and some win.
#
# </details>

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
grid = aliased_gridworld()
draw.gridworld()

# %% [markdown]
# We can evaluate a policy here without playing a single episode. Recall the Bellman equation: a state's
# **value** $v_\pi(s)$ is the next reward plus the discounted value of the next state, on average.
#
# Notebook 0 swept that equation until it settled. But it can also be *solved*. Take one state that pays 1,
# and goes on with probability 3/4. With $\gamma = 1$, that says $v = 1 + \tfrac34 v$, so $v = 4$. With $S$
# states there are $S$ such equations in $S$ unknowns, and all of them are linear.

# %% [markdown]
# ### Exercise 4 · `policy_values` (4 points, medium, 15 minutes)
#
# | argument | shape | holds |
# |---|---|---|
# | `transitions` | `(S, A, S)` | $p(s' \mid s, a)$ at `[s, a, s']`; missing probability ends the episode |
# | `rewards` | `(S, A)` | $r(s, a)$, paid on the last step too |
# | `policy` | `(S, A)` | $\pi(a \mid s)$ |
#
# Write down the equation for one state, averaging over both the action and the next state. Bring all $S$
# of them into the form *matrix × unknowns = vector*, and solve.
#
# Return the exact values $v_\pi$, shape `(S,)`, for $0 \le \gamma \le 1$. When $\gamma = 1$, you may
# assume that every episode ends. With $\gamma = 2/3$, the single state above is worth 2.
#
# <details><summary>Hint 1</summary>
#
# Average over the actions first. That leaves a mean reward for each state, $r_\pi$ of shape `(S,)`, and a
# chance of going from each state to each other, $P_\pi$ of shape `(S, S)`.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# $$
# \begin{aligned}
# r_\pi(s) &= \textstyle\sum_a \pi(a \mid s) \, r(s, a), \\
# P_\pi(s, s') &= \textstyle\sum_a \pi(a \mid s) \, p(s' \mid s, a), \\
# (I - \gamma P_\pi) \, v_\pi &= r_\pi.
# \end{aligned}
# $$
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
    rows = []
    for east in (0.5, 0.05):
        grey = [1 - east, east, 0]
        policy = np.array([[0, 1, 0], grey, [0, 0, 1], grey, [1, 0, 0]])
        steps = experiments.state_values(policy_values, grid, policy, gamma=1.0, rewards=np.ones((5, 3)))
        rows.append([east, *steps])
    plots.table(["P(east | grey)", *(f"steps from {state}" for state in range(5))], rows, digits=2)

# %% [markdown]
# The fair coin needs 5, 4, 1, 4 and 5 steps. The lopsided one saves two steps in the east, and needs
# about 40 steps in the west. Played episodes ought to agree with such numbers.

# %% [markdown]
# ### Bug hunt · `walk_length` (practice, 10 minutes)
#
# This function should play one episode of a stochastic policy, and return its number of steps. Here `env`
# gives an integer observation, one of $O$, and row `policy[observation]` holds the action probabilities.
# All of the policy's randomness must come from `rng`.
#
# Every action is drawn with the right probability. Yet the experiment below finds that the fair coin needs
# ten times the steps that `policy_values` says. Find the bug, and repair it.
#
# <details><summary>Hint 1</summary>
#
# Follow a walker from state 0. It goes east, into a grey cell, and is sent back west. What happens the
# next time that it gets there?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Count the calls to `rng`, and compare that with the number of steps.
#
# </details>
#
# ```python
# def walk_length(env, policy, rng):
#     """Play one episode of `policy`, shape (O, A). Return the number of steps."""
#     actions = [rng.choice(len(probs), p=probs) for probs in policy]
#     observation, _ = env.reset()
#     steps, over = 0, False
#     while not over:
#         observation, _, terminated, truncated, _ = env.step(actions[observation])
#         steps, over = steps + 1, terminated or truncated
#     return steps
# ```

# %%
def walk_length(env, policy, rng):
    """Play one episode of `policy`, shape (O, A). Return the number of steps."""
    ### BEGIN SOLUTION
    observation, _ = env.reset()
    steps, over = 0, False
    while not over:
        probs = policy[observation]
        action = rng.choice(len(probs), p=probs)
        observation, _, terminated, truncated, _ = env.step(action)
        steps, over = steps + 1, terminated or truncated
    return steps
    ### END SOLUTION

# %%
check("walk_length")

# %%
if ready("walk_length", "policy_values"):
    draw.walk_lengths(experiments.walk_lengths(walk_length, policy_values))

# %% [markdown]
# <details><summary>The bug, once you have found it</summary>
#
# The coin was tossed once for the whole episode. That picks a *deterministic* policy at random, and
# either pick is trapped on one side, until time runs out after 100 steps. A stochastic policy tosses
# afresh at every visit, and that is what lets it out. A lottery among policies can never beat the best of
# them, but a coin inside the policy can.
#
# </details>
#
# Could some deterministic policy do better than the fair coin? There are few enough to try them all.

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
# <details><summary>Compare with your prediction</summary>
#
# From three cells, and it is trapped in the other two. ε-greedy lets the trapped walkers out, slowly, and
# no $\varepsilon$ comes near the fair coin.
#
# One number sets the randomness of *every* cell, so what helps in the grey cells also walks into skulls.
# The dash-dotted curve tests that: exploring in the grey cells alone closes most of the gap.
#
# </details>
#
# A greedy agent that split an exact tie between east and west would toss the coin too, but the slightest
# error in a learned value breaks a tie.

# %% [markdown]
# ## 5. Learning the policy directly
#
# We chose that coin by hand. To learn it, give each of the four observations three logits. That
# makes a table $\theta$ of twelve parameters, a policy $\pi_\theta$ by softmax, and a number
# $J(\theta)$ to maximise.
#
# The simplest policy-based learner is a **hill climber**. It adds a random change $\delta_k$ to its
# parameters, and keeps the change only if it raises $J$. On $J(\theta) = -(\theta - 3)^2$, starting at 0,
# the changes $+2, -1, +1$ give the path $0, 2, 2, 3$.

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
# $\theta_{k+1} = \theta_k + \delta_k$ if $J(\theta_k + \delta_k) > J(\theta_k)$, and otherwise $\theta_k$.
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
# Three of your functions now make a whole learner. It plays no episodes: it is told the exact $J$.

# %%
def climb_gridworld(world, rng, step_size=0.5, proposals=300):
    """Climb from random logits. Return the final policy, shape (S, A), and its J."""
    observations = [0, 1, 2, 1, 3]  # The grey states, 1 and 3, share a row of theta.

    def policy(theta):
        return np.array(softmax(theta[observations]))

    def objective(theta):
        return np.mean(policy_values(world.transitions, world.rewards, policy(theta), 0.9))

    theta = rng.normal(0, 0.5, size=(4, 3))
    deltas = rng.normal(0, step_size, size=(proposals, 4, 3))
    theta = np.array(hill_climb(objective, theta, deltas))[-1]
    return policy(theta), objective(theta)

# %% [markdown]
# **Predict.** In the white cells the climber should become ever more certain. Will it in the grey ones?
# And what if the same twelve numbers go through ε-greedy, in place of the softmax?

# %%
if ready("hill_climb", "softmax", "policy_values"):
    policy, value = climb_gridworld(grid, np.random.default_rng(0), step_size=0.5)
    print(f"One run reaches J = {value:.2f}, with this policy:")
    plots.table(["state", "west", "east", "south"], [[s, *row] for s, row in enumerate(policy)], digits=2)

# %%
if ready("hill_climb", "softmax", "epsilon_greedy", "policy_values"):
    rules = {"softmax": softmax, "ε-greedy, ε = 0.1": experiments.row_by_row(epsilon_greedy, 0.1)}
    draw.learning({name: experiments.learn_gridworld(hill_climb, rule, policy_values) for name, rule in rules.items()})

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# With a softmax, it overtakes every deterministic policy, and nearly all runs settle near
# P(east | grey) = 0.5. Nothing told it to stay random there: the coin is simply where $J$ is highest.
# With ε-greedy, the same starts and the same proposals end far lower. That rule has no fair coin to offer.
#
# </details>
#
# The exact $J$ was a luxury, since computing it takes a model of the world. From notebook 2 on, learners
# must make do with the noisy returns of episodes.

# %% [markdown]
# ## 6. The best coin need not be fair
#
# Sutton and Barto's **short corridor** has three states that all look alike, with the goal beyond the
# third. Every step pays −1, and $\gamma = 1$. The catch is that in the middle state, "left" moves
# right and "right" moves left. In the first state, "left" bumps into a wall.

# %%
scenes.world("rlutils/ShortCorridor-v0")

# %% [markdown]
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
# <details><summary>Compare with your prediction</summary>
#
# Above. Setting $J'(p) = 0$ gives $p^2 - 4p + 2 = 0$, so the best policy has
# $p = 2 - \sqrt 2 \approx 0.586$, and is worth $-(6 + 4\sqrt 2) \approx -11.66$.
#
# </details>
#
# With $\varepsilon = 0.1$, ε-greedy has a choice between −44 and −82.
#
# ### Does the greedy step still help?
#
# Value-based control rests on notebook 0's loop: evaluate the policy, then become greedy, or ε-greedy, in
# its action values. Let us run it in the corridor with *perfect* evaluation. The agent has one value for
# "left" and one for "right", each the exact average over the states that it visits. With `step_size=1`, it
# goes all the way to the ε-greedy policy.

# %%
def improve_corridor(step_size, iterations, epsilon=0.1):
    """Evaluate and improve in turn. Return a row (p, J, q(left), q(right)) for each policy."""
    p, rows = 1 - epsilon / 2, []
    for _ in range(iterations):
        q_values = experiments.corridor_action_values(policy_values, p)  # evaluate
        rows.append([p, experiments.corridor_value(policy_values, p), *q_values])
        target = epsilon_greedy(q_values, epsilon)[1]  # ε-greedy's chance of "right"
        p += step_size * (target - p)  # improve
    return np.array(rows)

# %% [markdown]
# **Predict.** It starts from the better ε-greedy policy, worth −44. Does it at least stay there?

# %%
if ready("policy_values", "epsilon_greedy"):
    plots.table(["p", "J", "q(left)", "q(right)"], improve_corridor(step_size=1, iterations=4), digits=2)

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# It flips between −44 and −82 for ever. The values are not wrong: at $p = 0.95$ a little more "left"
# really would help. But the greedy step turns "a little more" into "almost always", and leaps over
# the peak.
#
# </details>
#
# What is to blame for the column $J$ of that table? There are two suspects: the length of the step, and
# the states that look alike. We change one at a time.

# %%
if ready("policy_values", "epsilon_greedy"):
    paths = {
        "as above": improve_corridor(step_size=1, iterations=16)[:, 1],
        "a tenth of the step": improve_corridor(step_size=0.1, iterations=16)[:, 1],
        "the true state in view": experiments.improve_with_true_states(policy_values, epsilon_greedy, iterations=16),
    }
    draw.improvements(paths)

# %% [markdown]
# It takes both to do the damage. With the true state in view, full steps never make the policy worse:
# notebook 0's theorem holds among ε-greedy policies too. With the states aliased, the direction is still right, and short steps climb to the peak
# and stay close. That is the case for changing a policy in small steps, as the rest of this course does.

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
# Once you have answered, put the gridworld to the same test. The climber below differs from section 5's
# in one thing: states 1 and 3 each have a row of logits of their own.

# %%
if ready("hill_climb", "softmax", "policy_values"):
    views = {"aliased": [0, 1, 2, 1, 3], "not aliased": [0, 1, 2, 3, 4]}
    draw.learning({name: experiments.learn_gridworld(hill_climb, softmax, policy_values, seen) for name, seen in views.items()})

# %% [markdown]
# The coin goes with the aliasing. A softmax policy is random where that pays, and becomes all but
# deterministic where it does not.
#
# ## Challenge
#
# Uniform play is safe, and wins nothing. But section 3's opponent has habits of its own. For each of the
# nine ways in which the last round can have gone, it counts what you threw next. It expects your most
# frequent sequel, breaks ties at random, and throws what beats that.
#
# Turn the tables. **Beat a mean payoff of +0.3 a round**, over 30 matches of 200 rounds.

# %%
def my_throw(history, rng):
    """Return 0 (rock), 1 (paper) or 2 (scissors). `history` lists (ours, theirs) for past rounds."""
    return rng.integers(3)


if ready():
    challenge(experiments.tournament(my_throw), to_beat=0.3, what="mean payoff")

# %% [markdown]
# ## Recap
#
# - Policy-based methods optimise $J(\theta)$ itself, with no model or action values in between.
# - Softmax is smooth in its logits, and can be certain in one state and undecided in the next.
#   ε-greedy jumps, and is equally random everywhere.
# - A stochastic policy can be strictly best against an opponent that adapts, and when different
#   states look alike. It draws afresh at every step.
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

# %% [markdown]
# <details><summary>If you have the slides</summary>
#
# They group ε-greedy with the deterministic policies, which may never reach the money in the aliased
# gridworld. With $\varepsilon > 0$ it is stochastic, and is never trapped for good. It arrives, but
# slowly, unless a random move finds a skull first.
#
# </details>
