# %% [markdown]
# # 3 · Augmented random search
#
# Shake a policy's parameters at random, see which shakes helped, and move that way. It sounds too
# naive to control a robot. Yet in 2018 Mania, Guy and Recht showed that this recipe, with three
# small repairs and a *linear* policy, competes with deep reinforcement learning on the standard
# locomotion benchmarks. What do the repairs do, and where is the catch?
#
# **Goals.**
#
# - Write basic random search (BRS), then the three augmentations that make it ARS.
# - Measure what each one buys, and judge a method on 100 seeds rather than on one.
# - See where ARS is weak.
# - Teach a simulated robot to swim, with your own code.
#
# **Before you start.** You need NumPy, means and variances. Notebook 2 introduces finite
# differences, but we repeat what we use.
#
# **Time.** About two hours.

# %%
import numpy as np

from rlutils import check, plots, ready
from rlutils.ars import Method, sweep
from rlutils.experiments import ars as experiments
from rlutils.plots import ars as draw
from rlutils.plots.robots import animate_policy

# %% [markdown]
# ## 1. Basic random search
#
# Our policy is a matrix $\theta$ of shape $(A, d)$. In a state $s$ with $d$ coordinates it
# computes the $A$ numbers $\theta s$. With continuous actions, they are the action; with discrete
# ones, the largest wins. The policy never acts at random: all exploration happens in its parameters.
#
# We want to climb $J(\theta)$, the expected return, and all we can do is play episodes. Draw a
# direction $\delta$, shaped like $\theta$, with independent standard normal entries. Play one
# episode with $\theta + \nu\delta$ and one with $\theta - \nu\delta$, and call their returns $R^+$
# and $R^-$. For a small $\nu$, Taylor's theorem gives
#
# $$
# \mathbb{E}[R^+ - R^- \mid \delta] = J(\theta + \nu\delta) - J(\theta - \nu\delta) \approx 2\nu \, \delta \cdot \nabla J(\theta).
# $$
#
# That is the slope along one direction. Multiply by $\delta$ and average over directions. Entry
# $i$ holds $\sum_j \mathbb{E}[\delta_i \delta_j] \, \partial_j J$, and only the term with $j = i$
# survives:
#
# $$
# \mathbb{E}\big[(R^+ - R^-)\,\delta\big] \approx 2\nu \, \nabla J(\theta).
# $$
#
# Try it on $J(\theta) = 3\theta_1 - \theta_2^2$ at $\theta = (0, 1)$, where the gradient is $(3, -2)$.

# %%
def hill(points):
    return 3 * points[:, 0] - points[:, 1] ** 2


shakes = np.random.default_rng(0).standard_normal((10_000, 2))
slopes = (hill([0, 1] + 0.1 * shakes) - hill([0, 1] - 0.1 * shakes)) / (2 * 0.1)
plots.table(
    ["directions", "estimate of 3", "estimate of −2"],
    [[n, *slopes[:n] @ shakes[:n] / n] for n in (1, 10, 100, 10_000)],
    digits=2,
)

# %% [markdown]
# One direction gives a poor estimate, but it costs two episodes however many parameters there
# are. For any $\nu$, the estimate is unbiased for the gradient of the *smoothed* objective
# $\mathbb{E}_\delta[J(\theta + \nu\delta)]$, which has a slope even where $J$ has steps. BRS averages
# $N$ directions, and folds the constant $2\nu$ into its step size.

# %% [markdown]
# ### Exercise 1 · `brs_update` (2 points, easy, 5 minutes)
#
# $$
# \theta' = \theta + \frac{\alpha}{N} \sum_{k=1}^{N} (R_k^+ - R_k^-)\,\delta_k
# $$
#
# `theta` has any shape, `deltas` has shape `(N, *theta.shape)`, and `returns_plus` and
# `returns_minus` have shape `(N,)`. Return $\theta'$. Here and in every exercise, the arrays may
# hold integers, and you must not change them.
#
# <details><summary>Hint 1</summary>
#
# Each direction is weighted by one number. A loop over the directions is fine.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# `np.tensordot` with `axes=1` sums over the last axis of one array and the first of another,
# whatever axes remain.
#
# </details>

