# %% [markdown] summary="A network that learns to play, and that you can play against." elective_after=6
# # 7 · Tic-tac-toe: from a naive rule to REINFORCE
#
# Here is a learning rule that anyone could invent: play a game, and if you win, make the moves you played more likely. It sounds too simple to work, and it nearly does work. What exactly is wrong with it, and how little does it take to turn it into REINFORCE?
#
# **Goals.**
#
# - Read a partial derivative as "how to make an action more likely".
# - Train a linear policy and a small neural network, learning after each game.
# - Show exactly why the rule with $\nabla\pi$ is biased, and repair it.
# - Write a network's score by backpropagation, and test it against finite differences.
# - Find out what makes a good player: the network, or the opponent that it trains on.
# - Beat, or fail to beat, your own agent.
#
# **Before you start.** This elective follows notebook 6. Notebooks 4 to 6 reached REINFORCE from the objective; here we reach it from the other end, by mending a rule of thumb. You need the chain rule, but no earlier code and no experience of neural networks.
#
# **Time.** About two and a half hours.

# %%
import gymnasium
import numpy as np

from rlutils import challenge, check, ready
from rlutils.experiments import tic_tac_toe as experiments
from rlutils.plots import scenes
from rlutils.plots import tic_tac_toe as draw

# %% [markdown]
# ## 1. The game
#
# The agent is X and moves first. The squares are numbered 0 to 8, row by row, and an action marks one of them. The opponent is part of the environment, so one step is our move and its reply. The last step pays $+1$ for a win, $0$ for a draw and $-1$ for a loss; all other steps pay 0.
#
# A board $s$ becomes $d = 27$ features $x(s)$: nine flags for the empty squares, nine for X and nine for O.

# %%
draw.encoding(moves=[0, 4, 8, 2])

# %% [markdown]
# The game is a Gymnasium environment. Its `info` says which moves are legal.

# %%
env = gymnasium.make("rlutils/TicTacToe-v0")
env.reset(seed=1)
observation, reward, terminated, truncated, info = env.step(4)  # take the centre
print(observation.reshape(3, 9))
print("legal moves:", np.flatnonzero(info["action_mask"]))

# %% [markdown]
# We use two opponents. The **random** player picks any legal move. The **minimax** player never errs: it picks at random among the moves that are best against perfect play. Only 5,478 positions can arise, so we never have to estimate how good a policy is. We push probability through the whole game and get *exact* rates.

# %%
draw.rates(experiments.reference_rates())

# %% [markdown]
# Moving first is worth a lot: even random moves win 58% of games against random replies. Nobody beats the minimax player, so a draw is the best result against it.
#
# Our first policy is linear. It has one row of weights for each square, so $\theta$ has shape $(9, 27)$ and the logits are $z = \theta\, x(s)$. A softmax turns logits into probabilities, but it must skip the squares that are taken.
#
# At $\theta = 0$ all legal moves are equally likely: learning starts from the random player.

# %% [markdown]
# ### Exercise 1 · `legal_softmax` (2 points, easy, 10 minutes)
#
# Return probabilities along the last axis, in the shape of `logits`. An illegal move is never played. Any two legal moves keep the odds that a plain softmax gives them. For the logits $(0, 5, \log 3)$, of which the second is illegal, the result is $(0.25, 0, 0.75)$.
#
# - `logits` has shape `(A,)` or `(..., A)`, and may hold integers.
# - `legal` is a boolean array of the same shape, with at least one `True` in each row.
#
# It must work for logits of ±1000, also when the largest logit belongs to an illegal move. As in every exercise, leave the arguments unchanged.
#
# <details><summary>Hint 1</summary>
#
# Which logit has the exponential 0?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Replace the illegal logits first, with `np.where`. Only then subtract each row's maximum, so that the largest *legal* exponential is 1.
#
# </details>
#
# <details><summary>Hint 3</summary>
#
# A legal move $a$ has $\pi_a = e^{z_a} / \sum_{b \text{ legal}} e^{z_b}$.
#
# </details>

# %%
def legal_softmax(logits, legal):
    """Return probabilities (..., A) that are 0 wherever `legal` is False."""
    ### BEGIN SOLUTION
    masked = np.where(legal, logits, -np.inf)
    weights = np.exp(masked - masked.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)
    ### END SOLUTION

# %%
check("legal_softmax")

# %% [markdown]
# ## 2. How to make a move more likely
#
# A partial derivative answers a practical question: *which way should I turn this one knob to make the function larger?* Take
#
# $$
# f(x, y) = x^2 + y^2 + 7 \sin y, \qquad \frac{\partial f}{\partial y} = 2y + 7 \cos y .
# $$
#
# At $(1, 3)$ the derivative is $6 + 7\cos 3 = -0.93$. It is negative, so a slightly *smaller* $y$ makes $f$ larger.

