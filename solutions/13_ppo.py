# %% [markdown] summary="Several steps on one batch, without straying too far."
# # 13 · Proximal policy optimisation
#
# A batch of experience is dear: a robot had to walk for it, or a language model had to write. A gradient
# step is cheap. Yet every method so far takes one step on a batch and throws it away, and notebook 11
# showed the danger of going on. Can we take forty, and be safe?
#
# We can, if we know when to stop trusting the batch. PPO (Schulman et al., 2017) builds that knowledge
# into its loss, and it has become the usual first choice, from robots to language models. Here you write
# it, find out which of its parts matter, and learn what to do when it runs without an error and learns
# nothing.
#
# **Goals.**
#
# - Judge a new policy from an old policy's batch, and see where that judgement fails.
# - Measure a step by how much it changes the policy, and take the best step of a given size.
# - Write PPO's loss and its whole update, for discrete and continuous actions.
# - Read entropy, KL and explained variance, and use them to find a bug.
#
# **Before you start.** You need PyTorch's autodiff and Adam (notebook 11), and critics and advantages
# (notebook 12). No earlier code is needed.
#
# **Time.** About three and a half hours. Sections 1 to 3 make a good first sitting.

# %%
import math
from dataclasses import replace

import numpy as np
import torch
from torch.distributions import Categorical

from rlutils import challenge, check, ppo, ready
from rlutils.experiments import ppo as experiments
from rlutils.plots import ppo as draw
from rlutils.plots import scenes

torch.set_num_threads(1)  # Networks this small are quickest on one thread.

# %% [markdown]
# ## 1. Judging a new policy from an old batch
#
# We begin in the short corridor, where everything is known. All cells look alike, so a policy is one
# number: the probability $p$ of going right. Its exact return is $J(p) = -2(2-p)/(p(1-p))$, which is best
# at $p \approx 0.586$.

# %%
if ready():
    scenes.world("rlutils/ShortCorridor-v0")

# %% [markdown]
# An old policy has played, and we know its advantages $A(s, a)$: how much better action $a$ is than the
# old policy's habit in state $s$. What is a new policy $\pi_\theta$ worth?
#
# Follow one of the new policy's episodes. Each advantage is, on average,
# $r_t + \gamma v(s_{t+1}) - v(s_t)$, with the old policy's values $v$. Discount these terms and add them
# up. Each value cancels against the next, which leaves the episode's return minus $v(s_0)$. On average,
# that is the new $J$ minus the old one:
#
# $$
# J(\theta) - J(\theta_\text{old}) = \sum_s \eta_\theta(s) \sum_a \pi_\theta(a \mid s)\, A(s, a).
# $$
#
# Here $\eta_\theta(s)$ counts the discounted visits that the *new* policy pays to $s$. That is the snag: to
# know them, we would have to play it. So we pretend that it visits the same states as the old one did.
# The result is called the **surrogate**:
#
# $$
# L(\theta) = J(\theta_\text{old}) + \sum_s \eta_\text{old}(s) \sum_a \pi_\theta(a \mid s)\, A(s, a).
# $$
#
# The batch's states are a sample from $\eta_\text{old}$, as we need. (With $\gamma < 1$, step $t$ should
# count $\gamma^t$ times. Like nearly everyone, we leave that factor out.) But its actions came from the
# old policy too. Suppose that the old policy went right 20% of the time, and the new one would do so 30%
# of the time. Then the batch holds too few steps to the right and too many to the left, and you have to
# make up for that.

# %% [markdown]
# ### Exercise 1 · `surrogate_loss` (2 points, easy, 10 minutes)
#
# A batch has $T$ steps. `old_log_probs[t]` is $\log \pi_\text{old}(a_t \mid s_t)$, `log_probs[t]` is the
# same for $\pi_\theta$, and `advantages[t]` is $A_t$. All have shape `(T,)`.
#
# Find the weight for $A_t$ that makes its expectation, over the old policy's action, equal to
# $\sum_a \pi_\theta(a \mid s_t)\, A(s_t, a)$. Return the scalar to **minimise**: minus the mean of the
# weighted advantages.
#
# - The gradient must reach `log_probs` only. The other two may carry gradients as well.
# - A log-probability may be as low as $-500$, as that of a long sentence is.
# - With old probabilities $(0.5, 0.2)$, new ones $(0.6, 0.1)$ and advantages $(2, -1)$, the loss is $-0.95$.
#
# In every exercise, the arguments are tensors of floats unless we say otherwise, and must not be
# modified. Work on all steps at once where you can: the experiments call your losses thousands of times,
# on thousands of steps.
#
# <details><summary>Hint 1</summary>
#
# In the corridor above, how many times should each step to the right count, so that 20% look like 30%?
# And each step to the left?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# The weight is the ratio $\pi_\theta(a_t \mid s_t) / \pi_\text{old}(a_t \mid s_t)$. Subtract the
# logarithms before you call `exp`, and `detach` what is constant.
#
# </details>

# %%
def surrogate_loss(log_probs, old_log_probs, advantages):
    """Return minus the batch's estimate of the new policy's mean advantage."""
    ### BEGIN SOLUTION
    ratios = torch.exp(log_probs - old_log_probs.detach())
    return -(ratios * advantages.detach()).mean()
    ### END SOLUTION

