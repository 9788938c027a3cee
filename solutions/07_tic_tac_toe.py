# %% [markdown]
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
# - Beat, or fail to beat, your own agent.
#
# **Before you start.** You need NumPy, the chain rule and expectations. The notebook stands alone; notebooks 4 to 6 reach the same algorithm from the other end, starting with the objective.
#
# **Time.** About 2 hours.

# %%
import gymnasium
import numpy as np

from rlutils import check, ready
from rlutils.experiments import tic_tac_toe as experiments
from rlutils.plots import tic_tac_toe as draw

# %% [markdown]
# ## 1. The game
#
# The agent is X and moves first. The squares are numbered 0 to 8, row by row, and an action marks one of them. The opponent is part of the environment, so one step is our move and its reply. The last step pays $+1$ for a win, $0$ for a draw and $-1$ for a loss; all other steps pay 0.
#
# A board $s$ becomes $d = 27$ features $x(s)$: nine flags for the empty squares, nine for X and nine for O.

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
# Our first policy is linear. It has one row of weights for each square, so $\theta$ has shape $(9, 27)$ and the logits are $z = \theta\, x(s)$. A softmax turns logits into probabilities, but it must skip the squares that are taken. With $\mathcal{A}(s)$ the legal moves,
#
# $$
# \pi_\theta(a \mid s) = \frac{e^{z_a}}{\sum_{b \in \mathcal{A}(s)} e^{z_b}} \quad \text{for } a \in \mathcal{A}(s), \qquad \text{and } 0 \text{ otherwise.}
# $$
#
# At $\theta = 0$ all legal moves are equally likely: learning starts from the random player.

# %% [markdown]
# ### Exercise 1 · `legal_softmax` (2 points, easy, 10 minutes)
#
# Return the probabilities above along the last axis, in the shape of `logits`.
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
# At $(1, 3)$ the derivative is $6 + 7\cos 3 = -0.93$. It is negative, so a slightly *smaller* $y$ makes $f$ larger. (The whiteboard lecture has $-9.3$ here: the decimal point has slipped.)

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
# makes $a$ more likely in $s$. With a minus sign it makes $a$ less likely.
#
# The quotient rule gives the softmax's derivative $\partial \pi_a / \partial z_b = \pi_a\, (\mathbb{1}[a = b] - \pi_b)$, where $\pi_a$ is short for $\pi_\theta(a \mid s)$. The weight $\theta_{bj}$ moves only the logit $z_b$, at the rate $x_j$. So
#
# $$
# \frac{\partial \pi_a}{\partial \theta_{bj}} = \pi_a\, \big(\mathbb{1}[a = b] - \pi_b\big)\, x_j .
# $$
#
# With two equally likely moves and $x_j = 1$, that is $+\tfrac14$ in the row of $a$ and $-\tfrac14$ in the other. The row of an illegal move is 0, since its $\pi_b$ is.

# %% [markdown]
# ### Exercise 2 · `probability_gradient` (2 points, easy, 10 minutes)
#
# Return $\nabla_\theta \pi_\theta(a \mid s)$ for the linear policy, with shape `(A, d)`.
#
# - `probs` `(A,)` holds the probabilities of all moves. Some may be 0.
# - `features` `(d,)` is $x(s)$, and may hold integers.
# - `action` is the index $a$ of a legal move.
#
# <details><summary>Hint 1</summary>
#
# The formula is a factor that depends on $b$ times a factor that depends on $j$.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Build the vector of the $A$ derivatives by the logits, then take an outer product. Its entries sum to 0, because raising all logits together changes nothing.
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
# Probability is only ever moved, never made: what the ringed square gains, the others lose.
#
# ## 3. Scale by the return
#
# A first algorithm would be: if the game's return $G(\tau) = \sum_t \gamma^t r_t$ is large, make all its moves more likely, and if it is small, less likely. But where does "large" begin? We can avoid the question by *multiplying* the step by the return:
#
# $$
# \theta \leftarrow \theta + \alpha\, G(\tau) \sum_{t=0}^{T-1} \nabla_\theta \pi_\theta(a_t \mid s_t) .
# $$
#
# One formula now covers a win (more likely), a loss (less likely) and a draw (no change). The return is known only at the end, so we play a whole game with $\theta$ fixed, learn from it once, and throw it away. We call this the **naive rule**.