# %%
draw.tangent(lambda y: 1 + y**2 + 7 * np.sin(y), y=3, slope=6 + 7 * np.cos(3))

# %% [markdown]
# The advice is local: a long step to the right would raise $f$ far more. So we take small steps.
#
# Now let the function be $\pi_\theta(a \mid s)$ for one board and one move, and let the knobs be all the weights. The gradient collects their partial derivatives, and
#
# $$
# \theta \leftarrow \theta + \alpha\, \nabla_\theta \pi_\theta(a \mid s)
# $$
#
# makes $a$ more likely in $s$. With a minus sign it makes $a$ less likely. From here on, $\pi_a$ is short for $\pi_\theta(a \mid s)$.

# %% [markdown]
# ### Exercise 2 · `probability_gradient` (2 points, easy, 10 minutes)
#
# Derive $\nabla_\theta \pi_\theta(a \mid s)$ for the linear policy, and return it with shape `(A, d)`. It is the gradient of the probability itself, not of its logarithm.
#
# With two equally likely moves and the single feature $x = 1$, it is $+\tfrac14$ in the row of $a$ and $-\tfrac14$ in the other. The row of an illegal move is 0.
#
# - `probs` `(A,)` holds the probabilities of all moves. Some may be 0.
# - `features` `(d,)` is $x(s)$, and may hold integers.
# - `action` is the index $a$ of a legal move.
#
# <details><summary>Hint 1</summary>
#
# The weight $\theta_{bj}$ moves only the logit $z_b$. How fast? Then find $\partial \pi_a / \partial z_b$ by the quotient rule, for $b = a$ and for $b \ne a$.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Build the vector of the $A$ derivatives by the logits, then take an outer product. Its entries sum to 0, because raising all logits together changes nothing.
#
# </details>
#
# <details><summary>Hint 3</summary>
#
# $\partial \pi_a / \partial \theta_{bj} = \pi_a\, \big(\mathbb{1}[a = b] - \pi_b\big)\, x_j$.
#
# </details>

# %%
def probability_gradient(probs, features, action):
    """Return the gradient (A, d) of the probability of `action`."""
    ### BEGIN SOLUTION
    chosen = np.arange(len(probs)) == action
    return np.outer(probs[action] * (chosen - probs), features)
    ### END SOLUTION

# %%
check("probability_gradient")

# %% [markdown]
# **Predict.** On the board below, X must block in the bottom-left corner. If we make that move more likely, what happens to the other four?

# %%
if ready("legal_softmax", "probability_gradient"):
    nudged = experiments.nudge(
        legal_softmax, probability_gradient, moves=[0, 4, 8, 2], move=6, step_size=1.0
    )
    draw.nudges(nudged)

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# They all fall, by equal amounts. Probability is only ever moved, never made: what the ringed square gains, the others lose.
#
# </details>
#
# ## 3. Scale by the return
#
# A first algorithm would be: if the game went well, make all its moves more likely, and if it went badly, less likely. But where does "well" begin? We can avoid the question by letting the game's return set both the sign and the size of the step.
#
# The return is known only at the end. So we play a whole game with $\theta$ fixed, learn from it once, and throw it away. With $\nabla\pi$ as each move's direction, we call this the **naive rule**.

# %% [markdown]
# ### Exercise 3 · `game_update` (2 points, easy, 10 minutes)
#
# Return the parameters after one game. Work out the update that meets these three wishes:
#
# 1. After a game of one move that pays 1, $\theta$ moves by $\alpha$ times that move's direction.
# 2. The step is proportional to the game's discounted return $G(\tau)$, in which the first reward counts in full. So a draw changes nothing, and a loss turns the step round.
# 3. We do not know which move decided the game. So every move, early or late, gets the step that it would get if it had earned the whole return alone. These steps add up.
#
# With $\theta = 0$, the directions $(1, 3)$, the rewards $(2, 4)$, $\gamma = 0.5$ and $\alpha = 0.1$, the new $\theta$ is 1.6.
#
# - `theta` has any shape.
# - `directions` has shape `(T, *theta.shape)`. Its entry $D_t$ is the direction that makes $a_t$ more likely.
# - `rewards` has shape `(T,)`, with $T \ge 1$. Any step may pay.
# - `step_size` is $\alpha$, and $0 \le$ `gamma` $\le 1$.
#
# The arrays may hold integers.
#
# <details><summary>Hint 1</summary>
#
# Every step of the game is weighted by the same single number.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# The first reward has the weight $\gamma^0 = 1$. Sum the directions over their first axis only, and build a new array: `+=` would change the caller's `theta`.
#
# </details>
#
# <details><summary>Hint 3</summary>
#
# $\theta + \alpha\, G(\tau) \sum_t D_t$, where $G(\tau) = \sum_t \gamma^t r_t$.
#
# </details>

