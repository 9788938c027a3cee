# %% [markdown] summary="Episodes, returns and values: what the rest takes for granted."
# # 0 · First steps
#
# Nobody shows you how to balance a broom on your hand. You try, it falls, and you try something
# else. **Reinforcement learning** (RL) gives a program the same deal: no right answers to copy, only
# a score. How do you even tell whether one way of acting is better than another? You will balance a
# pole by hand, then by a rule, build a small world of your own, and work out the best way through it.
#
# **Goals.**
#
# - Play an episode with `env.reset` and `env.step`, and tell its two endings apart.
# - Write a policy, a return, and an evaluation with its standard error.
# - Write a Gymnasium environment.
# - Say what the values $v$ and $q$ mean, and use them to improve a policy.
#
# **Before you start.** You need NumPy, a little about Python classes, and means and variances. You
# need no RL.
#
# **Time.** About 110 minutes.

# %%
import gymnasium as gym
import numpy as np

from rlutils import challenge, check, plots, ready
from rlutils.experiments import first_steps as experiments
from rlutils.plots import first_steps as draw
from rlutils.plots import scenes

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
# | `check("name")` | tests your function: ○ still open, ✓ right, or ✗ with the smallest failing input and, where it can, the names of your mistakes |
# | `if ready("name"):` | runs an experiment on **your** function, or says which exercise or cell it waits for. Edit these cells freely |
# | ▸ Hint | unfolds when you click it, at no cost. The first nudges, and the last is concrete |
# | **Predict** | asks for a guess before you run the next cell. The answer is folded up below it |
# | Bug hunt, Challenge | practice, without points |
#
# Before you hand in, save the notebook and run its last cell.
# It tests the saved file from a fresh start, so it notices an answer that relies on a cell you have
# since deleted. Marks come from the same kinds of case with other numbers, and a person marks the
# written questions.

# %% [markdown]
# ## 1. An agent and its world
#
# The learner is called the **agent**, and everything else is its **environment**, or world. They take
# turns. At step $t$ the agent sees the world's **state** $s_t$ and chooses an **action** $a_t$. The world
# answers with a number, the **reward** $r_t$, and its next state. One run from start to end is an
# **episode**.
#
# What the agent is shown is its **observation**. In this notebook that is the whole state. In
# notebook 1 it will be less.

# %%
scenes.agent_and_world()

# %% [markdown]
# Our first world is the broom on your hand. In **CartPole**, a pole is hinged to a cart, and fifty
# times a second you must push the cart left or right. Every step pays 1, until the pole leans too far
# or the cart leaves the track. Positive numbers mean "to the right", and angles are in radians.

# %%
scenes.world("CartPole-v1")

# %% [markdown]
# Be the agent. Time stands still until you click, and this game stops after 40 steps.
#
# **Predict.** You push the cart to the right. Which way does the pole tip? Then try to last all 40
# steps.

# %%
draw.cartpole_by_hand(time_limit=40)

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# It tips to the left, because you push its foot out from under it. So to catch a pole that falls to
# the right, push right. A push changes the two velocities at once, and the angle only a step later.
#
# </details>
#
# Each click was one call to **Gymnasium**, the library through which nearly all RL code talks to its
# worlds. There are only two calls to learn. `reset` starts an episode, and `step` takes one action.

# %%
env = gym.make("CartPole-v1")
observation, info = env.reset(seed=0)  # The seed fixes the world's random numbers.
print("at the start:", observation.round(3))

observation, reward, terminated, truncated, info = env.step(1)
print("after a push:", observation.round(3), reward, terminated, truncated)

