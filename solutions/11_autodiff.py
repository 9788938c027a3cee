# %% [markdown] summary="Write a loss, and let PyTorch find the gradient."
# # 11 · Policy gradients by autodiff
#
# So far you have worked out every score by hand. That was fine for a softmax of eight weights. But what
# is the score of a network with three layers, or of a language model with a billion weights?
#
# Nobody derives those. They write down one number, a *loss*, and a library differentiates it. This
# notebook shows how, in PyTorch. It also shows the catch: this loss is a trick, and has to be handled with care.
#
# **Goals.**
#
# - Meet tensors, graphs and `backward`.
# - Write a policy network and the policy-gradient loss, and hold its gradient against the one you know.
# - Add an entropy bonus, and train with Adam.
# - Know where a gradient must not flow, and how to tell whether training is going well.
#
# **Before you start.** You need NumPy, the score (notebook 4), baselines (notebook 5) and REINFORCE (notebook 6).
# You need no PyTorch, and no graphics card.
#
# **Time.** About two hours.

# %%
import numpy as np
import torch
from torch import nn

from rlutils import challenge, check, ready
from rlutils.experiments import autodiff as experiments
from rlutils.plots import autodiff as draw
from rlutils.plots import scenes, small_worlds

torch.set_num_threads(1)  # Our networks are so small that more threads only get in the way.

# %% [markdown]
# ## 1. Arrays that remember
#
# A **tensor** is PyTorch's array. It indexes, broadcasts and multiplies as NumPy's does.

# %%
table = torch.tensor([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]])
print(table.shape, table.dtype)
print(table.sum(dim=1))
print(table @ torch.ones(3) * 10)

# %% [markdown]
# A few words differ.
#
# | NumPy | PyTorch |
# |---|---|
# | `axis=` | `dim=` |
# | `np.exp(x)` | `torch.exp(x)` or `x.exp()` |
# | `x.max(axis=1, keepdims=True)` | `x.amax(dim=1, keepdim=True)` |
# | `x.copy()` | `x.clone()` |
# | floats have 64 bits | floats have 32 bits, so about 7 digits |
# | from a tensor: `x.numpy()` | from an array: `torch.tensor(x)` |
#
# What is new is that a tensor can remember how it was made. Take $x = 3$, $u = 2x - 4 = 2$ and
# $y = u^2 = 4$. By the chain rule, $dy/dx = 2u \cdot 2 = 8$. PyTorch gets that number in two passes.

# %%
draw.graph()

# %% [markdown]
# The **forward** pass computes the values, and notes each operation in a **graph**. The **backward** pass
# walks the graph the other way, and multiplies by each operation's own derivative. This is *automatic
# differentiation*, or autodiff. It has no $\varepsilon$, and is exact up to rounding.

# %%
x = torch.tensor(3.0, requires_grad=True)  # "I will want derivatives by this."
y = (2 * x - 4) ** 2
print(y)  # It knows which operation made it.

y.backward()
print(x.grad)

# %% [markdown]
# However many inputs there are, one backward pass gives the derivatives by all of them, for about the
# price of two more forward passes. It must start from a single number.
#
# **Predict.** We compute the same $y$ again, and call `backward` again. What is in `x.grad` then?

# %%
y = (2 * x - 4) ** 2
y.backward()
print(x.grad)

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# 16, and not 8. `backward` **adds** to `.grad`. That is handy for summing over episodes, and a trap in a
# training loop, which must clear it for each update.
#
# </details>
#
# Two more tools. `x.requires_grad_()` switches the memory on in a tensor that you already have. Like every method whose
# name ends in `_`, it changes `x` itself. And `x.detach()` is a new tensor with the same numbers and no memory, so autodiff takes it for a constant.

# %%
x = torch.tensor(3.0, requires_grad=True)
y = x * x.detach()  # The value of x², but the derivative of 3x.
y.backward()
print(y.item(), x.grad)

# %% [markdown]
# So **the right value does not prove the right gradient**. `.item()`, which gives a Python number, cuts the graph
# too. So does a detour through NumPy, or wrapping a result in `torch.tensor(...)`. That is why the checks in this notebook
# compare gradients as well as values.