# %%
def game_update(theta, directions, rewards, step_size, gamma):
    """Return the parameters after learning from one game."""
    ### BEGIN SOLUTION
    game_return = np.sum(gamma ** np.arange(len(rewards)) * rewards)
    return theta + step_size * game_return * directions.sum(axis=0)
    ### END SOLUTION

# %%
check("game_update")

# %% [markdown]
# That is all we need. Here is one game, and then the whole training loop. It takes the `direction` as an argument, since we shall want to change it.

# %%
def play_game(env, logits_of, rng):
    """Return each move's (features, legal, probs, move), and the rewards."""
    features, info = env.reset()
    steps, rewards, over = [], [], False
    while not over:
        legal = info["action_mask"] == 1
        probs = np.asarray(legal_softmax(logits_of(features), legal))
        move = rng.choice(9, p=probs)
        steps.append((features, legal, probs, move))
        features, reward, over, _, info = env.step(move)
        rewards.append(reward)
    return steps, np.array(rewards)


def train_linear(direction, step_size, skill=0.0, games=1500, seed=0):
    """Return theta. The opponent's skill runs from 0 (random) to 1 (minimax)."""
    env = gymnasium.make("rlutils/TicTacToe-v0", skill=skill)
    rng = env.np_random = np.random.default_rng(seed)  # one generator for both players
    theta = np.zeros((9, 27))
    for _ in range(games):
        steps, rewards = play_game(env, theta.dot, rng)
        directions = [direction(probs, features, move) for features, _, probs, move in steps]
        theta = np.asarray(game_update(theta, np.array(directions), rewards, step_size, 1.0))
    return theta

# %% [markdown]
# We train against the random player, with $\gamma = 1$. The table is for one run of this loop, which you can edit. The curves come from a copy of it that advances eight runs side by side.
#
# **Predict.** A lost game also punishes its good moves, and a won game rewards its blunders. Will the rule learn anyway? And will what it learns help against the minimax player?

# %%
if ready("legal_softmax", "probability_gradient", "game_update"):
    theta = train_linear(probability_gradient, step_size=0.2)
    draw.rates({"naive rule": experiments.rates(experiments.policy_of(legal_softmax, theta.dot))})

    settings = experiments.Settings(step_size=0.2, games=1500, runs=8)
    naive = experiments.train_linear(legal_softmax, game_update, probability_gradient, settings)
    draw.learning({"naive rule": naive})

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# It learns. Good moves turn up in wins more often than bad ones do, so over many games the undeserved credit averages out. Yet against the minimax player the typical run still loses most games. The table's run is much luckier than that, so try the loop with other seeds.
#
# </details>
#
# Three things could be holding back the eight runs in the right panel: the rule, the linear policy, and the opponent that it trains on. We will change them one at a time.
#
# ## 4. The bias, and its repair
#
# First the rule. Learning *something* is not the same as climbing the expected return $J(\theta)$. To see the difference, shrink the game to one move: a bandit whose arm $a$ pays $r_a$, with the logits themselves as parameters. Then $J = \sum_a \pi_a r_a$, and
#
# $$
# \nabla J = \sum_a r_a\, \nabla \pi_a .
# $$
#
# The naive rule pulls one arm, and steps along $r_a \nabla \pi_a$. That looks just like a term of $\nabla J$. Is it right on average?

# %% [markdown]
# ### Exercise 4 · `expected_naive_step` (3 points, medium, 15 minutes)
#
# Derive the naive rule's exact expected step on a bandit, when the arm is drawn from the policy. Return it with shape `(A,)`: one entry for each logit $z_b$. There is no step size.
#
# For the probabilities $(\tfrac12, \tfrac12)$ and the payouts $(1, 2)$ it is $(-\tfrac18, \tfrac18)$.
#
# - `probs` `(A,)` is the softmax of the logits. Some entries may be 0.
# - `payouts` `(A,)` holds the $r_a$, which may be negative or integers.
#
# <details><summary>Hint 1</summary>
#
# How often is arm $a$'s step taken? You found $\partial \pi_a / \partial z_b$ in exercise 2. Put it into the expectation, and count the factors of $\pi_a$.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# The expectation is $\sum_a \pi_a\, r_a\, \nabla \pi_a$. Its entry $b$ is $\pi_b^2\, r_b - \pi_b \sum_a \pi_a^2\, r_a$.
#
# </details>

# %%
def expected_naive_step(probs, payouts):
    """Return the expected step (A,) of the logits under the naive rule."""
    ### BEGIN SOLUTION
    credit = probs**2 * payouts  # one factor from sampling, one from the softmax's derivative
    return credit - probs * credit.sum()
    ### END SOLUTION