# %%
def brs_update(theta, deltas, returns_plus, returns_minus, step_size):
    """Return the new theta after one step of basic random search."""
    ### BEGIN SOLUTION
    step = np.tensordot(returns_plus - returns_minus, deltas, axes=1) / len(deltas)
    return theta + step_size * step
    ### END SOLUTION

# %%
check("brs_update")

# %% [markdown]
# In CartPole, a cart is pushed left or right to keep a pole up, and earns 1 a step for at most 500
# steps. `sweep` trains one run for each seed, from $\theta = 0$. It draws the directions, plays the
# episodes and calls your update. The curve shows the unperturbed policy, tested on fresh episodes.

# %%
if ready("brs_update"):
    basic = Method("CartPole-v1", brs_update, step_size=3e-4, noise=0.03, directions=8)
    draw.learning({"BRS": sweep(basic, seeds=range(50), iterations=12)}, "CartPole")

# %% [markdown]
# Eight numbers and about a hundred episodes balance the pole. But where did a step size of 0.0003
# come from?
#
# ## 2. Two repairs to the update
#
# **Divide by the spread.** The BRS step is proportional to differences between returns. Those
# depend on the units of the reward, and they change as the policy improves: on CartPole they are
# a few points while every policy fails, and hundreds once some succeed. ARS divides by $\sigma_R$,
# the standard deviation of the returns that it uses. The units cancel, and $\alpha$ sets the
# typical length of a step, early and late. This is version **V1**.
#
# **Keep the best directions.** A direction whose two sides both did badly says only which failure
# was milder. Version **V1-t** ranks the directions by $\max(R_k^+, R_k^-)$ and keeps the top $b$.
#
# | direction | $R^+$ | $R^-$ | better side | kept if $b = 2$ |
# |---|---|---|---|---|
# | 1 | 0 | 10 | 10 | yes |
# | 2 | 8 | 6 | 8 | yes |
# | 3 | 7 | 4 | 7 | no |
#
# Direction 1 holds the worst episode of all, and ranks first: $-\delta_1$ is a fine way to go. The
# kept returns 0, 10, 8 and 6 have mean 6 and $\sigma_R = \sqrt{14}$, so the step is
# $\alpha\,(-10\,\delta_1 + 2\,\delta_2) / (2\sqrt{14})$.

# %% [markdown]
# ### Exercise 2 · `ars_update` (4 points, medium, 15 minutes)
#
# $$
# \theta' = \theta + \frac{\alpha}{b\,\sigma_R} \sum_{k \text{ kept}} (R_k^+ - R_k^-)\,\delta_k
# $$
#
# The arguments are those of `brs_update`, and `top_b` is $b$, from 1 to $N$. Return $\theta'$.
#
# - Keep the $b$ directions with the largest $\max(R_k^+, R_k^-)$. Break ties as you like.
# - $\sigma_R$ is the population standard deviation (`ddof=0`) of the $2b$ **kept** returns. It may be as small as $10^{-4}$.
# - If $\sigma_R = 0$, return $\theta$ unchanged. This happens whenever all the best episodes reach CartPole's 500.
#
# The lecture slides print this update with a minus sign after $\theta$. We maximise, so it is a plus.
#
# <details><summary>Hint 1</summary>
#
# Select first, and work out everything else from what is left. Test yourself on the table above.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# `np.maximum` compares two arrays entry by entry. `np.argsort` gives indices, smallest first, and
# the same indices can select from all three arrays.
#
# </details>

# %%
def ars_update(theta, deltas, returns_plus, returns_minus, step_size, top_b):
    """Return the new theta after one step of ARS on the top_b best directions."""
    ### BEGIN SOLUTION
    kept = np.argsort(np.maximum(returns_plus, returns_minus))[-top_b:]
    plus, minus = returns_plus[kept], returns_minus[kept]
    spread = np.std([plus, minus])
    if spread == 0:  # Every kept difference is 0 too: there is nothing to learn.
        return theta
    step = np.tensordot(plus - minus, deltas[kept], axes=1) / (top_b * spread)
    return theta + step_size * step
    ### END SOLUTION

# %%
check("ars_update")

# %% [markdown]
# **Predict.** We multiply every reward by a constant before the update sees it, and change nothing
# else. What happens to BRS if the constant is 100? And to V1? Then move the slider.

# %%
if ready("brs_update", "ars_update"):
    draw.reward_scales(experiments.reward_scales(brs_update, ars_update), start=100)