# %% [markdown]
# ### Exercise 1 · `gradient_of` (1 point, easy, 5 minutes)
#
# `objective` takes a tensor and returns a tensor with one number. Return its gradient at `theta`, from a
# single call of `objective`. `theta` has any shape, and arrives with its memory off. The result has the same shape.
# For $\theta_0^2 \theta_1$ at $(3, 2)$ you should get $(12, 9)$.
#
# Here and in every exercise, the arguments are tensors and must not be modified. So a second call must give the same result.
#
# <details><summary>Hint 1</summary>
#
# Whose `.grad` will `backward` add to? If it is the caller's `theta`, what does the second call return?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Make a tensor of your own with `theta.detach().requires_grad_()`. Pass it through `objective`, call `backward` on the result, and return your tensor's `.grad`.
#
# </details>

# %%
def gradient_of(objective, theta):
    """Return the gradient of `objective` at `theta`, with the shape of `theta`."""
    ### BEGIN SOLUTION
    own = theta.detach().requires_grad_()
    objective(own).backward()
    return own.grad
    ### END SOLUTION

# %%
check("gradient_of")

# %% [markdown]
# Try it on an old friend. In notebook 4 you derived that a Gaussian's score by its mean is $(a - \mu)/\sigma^2$.
# With $a = 5$, $\mu = 1$ and $\sigma = 2$, that is 1. By $\log \sigma$ it is $(a - \mu)^2/\sigma^2 - 1 = 3$.
# The log-density below leaves out a constant, which has no gradient.

# %%
def log_density(theta):
    mean, log_std = theta
    return -0.5 * ((5 - mean) / log_std.exp()) ** 2 - log_std


if ready("gradient_of"):
    print(gradient_of(log_density, torch.tensor([1.0, np.log(2)], dtype=torch.float32)))

# %% [markdown]
# ## 2. A policy network
#
# Our logits used to be $\theta x$. A **network** puts hidden layers in between. Each layer is a linear map,
# $Wx + b$. Each hidden unit then passes its number through $\tanh$, which squashes it to between −1 and 1.
# Without that bend, all the layers together would be linear again.

# %%
scenes.network([4, 64, 2], inputs="observation", layers=["inputs", "tanh", "logits"], outputs=["left", "right"])

# %% [markdown]
# In PyTorch a layer is a **module**: something that you call like a function, and that owns its weights.
# They start out random, and already require gradients. A module takes a whole batch at once, with a row for each step.

# %%
layer = nn.Linear(4, 2)
print([tuple(weights.shape) for weights in layer.parameters()])
print(layer(torch.zeros(5, 4)).shape)

# %% [markdown]
# ### Exercise 2 · `policy_network` (2 points, easy, 10 minutes)
#
# `sizes` is a Python list of at least two integers: the number of inputs, the width of each hidden layer, and the number of
# actions. Return a module that maps observations `(T, sizes[0])` to **logits** `(T, sizes[-1])`. Hidden units use tanh, and
# every layer has a bias. For `[4, 64, 2]` that makes $4 \cdot 64 + 64 + 64 \cdot 2 + 2 = 450$ weights.
#
# `nn.Tanh()` is a module too, and `nn.Sequential(first, second, ...)` chains any number of modules into one.
#
# <details><summary>Hint 1</summary>
#
# Collect the modules in a list, and unpack it with `*`. Should anything follow the last linear layer?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# For each pair of neighbouring sizes, add an `nn.Linear` and an `nn.Tanh()`. Then drop the last `Tanh`: logits must be free to grow.
#
# </details>

# %%
def policy_network(sizes):
    """Return a module from observations to logits, with tanh between its linear layers."""
    ### BEGIN SOLUTION
    layers = []
    for i in range(1, len(sizes)):
        layers += [nn.Linear(sizes[i - 1], sizes[i]), nn.Tanh()]
    return nn.Sequential(*layers[:-1])
    ### END SOLUTION

# %%
check("policy_network")

# %% [markdown]
# The policy is the softmax of those logits. The score is the gradient of $\log \pi_\theta(a_t \mid s_t)$, so
# that logarithm is what we must compute. Autodiff will do the rest.

# %% [markdown]
# ### Exercise 3 · `action_log_probs` (2 points, medium, 10 minutes)
#
# `logits` has shape `(T, A)`, and `actions` holds the $T$ integer actions that were taken. Return the log-probability of
# each, in shape `(T,)` and with its graph intact. Logits may reach ±1000. For the logits $(0, \log 3)$
# and action 0, the result is $-1.386$.
#
# Use plain tensor operations here. Section 5 shows the library's shortcut.
#
# <details><summary>Hint 1</summary>
#
# First make the whole `(T, A)` table of log-probabilities. A probability of $e^{-2000}$ rounds to 0, so do not take the logarithm of a softmax. Look up `torch.log_softmax`.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# With logits $z$, $\log \pi(a) = z_a - \log \sum_b e^{z_b}$. As in NumPy, `table[torch.arange(T), actions]` picks one entry from each row.
#
# </details>