# %% [markdown]
# `info` is a dictionary of extras, which we ignore. The two flags tell two endings apart:
#
# | flag | it means | what might have followed |
# |---|---|---|
# | `terminated` | the task itself is over: the pole fell | nothing |
# | `truncated` | we stopped watching: time ran out | more rewards |
#
# After either, you must `reset`. Both can be true at once, if the pole falls on the last step allowed.
#
# ## 2. A policy
#
# A **policy** is a rule for choosing actions. In code, it is a function from an observation to an
# action. A policy may also toss coins, so in general we write $\pi(a \mid s)$ for the probability of
# action $a$ in state $s$. Ours will not, yet.
#
# "Push towards the side that the pole leans to" is a policy. But a pole that leans right may already
# be swinging back fast. It might be wiser to look ahead.

# %% [markdown]
# ### Exercise 1 · `push_direction` (1 point, easy, 5 minutes)
#
# `observation` has shape `(4,)`: position, velocity, angle, and angular velocity in radians a second.
# Suppose that the pole keeps turning at its present rate for `look_ahead` seconds. Return the action
# 1 if it would then lean to the right, and 0 if it would lean to the left or stand exactly upright.
#
# For `[0, 0, 0.05, -0.4]`, the action is 1 with `look_ahead=0`, and 0 with `look_ahead=0.25`.
#
# To see how a check explains a failure, try `return 1` first.
#
# <details><summary>Hint 1</summary>
#
# In the example, how far does the pole turn in a quarter of a second? Where is it then?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# The angle to come is angle + `look_ahead` × angular velocity. Compare it with 0.
#
# </details>

# %%
def push_direction(observation, look_ahead):
    """Return 1 to push right, or 0 to push left."""
    ### BEGIN SOLUTION
    _, _, angle, angular_velocity = observation
    return 1 if angle + look_ahead * angular_velocity > 0 else 0
    ### END SOLUTION

# %%
check("push_direction")

# %% [markdown]
# Here is the loop from the first picture, as code. Every method in this course has it at its heart.

# %%
def play(env, policy, seed):
    """Play one episode, and return the sum of its rewards."""
    observation, _ = env.reset(seed=seed)
    total, over = 0.0, False
    while not over:
        action = int(policy(observation))
        observation, reward, terminated, truncated, _ = env.step(action)
        total += reward
        over = terminated or truncated
    return total


def looking_ahead(seconds):
    """Return a policy: a function of the observation alone."""
    return lambda observation: push_direction(observation, seconds)

# %% [markdown]
# **Predict.** Three policies look ahead by 0, 0.1 and 5 seconds, and meet the same five starts. Which
# of them last the full 500 steps?

# %%
if ready("push_direction"):
    env = gym.make("CartPole-v1")
    policies = {f"{seconds} s ahead": looking_ahead(seconds) for seconds in (0, 0.1, 5)}
    rows = [[name, *(play(env, policy, seed) for seed in range(5))] for name, policy in policies.items()]
    plots.table(["policy", *(f"seed {seed}" for seed in range(5))], rows, digits=0)
    scenes.replay("CartPole-v1", experiments.watch(play, env, policies, seed=0))

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# Only the middle one. With no look-ahead, the pole swings further each time, and falls within about a
# second. With 5 seconds, the angular velocity drowns out the angle: the pole stays nearly still at a
# slight lean, and the cart runs off the track under it.
#
# </details>
#
# One number made all the difference. A number that shapes a policy is a **parameter**, and this course
# is about finding good parameters without a person's help.
#
# ## 3. The return
#
# The agent's aim is not the next reward but all of them. Often we let later rewards count for less.
# With a **discount** $\gamma = 0.5$, the rewards $4, 4, 4$ are worth $4 + 2 + 1 = 7$. That sum is the
# episode's **return**. For an episode of $T$ steps,
#
# $$
# G = r_0 + \gamma \, r_1 + \gamma^2 r_2 + \dots + \gamma^{T-1} r_{T-1}.
# $$
#
# With $\gamma = 1$ it is the plain sum that `play` gives. With $\gamma = 0$, only the first reward counts.