# %%
check("surrogate_loss")

# %% [markdown]
# Your weight is the *importance ratio*, which we call $\rho_t$. Before the first step every $\rho_t$ is
# 1, and its gradient is the score. So the first step is the policy gradient step that you know. What is
# new is that the loss still means something on the second step.
#
# Let the old policy have $p = 0.2$. On the left we draw $L$ for an endless batch: the old $J$, minus your
# loss times the number of steps in an episode. On the right, Adam follows your loss on one batch of 500
# steps, and we watch the exact $J$. One pass over the batch is an *epoch*. The advantages are exact, so
# there is no critic to blame.
#
# **Predict.** Which $p$ does the surrogate like best?

# %%
if ready("surrogate_loss"):
    tangent = experiments.surrogate(surrogate_loss, old_right=0.2)
    draw.cliff(0.2, tangent, experiments.climb(surrogate_loss, batches=1, epochs=120))

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# It likes $p = 1$, a policy that never arrives. $L$ is linear in the probabilities, so here it is the
# tangent of $J$: the right height and slope at the old policy, and no idea that the hill has a top. About
# 35 epochs take the policy to that top. The rest take it over the cliff, to far below where it began.
#
# </details>
#
# The batch was large and the advantages were exact. The only false step was to pretend that the visits
# stay the same, and that is nearly true while the new policy is *near* the old one. We need to say what
# near means.
#
# ## 2. How far is a step?
#
# Add 1 to the logit of an action. If its probability was 0.5, it is now 0.73, and the agent behaves quite
# differently. If it was 0.99, it is now 0.996, and you would have to watch for a long time to notice. The
# same step in $\theta$ can be large or small. So we measure the policy, not its parameters.
#
# Watch the old policy act, and note for each action how much lower its log-probability is under the new
# policy. The average of that drop is the **Kullback–Leibler divergence**,
# $\mathrm{KL}(\pi_\text{old} \,\|\, \pi_\theta)$. It is 0 if the policies agree and positive if they do
# not. It is not symmetric.

# %% [markdown]
# ### Exercise 2 · `categorical_kl` (2 points, easy, 10 minutes)
#
# `old_logits` and `new_logits` have shape `(T, A)`: two softmax policies over $A$ actions, in the same
# $T$ states. Return $\mathrm{KL}(\pi_\text{old} \,\|\, \pi_\theta)$, exact over the actions and averaged
# over the states, as a scalar tensor.
#
# - The gradient must reach `new_logits`. `old_logits` carries none.
# - An old probability may round to 0, and a new one may be as small as $10^{-30}$. The result must still be right.
# - From $(0.5, 0.5)$ to $(0.9, 0.1)$ the divergence is $0.511$. The other way round it is $0.368$.
#
# <details><summary>Hint 1</summary>
#
# Whose probabilities weight the average? And which PyTorch function gives log-probabilities without ever
# forming the probabilities?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# In one state it is $\sum_a \pi_\text{old}(a)\,[\log \pi_\text{old}(a) - \log \pi_\theta(a)]$. Use
# `torch.log_softmax`.
#
# </details>

# %%
def categorical_kl(old_logits, new_logits):
    """Return the KL divergence from the old policy to the new one, averaged over the states."""
    ### BEGIN SOLUTION
    old, new = torch.log_softmax(old_logits, dim=1), torch.log_softmax(new_logits, dim=1)
    return (old.exp() * (old - new)).sum(dim=1).mean()
    ### END SOLUTION

# %%
check("categorical_kl")

# %%
if ready("categorical_kl"):
    for chance in (0.5, 0.9, 0.99):
        before = torch.tensor([[1 - chance, chance]]).log()
        after = before + torch.tensor([0.0, 1.0])
        divergence = float(categorical_kl(before, after))
        print(f"From {chance:<4}, adding 1 to the logit costs a KL of {divergence:.4f}")

# %% [markdown]
# The same step is over thirty times as long at 0.5 as at 0.99.
#
# The divergence is smallest, namely 0, at the old policy. So for a small step $\Delta$ in $\theta$ it has
# no linear term, and looks like a bowl:
#
# $$
# \mathrm{KL}(\pi_\theta \,\|\, \pi_{\theta + \Delta}) \approx \tfrac12\, \Delta^\top F\, \Delta.
# $$
#
# With $n$ parameters, $F$ is an $n \times n$ matrix, the **Fisher matrix**. It says how much each
# direction in $\theta$ changes the policy. It is a matrix of second derivatives, and yet you can compute
# it from the scores alone.