# %%
def action_log_probs(logits, actions):
    """Return log π(a_t | s_t) for each step, of shape (T,)."""
    ### BEGIN SOLUTION
    table = torch.log_softmax(logits, dim=-1)
    return table[torch.arange(len(actions)), actions]
    ### END SOLUTION

# %%
check("action_log_probs")

# %% [markdown]
# ## 3. A loss whose gradient is the policy gradient
#
# Autodiff cannot differentiate $J(\theta)$. The return comes out of the world, and no graph leads through the world. But
# we know what we want. Give each of $T$ steps a weight $\hat A_t$, which we call its **advantage**: its
# reward-to-go $G_t$, perhaps less a baseline. (It stands in for notebook 6's $q - v$, which we do not know.) REINFORCE moves $\theta$ along
#
# $$
# \hat g = \frac{1}{T} \sum_{t=0}^{T-1} \hat A_t \, \nabla_\theta \log \pi_\theta(a_t \mid s_t).
# $$
#
# We take $\gamma = 1$ throughout. The steps may come from several episodes, laid end to end. The factor $1/T$
# changes the length of $\hat g$, and not its direction. (Where $T$ varies, it makes long batches count a little less.
# That is a bias, which fades as a batch holds more episodes.)
#
# So we work backwards, and *invent* a function that has the gradient we want. There are two things to get right.
#
# - PyTorch's optimisers go **downhill**, and we want to climb.
# - In $\hat g$, each $\hat A_t$ is a plain number. But if a network computed the baseline, $\hat A_t$ arrives with a graph attached. Autodiff would follow it, and change the baseline to please the loss.

# %% [markdown]
# ### Exercise 4 · `policy_gradient_loss` (3 points, medium, 10 minutes)
#
# Find a single number whose gradient by $\theta$ is $-\hat g$, and that is 0 if all `log_probs` are 0. `log_probs` holds each
# $\log \pi_\theta(a_t \mid s_t)$ with its graph, and `advantages` each $\hat A_t$. Both have shape `(T,)`.
# `advantages` may hold integers, or carry a graph: **no gradient may reach it**.
#
# With `log_probs` $= (-1, -2)$ and `advantages` $= (3, -1)$, the loss is 0.5.
#
# <details><summary>Hint 1</summary>
#
# The gradient of $c \cdot f(\theta)$ is $c \cdot \nabla f(\theta)$, provided that $c$ is a constant. Which tool makes it one?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# The loss is $-\frac1T \sum_t \hat A_t \log \pi_\theta(a_t \mid s_t)$, with the advantages detached.
#
# </details>

# %%
def policy_gradient_loss(log_probs, advantages):
    """Return the number to minimise, a mean over the steps."""
    ### BEGIN SOLUTION
    return -(log_probs * advantages.detach()).mean()
    ### END SOLUTION

# %%
check("policy_gradient_loss")

# %% [markdown]
# Is that really the policy gradient? Notebook 4's fishing trip lets us check without any noise. It has two decisions,
# so $T = 2$, and only eight trips can happen.

# %%
small_worlds.fishing_trip()

# %% [markdown]
# We weight each trip's loss by the chance of that trip, a plain number, and let `backward` add them all up.
# `zero_grad` first clears whatever is in `.grad`. The factor 2 undoes the loss's $1/T$.

# %%
def add_up(trips, network):
    """Leave the expected gradient of T × loss in the network's `.grad`."""
    network.zero_grad()
    for chance, (observations, actions, returns) in trips:
        log_probs = action_log_probs(network(observations), actions)
        loss = policy_gradient_loss(log_probs, returns)
        (chance * 2 * loss).backward()

# %% [markdown]
# There are two things to compare with. For a linear policy, we have notebook 4's hand-written score. For a network, we can nudge each
# weight in turn, and see how much the exact $J$ changes.
#
# **Predict.** Will autodiff agree with the hand-written estimate on every single trip, or only on average? To how many digits?