# %% [markdown]
# ### Exercise 2 · `journey_return` (2 points, easy, 7 minutes)
#
# A journey takes `steps` $\ge 1$ steps. Every step costs 1, the last one too, and that last step also
# brings a `prize`. Write down its rewards, and return its $G$ as one number, for any
# $0 \le \gamma \le 1$.
#
# Three steps to a prize of 5, with $\gamma = 0.5$, have the return $-0.5$.
#
# <details><summary>Hint 1</summary>
#
# In the example the rewards are $-1, -1, 4$. Which power of $\gamma$ does the prize get?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# With $T$ steps, $G = \gamma^{T-1} \cdot \text{prize} - \sum_{t=0}^{T-1} \gamma^t$.
# `gamma ** np.arange(steps)` holds all the weights.
#
# </details>

# %%
def journey_return(steps, prize, gamma):
    """Return the discounted return of the journey, as a number."""
    ### BEGIN SOLUTION
    weights = gamma ** np.arange(steps)
    return prize * weights[-1] - weights.sum()
    ### END SOLUTION

# %%
check("journey_return")

# %% [markdown]
# **Predict.** A snack worth 5 is three steps away, and a dinner worth 20 is ten steps away. With
# $\gamma = 1$ the dinner wins, by 10 to 2. How far must $\gamma$ fall before the snack wins?

# %%
if ready("journey_return"):
    journeys = {"snack": (3, 5), "dinner": (10, 20)}  # steps, prize
    draw.discount_slider(experiments.returns_by_discount(journey_return, journeys))

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# Only to about 0.9. That sounds mild, but it is applied nine times over, and leaves 39% of the dinner.
#
# </details>
#
# So $\gamma$ is part of the task: it can change which behaviour is best. As a rule of thumb, an agent
# cares about the next $1 / (1 - \gamma)$ steps, since that is the sum of all its weights. For the rest
# of this notebook's experiments, $\gamma = 1$.
#
# ## 4. How good is a policy?
#
# In the table above, one policy got a different return from each start. So we judge a policy by its
# **expected return**, $J = \mathbb{E}[G]$: the mean over very many episodes. To make $J$ large is the
# goal of RL.
#
# We can play only $L$ episodes, and their mean is itself random. Its standard deviation is called the
# **standard error**. It says how far off the mean may be.

# %% [markdown]
# ### Exercise 3 · `mean_and_error` (2 points, easy, 8 minutes)
#
# `returns` has shape `(L,)`, with $L \ge 2$ independent returns. Return two numbers: their mean, and
# its standard error.
#
# Derive the second. If one return has variance $\sigma^2$, what is the variance of a sum of $L$, and
# then of their mean? For $\sigma^2$ use the *sample* variance, which divides the squared deviations
# by $L - 1$.
#
# The returns $2, 2, 2, 10$ give $(4, 2)$.
#
# <details><summary>Hint 1</summary>
#
# The variances of independent numbers add up. Dividing a number by $L$ divides its variance by $L^2$.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# The standard error is $\sigma / \sqrt{L}$. `np.std` divides by $L$ unless you pass `ddof=1`.
#
# </details>

# %%
def mean_and_error(returns):
    """Return (the mean, its standard error)."""
    ### BEGIN SOLUTION
    return returns.mean(), returns.std(ddof=1) / np.sqrt(len(returns))
    ### END SOLUTION

# %%
check("mean_and_error")

# %% [markdown]
# **Predict.** Twenty people evaluate the very same policy, the one with no look-ahead, whose $J$ is
# about 42. Each plays 5 episodes. How far apart will the highest and the lowest report be? And if each
# plays 80?

# %%
if ready("push_direction", "mean_and_error"):
    draw.reports(experiments.reports(play, looking_ahead(0), mean_and_error, episodes=[5, 80]))

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# With 5 episodes they lie some 15 to 20 apart, over a third of $J$ itself. Sixteen times the episodes make
# the scatter, and the bars, only about four times smaller.
#
# </details>
#
# In the long run, a bar of ±2 standard errors covers the truth about 19 times in 20, so expect a few
# misses (the red squares). With only 5 episodes it misses more often, since the error is then a rough
# estimate too. Give every mean its error, and when you meet a figure in this course, look at the bands
# before the lines.