# %%
check("expected_naive_step")

# %% [markdown]
# **Predict.** One arm always pays 1 and the other always pays 2. Can the naive rule come to prefer the first, even with all sampling noise taken away?

# %%
if ready("expected_naive_step"):
    draw.bandit_bias(experiments.bandit_bias(expected_naive_step, payouts=(1, 2)))

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# It can. If the worse arm has probability $p$, its logit's expected step is $p(1-p)\,\big(p \cdot 1 - (1-p) \cdot 2\big)$. That is positive once $p > 2/3$, and from there the blue paths run to the *worst* policy. A smaller step size would only make the journey longer.
#
# </details>
#
# Each term of $\nabla J$ should count once, but the naive rule takes arm $a$'s step only when it pulls that arm. So there is one $\pi_a$ too many. An arm gets credit for paying well, and also for being pulled often.
#
# The repair is to divide the extra factor out again. By the chain rule, that quotient is the gradient of a logarithm, the **score**:
#
# $$
# \begin{aligned}
# \nabla \pi_a / \pi_a &= \nabla \log \pi_a, \\
# \mathbb{E}\big[r_a \nabla \log \pi_a\big] &= \sum_a r_a\, \nabla \pi_a = \nabla J .
# \end{aligned}
# $$
#
# A rare action now gets a larger step, by just enough to make up for its rarity, and every orange path finds the better arm. The same holds for whole games, as notebook 4 proved. The repaired rule is **REINFORCE**, and the whole repair is one division:

# %%
def score(probs, features, move):
    return probability_gradient(probs, features, move) / probs[move]

# %% [markdown]
# **Predict.** Back to tic-tac-toe. We freeze a policy that the naive rule has trained for 150 games, average each rule's updates over more and more games, and measure the angle to the true gradient (from finite differences of the exact $J$). Then we add 2 to every result, which cannot change $\nabla J$. With plenty of games, is the naive rule off by 1°, by 10°, or by more? And what does the bonus do to REINFORCE's curve?

# %%
if ready("legal_softmax", "probability_gradient", "game_update"):
    frozen = train_linear(probability_gradient, step_size=0.2, games=150)
    draw.game_bias(experiments.game_bias(legal_softmax, probability_gradient, frozen))

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# By far more. With $\nabla \pi$ the angle levels off, here near 60°, and no number of games will close it. With $\nabla \log \pi$ it keeps falling as games are added. The bonus makes that take longer, but does not stop it. This is how bias differs from noise.
#
# </details>
#
# Now hand `score` to the same loop. Dividing by a probability makes every step longer, so we shorten the step size to match.
#
# **Predict.** Will the bias show in a learning curve?

# %%
if ready("legal_softmax", "probability_gradient", "game_update"):
    settings = experiments.Settings(step_size=0.08, games=1500, runs=8)
    repaired = experiments.train_linear(legal_softmax, game_update, score, settings)
    draw.learning({"naive rule": naive, "REINFORCE": repaired})

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# Hardly. REINFORCE may end a little higher, but the naive curve alone would raise no suspicion. A direction less than 90° from the gradient still leads uphill, and in this game that is enough. Remember this when you debug: **a rising curve does not show that a gradient is right.** So it was not the rule that lost to the minimax player.
#
# </details>

# %% [markdown]
# ### Bug hunt · `exploring_score` (practice, 10 minutes)
#
# A friend wants more exploration. With probability `epsilon` their player picks one of the legal moves at random, and otherwise it draws from $\pi$. The function below should return *this player's* score for `move`, so that REINFORCE climbs this player's expected return.
#
# `slope` is $\nabla \pi$ of that move, in any shape. `probs` `(A,)` is $\pi$, and `legal` `(A,)` is boolean. With `epsilon = 0` all is well. With `epsilon = 0.3`, on a board whose two free squares pay 1 and 2, $\pi$ never lets go of the worse one. Run the check and the experiment below, and then repair the function.
#
# <details><summary>Hint 1</summary>
#
# Why did we divide by $\pi_a$? What was that division meant to cancel?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Write down how often this player really makes `move`. It can get there in two ways.
#
# </details>
#
# ```python
# def exploring_score(slope, probs, legal, move, epsilon):
#     """Return the exploring player's score for `move`, in the shape of `slope`."""
#     player_slope = (1 - epsilon) * slope  # random moves do not depend on theta
#     chance = probs[move]
#     return player_slope / chance
# ```

# %%
def exploring_score(slope, probs, legal, move, epsilon):
    """Return the exploring player's score for `move`, in the shape of `slope`."""
    ### BEGIN SOLUTION
    player_slope = (1 - epsilon) * slope  # random moves do not depend on theta
    chance = (1 - epsilon) * probs[move] + epsilon / legal.sum()
    return player_slope / chance
    ### END SOLUTION