# %% [markdown]
# At scale 1 the two are about equal, because BRS has been tuned for it. At 100, its steps are so
# long that later perturbations hardly change the policy, and many runs are stranded. At small
# scales $\theta$ stays tiny beside the perturbations, and learning slows. V1's curve does not move.
#
# ### A problem with a known answer
#
# Could we not just tune $\alpha$? Not if the scale changes *during* training. The paper's
# linear-quadratic regulator (LQR) has three states, and a controller $a = \theta s$:
#
# $$
# s' = \begin{pmatrix} 1.01 & 0.01 & 0 \\ 0.01 & 1.01 & 0.01 \\ 0 & 0.01 & 1.01 \end{pmatrix} s + a + w,
# \qquad r = -\big(0.001\,\lVert s \rVert^2 + \lVert a \rVert^2\big),
# $$
#
# with standard normal noise $w$. Left alone, the state grows exponentially: an episode of 300 steps
# costs hundreds of thousands, against about 40 for a good controller. Control theory gives every
# controller's long-run cost exactly, and the Riccati equation gives the best. ARS is told neither.

# %%
if ready("brs_update", "ars_update"):
    regulation = experiments.regulator(brs_update, ars_update)
    draw.regulator(regulation)
    print("V1's θ, averaged over the runs:", regulation.learned.round(3), sep="\n")
    print("The Riccati θ:", regulation.best_theta.round(3), sep="\n")

# %% [markdown]
# V1 stabilises the system in every run, and settles a few per cent above the optimum; with a
# constant step size it keeps jittering there. BRS has no good choice. One enormous return can throw
# it to a wildly unstable controller, whose state grows until the simulator's limit. Even a step
# size of $10^{-12}$ does not always prevent that, and once the returns have shrunk, so small a step
# hardly moves the runs that survive.
#
# ## 3. The third repair: normalise the states
#
# The perturbation $\nu\delta$ has the same size for every entry of $\theta$, but it changes the
# action by $\nu\delta s$. A coordinate of $s$ with large values dominates that change, and a small
# one is hardly explored. In MountainCar, a weak car must rock to and fro to climb a hill. The
# secret is to push the way it is moving, yet its velocity is tiny beside its position.
#
# Version **V2** shows the policy $(s - \mu)/\sqrt{v}$ instead, where $\mu$ and $v$ are each
# coordinate's mean and variance over all states since training began. With top-$b$, it is **V2-t**.

# %% [markdown]
# ### Exercise 3 · `ars_action` (2 points, easy, 5 minutes)
#
# $$
# a = \theta z, \qquad z_i = \begin{cases} (s_i - \mu_i)/\sqrt{v_i} & \text{if } v_i \ge 10^{-8} \\ 0 & \text{otherwise} \end{cases}
# $$
#
# `theta` has shape `(A, d)`; `state`, `mean` and `var` have shape `(d,)`. Return $a$, of shape
# `(A,)`, without clipping it. The second case keeps a coordinate that has never varied from
# being magnified without limit. Its variance may be exactly 0.
#
# <details><summary>Hint 1</summary>
#
# Adding a small number to the variance is a different rule. What would it do if a constant
# coordinate suddenly changed by 1?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# `np.where` computes both of its branches, so choose the *divisor* with it. Which divisor turns
# any number into 0?
#
# </details>

# %%
def ars_action(theta, state, mean, var):
    """Return the action of the linear policy theta on the normalised state."""
    ### BEGIN SOLUTION
    std = np.where(var < 1e-8, np.inf, np.sqrt(var))  # Dividing by infinity gives 0.
    return theta @ ((state - mean) / std)
    ### END SOLUTION

# %%
check("ars_action")

# %% [markdown]
# Training sees millions of states, so we keep only their count $c$, mean $\mu$ and variance $v$.
# Suppose that a batch of $m$ more arrives, with mean $\mu_B$ and variance $v_B$. The new mean is a
# weighted average. For the variance, note that a group's mean squared distance from any point $x$
# is its own variance plus $(\text{its mean} - x)^2$. Apply that to both groups, at the new mean:
#
# $$
# c' = c + m, \qquad \mu' = \frac{c\,\mu + m\,\mu_B}{c'}, \qquad
# v' = \frac{c\,\big[v + (\mu - \mu')^2\big] + m\,\big[v_B + (\mu_B - \mu')^2\big]}{c'}.
# $$
#
# The groups $\{0, 0\}$ and $\{2, 2\}$ each have variance 0. Together they have mean 1 and variance
# 1, all of it from the gap between them.