# %% [markdown]
# ### Exercise 3 · `game_update` (2 points, easy, 10 minutes)
#
# Return the new parameters $\theta + \alpha\, G(\tau) \sum_t D_t$, where $G(\tau) = \sum_{t=0}^{T-1} \gamma^t r_t$.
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
# **Predict.** We train from $\theta = 0$ against the random player, with $\gamma = 1$. A lost game also punishes its good moves, and a won game rewards its blunders. Will the rule learn anyway? And will what it learns help against the minimax player?

# %%
if ready("legal_softmax", "probability_gradient", "game_update"):
    naive = experiments.train_linear(legal_softmax, probability_gradient, game_update, step_size=0.1)
    draw.learning({"naive rule": naive})

# %% [markdown]
# It learns. Good moves turn up in wins more often than bad ones do, so over many games the undeserved credit averages out. Yet against the minimax player it still loses most games. It has learnt to race for three in a row, which works against an opponent who seldom blocks.
#
# ## 4. The bias, and its repair
#
# Learning *something* is not the same as climbing the expected return $J(\theta)$. To see the difference, shrink the game to one move: a bandit whose arm $a$ pays $r_a$, with the logits themselves as parameters. Then $J = \sum_a \pi_a r_a$, and
#
# $$
# \nabla J = \sum_a r_a\, \nabla \pi_a .
# $$
#
# The naive rule steps along $r_a \nabla \pi_a$, but only when it happens to pull arm $a$. Its expected step is therefore
#
# $$
# \mathbb{E}\big[r_a \nabla \pi_a\big] = \sum_a \pi_a\, r_a\, \nabla \pi_a .
# $$
#
# There is one $\pi_a$ too many. An arm gets credit for paying well, and also for being pulled often.

# %% [markdown]
# ### Exercise 4 · `expected_naive_step` (3 points, medium, 15 minutes)
#
# Return the naive rule's exact expected step on a bandit, $\sum_a \pi_a\, r_a\, \nabla_z \pi_a$, with shape `(A,)`: one entry for each logit $z_b$. There is no step size.
#
# - `probs` `(A,)` is the softmax of the logits. Some entries may be 0.
# - `payouts` `(A,)` holds the $r_a$, which may be negative or integers.
#
# <details><summary>Hint 1</summary>
#
# Section 2 gives $\partial \pi_a / \partial z_b$. Put it into the sum, and count the factors of $\pi_a$.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# The indicator picks one term out of the sum; the rest is $\pi_b$ times a number that is the same for every $b$. For probabilities $(\tfrac12, \tfrac12)$ and payouts $(1, 2)$ you should get $(-\tfrac18, \tfrac18)$.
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
# It can. If the worse arm has probability $p$, its logit's expected step is $p(1-p)\,\big(p \cdot 1 - (1-p) \cdot 2\big)$. That is positive once $p > 2/3$, and from there the blue paths run to the *worst* policy. A smaller step size would only make the journey longer.
#
# The repair is to divide the extra factor out again. By the chain rule, that quotient is the gradient of a logarithm, the **score**:
#
# $$
# \frac{\nabla \pi_a}{\pi_a} = \nabla \log \pi_a, \qquad \mathbb{E}\big[r_a \nabla \log \pi_a\big] = \sum_a r_a\, \nabla \pi_a = \nabla J .
# $$
#
# A rare action now gets a larger step, by just enough to make up for its rarity, and every orange path finds the better arm. The same holds for whole games (notebook 4 proves it), and the repaired rule is **REINFORCE**:
#
# $$
# \theta \leftarrow \theta + \alpha\, G(\tau) \sum_{t=0}^{T-1} \nabla_\theta \log \pi_\theta(a_t \mid s_t) .
# $$
#
# The whiteboard lecture stops at $\partial \pi$ and notes that it is biased; $\partial \ln \pi$ is the right form.
#
# **Predict.** Back to tic-tac-toe. We freeze a policy that the naive rule has trained, average each rule's updates over more and more games, and measure the angle to the true gradient (from finite differences of the exact $J$). Then we add 2 to every result, which cannot change $\nabla J$. Which of the four curves head for 0°?

# %%
if ready("legal_softmax", "probability_gradient", "game_update"):
    draw.game_bias(experiments.game_bias(legal_softmax, probability_gradient, naive.thetas[0]))

# %% [markdown]
# This is how noise differs from bias. With $\nabla \log \pi$ the angle keeps falling as games are added. The bonus makes it noisier, but no less right. With $\nabla \pi$ the angle levels off, and no number of games will close it. Where it levels off even depends on the bonus, which says nothing about how to play.
#
# Does the bias show in a learning curve? Scores are larger than $\nabla\pi$, so the repaired rule gets a smaller step size.