# %% [markdown]
# ### Exercise 3 · `fisher_matrix` (3 points, medium, 20 minutes)
#
# Derive $F$ in terms of the probabilities and the scores, and return it, with shape `(n, n)`. As in
# Exercise 2, the divergence is exact over the actions and averaged over the states.
#
# - `probs[t, a]` is $\pi_\theta(a \mid s_t)$, with shape `(T, A)`.
# - `scores[t, a]` is $\nabla_\theta \log \pi_\theta(a \mid s_t)$, with shape `(T, A, n)`.
# - For one state and one parameter, probabilities $(0.8, 0.2)$ and scores $(-0.2, 0.8)$ give $F = 0.16$.
#
# <details><summary>Hint 1</summary>
#
# Differentiate the divergence twice by $\Delta$. In one state, that leaves
# $-\sum_a \pi(a)\, \nabla^2 \log \pi(a)$.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# A score has mean zero: $\sum_a \pi(a)\, \nabla \log \pi(a) = 0$ for every $\theta$. Differentiate this
# once more, with $\nabla \pi = \pi\, \nabla \log \pi$.
#
# </details>
#
# <details><summary>Hint 3</summary>
#
# $F = \frac1T \sum_t \sum_a \pi(a \mid s_t)\; \text{score}_{t,a}\, \text{score}_{t,a}^\top$. One
# `torch.einsum` does the sums.
#
# </details>

# %%
def fisher_matrix(probs, scores):
    """Return the Fisher matrix, averaged over the states."""
    ### BEGIN SOLUTION
    return torch.einsum("ta,tai,taj->ij", probs, scores, scores) / len(probs)
    ### END SOLUTION

# %%
check("fisher_matrix")

# %%
if ready("categorical_kl", "fisher_matrix"):
    draw.parabolas(experiments.parabolas(categorical_kl, fisher_matrix, starts=[0.5, 0.9, 0.99]))

# %% [markdown]
# Your two functions agree near the old policy, though they share no code. Further out the bowl can be too
# steep or too shallow, so it is a guide for small steps only.
#
# Now we can ask a better question than "which way is steepest?". Of all the steps that change the policy
# by a given amount, which gains the most? Its direction is called the **natural gradient** (Amari,
# 1998). Kakade (2001) brought it to policies.

# %% [markdown]
# ### Exercise 4 · `natural_step` (3 points, medium, 20 minutes)
#
# A step $\Delta$ gains about $g^\top \Delta$, where $g$ is `gradient`, of shape `(n,)`. Return the
# $\Delta$, of shape `(n,)`, that gains the most among those with
#
# $$
# \tfrac12\, \Delta^\top M \Delta \le \texttt{max\_kl}, \qquad M = F + \texttt{damping} \cdot I.
# $$
#
# - `fisher` is $F$, and `max_kl` and `damping` are numbers. $F$ is often singular: adding 1 to all logits changes nothing. The damping sees to it that $M$ is not.
# - If $g = 0$, return zeros.
# - With $g = (1, 1)$, a diagonal $M$ with entries $(1, 4)$, and `max_kl = 0.1`, the step is $(0.4, 0.1)$.
#
# <details><summary>Hint 1</summary>
#
# The best step lies on the rim of the bowl, at the point where $g$ is perpendicular to the rim. What is
# the gradient of $\frac12 \Delta^\top M \Delta$? That gives the direction. The rim then gives the length.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Solve $Mx = g$ with `torch.linalg.solve`. Then $\Delta = x \sqrt{2\, \texttt{max\_kl} / (g^\top x)}$.
#
# </details>

# %%
def natural_step(gradient, fisher, max_kl, damping):
    """Return the step that gains the most for a divergence of `max_kl`."""
    ### BEGIN SOLUTION
    if not gradient.any():
        return torch.zeros_like(gradient)
    direction = torch.linalg.solve(fisher + damping * torch.eye(len(gradient)), gradient)
    return direction * torch.sqrt(2 * max_kl / (gradient @ direction))
    ### END SOLUTION

# %%
check("natural_step")

# %% [markdown]
# Here is a world after one of Kakade's. Staying in the poor room pays 1, staying in the rich room pays 2,
# and changing rooms pays nothing. The agent starts in the poor room, and $\gamma = 0.95$. It should cross
# once and stay, which is worth 38. Never leaving is worth 20.

# %%
if ready():
    draw.two_rooms()

# %% [markdown]
# The policy has one logit for each room, and at first it prefers the poor one. We follow the exact
# gradient, either as it is or through your `natural_step`. To be fair, every step is scaled to the same
# $\frac12 \Delta^\top F \Delta = 0.002$, so that only the direction differs.
#
# Then we change the units: the rich room's logit becomes 0.1 or 10 times its parameter. The starting
# policy is the same, and so is the set of possible policies.
#
# **Predict.** Which of the two methods will notice the change of units?

# %%
if ready("fisher_matrix", "natural_step"):
    units = [0.1, 1, 10]
    draw.rooms(
        along_gradient={unit: experiments.rooms(fisher_matrix, None, unit) for unit in units},
        natural={unit: experiments.rooms(fisher_matrix, natural_step, unit) for unit in units},
    )

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# Only the plain gradient. With a factor of 0.1 it hardly touches the rich room's logit, learns to stay
# poor, and sits on the plateau at 20. With a factor of 1 it makes a detour towards that plateau, and
# with 10 it does well. The three natural paths are one and the same, because both the gain and the
# divergence are properties of the policy, however we write it down. A lucky choice of units can even be
# ahead for a while, since the best single step need not begin the best path. The natural gradient needs
# no luck.
#
# </details>
#
# In a network, nobody chose the units of the weights with care, so this matters. **TRPO** (Schulman et
# al., 2015) takes your natural step on your surrogate, and shortens it until the true divergence is
# within the budget and the surrogate has improved. With thousands of weights it cannot store $F$, so it
# solves for the direction iteratively. It works well, and it is a lot of machinery.
#
# ## 3. Clipping
#
# PPO aims at the same caution with nothing but Adam. It does not forbid a large step. It takes away the
# *reason* for one: once the new policy has made a good action 20% more likely, that step of the batch
# pays no more. The 20% is the clipping range, $\varepsilon = 0.2$.