# %%
check("exploring_score")

# %%
if ready("exploring_score"):
    draw.exploring(experiments.exploring(exploring_score, epsilon=0.3))

# %% [markdown]
# <details><summary>The bug</summary>
#
# The division is there to cancel how often a move is *played*. This player makes a move with the chance $(1 - \varepsilon)\, \pi_a + \varepsilon / n$, where $n$ counts the legal moves. Dividing by $\pi_a$ alone gives too much credit to a move that $\pi$ has nearly dropped but exploration keeps playing. It is the naive rule's mistake the other way round, and it holds the worse square at 1/7.
#
# </details>
#
# ## 5. A small network
#
# The next suspect is the policy. In a linear one each mark adds its own vote, so it has no feature for "these two squares are *both* O". A layer of $H = 64$ hidden units between the board and the logits can learn such features.

# %%
scenes.network(
    [27, 64, 9],
    inputs="the board",
    layers=["features $x$", "hidden units $h$", "logits $z$"],
    outputs="one for\neach square",
)

# %% [markdown]
# Each line is a weight. A hidden unit adds up its weighted inputs, and outputs that sum if it is positive and 0 if not. This is called a ReLU.
#
# $$
# \begin{aligned}
# u &= W_1 x + b_1, \\
# h &= \max(u, 0), \\
# z &= W_2 h + b_2 .
# \end{aligned}
# $$
#
# The vectors $b_1$ and $b_2$ are the biases. Row $a$ of $W_2$ holds the weights of the output unit for square $a$, and $\theta$ is all four arrays together. Starting from $\theta = 0$ no longer works. With $h = 0$ and $W_2 = 0$, only $b_2$ has a gradient, and the network never looks at the board.
#
# We need random weights, but how large? Too small, and the signal fades from layer to layer. Too large, and it blows up. **He initialisation** picks the size that keeps it as it is. The biases start at 0.

# %% [markdown]
# ### Exercise 5 · `he_weights` (2 points, easy, 5 minutes)
#
# Return a matrix of shape `(outputs, inputs)`. Its entries are independent draws from a normal distribution with mean 0. Derive its variance, so that a unit's expected square $\mathbb E[h^2]$, *after* the ReLU, equals the mean square of the layer's inputs.
#
# With 8 inputs, the standard deviation comes out as 0.5.
#
# Take all randomness from `rng`, a NumPy `Generator`, and none from `np.random`. The order of the draws is up to you.
#
# <details><summary>Hint 1</summary>
#
# Hold the $n$ inputs fixed, and let the weights have the variance $\sigma^2$. What is the variance of their weighted sum $u$? It is symmetric about 0, so how much of $\mathbb E[u^2]$ does the ReLU keep?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# $\mathbb{E}[h^2] = \tfrac12 n \sigma^2$ times the inputs' mean square, so $\sigma^2 = 2/n$. The `scale` of `rng.normal` is a standard deviation.
#
# </details>

# %%
def he_weights(outputs, inputs, rng):
    """Return random weights (outputs, inputs) for a layer of ReLU units."""
    ### BEGIN SOLUTION
    return rng.normal(0, np.sqrt(2 / inputs), (outputs, inputs))
    ### END SOLUTION

# %%
check("he_weights")

# %% [markdown]
# **Predict.** We send boards through twelve such layers. How much could a mere factor of 2 in the variance matter?

# %%
if ready("he_weights"):
    draw.signal(experiments.signal_through_layers(he_weights))

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# By a factor of $2^{12}$, about 4,000, in either direction. Each layer doubles the mean square, or halves it. Our single hidden layer is far more forgiving.
#
# </details>
#
# REINFORCE needs one thing from the network: its score. **Backpropagation** is the chain rule, applied from the output back to the input. Write $\ell = \log \pi_\theta(a \mid s)$, and follow one path backwards.
#
# Say that raising the logit $z_b$ raises $\ell$ at the rate 0.5. Unit $k$ has the value $h_k = 3$, and feeds $z_b$ through a weight of 2. Turning that weight moves $z_b$ at the rate 3, and so $\ell$ at the rate 1.5. Turning the *unit* moves $z_b$ at the rate 2, and so $\ell$ at the rate 1. But the unit feeds the other logits too, and the rates of all paths add up. Once you know each unit's rate, go back one more layer in the same way.