# %% [markdown]
# ### Question · Is it really better? (2 points)
#
# A friend plays 4 episodes with a new policy, and gets a mean of 48 with a standard error of 6. The old
# policy's $J$ is known to be 42. "Six steps better!", they say. What can you conclude? About how many
# episodes would bring the standard error down to 1? Would playing that many make single returns vary
# less?

# %% [markdown] answer="really_better"
# **Model answer.** Very little. The gap is one standard error, which luck often produces: the new $J$
# could well be anywhere from 36 to 60, so the policy may be better, the same or worse. The error falls
# with the square root of the number of episodes, so a sixth of it takes 36 times as many, about 144.
# Single returns would vary as much as before, with a standard deviation of about $6 \sqrt 4 = 12$.
# That belongs to the policy and the world. Only our knowledge of the mean gets sharper.

# %% [markdown] rubric
# - `undecided` (+1): A gap of one standard error may be luck, so nothing is shown either way.
#   > Right: a gap of one standard error decides nothing.
# - `episodes` (+0.5): About 144 episodes, 36 times as many.
#   > Right: the error falls with the square root of the number of episodes.
# - `spread` (+0.5): Single returns vary as much as before; only the mean gets more precise.
#   > You separate the spread of returns from the error of their mean.
# - `linear` (0): Says 24 episodes, six times as many.
#   > Look at how your `mean_and_error` depends on the number of returns.
# - `no_better` (0): Concludes that the new policy is no better.
#   > The data do not show that either. Which values of J would fit a mean of 48 ± 6?

# %% [markdown]
# ### Bug hunt · `sample_returns` (practice, 8 minutes)
#
# This function should play `episodes` independent episodes, and return the sum of each one's rewards.
# The same `seed` should give the same list again, and another seed another list.
#
# It runs, and its reports are wonderfully precise. Yet they contradict each other. Run the experiment
# below to see that, then find the bug and repair it.
#
# <details><summary>Hint 1</summary>
#
# Print the list that it returns. Where does CartPole's only randomness come from?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# A seed restarts the world's random numbers from the beginning. A `reset` without one lets them run on.
#
# </details>
#
# ```python
# def sample_returns(env, policy, episodes, seed):
#     """Return the total rewards of independent episodes, shape (episodes,)."""
#     returns = np.zeros(episodes)
#     for episode in range(episodes):
#         observation, _ = env.reset(seed=seed)
#         over = False
#         while not over:
#             observation, reward, terminated, truncated, _ = env.step(policy(observation))
#             returns[episode] += reward
#             over = terminated or truncated
#     return returns
# ```

# %%
def sample_returns(env, policy, episodes, seed):
    """Return the total rewards of independent episodes, shape (episodes,)."""
    ### BEGIN SOLUTION
    returns = np.zeros(episodes)
    env.reset(seed=seed)
    for episode in range(episodes):
        observation, _ = env.reset()
        over = False
        while not over:
            observation, reward, terminated, truncated, _ = env.step(policy(observation))
            returns[episode] += reward
            over = terminated or truncated
    return returns
    ### END SOLUTION

# %%
check("sample_returns")

# %%
if ready("sample_returns", "push_direction", "mean_and_error"):
    draw.reports(experiments.sampled_reports(sample_returns, looking_ahead(0), mean_and_error, episodes=20))