# %%
if ready("legal_softmax", "probability_gradient", "game_update"):
    repaired = experiments.train_linear(
        legal_softmax, probability_gradient, game_update, step_size=0.04, repaired=True
    )
    draw.learning({"naive rule": naive, "REINFORCE": repaired})

# %% [markdown]
# Hardly. A direction less than 90° from the gradient still leads uphill, and in this game that is enough. Remember this when you debug: **a rising curve does not show that a gradient is right.** Both rules also share a limit: in a linear policy each mark adds its own vote, so it has no feature for "these two squares are *both* O".
#
# ## 5. A small network
#
# So we put a layer of $H = 64$ ReLU units between the board and the logits:
#
# $$
# u = W_1 x + b_1, \qquad h = \max(u, 0), \qquad z = W_2 h + b_2 .
# $$
#
# The vectors $b_1$ and $b_2$ are the biases. Row $a$ of $W_2$ holds the weights of the output unit for square $a$, and $\theta$ is all four arrays together. Starting from $\theta = 0$ no longer works. With $h = 0$ and $W_2 = 0$, only $b_2$ has a gradient, and the network never looks at the board.
#
# We need random weights, but how large? A unit that adds up $n$ inputs with independent zero-mean weights of variance $\sigma^2$ has $\mathbb{E}[u^2] = n \sigma^2\, \overline{x^2}$, where $\overline{x^2}$ is the inputs' mean square. The ReLU zeroes half of a symmetric distribution, so $\mathbb{E}[h^2] = \tfrac12 n \sigma^2\, \overline{x^2}$. The signal keeps its size if $\sigma^2 = 2/n$. This is **He initialisation**; the biases start at 0.

# %% [markdown]
# ### Exercise 5 · `he_weights` (2 points, easy, 5 minutes)
#
# Return a matrix of shape `(outputs, inputs)`. Its entries are independent draws from a normal distribution with mean 0 and **variance** 2 / `inputs`.
#
# Take all randomness from `rng`, a NumPy `Generator`, and none from `np.random`. The order of the draws is up to you.
#
# <details><summary>Hint 1</summary>
#
# For our first layer, with 27 inputs, a typical weight has a size of about 0.27.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# The `scale` of `rng.normal` is a standard deviation.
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
# By a factor of $2^{12}$, about 4,000, in either direction. Our single hidden layer is more forgiving, but the scale still matters: huge logits would make the first policy almost deterministic, and it would try too few moves to learn.
#
# REINFORCE needs one thing from the network: its score. **Backpropagation** is the chain rule, applied from the output back to the input. Write $\ell = \log \pi_\theta(a \mid s)$. Dividing section 2's derivative by $\pi_a$ gives the start, and each further line goes back through one operation:
#
# $$
# \begin{aligned}
# \frac{\partial \ell}{\partial z_b} &= \mathbb{1}[a = b] - \pi_b && \text{the softmax over legal moves} \\
# \frac{\partial \ell}{\partial h_k} &= \sum_b \frac{\partial \ell}{\partial z_b}\, (W_2)_{bk} && \text{unit } k \text{ feeds every logit} \\
# \frac{\partial \ell}{\partial u_k} &= \frac{\partial \ell}{\partial h_k}\, \mathbb{1}[u_k > 0] && \text{a unit that is off passes nothing back}
# \end{aligned}
# $$
#
# The parameters follow as in the linear policy. A weight's derivative is the derivative at its output times the value at its input, and a bias is a weight whose input is 1. For example, if $\partial \ell / \partial z_b = 0.5$ and $h_k = 3$, then $\partial \ell / \partial (W_2)_{bk} = 1.5$.

# %% [markdown]
# ### Exercise 6 · `network_score` (5 points, hard, 30 minutes)
#
# Return the gradients of $\log \pi_\theta(a \mid s)$ as a tuple `(d_w1, d_b1, d_w2, d_b2)`, each in the shape of its parameter.
#
# - `w1` `(H, d)`, `b1` `(H,)`, `w2` `(A, H)` and `b2` `(A,)` are the parameters.
# - `features` `(d,)` is $x$; `legal` `(A,)` is boolean; `action` is the index of a legal move.
#
# The arrays may hold integers, and logits may reach ±1000. No $u_k$ is exactly 0 in the check. Write the softmax again here, so that this answer does not depend on exercise 1.
#
# <details><summary>Hint 1</summary>
#
# Run the network forwards first, and keep $h$ and the probabilities. Then make one vector for each of the three lines above.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Two of those vectors are already the gradients of the biases. Each weight matrix gets an outer product of one of them with that layer's input. Let the shapes tell you which side of $W_2$ to multiply on.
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
# **Bug hunt.** Here are three faulty scores. One is the gradient of $\pi$ and not of $\log \pi$, one lets illegal moves into the softmax, and one forgets the ReLU on the way back. Which is which?