# %% [markdown]
# ### Exercise 4 · `update_moments` (3 points, medium, 10 minutes)
#
# `count` is $c \ge 0$, `mean` and `var` have shape `(d,)`, and `states` has shape `(m, d)` with
# $m \ge 1$. Return $(c', \mu', v')$ by the formulas above, for each coordinate. All variances are
# population variances, with no floor under them: one may be 0.
# If `count` is 0, the old mean and variance carry no weight. Treat `count` as
# a weight, and do not round it: `sweep` saves time by passing a batch in miniature, with a
# fractional count to match.
#
# <details><summary>Hint 1</summary>
#
# Summarise the batch first. Which axis runs over its states?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# The variance needs both the old mean and the new one, so give them different names. A count of 0
# needs no special case.
#
# </details>

# %%
def update_moments(count, mean, var, states):
    """Return (count, mean, var) of the earlier states together with this batch."""
    ### BEGIN SOLUTION
    batch_size, batch_mean = len(states), states.mean(axis=0)
    total = count + batch_size
    new_mean = (count * mean + batch_size * batch_mean) / total
    old_squares = count * (var + (mean - new_mean) ** 2)
    batch_squares = batch_size * (states.var(axis=0) + (batch_mean - new_mean) ** 2)
    return total, new_mean, (old_squares + batch_squares) / total
    ### END SOLUTION

# %%
check("update_moments")

# %% [markdown]
# Here are the states of a car that pushes at random, before and after your moments normalise them.

# %%
if ready("update_moments"):
    car_states = experiments.mountain_car_states()
    car_moments = 0, np.zeros(2), np.ones(2)
    for car_episode in np.split(car_states, 30):
        car_moments = update_moments(*car_moments, car_episode)
    draw.state_scales(car_states, *car_moments[1:])

# %% [markdown]
# A linear policy switches its action along lines through the origin (+). On the left, almost every
# such line misses the cloud, so almost every random policy takes one action for ever. On the right,
# every line cuts it in two.
#
# ## 4. What does each repair buy?
#
# An *ablation* takes a method apart to see which parts matter. All five versions get $N = 32$
# directions and $\nu = 0.03$, and the "-t" versions keep $b = 2$. To be fair, each gets the best of
# five step sizes, chosen on other seeds than those shown.
#
# **Predict.** MountainCar pays −1 a step until the goal, for at most 200 steps. Which repair will
# matter most there?

# %%
if ready("brs_update", "ars_update", "update_moments"):
    draw.ablation(experiments.ablation(brs_update, ars_update, update_moments))

# %% [markdown]
# - **Dividing by $\sigma_R$** buys little once BRS has a tuned step size and the returns are bounded. Its gift is the tuning that we no longer need, and problems like the LQR.
# - **Top-$b$** speeds up V1's first iterations on CartPole, where a few directions reach high returns and the rest add noise. The lead does not last: once all kept episodes reach 500, $\sigma_R = 0$ and $\theta$ stops. On MountainCar it does not help.
# - **Normalising** helps on CartPole, and is decisive on MountainCar. Without it, nearly every perturbed policy scores −200, and equal returns teach nothing.
#
# ### Bug hunt
#
# A colleague trains V2-t on MountainCar, and is pleased. They keep the policy with
# `np.save("policy.npy", theta)`. The next day they load it, and act by `np.argmax(theta @ state)`.
# Here are the results for 50 seeds.

# %%
if ready("ars_update", "update_moments"):
    draw.spread_of_scores(experiments.saved_weights(ars_update, update_moments))

# %% [markdown]
# ### Question · The policy that forgot (2 points)
#
# The file is intact. Why does the loaded policy fail? Could some other matrix $\theta'$, with the
# same rule `np.argmax(theta @ state)`, reproduce the trained policy in general?

# %% [markdown] answer="policy_that_forgot"
# **Model answer.** A V2 policy is the triple $(\theta, \mu, v)$. Its weights were learned for
# normalised states, and now receive raw ones, in which the velocity is tiny and the position is
# always negative. So the car takes the same action whatever its velocity. The moments must be saved
# with $\theta$.
#
# No matrix alone will do in general. With $D = \operatorname{diag}(v)^{-1/2}$, the outputs are
# $\theta D (s - \mu) = (\theta D)\,s - \theta D \mu$. The scaling can be folded into $\theta' = \theta D$,
# but the second term is a bias, which $\theta' s$ lacks. V2 policies are affine, not linear.