# %%
if ready("policy_network", "action_log_probs", "policy_gradient_loss"):
    torch.manual_seed(0)
    fisher = policy_network([3, 8, 8, 2])
    add_up(experiments.every_trip(fisher), fisher)
    by_hand = experiments.trips_by_hand(action_log_probs, policy_gradient_loss)
    draw.agreement(by_hand, experiments.against_exact_gradient(fisher))

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# On every trip, and to about the last digit that 32 bits can hold. On the left, autodiff reproduces the hand-written estimate for each trip and each
# parameter. On the right, the expected gradient of $T$ times the loss is $-\nabla J$ in all 122 weights of a network whose score nobody
# has ever written down.
#
# </details>
#
# Autodiff is no new estimator. It is REINFORCE, with the same mean and the same noise, and somebody else does the calculus.
#
# > **A silent trap.** `log_probs` has shape `(T,)`. A network with one output gives shape `(T, 1)`. Multiply the two, and
# > broadcasting pairs every step with every other. No error is raised, and `.mean()` hides the evidence. Print your shapes.

# %%
row, column = torch.tensor([-1.0, -2.0]), torch.tensor([[3.0], [-1.0]])
print(row * column)
print(row * column.squeeze(-1))

# %% [markdown]
# ## 4. Entropy
#
# A policy that is sure of itself stops trying other actions, and so stops learning about them. How unsure is a policy?
#
# Call $-\log \pi(a \mid s)$ the *surprise* of an action. Each side of a fair coin has a surprise of 0.69. With chances of 0.9 and 0.1, the
# surprises are 0.11 and 2.30, but you rarely get the large one: on average you get 0.33. A policy's average surprise at its own
# actions is its **entropy**, $H(s)$. It is 0 for a certain policy, and $\log A$ for a uniform one.

# %% [markdown]
# ### Exercise 5 · `mean_entropy` (2 points, medium, 10 minutes)
#
# Each row of `logits`, of shape `(T, A)`, is the policy in one state. Return the mean of the $T$ entropies, as one number with
# its graph intact. Logits may reach ±1000. The rows $(0, 0)$ and $(0, \log 9)$ give 0.509.
#
# <details><summary>Hint 1</summary>
#
# No action needs to be drawn, since you know all $A$ probabilities. Unlike the advantages, they are no constants here.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# $H = -\sum_a \pi(a) \log \pi(a)$. Take the logarithms from `log_softmax`, or you will meet $0 \cdot \infty$.
#
# </details>

# %%
def mean_entropy(logits):
    """Return the policy's entropy, averaged over the T states."""
    ### BEGIN SOLUTION
    table = torch.log_softmax(logits, dim=-1)
    return -(table.exp() * table).sum(dim=-1).mean()
    ### END SOLUTION

# %%
check("mean_entropy")

# %%
if ready("mean_entropy"):
    draw.entropy(*experiments.entropy_curve(mean_entropy))

# %% [markdown]
# The gradient always points back to a fair coin, though it fades once a logit leads by more than about 2. An **entropy bonus** uses that pull: it
# rewards the policy with $\beta$ times its entropy. We will try one in section 7.
#
# ## 5. The whole loop
#
# An **optimiser** holds a network's weights, and moves them against whatever is in their `.grad`. It has two methods:
# `step()` makes the move, and `zero_grad()` clears the gradients.
#
# `torch.optim.SGD` takes the plain step that you know. `torch.optim.Adam` keeps, for each weight, a running mean $m$ of its
# gradient and a running mean $v$ of that gradient's square. It moves the weight by about
#
# $$
# -\alpha \, \frac{m}{\sqrt{v}}.
# $$
#
# Here $\alpha$ is the step size, which PyTorch calls `lr`, for *learning rate*.
# A weight whose gradient is always 100 moves by $\alpha$. So does one whose gradient is always 0.01. A weight whose gradient keeps changing sign moves less.
#
# And here is the promised shortcut. `torch.distributions.Categorical(logits=...)` is a batch of softmax policies. Its methods
# `log_prob(actions)` and `entropy()` each give one number for each step.