# %% [markdown]
# ### Exercise 6 · `network_score` (5 points, hard, 30 minutes)
#
# Derive the gradients of $\ell = \log \pi_\theta(a \mid s)$, and return them as a tuple `(d_w1, d_b1, d_w2, d_b2)`, each in the shape of its parameter.
#
# - `w1` `(H, d)`, `b1` `(H,)`, `w2` `(A, H)` and `b2` `(A,)` are the parameters.
# - `features` `(d,)` is $x$; `legal` `(A,)` is boolean; `action` is the index of a legal move.
#
# The arrays may hold integers, and logits may reach ±1000. No $u_k$ is exactly 0 in the check. Write the softmax again here, so that this answer does not depend on exercise 1.
#
# <details><summary>Hint 1</summary>
#
# Run the network forwards first, and keep $h$ and the probabilities. Then go backwards, with one vector for each of $\partial\ell/\partial z$, $\partial\ell/\partial h$ and $\partial\ell/\partial u$.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Two of those vectors are already the gradients of the biases. Each weight matrix gets an outer product of one of them with that layer's input. Let the shapes tell you which side of $W_2$ to multiply on.
#
# </details>
#
# <details><summary>Hint 3</summary>
#
# $$
# \begin{aligned}
# \partial \ell / \partial z_b &= \mathbb{1}[a = b] - \pi_b \\
# \partial \ell / \partial h_k &= \textstyle\sum_b (W_2)_{bk}\; \partial \ell / \partial z_b \\
# \partial \ell / \partial u_k &= \mathbb{1}[u_k > 0]\; \partial \ell / \partial h_k
# \end{aligned}
# $$
#
# A weight's derivative is the derivative at its output times the value at its input. A bias is a weight whose input is 1.
#
# </details>

# %%
def network_score(w1, b1, w2, b2, features, legal, action):
    """Return the gradients of log π(action) by w1, b1, w2 and b2."""
    ### BEGIN SOLUTION
    hidden = np.maximum(w1 @ features + b1, 0)
    logits = np.where(legal, w2 @ hidden + b2, -np.inf)
    weights = np.exp(logits - logits.max())

    d_logits = -weights / weights.sum()
    d_logits[action] += 1
    d_inputs = (d_logits @ w2) * (hidden > 0)
    return np.outer(d_inputs, features), d_inputs, np.outer(d_logits, hidden), d_logits
    ### END SOLUTION

# %%
check("network_score")

# %% [markdown]
# A learning curve cannot vouch for a gradient, but finite differences can. We nudge each of the network's 2,377 parameters in turn, and see how $\log \pi$ responds. That takes 2,377 extra forward passes, where backpropagation costs about as much as two.

# %%
if ready("he_weights", "network_score"):
    compared = experiments.check_score(he_weights, network_score)
    draw.scores(compared, "yours")

# %% [markdown]
# A right score puts every dot on the diagonal. The tiny error that remains belongs to the finite differences.
#
# **Predict.** This picture also tells you *where* a fault is. Next come three faulty scores. One is the gradient of $\pi$ and not of $\log \pi$, one lets illegal moves into the softmax, and one forgets the ReLU on the way back. What will each do to the dots, and which of the panels A, B and C is it?

# %%
if ready("he_weights", "network_score"):
    draw.scores(compared, "A", "B", "C")

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# **A** forgets the ReLU. The output layer is right, so the fault lies below it; and the upright stripe at 0 is made of units that are off, yet get a gradient. **B** is $\nabla \pi$: every entry is too small by the same factor $\pi_a$. **C** lets illegal moves in. The very first derivative is wrong, so both layers are, and the rows of taken squares get a gradient that should be 0.
#
# </details>
#
# ## 6. Train it, then play it
#
# The last suspect is the opponent. Besides the random player we now have a **sparring partner**, who makes a minimax move 70% of the time and a random move otherwise. We train both policies against both opponents, with REINFORCE and 1,500 games each.
#
# **Predict.** Which change helps more against the minimax player: the network, or the sparring?

# %%
if ready("legal_softmax", "probability_gradient", "game_update", "he_weights", "network_score"):
    parts, linear, network = (legal_softmax, game_update), {}, {}
    for opponent, skill in {"trained on random": 0.0, "trained on sparring": 0.7}.items():
        settings = experiments.Settings(step_size=0.08, skill=skill)
        linear[opponent] = experiments.train_linear(*parts, score, settings)
        settings = experiments.Settings(step_size=0.02, skill=skill)
        network[opponent] = experiments.train_network(*parts, he_weights, network_score, settings)
    draw.comparison({"linear": linear, "network": network})

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# The sparring, by far. After it, both policies usually hold the minimax player to a draw. Without it, both lose most games to that player. The network has ten times the parameters, and in 1,500 games it is no better than the linear policy.
#
# A policy gradient maximises the return against the opponent *it meets*. Had we shown you only the sparring network beside section 3's linear policy, you would have credited the network.
#
# </details>
#
# A network is worth having when good features are hard to write down, and the way to train one hardly differs. Here is its loop: only the first weights, the logits and the score are new.