# %% [markdown] rubric
# - `moments` (+1): The weights were learnt on normalised states, and the mean and variance were not
#   saved.
#   > Right: the moments are part of the policy.
# - `scale` (+0.5): The scaling can be folded into θ′.
#   > Right: the scaling can be folded into the matrix.
# - `bias` (+0.5): Subtracting the mean leaves a bias, which no matrix alone gives.
#   > Right: the policy is affine, not linear.
# - `chance` (0): Blames overfitting, the seed or the file.
#   > The weights are the same and so is the task. Compare what they are multiplied by, in training
#   > and now.
# - `says_yes` (0): Says that a rescaled θ′ reproduces the policy.
#   > Multiply out $\theta D (s - \mu)$. One term does not depend on $s$.

# %% [markdown]
# ## 5. The whole algorithm
#
# So far `sweep` has run the loop for you. Now write it. One detail needs care: $R_k^+ - R_k^-$ must
# measure the effect of $\delta_k$ alone. If the moments changed between the two episodes, it would
# compare two different normalisations too. So they stay frozen for a whole iteration.

# %% [markdown]
# ### Exercise 5 · `ars_loop` (5 points, hard, 25 minutes)
#
# You are given three functions, which accept lists or arrays. Use these, so that the exercise does not depend on your other answers.
#
# | function | returns |
# |---|---|
# | `play(theta, mean, var)` | one episode's return, and its states, of shape `(T, d)`; $T$ varies |
# | `update(theta, deltas, returns_plus, returns_minus)` | the new $\theta$; it knows $\alpha$ and $b$ |
# | `update_moments(count, mean, var, states)` | the new `(count, mean, var)` |
#
# Start from `theta`, of shape `(A, d)`, with count 0, mean 0 and variance 1 for each of the $d$
# coordinates. Then, `iterations` times (perhaps 0):
#
# 1. Draw `directions` new standard normal $\delta_k$ from the NumPy generator `rng`, not from `np.random`.
# 2. Play $\theta + \nu\delta_k$ and $\theta - \nu\delta_k$ once each, in any order; $\nu$ is `noise`. All these episodes use the moments from the start of the iteration.
# 3. Call `update` once, with the $\delta_k$ themselves, not multiplied by $\nu$.
# 4. Add the states of all these episodes to the moments.
#
# Play no other episodes. Return `(theta, mean, var)`.
#
# <details><summary>Hint 1</summary>
#
# Three things outlive an iteration besides $\theta$. The directions, returns and states do not.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Collect the episodes' states in a list as you play, and join them with `np.concatenate` when the
# iteration ends. Row $k$ of the directions and of both returns must belong together.
#
# </details>

# %%
def ars_loop(play, update, update_moments, theta, iterations, directions, noise, rng):
    """Train with ARS V2, and return (theta, mean, var)."""
    ### BEGIN SOLUTION
    _, d = theta.shape
    count, mean, var = 0, np.zeros(d), np.ones(d)
    for _ in range(iterations):
        deltas = rng.standard_normal((directions, *theta.shape))
        plus = [play(theta + noise * delta, mean, var) for delta in deltas]
        minus = [play(theta - noise * delta, mean, var) for delta in deltas]
        returns_plus = [total for total, _ in plus]
        returns_minus = [total for total, _ in minus]
        theta = update(theta, deltas, returns_plus, returns_minus)
        # Only now, when every episode has been played, may the moments change.
        visited = np.concatenate([states for _, states in plus + minus])
        count, mean, var = update_moments(count, mean, var, visited)
    return theta, mean, var
    ### END SOLUTION

# %%
check("ars_loop")

# %% [markdown]
# Now every piece is yours: `play` steps Gymnasium's own CartPole with your `ars_action`.