# %% [markdown]
# ### Exercise 6 · `train_network` (4 points, hard, 20 minutes)
#
# Train `network` in place, and return nothing. `optimiser` already holds its weights. Exactly `updates` times:
#
# 1. Get a fresh batch with `observations, actions, advantages = play(network)`. These have the shapes `(T, d)`, `(T,)` and `(T,)`, and carry no graph.
# 2. Take one step of the optimiser on one loss. It combines exercise 4's loss with a bonus, so that `beta` times the batch's mean entropy is *rewarded*.
#
# Write it all in this cell, without your earlier answers, so that no mistake costs marks twice. Add no scaling or clipping.
#
# <details><summary>Hint 1</summary>
#
# The batch holds no log-probabilities. Compute them now, from `network(observations)`, so that they have a graph. Then three calls make an update. In which order?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Minimise $-\frac1T \sum_t \big[\hat A_t \log \pi_\theta(a_t \mid s_t) + \beta H(s_t)\big]$. Clear the gradients, call `backward`, and step.
#
# </details>

# %%
def train_network(network, optimiser, play, updates, beta):
    """Make `updates` policy-gradient steps, each on a fresh batch from `play(network)`."""
    ### BEGIN SOLUTION
    for _ in range(updates):
        observations, actions, advantages = play(network)
        policy = torch.distributions.Categorical(logits=network(observations))
        gains = advantages * policy.log_prob(actions) + beta * policy.entropy()
        optimiser.zero_grad()
        (-gains.mean()).backward()
        optimiser.step()
    ### END SOLUTION

# %%
check("train_network")

# %% [markdown]
# Back to CartPole, with the 640 episodes that notebook 6 had. There we scaled the observations by hand. Here the network gets them raw.

# %%
scenes.world("CartPole-v1")

# %% [markdown]
# `world.play` copies the network's weights into the compiled simulator, plays some episodes, and lays their steps end to end. Playing needs no graph.
# For advantages we standardise the batch's rewards-to-go, which is the simplest recipe in common use.

# %%
def train_on_cartpole(world, kind=torch.optim.Adam, step_size=0.02):
    """Return a network that has learnt from 40 batches of 16 episodes."""
    network = policy_network([4, 64, 2])
    optimiser = kind(network.parameters(), lr=step_size)

    def play(network):
        observations, actions, returns = world.play(network, episodes=16)
        advantages = (returns - returns.mean()) / (returns.std() + 1e-8)
        return observations, actions, advantages

    train_network(network, optimiser, play, 40, 0.0)
    return network

# %%
if ready("policy_network", "train_network"):
    torch.manual_seed(0)
    world = experiments.CartPole(seed=0)
    trained = train_on_cartpole(world)
    print("Mean return of each 80 episodes:", np.reshape(world.returns, (-1, 80)).mean(axis=1).round())
    before, after = map(experiments.first_episode, [policy_network([4, 64, 2]), trained])
    scenes.replay("CartPole-v1", {"before": before, "after 640 episodes": after})

# %% [markdown]
# Change a setting, and run both cells again. That was one seed, so here are ten more, through the very same function.

# %%
if ready("policy_network", "train_network"):
    runs = experiments.cartpole_runs(train_on_cartpole, seeds=range(1, 11))
    draw.cartpole(runs, experiments.gymnasium_scores(runs))

# %% [markdown]
# Most runs solve it. Do we owe that to Adam? We change nothing but the optimiser, and give each a range of step sizes.
#
# **Predict.** With its own best step size, will plain SGD do as well?

# %%
if ready("policy_network", "train_network"):
    step_sizes = {torch.optim.Adam: [0.002, 0.006, 0.02, 0.06, 0.2], torch.optim.SGD: [0.3, 1, 3, 10, 30]}
    draw.optimisers(experiments.optimiser_sweep(train_on_cartpole, step_sizes, seeds=range(20, 26)))

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# Not within these 640 episodes. At its best step size, SGD's typical run ends well short of solving the task, and Adam's solves it. Adam is no magic, though:
# its step size must still be right to within a factor of about three. And their good step sizes lie a hundredfold apart, so never carry one over from one optimiser to another.
#
# </details>
#
# ## 6. Many small batches, or one large one?
#
# In supervised learning, you collect your data once, go over it many times, and watch the loss fall. Episodes are
# expensive, so it is tempting to do that here too.
#
# The short corridor will tell us exactly what happens. All its cells look alike, so a policy is one number, the chance
# of stepping right. The best is 0.59, and we start from 0.12.

# %%
scenes.world("rlutils/ShortCorridor-v0")

# %% [markdown]
# Your `train_network` makes 50 updates with Adam, in two ways. Both get 800 episodes, and subtract the batch's mean from each $G_t$.
#
# - **Fresh batches.** `play` plays 16 new episodes each time.
# - **One batch.** All 800 are played at the start, and `play` returns them every time. That batch has far less noise.
#
# **Predict.** Which ends with the lower loss? Which ends with the higher return?