# %% [markdown]
# ### Exercise 5 · `ppo_clip_loss` (3 points, medium, 15 minutes)
#
# The arguments and the result are as in Exercise 1, and `clip` is the number $\varepsilon$, with
# $0 < \varepsilon < 1$. Each step's weighted advantage changes in two ways:
#
# - If $A_t > 0$, it stops growing once $\rho_t$ is above $1 + \varepsilon$.
# - If $A_t < 0$, it stops growing once $\rho_t$ is below $1 - \varepsilon$.
#
# Everywhere else it is as before, so a move in the wrong direction counts in full. Find one expression
# for both signs, and return minus its mean. The gradient must reach `log_probs` only.
#
# With $\varepsilon = 0.2$, ratios $(1.5, 1.5, 0.5)$ and advantages $(1, -1, -3)$, the loss is $0.9$.
#
# <details><summary>Hint 1</summary>
#
# Sketch the term against $\rho$, for $A = 1$ and for $A = -1$. Add the same sketch for a ratio that is
# simply clamped to $[1 - \varepsilon, 1 + \varepsilon]$, and for one that is left alone. Which of those
# two does yours follow, and where?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Always the lower one:
# $\min\big(\rho_t A_t,\ \operatorname{clip}(\rho_t, 1 - \varepsilon, 1 + \varepsilon)\, A_t\big)$. See
# `torch.minimum` and `torch.clamp`.
#
# </details>

# %%
def ppo_clip_loss(log_probs, old_log_probs, advantages, clip):
    """Return minus the mean of the clipped surrogate."""
    ### BEGIN SOLUTION
    ratios, advantages = torch.exp(log_probs - old_log_probs.detach()), advantages.detach()
    clipped = torch.clamp(ratios, 1 - clip, 1 + clip)
    return -torch.minimum(ratios * advantages, clipped * advantages).mean()
    ### END SOLUTION

# %%
check("ppo_clip_loss")

# %%
if ready("surrogate_loss", "ppo_clip_loss"):
    draw.one_step(experiments.one_step(surrogate_loss), experiments.one_step(ppo_clip_loss, 0.2))

# %% [markdown]
# Where a line is flat, that step gives no gradient. Back in the corridor, here is what the two losses
# predict for $J$. Move the old policy.

# %%
if ready("surrogate_loss", "ppo_clip_loss"):
    draw.surrogates_slider(surrogate_loss, ppo_clip_loss, clip=0.2, start=0.3)

# %% [markdown]
# The two share one tangent at the old policy, so their first step is the same. But the clipped one has a
# top, a short way uphill. It is still no good estimate of $J$ far away. It does not have to be, since it
# gives the optimiser no reason to go there.
#
# Now let both learn: a hundred epochs on a batch, then a fresh batch from the new policy, six times over.
# Only the loss differs.
#
# **Predict.** The plain surrogate runs over the cliff on its first batch. Will fresh batches rescue it?

# %%
if ready("surrogate_loss", "ppo_clip_loss"):
    draw.climbs({
        "plain": experiments.climb(surrogate_loss, batches=6, epochs=100),
        "clipped": experiments.climb(ppo_clip_loss, 0.2, batches=6, epochs=100),
    })

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# Only for a moment. Each fresh batch points back to the top, and the policy runs through it and down the
# other side. The clipped loss climbs a staircase: it takes what a batch can be trusted for, and then
# waits, however many epochs are left. Each stair overshoots at first. The steps of the batch that the
# move has made worse are never clipped, and they draw the policy back to the top of the clipped
# surrogate.
#
# </details>
#
# ## 4. The whole update
#
# Outside the corridor we need a critic for the advantages, and a few habits that nearly every
# implementation shares. `ppo.Agent` holds a policy network and a critic network. `ppo.Player` runs
# several copies of a world for a fixed number of steps, and returns a `batch` of $T$ steps in all:
#
# | `batch.` | shape | holds |
# |---|---|---|
# | `observations` | `(T, d)` | what the agent saw |
# | `actions` | `(T,)` integers, or `(T, A)` | what it drew |
# | `old_log_probs` | `(T,)` | their log-probabilities, noted while it played |
# | `advantages` | `(T,)` | GAE, as in notebook 12 |
# | `targets` | `(T,)` | the critic's targets: its values at the time, plus the advantages |
#
# None of these carries a gradient, and none changes during the update.