# %% [markdown]
# <details><summary>The bug, once you have found it</summary>
#
# Every episode was reset with the same seed. The policy tosses no coins, so the function played one
# episode twenty times, and found a standard error of 0. The formula assumes *independent* episodes,
# and cannot tell when they are not. Seed once, before the loop, or give each episode a seed of its own.
#
# </details>
#
# ## 5. A world of your own
#
# An environment is a class with two **spaces**, which say what observations and actions look like, and
# the two methods that you have been calling. In this tiny one you call a coin, and the episode is over.

# %%
class CoinToss(gym.Env):
    def __init__(self):
        self.observation_space = gym.spaces.Discrete(1)  # only 0: there is nothing to see
        self.action_space = gym.spaces.Discrete(2)  # 0 or 1: heads or tails

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)  # seeds self.np_random, the world's own NumPy generator
        return 0, {}

    def step(self, action):
        coin = 0 if self.np_random.random() < 0.5 else 1
        reward = 1.0 if action == coin else -1.0
        return 0, reward, True, False, {}

# %% [markdown]
# Yours will be a river, with stepping stones. You can **step** to the next stone, which is safe. Or you
# can **leap** over it. A leap saves a move, but if you slip, the current carries you back to the start.

# %%
draw.river(stones=10, risk=0.25)

# %% [markdown]
# ### Exercise 4 · `make_river` (4 points, medium, 25 minutes)
#
# Inside the function, define a class like `CoinToss`, and return one object of it. Its methods can use
# the function's three arguments.
#
# | part | rule |
# |---|---|
# | observation | where you stand, as an integer. The stones are 0 to `stones - 1`, and the far bank is `stones` |
# | start | every episode starts on stone 0 |
# | action 0, step | one place forward |
# | action 1, leap | with probability `risk`, back to stone 0. Otherwise two places forward, but never beyond the bank |
# | reward | −1 for every move, and 20 more for the one that reaches the bank |
# | `terminated` | true when you reach the bank |
# | `truncated` | true when the episode has had `time_limit` moves. If that move reaches the bank, it may be either |
#
# Both spaces are `Discrete`. The same seed must give the same slips. The check also runs Gymnasium's own
# `check_env`.
#
# With 3 stones and no slip, a step and a leap give the observations 1 and 3, and the rewards −1 and 19.
#
# <details><summary>Hint 1</summary>
#
# What must the world remember from one call to the next? There are two things. Keep them on `self`, and
# set both in `reset`.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Keep the place and the number of moves. In `step`, first update both, and then work out the reward and
# the flags from them. `self.np_random.random() < risk` is true with probability `risk`. Count the bank
# among the observations, and end the function with `return River()`.
#
# </details>

# %%
def make_river(stones, risk, time_limit):
    """Return a Gymnasium environment for crossing the river."""
    ### BEGIN SOLUTION
    class River(gym.Env):
        def __init__(self):
            self.observation_space = gym.spaces.Discrete(stones + 1)
            self.action_space = gym.spaces.Discrete(2)

        def reset(self, *, seed=None, options=None):
            super().reset(seed=seed)
            self.place, self.moves = 0, 0
            return self.place, {}

        def step(self, action):
            self.moves += 1
            if action == 0:
                self.place += 1
            elif self.np_random.random() < risk:
                self.place = 0
            else:
                self.place = min(self.place + 2, stones)
            arrived = self.place == stones
            reward = 19.0 if arrived else -1.0
            return self.place, reward, arrived, self.moves >= time_limit, {}

    return River()
    ### END SOLUTION

# %%
check("make_river")

# %% [markdown]
# `play` has never heard of your river, and plays it all the same. That is the point of a common
# interface.
#
# **Predict.** There are ten stones. Always stepping takes ten moves, for a return of 10. Three leaps in
# four succeed, and five in a row earn 15. Is always leaping better or worse?