# %%
if ready("train_network"):
    fresh = experiments.corridor(train_network, fresh=True)
    reused = experiments.corridor(train_network, fresh=False)
    draw.one_batch({"fresh batches": fresh, "one batch": reused})

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# On one batch, the loss falls and falls. The true return rises at first, peaks after about 20 updates, and then drops to far below
# where it began. The batch says "right was better than left", which was true of the policy that played it. It goes on saying so when it is no longer true.
#
# With fresh batches, the advantages change as the policy does. The return stays at the top, and the loss hovers near 0.
#
# </details>
#
# We built the loss to have the right gradient at **one point**: the $\theta$ that played the batch. We promised nothing about its value, or about
# any other $\theta$. So judge a run by its returns, and never by its loss. Notebook 13 shows how to get several safe steps out of one batch.
#
# ## 7. What the bonus buys
#
# Now for the entropy bonus. A crew learns to fish with your `train_network`, on batches of eight trips, and soon finds that it pays to sail far. After 140
# updates the shoals move to the coast: the chance of one becomes 0.9 near, and 0.1 far. Nobody tells the crew.
#
# **Predict.** Who does better before the change, a crew with $\beta = 0$ or one with $\beta = 1$? And just after it? Then try the slider.

# %%
if ready("train_network"):
    crews = {beta: experiments.moving_shoals(train_network, beta, seeds=range(30)) for beta in [0, 0.1, 0.3, 1, 3]}
    draw.moving_shoals(crews)

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# Without a bonus, the crew gets closest to the best return of 4. But it then sails near on fewer than one trip in a hundred, and it needs
# well over 50 updates to find the shoals again. With $\beta = 1$ it keeps sailing near on about one trip in five. That costs about 0.4 a trip, and it
# is back above a return of 4 within about 15 updates. At $\beta = 3$ it is too random to do well in either sea.
#
# The bonus is insurance, and it has a premium: the policy no longer maximises $J$. Note too that $\beta$ competes with the advantages, so it
# depends on their scale. With standardised advantages, values from 0 to 0.01 are usual.
#
# </details>

# %% [markdown]
# ### Bug hunt · `draw_actions` (practice, 10 minutes)
#
# A friend moves on to continuous actions. The function below draws $T$ actions of $A$ forces each from a Gaussian policy, and returns them with
# their log-densities. All three arguments have shape `(T, A)`, and `noise` holds standard normal draws.
#
# Your friend has compared the log-densities with SciPy's, and they are right. Yet on a task that pays $-(a - 2)^2$, the mean never
# moves and $\sigma$ explodes. Run the check and the experiment below, and then repair the function.
#
# <details><summary>Hint 1</summary>
#
# The values are right, so think about the graph. Along how many paths does `mean` reach `log_probs`?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Put $a = \mu + \sigma \cdot \text{noise}$ into $(a - \mu)^2 / \sigma^2$. What is left to differentiate? What did the score hold fixed, in notebook 4?
#
# </details>
#
# ```python
# def draw_actions(mean, log_std, noise):
#     """Return the actions, of shape (T, A), and their log-densities, of shape (T,)."""
#     std = log_std.exp()
#     actions = mean + std * noise
#     log_probs = torch.distributions.Normal(mean, std).log_prob(actions)
#     return actions, log_probs.sum(dim=-1)
# ```

# %%
def draw_actions(mean, log_std, noise):
    """Return the actions, of shape (T, A), and their log-densities, of shape (T,)."""
    ### BEGIN SOLUTION
    std = log_std.exp()
    actions = (mean + std * noise).detach()
    log_probs = torch.distributions.Normal(mean, std).log_prob(actions)
    return actions, log_probs.sum(dim=-1)
    ### END SOLUTION

# %%
check("draw_actions")

# %%
if ready("draw_actions"):
    draw.motor(experiments.motor(draw_actions))

# %% [markdown]
# <details><summary>The bug</summary>
#
# The score asks: if I nudge $\mu$, how much likelier does *this very action* become? But the action still had its graph, so it
# moved along with $\mu$. The two paths cancel, and the gradient by $\mu$ is exactly 0.
#
# By $\log \sigma$, all that is left is −1, whatever the action. Every reward here is negative, so every update widens the policy.
#
# Detach the action. Once it is drawn, it is data. PyTorch's `Normal.sample()` does that for you. Its `rsample()` keeps the graph on purpose, for methods
# that differentiate through the action, and would bring this bug back.
#
# </details>