# %%
if ready("ars_update", "ars_action", "update_moments", "ars_loop"):
    play_cartpole = experiments.player("CartPole-v1", ars_action)
    balancer = ars_loop(
        play_cartpole,
        experiments.with_settings(ars_update, step_size=0.01, top_b=3),
        experiments.accepting_lists(update_moments),
        theta=np.zeros((2, 4)),
        iterations=8,
        directions=8,
        noise=0.03,
        rng=np.random.default_rng(0),
    )
    print("Before:", [play_cartpole(np.zeros((2, 4)), np.zeros(4), np.ones(4))[0] for _ in range(5)])
    print("After: ", [play_cartpole(*balancer)[0] for _ in range(5)])

# %% [markdown]
# ## 6. One seed is an anecdote
#
# ARS is cheap, so its authors could afford 100 seeds where three were usual, and they plotted the
# results by percentile. We do the same, with `sweep`, which plays all seeds' episodes together
# and calls your `ars_update` and `update_moments`.
#
# The second task is Pendulum: swing a pole up with a weak motor, and hold it there. A return above
# about −300 does both. Pumping energy in and braking at the top need opposite responses to the
# velocity, so this policy has a hidden layer of eight units. ARS does not mind: $\theta$ is just 41
# numbers.
#
# **Predict.** Only the seed differs between runs. If the best succeed, how bad can the worst tenth be?

# %%
if ready("ars_update", "update_moments"):
    draw.percentiles(experiments.many_seeds(ars_update, update_moments, seeds=range(100)))

# %% [markdown]
# On CartPole nearly every seed gets there, some much later than others. On Pendulum the better runs
# swing up and balance, while the worst tenth is still far from it after the same training. Three
# seeds could have told either story. The paper found such variation on its MuJoCo tasks too.
#
# ## 7. Where ARS is weak
#
# ### It favours lucky rollouts
#
# ARS judges a policy by one episode. Pendulum starts at a random angle, and a pole that starts near
# the top scores well above average with no skill. Below, each dot is one perturbed policy. We play it
# once, as ARS would, and then 100 times more.

# %%
draw.luck(experiments.lucky_rollouts())

# %% [markdown]
# Single returns spread much more widely than the policies' true values. The red policies are the
# first that top-$b$ would keep, and they lie well below the dashed line: most of their lead was
# luck, and is gone when they play again. To choose the largest of many noisy numbers is partly to
# choose noise. This is also why our curves never report training returns.
#
# ### It cannot tell its own noise from the world's
#
# Is $R^+ - R^-$ large because of $\delta$, or because the episodes started differently? In a
# simulator we can remove the doubt, by giving all episodes of an iteration the same random numbers.
# The Pendulum runs above did so. Here are twenty of them again, beside runs that do not.

# %%
if ready("ars_update", "update_moments"):
    draw.learning(experiments.environment_noise(ars_update, update_moments), "Pendulum, V2-t")

# %% [markdown]
# The algorithm and its budget are the same, yet the typical run learns far more with common
# random numbers. A real robot cannot be reset to the same random numbers, and must average its noise away with more episodes.
#
# ### It ignores what happens inside an episode
#
# ARS reduces an episode to one number. REINFORCE, which notebooks 4 to 6 derive, also uses each
# state, each action, and the rewards that followed it. We race them on CartPole (8 parameters,
# up to 500 steps) and on Catch (150 parameters, 9 steps), where a paddle earns +1 for catching a
# falling ball and −1 for missing it. Both use 16 episodes an update and a roughly tuned step size.
#
# **Predict.** Which method needs fewer episodes on each?

# %%
if ready("ars_update"):
    draw.races(experiments.beside_reinforce(ars_update))

# %% [markdown]
# ### Question · Parameters or actions? (2 points)
#
# ARS explores by perturbing parameters, and REINFORCE by perturbing actions. Use this to explain
# why the winner differs between the two tasks. Which would you expect to need fewer episodes for a
# network of a million weights, and what could still speak for ARS?

# %% [markdown] answer="parameters_or_actions"
# **Model answer.** Each method must work out which of its random choices caused a good return. ARS
# makes one choice for each parameter, so its noise grows with their number, and the length of an
# episode adds no choices. REINFORCE makes one at each step, and calculus tells it which parameters
# affect that action, so its noise grows with the length of the episode. CartPole has 8 parameters
# and hundreds of steps, which suits ARS. Catch has 150 parameters and 9 steps, which suits REINFORCE.
#
# With a million weights, a policy gradient should need far fewer episodes. ARS still needs no
# derivative, has few settings, and is easy to parallelise: workers need to exchange only seeds and
# returns. With a cheap simulator and many cores, it can finish sooner while using more episodes.