# %%
if ready("make_river", "mean_and_error"):
    env = make_river(10, 0.25, 200)
    policies = {"always step": lambda stone: 0, "always leap": lambda stone: 1}
    draw.crossings(experiments.crossings(play, env, policies, mean_and_error, episodes=2000))

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# Worse: about 7, against 10. Its most common return is the best one possible, and nearly half of its
# episodes beat the stepper. But a few go on and on, and the mean counts those too.
#
# </details>
#
# A policy could also leap from some stones and step from others. That makes $2^{10} = 1024$ policies, too
# many to play thousands of episodes with each. We need a way to judge one decision at a time.
#
# ## 6. What is a state worth?
#
# Follow the policy "always step". From stone 9 you will collect 19. From stone 8 you will collect 18, and
# from stone 0, 10. The expected return from a state onwards is its **value** under the policy,
# $v_\pi(s)$. At the bank nothing more is to come, so the value there is 0. And $J$ is the value of the
# start.
#
# Now stand on stone 6, worth 16, and ask: what if I leapt *just this once*, and stepped ever after? The
# move costs 1. Three times in four you land on stone 8, and otherwise on stone 0:
#
# $$
# -1 + \tfrac34 \cdot 18 + \tfrac14 \cdot 10 = 15.
# $$
#
# That is the **action value** $q_\pi(s, a)$: the expected return if you take action $a$ first, and follow
# $\pi$ afterwards. It is less than 16, so this leap is a bad idea.
#
# We played no episode for that. We used a **model** of the world: two tables, for $S$ states and $A$
# actions. A world that such tables describe, where what comes next depends only on the present state and
# action, is a **Markov decision process** (MDP).

# %%
river = experiments.river_tables(stones=10, risk=0.25)
print("where a leap from stone 6 leads:", river.transitions[6, 1])
print("where a leap from stone 8 leads:", river.transitions[8, 1])
print("their mean rewards:", river.rewards[6, 1], "and", river.rewards[8, 1])

# %% [markdown]
# The second row sums to only 1/4. The bank has no column: probability that is missing ends the episode.

# %% [markdown]
# ### Exercise 5 · `q_from_v` (3 points, medium, 12 minutes)
#
# | argument | shape | holds |
# |---|---|---|
# | `transitions` | `(S, A, S)` | at `[s, a, s']`, the probability $p(s' \mid s, a)$ that action $a$ leads from $s$ to $s'$ |
# | `rewards` | `(S, A)` | the mean reward $r(s, a)$ for that action |
# | `values` | `(S,)` | $v(s)$ |
#
# Turn the sum for stone 6 into a formula for any state, action and discount $0 \le \gamma \le 1$. Return
# all the action values, shape `(S, A)`. With $\gamma = 0.5$, and the same values, that leap is worth 7.
#
# <details><summary>Hint 1</summary>
#
# Split a return into its first reward and the rest. The rest is a return too, which starts one step
# later. What is its mean, and how often is it discounted?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# $q(s, a) = r(s, a) + \gamma \sum_{s'} p(s' \mid s, a) \, v(s')$. The operator `@` sums over the last axis
# of its left side.
#
# </details>

# %%
def q_from_v(transitions, rewards, values, gamma):
    """Return the value of each action in each state, shape (S, A)."""
    ### BEGIN SOLUTION
    return rewards + gamma * transitions @ values
    ### END SOLUTION

# %%
check("q_from_v")

# %% [markdown]
# You can get $q$ from $v$. You can also get $v$ from $q$, since a state is worth what the policy does
# there. If it steps or leaps from stone 6 on the toss of a coin, the stone is worth the mean of the two
# action values. In general,
#
# $$
# v_\pi(s) = \sum_a \pi(a \mid s) \, q_\pi(s, a).
# $$
#
# Put your formula in for $q_\pi$, and you have the **Bellman equation**. In words: *the value of a state
# is the next reward plus the discounted value of the next state, on average.*
#
# It defines the values by themselves, which sounds circular. But we can go round the circle: start with
# zeros, and apply the equation until nothing changes. Each pass is a **sweep**. Here a policy is an
# array with one action for each stone.