# %% [markdown]
# ### Exercise 6 · `ppo_update` (5 points, hard, 30 minutes)
#
# Update `agent` on one batch, and return nothing. First standardise the advantages, once, over the whole
# batch: subtract their mean, and divide by their `.std()` plus $10^{-8}$.
#
# `orders` holds integers, with shape `(epochs, T)`. Each row is a shuffle of $0, \dots, T-1$. Cut each
# row in turn into consecutive *minibatches* of `minibatch_size` steps; the last may be shorter. Take one
# step of `optimiser` for each minibatch, on a loss with three parts. You work out the signs.
#
# | part | weight |
# |---|---|
# | `policy_loss(log_probs, old_log_probs, advantages)` | 1 |
# | the critic's mean squared error, against `targets` | 0.5 |
# | the policy's mean entropy, which we want to keep up | `entropy_weight` |
#
# Before each step, limit the length of the whole gradient to 0.5, with `torch.nn.utils.clip_grad_norm_`
# on `agent.parameters()`.
#
# For $B$ observations, `agent(observations)` returns `(distribution, values)`. Each of `values`,
# `distribution.log_prob(actions)` and `distribution.entropy()` has shape `(B,)`, for discrete and for
# continuous actions. The check hands you a `policy_loss` of its own.
#
# <details><summary>Hint 1</summary>
#
# You need two loops, one inside the other. `order.split(minibatch_size)` cuts up a row, and each piece
# can index every tensor of the batch. What has to be computed afresh for each minibatch, and what must
# stay as it was?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# The loss is the policy's, plus $0.5 \cdot \text{mean}\big((\text{values} - \text{targets})^2\big)$,
# minus `entropy_weight` times the mean entropy. Then come `zero_grad`, `backward`, the limit, and `step`,
# in that order.
#
# </details>

# %%
def ppo_update(agent, optimiser, batch, orders, minibatch_size, policy_loss, entropy_weight):
    """Take one step of the optimiser for each minibatch of each epoch."""
    ### BEGIN SOLUTION
    advantages = (batch.advantages - batch.advantages.mean()) / (batch.advantages.std() + 1e-8)
    for order in orders:
        for rows in order.split(minibatch_size):
            distribution, values = agent(batch.observations[rows])
            log_probs = distribution.log_prob(batch.actions[rows])
            loss = (
                policy_loss(log_probs, batch.old_log_probs[rows], advantages[rows])
                + 0.5 * (values - batch.targets[rows]).square().mean()
                - entropy_weight * distribution.entropy().mean()
            )
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(agent.parameters(), 0.5)
            optimiser.step()
    ### END SOLUTION

# %%
check("ppo_update")

# %% [markdown]
# That is all of PPO. Here is the loop around it, and its first world. The rewards are scaled by 0.1 for
# learning, which keeps the critic's targets small. The curves show them as they were paid.

# %%
def train_ppo(world, batches, seed, epochs=10, clip=0.2, step_size=0.005):
    """Return the trained agent, and its recent return at each batch."""
    rng = np.random.default_rng(seed)
    agent = ppo.Agent(world, hidden=(32, 32), rng=rng)
    player = ppo.Player(world, environments=8, seed=seed)
    optimiser = torch.optim.Adam(agent.parameters(), lr=step_size, eps=1e-5)

    def policy_loss(log_probs, old_log_probs, advantages):
        return ppo_clip_loss(log_probs, old_log_probs, advantages, clip)

    returns = []
    for _ in range(batches):
        batch = player.collect(agent, steps=128, gamma=0.99, lam=0.95, reward_scale=0.1)
        returns.append(player.recent_return())
        shuffles = [rng.permutation(len(batch.targets)) for _ in range(epochs)]
        orders = torch.tensor(np.array(shuffles))
        minibatch_size, entropy_weight = 256, 0.0
        ppo_update(agent, optimiser, batch, orders, minibatch_size, policy_loss, entropy_weight)
    return agent, returns

# %%
if ready():
    scenes.world("CartPole-v1")

# %%
if ready("ppo_clip_loss", "ppo_update"):
    agent, returns = train_ppo("CartPole-v1", batches=20, seed=0)
    print("Return at every second batch:", *np.round(returns[1::2]).astype(int))
    untrained = ppo.Agent("CartPole-v1", hidden=(32, 32), rng=np.random.default_rng(0))
    draw.replay({"before": untrained.stack(), "after 20 batches": agent.stack()})

# %% [markdown]
# Twenty batches of 1,024 steps, and the pole stays up. But one run proves little. `ppo.train` is the
# same loop for many seeds at once, through your loss. We take away one idea at a time: the clipping, or
# the reuse of a batch. Each could simply want another step size, so we try others too.
#
# **Predict.** Can a smaller step size do the job of clipping?