# %%
if ready("he_weights", "network_score"):
    draw.scores(compared, "A", "B", "C")

# %% [markdown]
# <details><summary>Answer</summary>
#
# **A** forgets the ReLU. The output layer is right, so the fault lies below it; and the upright stripe at 0 is made of units that are off, yet get a gradient. **B** is $\nabla \pi$: every entry is too small by the same factor $\pi_a$. **C** lets illegal moves in. The very first derivative is wrong, so both layers are, and the rows of taken squares get a gradient that should be 0.
#
# </details>
#
# ## 6. Train it, then play it
#
# Your four functions now make a complete deep RL agent. We train it against the random player and, separately, against a sparring partner who makes a minimax move 70% of the time and a random move otherwise.
#
# **Predict.** Which of the two will do better against the random player? And against the minimax player?

# %%
if ready("legal_softmax", "he_weights", "network_score", "game_update"):
    parts = legal_softmax, he_weights, network_score, game_update
    agents = {
        "trained on random": experiments.train_network(*parts, skill=0.0),
        "trained on sparring": experiments.train_network(*parts, skill=0.7),
    }
    draw.learning(agents)
    draw.final_rates(agents)

# %% [markdown]
# The table gives exact rates, averaged over the five runs. Against the random player there is little to choose between them: both win most games, though after so short a training only about as many as the linear policy did. The minimax player tells them apart. Agents that have sparred typically hold it to a draw, while those that have only met random moves lose much of the time. A policy gradient maximises the return against the opponent *it meets*, and spends little on positions that this opponent seldom reaches or punishes.
#
# Now it is your turn. You are O, against the sparring run that does best against the minimax player. (Without a running kernel, you see one of its games against that player, with its move probabilities.) Perfect play will probably get you a draw. Try a *bad* first reply too: you may reach positions that it has hardly seen.

# %%
if ready("legal_softmax", "he_weights", "network_score", "game_update"):
    sparring = agents["trained on sparring"]
    best = sparring.rates[:, -1, 1, 2].argmin()  # the last checkpoint, against minimax, losses
    draw.rates({"your opponent": sparring.rates[best, -1]})
    draw.play(sparring.policies[best])

# %% [markdown]
# ## 7. Discounting: circle, or go to the end?
#
# A game of tic-tac-toe always ends, so $\gamma = 1$ was safe. If an episode can last for ever, $\gamma < 1$ keeps the return finite, and it also decides what the agent wants.
#
# Suppose the agent can circle for ever, earning 1 a step, or walk down a corridor that pays 1, 1, 1 and then 1000, and ends. With $\gamma = 0.5$,
#
# $$
# G_{\text{circle}} = 1 + \gamma + \gamma^2 + \dots = \frac{1}{1 - \gamma} = 2, \qquad G_{\text{end}} = 1 + \gamma + \gamma^2 + 1000\, \gamma^3 = 126.75 .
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
# The far-sighted one circles. The plans agree for three steps, after which the choice is between 1000 at once and 1 for ever, which is worth $1/(1-\gamma)$. They tie at $\gamma = 0.999$. So $\gamma$ is part of the problem and not merely a setting of the algorithm: changing it can change the best policy.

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
# ## Recap
#
# - $\nabla_\theta \pi_\theta(a \mid s)$ says how to make a move more likely, and the return says by how much.
# - That rule counts likely moves twice. On a bandit paying 1 and 2, it prefers the worse arm once that arm's probability passes 2/3.
# - Dividing by $\pi$ gives the score $\nabla_\theta \log \pi_\theta$, and the rule becomes REINFORCE.
# - A linear policy can start at 0, but a network needs random weights. Its score comes from backpropagation; test it with finite differences, not with a learning curve.
# - An agent learns to beat the opponent that it meets, and to want what $\gamma$ makes valuable.
#
# ## Further reading
#
# - Sutton and Barto, *Reinforcement Learning: An Introduction*, 2nd edition (2018). Section 1.5 learns tic-tac-toe with a value function; section 13.3 derives REINFORCE.
# - Williams, "Simple statistical gradient-following algorithms for connectionist reinforcement learning", *Machine Learning* 8 (1992).
# - He, Zhang, Ren and Sun, "Delving deep into rectifiers" (2015), arXiv 1502.01852.