# %%
def values_of(actions, world, gamma=1.0, sweeps=200):
    """Return the state values of the policy that takes `actions[s]` in state s."""
    states, values = np.arange(len(actions)), np.zeros(len(actions))
    for _ in range(sweeps):
        q_values = np.array(q_from_v(world.transitions, world.rewards, values, gamma))
        values = q_values[states, actions]
    return values

# %%
if ready("q_from_v"):
    plans = {"always step": np.zeros(10, dtype=int), "always leap": np.ones(10, dtype=int)}
    draw.sweeps(experiments.sweeps(values_of, river, plans))

# %% [markdown]
# News of the prize spreads back from the bank, one move with each sweep. After $k$ sweeps, a bar is the
# expected sum of the next $k$ rewards. The leaper's start settles at 7.14. Compare that with the mean of
# your 2000 episodes: two quite different methods should agree, to within about two standard errors.
#
# ## 7. From values to a better policy
#
# Once you know $q_\pi$, advice is easy: in each state, take the action with the highest value. That is
# the **greedy** action. If it is better to take it once, it is better to take it every time, so the
# greedy policy is at least as good as $\pi$ from every state. This is the *policy improvement theorem*.

# %% [markdown]
# ### Exercise 6 · `improved_actions` (2 points, medium, 8 minutes)
#
# `q_values` has shape `(S, A)`. `actions`, of shape `(S,)`, holds the present action in each state.
# Return a greedy action for each state, as integers of shape `(S,)`.
#
# Never change without a gain: if the present action ties for the highest value, keep it. If several
# others tie above it, take any of them.
#
# For the values `[[1, 5], [3, 3], [4, 2]]` and the actions `[0, 1, 1]`, the result is `[1, 1, 0]`.
#
# <details><summary>Hint 1</summary>
#
# For each state you need two numbers: the best value in its row, and the value of its present action.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# `values_of` shows how to pick one entry from each row. `argmax(axis=1)` finds each row's best action,
# and `np.where` chooses between two arrays.
#
# </details>

# %%
def improved_actions(q_values, actions):
    """Return a greedy action for each state, shape (S,). A tie keeps the present action."""
    ### BEGIN SOLUTION
    present = q_values[np.arange(len(actions)), actions]
    return np.where(q_values.max(axis=1) > present, q_values.argmax(axis=1), actions)
    ### END SOLUTION

# %%
check("improved_actions")

# %% [markdown]
# The new policy has new values, which may give new advice. So evaluate and improve in turn, until the
# advice is to change nothing. Then no policy is better. This is **policy iteration**, your first
# algorithm that finds a policy by itself.

# %%
def policy_iteration(world, actions, gamma=1.0, max_rounds=6):
    """Return (actions, state values) for each policy on the way."""
    history = []
    for _ in range(max_rounds):
        values = values_of(actions, world, gamma)  # evaluate
        history.append((actions, values))
        q_values = np.array(q_from_v(world.transitions, world.rewards, values, gamma))
        better = np.array(improved_actions(q_values, actions), dtype=int)  # improve
        if np.array_equal(better, actions):
            break
        actions = better
    return history

# %% [markdown]
# **Predict.** A leap is equally risky from every stone. Does the best policy leap near the start, near the
# bank, everywhere or nowhere?

# %%
if ready("q_from_v", "improved_actions"):
    always_step = np.zeros(10, dtype=int)
    history = policy_iteration(river, always_step)
    shown = {f"round {number}": policy for number, policy in enumerate(history)}

    # The control: the same risk, but a slip leaves you on the stone where you stood.
    calm = experiments.river_tables(stones=10, risk=0.25, swept_back=False)
    shown["the best policy if a slip does not sweep you back"] = policy_iteration(calm, always_step)[-1]
    draw.river_policies(shown)

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# Near the start, where a slip loses little ground. That earns 10.89, more than either simple policy. The
# last row tests this reason: when a slip loses no ground, leaping pays from every stone but the last.
#
# </details>
#
# Each stone bears its value, and no round lowers any of them. It took three evaluations, not 1024.
# But policy iteration needs the world's tables, with a row for every
# state. Nobody has those for a robot, and even CartPole has infinitely many states. The rest of this
# course improves policies from played episodes alone.