# %%
if ready("surrogate_loss", "ppo_clip_loss"):
    usual = ppo.Settings(
        world="CartPole-v1", total_steps=20_480, environments=8, steps=128, hidden=(32, 32),
        epochs=10, minibatch_size=256, step_size=0.005, gamma=0.99, lam=0.95, reward_scale=0.1,
    )
    seeds, unclipped = range(10), experiments.ignoring_clip(surrogate_loss)
    careful, timid = replace(usual, step_size=0.0015), replace(usual, step_size=0.0005)
    bold = replace(usual, epochs=1, step_size=0.02)
    draw.cartpole({
        "PPO": ppo.train(ppo_clip_loss, usual, seeds),
        "no clipping": ppo.train(unclipped, usual, seeds),
        "no clipping, 0.3 × the step": ppo.train(unclipped, careful, seeds),
        "no clipping, 0.1 × the step": ppo.train(unclipped, timid, seeds),
        "one epoch": ppo.train(ppo_clip_loss, replace(usual, epochs=1), seeds),
        "one epoch, 4 × the step": ppo.train(ppo_clip_loss, bold, seeds),
    })

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# Only in part. Without clipping, an update's KL is about a hundred times PPO's, and most runs stall at a
# low return. Smaller steps help: at 0.3 times the size some runs do well and others stall, and at a
# tenth they learn, but more slowly. One epoch moves the policy about as far as PPO does, and gains less
# by it, at either step size. It takes both ideas to reach 500 so soon and so reliably.
#
# </details>
#
# ## 5. Continuous actions, and which tricks matter
#
# For a continuous action, the policy network gives the mean of a Gaussian, and $\log \sigma$ is one more
# parameter. Your loss sees only log-probabilities, so it needs no change. The pendulum's motor is too
# weak to lift it directly, and the agent has to learn to swing.

# %%
if ready():
    scenes.world("Pendulum-v1")

# %% [markdown]
# By now our PPO is two ideas, clipping and reuse, and a handful of habits. Here is one more: *annealing*
# lowers the step size and $\varepsilon$ in a straight line, to 0 at the end of training. An **ablation**
# tells us which of them matter. It removes one at a time and keeps all else, with the same seeds and the
# same number of steps. To remove GAE we set $\lambda = 1$. This is the notebook's longest cell: it
# trains 64 agents.
#
# **Predict.** Rank the seven removals, from the most harmful to the least.

# %%
if ready("surrogate_loss", "ppo_clip_loss"):
    full = ppo.Settings(
        world="Pendulum-v1", total_steps=30_720, environments=8, steps=128, hidden=(32, 32),
        epochs=10, step_size=0.012, anneal=True, gamma=0.9, lam=0.9, reward_scale=0.1,
    )
    removals = {
        "one epoch": replace(full, epochs=1),
        "no annealing": replace(full, anneal=False),
        "rewards not scaled": replace(full, reward_scale=1),
        "advantages not standardised": replace(full, standardise=False),
        "no limit on the gradient": replace(full, max_norm=math.inf),
        "λ = 1": replace(full, lam=1),
    }
    seeds = range(8)
    pendulum = {
        "PPO": ppo.train(ppo_clip_loss, full, seeds),
        "no clipping": ppo.train(experiments.ignoring_clip(surrogate_loss), full, seeds),
    }
    pendulum |= {name: ppo.train(ppo_clip_loss, each, seeds) for name, each in removals.items()}
    draw.ablation(pendulum)

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# The two ideas matter most: without clipping, or without reuse, no agent learns to hold the pendulum up.
# Unscaled rewards slow the learning down. Without scaling, or without annealing, most runs end worse, and
# they scatter. The other three make little difference here: their runs overlap with PPO's.
#
# </details>
#
# Do not take this ranking to another world. It holds for these settings, which were chosen with every
# habit in place, and it says nothing of removing two at once. Take the method instead: one change,
# several seeds, and the spread in view.

# %%
if ready("surrogate_loss", "ppo_clip_loss"):
    draw.replay({name: pendulum[name].agents for name in ("no clipping", "PPO")})

# %% [markdown]
# ## 6. When it does not learn
#
# A bug in an agent seldom raises an error. The return is just lower than it could be, and you do not know
# what it could be. So watch more than the return. These three gauges cost next to nothing:
#
# | gauge | what it is | healthy | worry if |
# |---|---|---|---|
# | **entropy** | how random the policy is | falls gradually | it drops at once, or stops high |
# | **KL** | how far one update moved the policy | around 0.01 | it is near 1, or 0 from the start |
# | **explained variance** | $1 - \operatorname{Var}(\text{target} - v) / \operatorname{Var}(\text{target})$ | rises towards 1 | it stays at 0 or below |
#
# An explained variance of 0 means that the critic does no better than a constant. That is no fault where
# the states are all worth about the same. A Gaussian's entropy can be negative. Here are the gauges of
# three rows of the ablation.

# %%
if ready("surrogate_loss", "ppo_clip_loss"):
    draw.gauges({name: pendulum[name] for name in ("PPO", "no clipping", "no annealing")})

# %% [markdown]
# The KL gives the unclipped agent away from its very first batch, and its entropy collapses. Annealing
# shows as a KL that dies away. All the critics are fine. The late dip comes from runs whose pendulums all
# stood upright for a whole batch, which left next to no variance to explain.
#
# The second tool is a world so small that you know every answer. In each of these three, an episode is a
# single step with two actions. Each asks a little more than the one before, so the first world that an
# agent fails says where to look.

# %%
if ready():
    draw.tiny_worlds()

# %% [markdown]
# Three broken agents, X, Y and Z, now meet these worlds, with your clipped loss. Each has one bug: in its
# critic's loss, in how it turns the network's outputs into probabilities, or in its loop over the epochs.
# The top row shows what they learnt beside the known answer. The bottom row shows one gauge in each
# world.
#
# **Predict.** Run the cell, and make your diagnosis before you open the fold. Which agent has which bug?