# %% [markdown] rubric
# - `noise` (+1): ARS's noise grows with the parameters, REINFORCE's with the steps; applies both to
#   the two tasks.
#   > You tie each method's noise to the number of random choices that it makes.
# - `million` (+0.5): For a million weights, the policy gradient needs fewer episodes.
#   > Right: at that size the policy gradient should need fewer episodes.
# - `for_ars` (+0.5): Names a real merit of ARS: no derivatives, few settings, or cheap parallelism.
#   > That does speak for ARS.
# - `restates` (0): Reports who wins, with no cause.
#   > Count the random choices that each method must give credit to, in each task.
# - `ars_scales` (0): Expects ARS to need fewer episodes, because it is gradient-free or parallel.
#   > Running episodes side by side saves time, but not episodes.

# %% [markdown]
# The lecture's rule of thumb is that ARS needs about ten times the samples of well-tuned deep RL.
# Our plain REINFORCE is a weaker rival, but the race shows how much the factor depends on the task.
#
# ## 8. Learn to swim
#
# Gymnasium's Swimmer is a chain of three links in a viscous fluid, simulated by MuJoCo. It observes
# 8 numbers and drives 2 joints, so $\theta$ has 16 entries. It is paid for its forward speed over
# 1,000 steps. We count a return of 325 as success; Gymnasium's own threshold is 360.
#
# To finish in seconds, we train on the first 400 steps only, with common random numbers and bolder
# settings than the paper's: $\alpha = 0.1$, $\nu = 0.2$, $N = 4$, $b = 1$. Tests use whole episodes.
#
# Some seeds fail, so we fix a **restart rule** beforehand. Test the policy every 5 iterations, and
# stop once it averages 335. After 40 iterations, give up and take the next seed, up to five. The
# figure shows every attempt, since the failures are part of the cost. The stopping test could be
# lucky, so the final score comes from new episodes, played in Gymnasium by your `ars_action`.

# %%
if ready("ars_update", "ars_action", "update_moments"):
    swimmer = experiments.learn_swimmer(ars_update, update_moments, seeds=range(5))
    draw.swimming(swimmer)
    play_swimmer = experiments.player("Swimmer-v5", ars_action)
    swims = [play_swimmer(swimmer.theta, swimmer.mean, swimmer.var)[0] for _ in range(5)]
    print(f"Mean return of five episodes in Gymnasium's Swimmer-v5: {np.mean(swims):.0f}")
    animate_policy("Swimmer-v5", swimmer.policy)

# %% [markdown]
# Nobody told it to undulate. The stroke comes from 16 numbers, found by shaking them.
#
# To go further, save this notebook and run the following in a terminal, in its folder. It trains
# Swimmer, Hopper or HalfCheetah for a few minutes, with your functions and the paper's settings.
# If you interrupt it, the same command carries on.
#
# ```sh
# rlcourse train Hopper --notebook 03_ars.ipynb
# ```
#
# ## Recap
#
# | version | adds | so that |
# |---|---|---|
# | BRS | central differences along Gaussian directions | an estimate costs $2N$ episodes, for any number of parameters |
# | V1 | division by $\sigma_R$ | the step does not depend on the scale of the returns |
# | V1-t, V2-t | only the best $b$ directions | poor directions do not dilute the step |
# | V2, V2-t | normalised states | every coordinate is explored equally |
#
# - A V2 policy is $\theta$ together with its moments.
# - ARS is simple, needs no derivatives, and is easy to parallelise.
# - It mistakes luck for skill, and learns only one number from an episode. Notebook 4 starts to look inside the episode.
# - Report many seeds, and the failures too.
#
# ## Further reading
#
# - Mania, Guy and Recht (2018), [Simple random search provides a competitive approach to reinforcement learning](https://arxiv.org/abs/1803.07055). It calls our $\theta$ $M$.
# - Salimans, Ho, Chen, Sidor and Sutskever (2017), [Evolution strategies as a scalable alternative to reinforcement learning](https://arxiv.org/abs/1703.03864): the same estimator with neural networks, on over a thousand cores.
# - Vemula, Sun and Bagnell (2019), [Contrasting exploration in parameter and action space](https://arxiv.org/abs/1901.11503): the theory behind our race.