# %% [markdown]
# ### Question · One lucky leap (2 points)
#
# Under "always step", $v_\pi(6) = 16$ and $q_\pi(6, \text{leap}) = 15$. A friend leaps from stone 6, steps
# from then on, and collects 17. "So your 15 is wrong, and leaping is better." Answer both claims. Can a
# single such try ever collect exactly 15?

# %% [markdown] answer="lucky_leap"
# **Model answer.** An action value is a mean over all that may happen, and 17 is one sample. Three times in
# four the leap succeeds and collects $-1 + 18 = 17$. Otherwise it slips, and collects $-1 + 10 = 9$. So no
# single try collects 15, yet the mean of many is 15, and one try cannot refute it. Leaping wins by 1 most
# of the time and loses by 7 the rest, so on average stepping is better, by 16 to 15.

# %% [markdown] rubric
# - `expectation` (+1): q is a mean over outcomes, which one sample does not refute.
#   > Right: a value is an expectation, and a return is one sample of it.
# - `outcomes` (+0.5): A try collects 17 or 9, never 15.
#   > Right: the mean need not be a possible outcome.
# - `stepping` (+0.5): Stepping is better on average, by 16 to 15.
#   > Right: the rare large loss outweighs the frequent small gain.
# - `most_often` (0): Calls leaping better because it usually collects more.
#   > We judge by the expected return. Weigh each outcome by its size as well as its chance.

# %% [markdown]
# ## Challenge
#
# Here is a new world. The car's engine is too weak to drive straight up to the flag.

# %%
scenes.world("MountainCar-v0")

# %% [markdown]
# Write a policy by hand that gets there quickly. The entry below never arrives, and scores −200. One good
# idea gets you to −130 or better. Then watch the replay from several seeds, and look for wasted time.
# **Beat a mean return of −110**, over 100 fixed starts.

# %%
def drive(observation):
    """From (position, velocity), return 0 for left, 1 to coast, or 2 for right."""
    return 2


if ready():
    env = gym.make("MountainCar-v0")
    score = np.mean([play(env, drive, seed) for seed in range(1000, 1100)])
    scenes.replay("MountainCar-v0", experiments.watch(play, env, {"your policy": drive}, seed=1000))
    challenge(score, to_beat=-110, what="mean return")

# %% [markdown]
# ## Recap
#
# - An agent acts, and its environment answers with a reward and an observation. An episode ends when the
#   task does (`terminated`) or when time runs out (`truncated`).
# - A policy chooses the actions. Its quality $J$ is the expected return, the mean discounted sum of rewards.
# - A mean of $L$ independent returns estimates $J$, with an error that shrinks like $1 / \sqrt L$.
# - $v_\pi(s)$ is the expected return from a state, and $q_\pi(s, a)$ the same after one chosen action. The
#   Bellman equation ties each value to the next ones.
# - In an MDP, acting greedily on $q_\pi$ never makes a policy worse.
#
# Every policy here was deterministic. Notebook 1 shows worlds in which the best policy must toss a coin,
# and in which the greedy step goes wrong.
#
# ## Further reading
#
# - R. Sutton and A. Barto, *Reinforcement Learning: An Introduction*, 2nd edition, 2018. Chapter 3 has
#   returns, values and the Bellman equation, and chapter 4 has policy iteration.
# - Gymnasium's documentation, [Create a Custom Environment](https://gymnasium.farama.org/introduction/create_custom_env/).
# - P. Henderson and others, "Deep reinforcement learning that matters", AAAI 2018: what goes wrong when
#   results rest on too few runs.