# %%
if ready("ppo_clip_loss"):
    draw.clinic(experiments.examine(ppo_clip_loss, experiments.PATIENTS))

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# **Z has the critic's bug.** It values the bright lamp at 2, the mean of the two lamps, and explains none
# of the variance. Its policy still finds the doors, so the return alone would not have told you.
#
# **X has the bug in its probabilities.** Its entropy stops at 0.58, and it never opens the right door
# more than 73% of the time, although the other door never pays.
#
# **Y has the bug in its loop.** It is the quickest at the doors, where haste costs nothing. With the
# coins, its first updates have many times the KL of the others, and about one run in seven commits itself
# to the worse coin.
#
# </details>
#
# Now repair them. Each of the next three cells holds one agent's faulty code. They are practice, and
# carry no points.

# %% [markdown]
# ### Bug hunt · `value_loss` (practice, 5 minutes)
#
# `critic` is a network whose last layer is `nn.Linear(width, 1)`. `observations` has shape `(T, d)`, and
# `targets` has shape `(T,)`. The function should return the critic's mean squared error, with no gradient
# for the targets. But a critic that is trained on it gives every state the same value.
#
# ```python
# def value_loss(critic, observations, targets):
#     """Return the mean squared error of the critic's values."""
#     values = critic(observations)
#     errors = values - targets.detach()
#     return errors.square().mean()
# ```
#
# <details><summary>Hint 1</summary>
#
# Which loss would be smallest if every value were the mean of *all* the targets? Print the shape of each
# line.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# The critic returns shape `(T, 1)`. Drop its last axis before you subtract.
#
# </details>

# %%
def value_loss(critic, observations, targets):
    """Return the mean squared error of the critic's values."""
    ### BEGIN SOLUTION
    values = critic(observations)[:, 0]
    errors = values - targets.detach()
    return errors.square().mean()
    ### END SOLUTION

# %%
check("value_loss")

# %% [markdown]
# ### Bug hunt · `action_distribution` (practice, 5 minutes)
#
# `policy` is a network that gives `(T, A)` logits. The function should return the softmax policy, as a
# `Categorical`. But however long the agent trains, its entropy stays high.
#
# ```python
# def action_distribution(policy, observations):
#     """Return the distribution of the actions in each of the states."""
#     outputs = policy(observations)
#     preferences = outputs.softmax(dim=-1)
#     return Categorical(logits=preferences)
# ```
#
# <details><summary>Hint 1</summary>
#
# The best door's probability stopped at $0.731$, which is $e / (e + 1)$. Which two logits give that?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# `Categorical(logits=...)` takes a softmax itself. Hand it the network's outputs as they are.
#
# </details>

# %%
def action_distribution(policy, observations):
    """Return the distribution of the actions in each of the states."""
    ### BEGIN SOLUTION
    outputs = policy(observations)
    return Categorical(logits=outputs)
    ### END SOLUTION

# %%
check("action_distribution")

# %% [markdown]
# ### Bug hunt · `reuse_batch` (practice, 10 minutes)
#
# The policy has just played a batch. `current_log_probs()` gives the log-probabilities of the batch's
# actions under the policy as it is at that moment. `improve(log_probs, old_log_probs)` takes one gradient
# step on the clipped loss. The function should take `epochs` such steps. But the policy moves as far as
# if there were no clipping, whatever $\varepsilon$ is.
#
# ```python
# def reuse_batch(current_log_probs, improve, epochs):
#     """Take `epochs` steps of PPO on one batch."""
#     for _ in range(epochs):
#         log_probs = current_log_probs()
#         old_log_probs = log_probs.detach()
#         improve(log_probs, old_log_probs)
# ```
#
# <details><summary>Hint 1</summary>
#
# What are the ratios in the tenth epoch? Which policy is "old" meant to be?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Compute `old_log_probs` once, before the loop.
#
# </details>

# %%
def reuse_batch(current_log_probs, improve, epochs):
    """Take `epochs` steps of PPO on one batch."""
    ### BEGIN SOLUTION
    old_log_probs = current_log_probs().detach()
    for _ in range(epochs):
        improve(current_log_probs(), old_log_probs)
    ### END SOLUTION

# %%
check("reuse_batch")

# %% [markdown]
# Here are the same three agents, now with your code. Once all three are repaired they are the same agent,
# and their curves lie on top of each other.

# %%
if ready("ppo_clip_loss", "value_loss", "action_distribution", "reuse_batch"):
    repaired = {
        "X": experiments.Parts(action_distribution=action_distribution),
        "Y": experiments.Parts(reuse_batch=reuse_batch),
        "Z": experiments.Parts(value_loss=value_loss),
    }
    draw.clinic(experiments.examine(ppo_clip_loss, repaired))

# %% [markdown]
# <details><summary>The three bugs</summary>
#
# **`value_loss`.** Shapes `(T, 1)` and `(T,)` broadcast to `(T, T)`, so every value was compared with
# every target. The best answer to that is their mean.
#
# **`action_distribution`.** `Categorical(logits=...)` applies a softmax itself. After the first softmax,
# the "logits" lay between 0 and 1, so no action could become more than $e$ times as likely as another.
#
# **`reuse_batch`.** "Old" means the policy that played. Renewing it in each epoch makes every ratio 1, so
# nothing is ever clipped. The gradient is not zero, and the agent still learns: that is what lets this
# bug live long.
#
# </details>