# %%
def train_network(step_size=0.02, skill=0.7, games=3000, hidden=64, seed=0):
    """Return the trained network, as a function from features to logits."""
    env = gymnasium.make("rlutils/TicTacToe-v0", skill=skill)
    rng = env.np_random = np.random.default_rng(seed)
    first, second = np.asarray(he_weights(hidden, 27, rng)), np.asarray(he_weights(9, hidden, rng))
    theta = [first, np.zeros(hidden), second, np.zeros(9)]

    def logits_of(features):
        w1, b1, w2, b2 = theta
        return w2 @ np.maximum(w1 @ features + b1, 0) + b2

    for _ in range(games):
        steps, rewards = play_game(env, logits_of, rng)
        scores = [network_score(*theta, features, legal, move) for features, legal, _, move in steps]
        for i in range(4):
            directions = np.array([each[i] for each in scores])
            theta[i] = np.asarray(game_update(theta[i], directions, rewards, step_size, 1.0))
    return logits_of

# %% [markdown]
# First watch one of the sparring networks above make up its mind. The boards come from a game that it plays against the minimax player once it is trained.

# %%
if ready("legal_softmax", "probability_gradient", "game_update", "he_weights", "network_score"):
    draw.growing_up(network["trained on sparring"])

# %% [markdown]
# Now it is your turn. You are O, against a network fresh from the loop above. (Without a running kernel, you see one of its games against the minimax player, with its move probabilities.) Perfect play will probably get you a draw. Try a *bad* first reply too: you may reach positions that it has hardly seen.

# %%
if ready("legal_softmax", "game_update", "he_weights", "network_score"):
    agent = experiments.policy_of(legal_softmax, train_network())
    draw.rates({"your opponent": experiments.rates(agent)})
    draw.play(agent)

# %% [markdown]
# ## 7. Discounting: circle, or go to the end?
#
# A game of tic-tac-toe always ends, so $\gamma = 1$ was safe. If an episode can last for ever, $\gamma < 1$ keeps the return finite, and it also decides what the agent wants.
#
# Suppose the agent can circle for ever, earning 1 a step, or walk down a corridor that pays 1, 1, 1 and then 1000, and ends.

# %%
draw.two_plans(prize=1000)

# %% [markdown]
# With $\gamma = 0.5$,
#
# $$
# \begin{aligned}
# G_{\text{circle}} &= 1 + \gamma + \gamma^2 + \dots = \frac{1}{1 - \gamma} = 2, \\
# G_{\text{end}} &= 1 + \gamma + \gamma^2 + 1000\, \gamma^3 = 126.75 .
# \end{aligned}
# $$
#
# Both are a few opening rewards followed by a loop that repeats for ever. After an episode's end, the loop is a single 0.

# %% [markdown]
# ### Exercise 7 · `looping_return` (2 points, medium, 10 minutes)
#
# Return the number $\sum_{t=0}^{\infty} \gamma^t r_t$, where the rewards are those of `opening`, once, followed by those of `loop`, again and again.
#
# - `opening` has shape `(m,)` and may be empty. `loop` has shape `(k,)`, with $k \ge 1$. Both may hold integers.
# - $0 \le$ `gamma` $< 1$. It may be as large as 0.9999999, so use a closed form and not a long sum.
#
# <details><summary>Hint 1</summary>
#
# Each lap is worth the same as the one before, times a constant. How many steps later does it start?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Find the discounted value of one lap, and sum the geometric series of laps. The first lap starts at step $m$, so discount the whole series accordingly.
#
# </details>
#
# <details><summary>Hint 3</summary>
#
# With $G_{\text{opening}}$ and $G_{\text{lap}}$ each discounted from its own start, the sum is $G_{\text{opening}} + \gamma^m\, G_{\text{lap}} / (1 - \gamma^k)$.
#
# </details>

# %%
def looping_return(opening, loop, gamma):
    """Return the discounted sum of `opening`, then `loop` repeated for ever."""
    ### BEGIN SOLUTION
    start = np.sum(gamma ** np.arange(len(opening)) * opening)
    lap = np.sum(gamma ** np.arange(len(loop)) * loop)
    return start + gamma ** len(opening) * lap / (1 - gamma ** len(loop))
    ### END SOLUTION

# %%
check("looping_return")

# %% [markdown]
# **Predict.** Which agent circles: a very short-sighted one, or a very far-sighted one? Guess the $\gamma$ at which the plans tie, then move the slider.

# %%
if ready("looping_return"):
    draw.plans(experiments.circle_or_end(looping_return, prize=1000))

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# The far-sighted one circles. The plans agree for three steps, after which the choice is between 1000 at once and 1 for ever, which is worth $1/(1-\gamma)$. They tie at $\gamma = 0.999$.
#
# </details>
#
# So $\gamma$ is part of the problem and not merely a setting of the algorithm: changing it can change the best policy.