# %% [markdown]
# ### Question · The lower loss (2 points)
#
# A batch has two steps in the same state, which has two actions. Action 0 was taken with advantage $+1$, and action 1 with advantage $-1$.
#
# 1. Write the policy-gradient loss as a function of the difference $z$ between the logits of action 0 and action 1. Where is its minimum?
# 2. A friend trains two agents, and plans to keep the one whose loss ends lower. Say what the loss does tell you about $J$, and what your friend should compare.

# %% [markdown] answer="lower_loss"
# **Model answer.** The loss is $-\frac12 \left[\log \pi(0) - \log \pi(1)\right] = -z/2$, since the softmax's normaliser cancels. It has no
# minimum. It falls without end as $z$ grows and the policy becomes certain of action 0, whatever that does to the true return.
#
# Only the loss's *gradient* is tied to $J$, and only at the $\theta$ that played the batch: there it estimates $-\nabla J$, up to a positive factor. The
# value depends on the batch, the baseline and the scale of the advantages, so two agents' losses cannot be compared. A baseline, for one, changes the value and leaves the expected gradient alone.
# My friend should play fresh episodes with both agents, and compare their mean returns, with standard errors.

# %% [markdown] rubric
# - `linear` (+0.5): Finds that the loss is −z/2.
#   > Right: the normaliser cancels.
# - `unbounded` (+0.5): Says that it has no minimum, and drives the policy to certainty.
#   > Right: one batch can push the loss down for ever.
# - `gradient` (+0.5): Only its gradient relates to J, and only at the θ that played the batch.
#   > Right: it is built for one gradient at one point.
# - `returns` (+0.5): Compares the agents by their returns on fresh episodes.
#   > Right: measure what you want.
# - `minus_j` (0): Takes the loss for an estimate of −J.
#   > Add a constant to the baseline. The loss changes, and J does not.
# - `overfitting` (0): Blames only a small batch, or proposes a validation loss.
#   > The corridor's batch had 800 episodes. Any batch describes only the policy that played it.

# %% [markdown]
# ## Challenge
#
# How well can a network balance the pole after only **96 episodes**? The score is the mean return of twelve runs' final policies, on fixed seeds.
# Get it above **400**.
#
# The network's sizes and first weights, the optimiser, the batches, the advantages and the bonus are all yours. `world.play` also takes a `gamma`. The
# pole's angle is ten times smaller than the other observations: which weights could make up for that?

# %%
def my_entry(world):
    network = policy_network([4, 64, 2])
    optimiser = torch.optim.Adam(network.parameters(), lr=0.02)

    def play(network):
        observations, actions, returns = world.play(network, episodes=16)
        return observations, actions, (returns - returns.mean()) / (returns.std() + 1e-8)

    train_network(network, optimiser, play, 6, 0.0)
    return network


if ready("policy_network", "train_network"):
    challenge(experiments.challenge_score(my_entry), to_beat=400, what="mean return")

# %% [markdown]
# ## Recap
#
# - A tensor remembers how it was made, and `backward` adds the gradient of one number to every `.grad` behind it.
# - The policy-gradient loss is invented for its gradient, which is REINFORCE's estimate with a minus sign.
# - Advantages and actions are data: detach them. Log-probabilities and entropies are not: keep their graph.
# - The loss holds only at the policy that played the batch. Its value does not measure progress. Returns do.
# - Adam scales each weight's step by that weight's own gradients. It still needs a step size that fits.
# - An entropy bonus keeps a policy exploring, at a price in return.
#
# Next, notebook 12 learns the baseline, and notebook 13 makes a batch last longer.
#
# ## Further reading
#
# - Baydin, Pearlmutter, Radul and Siskind (2018), *Automatic differentiation in machine learning: a survey*, JMLR 18.
# - Schulman, Heess, Weber and Abbeel (2015), *Gradient estimation using stochastic computation graphs*: how to build such a loss for any graph.
# - Kingma and Ba (2015), *Adam: a method for stochastic optimization*.
# - Mnih and others (2016), *Asynchronous methods for deep reinforcement learning*, section 4, for the entropy bonus.
# - Achiam (2018), *Spinning Up in Deep RL*, part 3, *Intro to policy optimization*.