# %% [markdown]
# ### Question · Is the clip a fence? (3 points)
#
# A friend says: "With $\varepsilon = 0.2$, PPO guarantees that an update leaves every ratio between 0.8
# and 1.2. So the step size and the number of epochs cannot do any harm."
#
# Is that so? Say what clipping does to the gradient that comes from one action in the batch, and give
# two different ways in which a ratio can still end up far outside the range. What would you watch during
# training, and what would you do if it went wrong?

# %% [markdown] answer="clip_is_no_fence"
# **Model answer.** No. Clipping changes the objective, and constrains nothing. Once a step's ratio has
# left the range in the direction that its advantage favours, that step's gradient is zero. It stops
# pushing, but it does not pull the ratio back. (Other steps may, as in the corridor, but they need not.)
#
# First, the optimiser moves in finite steps. At the start all ratios are 1 and nothing is clipped, so one
# large step can land far outside, and Adam's momentum carries on after the gradient has vanished. Second,
# all states share the network's weights. The steps that are not yet clipped go on changing those weights,
# and drag the clipped ones along, further with each epoch. (Also, a state's probabilities sum to one, so
# moving one action moves the others; and states or actions that are not in the batch have no term at
# all.)
#
# I would watch the KL between the old and the new policy, or the share of ratios outside the range. If it
# is too large, I would lower the step size or the number of epochs, or end each update early once the KL
# passes a limit.

# %% [markdown] rubric
# - `incentive` (+1): No guarantee: beyond the range, on the favoured side, a step's gradient is zero, so it does not pull its ratio back.
#   > Right: clipping removes a reason to move, and is no constraint.
# - `overshoot` (+0.5): One large step, or momentum, carries a ratio past the edge.
#   > Right: the first step is not clipped at all.
# - `shared` (+0.5): Other steps of the batch move it, through shared weights or because probabilities sum to one; or it is not in the batch.
#   > Right: a ratio can move without any gradient of its own.
# - `watch` (+0.5): Watches the KL, or the share of clipped ratios.
#   > Right: that measures how far the policy really went.
# - `remedy` (+0.5): Lowers the step size or the epochs, or stops early on the KL.
#   > Right: these limit the move itself.
# - `fence` (0): Agrees that the ratios stay in the range.
#   > The clamp acts on a number in the loss, not on the policy. What stops the weights from moving on?
# - `pulled_back` (0): Says that clipping pushes every ratio back into the range.
#   > Only a ratio that moved against its advantage is pulled back. On the other side the loss is flat.
# - `gradient_norm` (0): Confuses it with the limit on the gradient's length.
#   > That is a separate habit. The question is about the ratio in the loss.

# %% [markdown]
# ## Challenge
#
# Swing the pendulum up on a third of the experience: 10,240 steps. Change any of `ppo.Settings` but the
# world and that budget. The score is the mean return of five fresh agents on twenty fresh episodes each.
# **Beat −550.** The gauges will tell you whether you are too timid or too bold.

# %%
if ready("ppo_clip_loss"):
    entry = experiments.pendulum_challenge(
        ppo_clip_loss, environments=8, steps=128, epochs=10, minibatch_size=256, hidden=(32, 32),
        step_size=0.012, clip=0.2, anneal=True, gamma=0.9, lam=0.9, reward_scale=0.1,
    )
    draw.gauges({"your entry": entry})
    challenge(experiments.final_returns(entry.agents).mean(), to_beat=-550, what="mean return")

# %% [markdown]
# ## Recap
#
# - Importance ratios let an old batch judge a new policy. This surrogate has the right slope, and is wrong far away, because the states would change.
# - KL measures a step by what it does to the policy. For small steps it is a bowl with the Fisher matrix, and the best step in that bowl does not depend on the parameters' units.
# - PPO's clip removes the gain from going far, so that a batch can serve for many epochs. It is no guarantee.
# - "Old" is the policy that played. Its log-probabilities, the advantages and the targets stay fixed during an update.
# - To learn whether a trick matters, remove it, over several seeds.
# - To find a bug, read entropy, KL and explained variance, in a world where you know the answer.
#
# Notebook 14 takes this loss to language models.
#
# ## Further reading
#
# - Amari (1998), *Natural gradient works efficiently in learning*.
# - Kakade (2001), *A natural policy gradient*, and Kakade and Langford (2002), *Approximately optimal approximate reinforcement learning*, for the identity in section 1.
# - Schulman, Levine, Moritz, Jordan and Abbeel (2015), *Trust region policy optimization*, arXiv 1502.05477.
# - Schulman, Wolski, Dhariwal, Radford and Klimov (2017), *Proximal policy optimization algorithms*, arXiv 1707.06347.
# - Engstrom et al. (2020), *Implementation matters in deep policy gradients*, and Andrychowicz et al. (2021), *What matters in on-policy reinforcement learning?*, for ablations on a large scale.
# - Jones (2021), *Debugging reinforcement learning systems*, for more tiny worlds and gauges.
# - Stable-Baselines3's `PPO.train`. You can now read it. It standardises the advantages in each minibatch; with one minibatch to a batch, it is your `ppo_update`.