# %% [markdown]
# ### Question · A participation prize (2 points)
#
# A friend finds negative rewards discouraging, and pays 3 for a win, 2 for a draw and 1 for a loss, as in section 4. Now every game makes its moves more likely, even a lost one. What does this do to the *expected* update of REINFORCE, and to that of the naive rule? Derive the extra term of each on a bandit, say which way it pushes, and say what it costs REINFORCE in practice.

# %% [markdown] answer="participation_prize"
# **Model answer.** Every return has grown by $c = 2$. REINFORCE's expected update gains $c \sum_a \pi_a \nabla \log \pi_a = c\, \nabla \sum_a \pi_a = c\, \nabla 1 = 0$, so it is unchanged: all sampled moves are pushed up, but good ones more, and probability is only moved. The naive rule gains $c \sum_a \pi_a \nabla \pi_a = \tfrac{c}{2} \nabla \sum_a \pi_a^2$. That vanishes for the uniform policy but not in general: it pushes towards whichever moves are already likely, good or bad, so the rule can lock in an early habit.
#
# REINFORCE pays in variance. The extra term is 0 on average but not in any one game, so it needs more games or a smaller step size, as the right-hand panel of the angle figure shows. Subtracting a baseline (notebook 5) removes this cost.

# %% [markdown] rubric
# - `reinforce` (+0.5): REINFORCE's extra term is c∇Σπ = 0.
#   > Right: REINFORCE's expected update is unchanged.
# - `naive` (+0.5): The naive rule gains cΣπ∇π, which is not 0.
#   > Your extra term for the naive rule is right.
# - `direction` (+0.5): That term favours whatever is already likely.
#   > Right: it strengthens the current habit, good or bad.
# - `variance` (+0.5): REINFORCE pays in variance.
#   > Right: REINFORCE pays in variance.
# - `both_change` (0): Says that REINFORCE now learns to lose, since every move is reinforced.
#   > Probabilities sum to 1, so they cannot all rise. Take the expectation of the extra term.
# - `neither_changes` (0): Says that a shift of the rewards changes neither rule.
#   > Without the logarithm, each action's term keeps its weight $\pi_a$. Does the sum still vanish?

# %% [markdown]
# ## Challenge
#
# You have a linear policy and only **500 games**. The score is P(win) − P(loss), averaged over the random and the minimax player and over 16 runs on fixed seeds. Perfect play would score almost 0.5. Get it above **0.33**.
#
# Change the step size, the opponent, the direction or the update. Tuning alone will hardly do. Does a game teach you only about the boards that were in it?

# %%
if ready("legal_softmax", "probability_gradient", "game_update"):

    def my_update(theta, directions, rewards, step_size, gamma):
        # directions has shape (T, 9, 27). As (T, 9, 3, 9), both 9s run over the squares.
        return game_update(theta, directions, rewards, step_size, gamma)

    result = experiments.challenge_score(legal_softmax, my_update, score, step_size=0.08, skill=0.7)
    challenge(result, to_beat=0.33, what="mean result")

# %% [markdown]
# ## Recap
#
# - $\nabla_\theta \pi_\theta(a \mid s)$ says how to make a move more likely, and the return says by how much.
# - That rule has one factor of $\pi$ too many, so it favours moves that are already likely. On a bandit paying 1 and 2, it prefers the worse arm once that arm's probability passes 2/3.
# - Dividing by $\pi$ gives the score $\nabla_\theta \log \pi_\theta$, and the rule becomes REINFORCE.
# - A linear policy can start at 0, but a network needs random weights. Its score comes from backpropagation; test it with finite differences, not with a learning curve.
# - An agent learns to beat the opponent that it meets. Here a better opponent mattered far more than a larger policy.
# - The discount $\gamma$ decides what an agent wants.
#
# ## Further reading
#
# - Sutton and Barto, *Reinforcement Learning: An Introduction*, 2nd edition (2018). Section 1.5 learns tic-tac-toe with a value function; section 13.3 derives REINFORCE.
# - Williams, "Simple statistical gradient-following algorithms for connectionist reinforcement learning", *Machine Learning* 8 (1992).
# - He, Zhang, Ren and Sun, "Delving deep into rectifiers" (2015), arXiv 1502.01852.

# %% [markdown]
# <details><summary>If you have the slides</summary>
#
# This notebook follows the whiteboard lecture. That lecture stops at $\partial \pi$ and notes that it is biased; $\partial \ln \pi$ is the right form. For section 2's derivative it has $-9.3$ in place of $-0.93$: the decimal point has slipped.
#
# </details>
