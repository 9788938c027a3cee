# %% [markdown] summary="The same gradients, where the actions are words." elective_after=13
# # 14 · Language models
#
# A language model that has only read says what is *likely*. We would like it to say what is *good*. Nobody can differentiate a reader's delight, but we can let the model write, score what it wrote, and make the better attempts likelier. That is a policy gradient, and it is how chat assistants get their manners and reasoning models their practice.
#
# With a real model, nobody can tell whether this training has found the best policy. Ours tells bedtime stories of one line, and knows only 3,072 of them. So we can list them all, compute the best policy exactly, and ask: do the methods in use get there? And do we like it when they do?
#
# **Goals.**
#
# - Treat a language model as a policy, and compute the log-probability of what it wrote.
# - Derive the best policy under a KL penalty, and reach it with REINFORCE.
# - Write GRPO's loss, and find out which of its details change where training ends.
# - Learn a reward from comparisons, and see what happens when it is trusted too far.
#
# **Before you start.** This is an elective. You need the score function (notebook 4), the leave-one-out baseline (notebook 5), PyTorch (notebook 11), and the KL divergence and the clipped loss (notebook 13). You need no earlier code, and no knowledge of language models. Nothing is downloaded.
#
# **Time.** About three hours. Sections 1 to 3 make a good first sitting.

# %%
import copy

import numpy as np
import torch

from rlutils import challenge, check, ready
from rlutils.experiments import language_models as experiments
from rlutils.plots import language_models as draw

torch.set_num_threads(1)  # A model this small is quickest on one thread.

# %% [markdown]
# ## 1. A storyteller is a policy
#
# A language model is given a **prompt**, and continues it one **token** at a time. Ours has two prompts, "The dragon" and "The snail", and 17 tokens. Follow any path from left to right, and you have a story. The model may say "very" up to five times.

# %%
if ready():
    draw.world()

# %% [markdown]
# You know all of this under other names.
#
# | in this course | for a language model |
# |---|---|
# | the first state | the prompt |
# | a state | the prompt, and the tokens so far |
# | an action | the next token |
# | the dynamics | append that token |
# | an episode | a story, up to its full stop |
# | the return | one reward for the whole story, with $\gamma = 1$ |
#
# A real model computes the next token's logits with a large network. Ours looks them up in a table, by the prompt, the last token, and how often that token has just been said. Ungrammatical tokens are ruled out. Nothing that you write here depends on that difference.
#
# We start from a **reference model** $\pi_\text{ref}$, which stands for what a model has learnt by reading. It has read some dull books. Its listener is a child, simulated by a fixed **true reward** $r$, who likes funny words and has views on "very".

# %%
if ready():
    draw.stories({"reference": experiments.reference_log_probs()[0].exp()})

# %% [markdown]
# How likely is "The dragon finds a grey box."? The model says "finds a" with probability 0.5, then "grey" with 0.34, "box" with 0.67, and the full stop with 0.5. That makes 0.056. We write $\pi(y)$ for the probability of a whole story $y$, and leave its prompt unwritten.
#
# Stories differ in length, so a batch is **padded** to a rectangle, and a **mask** says which tokens count.

# %% [markdown]
# ### Exercise 1 · `sequence_log_probs` (3 points, medium, 15 minutes)
#
# Return $\log \pi(y)$ for each of $B$ sequences, as a tensor of shape `(B,)` through which gradients reach `logits`.
#
# - `logits` has shape `(B, T, V)`, for $V$ possible tokens. They are finite, and may reach ±1000.
# - `tokens` `(B, T)` holds integer ids. `logits[:, t]` predicts `tokens[:, t]`, so shift nothing.
# - `mask` `(B, T)` holds booleans, or zeros and ones. It marks the real tokens, which need not come first. A row with none gives 0.
# - Elsewhere, `tokens` may hold any id or the customary filler −100, and `logits` any finite numbers. Neither may affect the result.
#
# Two real tokens with probabilities 0.5 and 0.2 give −2.303. As in every exercise, leave the arguments unchanged. Avoid Python loops, since the experiments call your functions thousands of times.
#
# <details><summary>Hint 1</summary>
#
# Multiplying by the mask at the end comes too late for −100: looking it up already fails. Replace the padding's ids first.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# `log_softmax` is safe where `softmax` followed by `log` is not. `gather` picks one entry at each position, given ids of shape `(B, T, 1)`. With the mask $m$ and the logits $z$,
#
# $$
# \log \pi(y) = \sum_t m_t\, \log \operatorname{softmax}(z_t)_{y_t} .
# $$
#
# </details>

# %%
def sequence_log_probs(logits, tokens, mask):
    """Return the log-probability (B,) of each sequence's real tokens."""
    ### BEGIN SOLUTION
    real = mask.bool()
    ids = tokens * real
    each = logits.log_softmax(dim=-1).gather(-1, ids.unsqueeze(-1)).squeeze(-1)
    return torch.where(real, each, 0).sum(dim=1)
    ### END SOLUTION

# %%
check("sequence_log_probs")

# %% [markdown]
# Here is a test that no large model allows. Score *every* story. For each prompt, the probabilities must add up to 1.

# %%
if ready("sequence_log_probs"):
    everything = experiments.every_story()
    logits = experiments.Storyteller()(everything).detach()
    probs = sequence_log_probs(logits, everything.tokens, everything.mask).exp()
    print("Sums for the two prompts:", probs.view(2, -1).sum(dim=1))
    for story in (probs.argmax(), probs.argmin()):
        print(f"{probs[story]:.2g}  {everything.texts()[story]}")

# %% [markdown]
# ## 2. The best storyteller
#
# If reward were all, the best model would tell the one best story, every night. And if the reward had a flaw, the model would go wherever that flaw led. So we charge for straying from the reference, at a price $\beta$ for each unit of KL divergence (Ziegler and colleagues, 2019):
#
# $$
# \begin{aligned}
# J(\pi) &= \mathbb{E}_{y \sim \pi}\big[r(y)\big] - \beta\, \mathrm{KL}(\pi \,\|\, \pi_\text{ref}), \\
# \mathrm{KL}(\pi \,\|\, \pi_\text{ref}) &= \sum_y \pi(y) \log \frac{\pi(y)}{\pi_\text{ref}(y)} .
# \end{aligned}
# $$
#
# In notebook 13, the KL was measured from the *last* policy, and told the size of one step. This one is measured against a model that never moves, and it changes the goal.
#
# Take two stories, with reference probabilities $(0.8, 0.2)$ and rewards $(0, 1)$, and let $\beta = 0.5$. Staying put gives $J = 0$. Always telling the second story earns 1 and costs $0.5 \log 5$, which leaves 0.195. The best policy $\pi^*$ lies in between, at $(0.351, 0.649)$, where $J = 0.412$.

# %% [markdown]
# ### Exercise 2 · `optimal_policy` (3 points, medium, 20 minutes)
#
# Derive the distribution $\pi^*$ that maximises $J$, and check it against the example. Return its probabilities, as a tensor of shape `(P, N)`.
#
# - `ref_log_probs` and `rewards` are float tensors of shape `(P, N)`: a row for each prompt, and a column for each story. Each row is a problem of its own.
# - `beta` is a positive number. The rewards may reach $\pm 1000\,\beta$.
#
# <details><summary>Hint 1</summary>
#
# At the maximum, moving a little probability from one story to another gains nothing. So $\partial J / \partial \pi(y)$ is the same number for all $y$. Compute it, and solve for $\pi(y)$.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# $$
# \pi^*(y) = \frac{1}{Z}\, \pi_\text{ref}(y)\, e^{r(y) / \beta},
# $$
#
# where $Z$ makes the row sum to 1. To avoid overflow, write this as a softmax.
#
# </details>

# %%
def optimal_policy(ref_log_probs, rewards, beta):
    """Return the probabilities (P, N) that maximise mean reward minus beta times the KL."""
    ### BEGIN SOLUTION
    return torch.softmax(ref_log_probs + rewards / beta, dim=1)
    ### END SOLUTION

# %%
check("optimal_policy")

# %% [markdown]
# Our listener has the same tastes for both prompts, but cares less about snails: their rewards are a quarter of the dragon's. Move the slider from a high price to a low one.

# %%
if ready("optimal_policy"):
    optima = experiments.optima(optimal_policy, experiments.true_rewards())
    draw.tilting(optima, start=0.5)

# %% [markdown]
# At a high price the grey box stays on top. At a low one, a single story takes over. The curves on the right are **frontiers**: no policy earns more reward for the same KL. From here on $\beta = 0.5$. At that price, $\pi^*$ spends a KL of 3.0 on the dragon and only 0.2 on the snail, where there is less to gain.
#
# ## 3. Getting there by sampling
#
# Your formula needs a sum over all stories. A real model has more of them than the universe has atoms, so it must learn from samples. REINFORCE can climb any objective that is the mean of a number attached to each episode. Can we write $J$ that way?

# %% [markdown]
# ### Exercise 3 · `penalised_rewards` (2 points, easy, 10 minutes)
#
# Read off from the definition of $J$ a **penalised reward** $R(y)$, whose mean over stories drawn from $\pi$ is $J$. Return it for each of $B$ stories, as a tensor of shape `(B,)`.
#
# - `rewards`, `log_probs` and `ref_log_probs` are float tensors of shape `(B,)`, and `beta` $\ge 0$.
# - Any of them may carry a gradient. The result is used as a reward, so it must carry none.
#
# A story with reward 1, which the model tells twice as often as the reference does, gets 0.653 at $\beta = 0.5$. If it is told half as often, it gets 1.347.
#
# <details><summary>Hint 1</summary>
#
# The KL is itself a mean over stories drawn from $\pi$. A mean of what?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# $$
# R(y) = r(y) - \beta\, \big(\log \pi(y) - \log \pi_\text{ref}(y)\big)
# $$
#
# Then `detach` the result.
#
# </details>

# %%
def penalised_rewards(rewards, log_probs, ref_log_probs, beta):
    """Return each story's reward (B,) after the KL penalty, with no gradient."""
    ### BEGIN SOLUTION
    return (rewards - beta * (log_probs - ref_log_probs)).detach()
    ### END SOLUTION

# %%
check("penalised_rewards")

# %% [markdown]
# This reward depends on the model's weights $\theta$, so may we really hold it constant? The product rule gives two terms:
#
# $$
# \nabla J = \mathbb{E}\big[R(y)\, \nabla \log \pi(y)\big] + \mathbb{E}\big[\nabla R(y)\big] .
# $$
#
# The second is $-\beta$ times the mean of the score, and that mean is 0. So yes: plain REINFORCE on $R$ is unbiased.
#
# **Predict.** Under the reference model, $R$ is just the reward, and differs from story to story. Under $\pi^*$, which stories have the highest $R$?

# %%
if ready("optimal_policy", "penalised_rewards"):
    ref_log_probs, true_rewards = experiments.reference_log_probs(), experiments.true_rewards()
    best = optimal_policy(ref_log_probs, true_rewards, 0.5)
    for name, log_probs in {"the reference": ref_log_probs[0], "π*": best[0].log()}.items():
        penalised = penalised_rewards(true_rewards[0], log_probs, ref_log_probs[0], 0.5)
        print(f"Under {name}, R runs from {penalised.min():.3f} to {penalised.max():.3f}.")

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# None: all 1,536 stories about the dragon have the same $R$. A better story is told more often, until its penalty has eaten its lead exactly. So at $\pi^*$, a method that compares stories by $R$ finds nothing to change, in any batch.
#
# </details>
#
# Now for a baseline. PPO would learn a critic, which here means a second large network. But we can restart an episode whenever we like. So we sample a **group** of $G$ stories for the same prompt, and judge each against the others. This is notebook 5's leave-one-out baseline, and the method is called **RLOO**, for REINFORCE leave-one-out (Ahmadian and colleagues, 2024). Many implementations also divide each group by its **spread**, that is, its standard deviation.

# %% [markdown]
# ### Exercise 4 · `group_advantages` (3 points, medium, 15 minutes)
#
# `rewards` is a float tensor of shape `(P, G)`, with one group of $G \ge 2$ stories in each row. Return their leave-one-out advantages, as a tensor of shape `(P, G)`: by how much each story beats the mean of the *others* in its group.
#
# If `divide_by_spread` is `True`, also rescale each row of the result to a population standard deviation of 1. A group with equal rewards gets zeros. If you guard the division with a small constant, keep it at $10^{-8}$.
#
# The group $(1, 2, 6)$ gives $(-3, -1.5, 4.5)$, or $(-0.926, -0.463, 1.389)$ when divided.
#
# <details><summary>Hint 1</summary>
#
# The others' sum is the row's sum minus one's own reward. Unlike NumPy's, PyTorch's `std` divides by $G - 1$, unless you say `correction=0`.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# $$
# A_i = r_i - \frac{1}{G - 1} \sum_{j \ne i} r_j = \frac{G}{G - 1}\, (r_i - \bar r)
# $$
#
# Dividing by the spread cancels the factor, and leaves $(r_i - \bar r) / \operatorname{std}(r)$. That is the form in section 4's method, GRPO.
#
# A small constant is the customary guard, but `torch.where(spread > 0, ...)` is safer. Equal rewards can leave a rounding error in every advantage, and dividing by $10^{-8}$ blows it up.
#
# </details>

# %%
def group_advantages(rewards, divide_by_spread):
    """Return each story's advantage (P, G) over the others in its row."""
    ### BEGIN SOLUTION
    others = (rewards.sum(dim=1, keepdim=True) - rewards) / (rewards.shape[1] - 1)
    advantages = rewards - others
    if divide_by_spread:
        spread = advantages.std(dim=1, correction=0, keepdim=True)
        return torch.where(spread > 0, advantages / spread, 0)
    return advantages
    ### END SOLUTION

# %%
check("group_advantages")

# %% [markdown]
# Here is the whole of RLOO, as a loss for one batch and a loop that descends it. The step size falls linearly to 0. `model.policy()` gives the exact probability of every story, and serves only our figures.

# %%
def rloo(model, reference, stories, rewards, beta, divide_by_spread=False):
    """Return RLOO's loss for one batch of stories."""
    log_probs = sequence_log_probs(model(stories), stories.tokens, stories.mask)
    ref_log_probs = sequence_log_probs(reference(stories), stories.tokens, stories.mask)
    penalised = penalised_rewards(rewards, log_probs, ref_log_probs, beta)
    advantages = group_advantages(penalised.view(-1, stories.group_size), divide_by_spread)
    return -(advantages.flatten() * log_probs).mean()

# %%
def fine_tune(model, method, reward_table, beta, rng, updates=300, group_size=16, **switches):
    """Train the model on the method's loss, and return its policy after every tenth update."""
    reference = experiments.Storyteller().requires_grad_(False)
    optimiser = torch.optim.Adam(model.parameters(), lr=0.1)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, total_iters=updates)
    history = {0: model.policy()}
    for update in range(1, updates + 1):
        stories = model.tell(group_size, rng)
        rewards = stories.look_up(reward_table)
        optimiser.zero_grad()
        method(model, reference, stories, rewards, beta, **switches).backward()
        optimiser.step()
        schedule.step()
        if update % 10 == 0:
            history[update] = model.policy()
    return history

# %% [markdown]
# Our table is rich enough to hold $\pi^*$ exactly, which a real network need not be. `Storyteller(copies=6)` holds six separate tables, so one call makes six independent runs. We measure how far each is from the goal by $\mathrm{KL}(\pi \,\|\, \pi^*)$. Multiplied by $\beta$, that is exactly how much $J$ is still to be had.
#
# **Predict.** Does RLOO reach $\pi^*$, or level off short of it? And if we divide by the spread?

# %%
if ready("sequence_log_probs", "optimal_policy", "penalised_rewards", "group_advantages"):
    rng = np.random.default_rng(0)
    tuned = experiments.Storyteller(copies=6)
    plain = fine_tune(tuned, rloo, true_rewards, 0.5, rng)
    other = experiments.Storyteller(copies=6)
    divided = fine_tune(other, rloo, true_rewards, 0.5, rng, divide_by_spread=True)
    draw.distances({"RLOO": plain, "RLOO ÷ spread": divided}, best)

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# Both get there. For the dragon, the distance falls from 3 to about a thousandth. Dividing makes the gradient estimate biased, yet it does not move the goal: at $\pi^*$ every advantage is 0, and rescaling cannot make it point anywhere. It only makes the snail's runs settle later. Note that this argument needs the penalty to be *inside* the reward.
#
# </details>
#
# Watch one run change its mind, and then listen to it.

# %%
if ready("sequence_log_probs", "optimal_policy", "penalised_rewards", "group_advantages"):
    draw.learning_map(plain)
    draw.stories({"before": plain[0][0, 0], "after": tuned.policy()[0, 0]}, seed=1)

# %% [markdown]
# ## 4. GRPO
#
# We have autodiff, so why smuggle the penalty into the reward? It seems tidier to estimate the KL from the batch, and add it to the loss. A colleague has tried that.

# %% [markdown]
# ### Bug hunt · `kl_loss` (practice, 15 minutes)
#
# `log_probs` and `ref_log_probs` `(B,)` belong to stories drawn from the model $\pi$. The function should return a scalar loss whose **gradient**, on average over batches, is $\nabla\, \mathrm{KL}(\pi \,\|\, \pi_\text{ref})$. Its value does not matter. It should be a mean over the stories, with no baseline.
#
# This version is an unbiased estimate of the KL, and it has a gradient. Yet it holds nothing back, however large $\beta$ is. Run the figure below to see the symptom, and then repair it.
#
# <details><summary>Hint 1</summary>
#
# Differentiate it by hand. Where has `ref_log_probs` gone? What is the mean of what is left?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# $\theta$ also decides *which* stories are drawn, and autodiff cannot see that. How did notebook 11 get the gradient of a mean reward? Treat the log-ratio in the same way.
#
# </details>
#
# <details><summary>Hint 3</summary>
#
# $$
# \nabla\, \mathrm{KL} = \mathbb{E}\Big[\log \frac{\pi(y)}{\pi_\text{ref}(y)}\; \nabla \log \pi(y)\Big]
# $$
#
# So multiply `log_probs` by the detached log-ratios.
#
# </details>
#
# ```python
# def kl_loss(log_probs, ref_log_probs):
#     """Return a scalar whose gradient estimates that of the KL from the model to the reference."""
#     log_ratios = log_probs - ref_log_probs
#     return log_ratios.mean()
# ```

# %%
def kl_loss(log_probs, ref_log_probs):
    """Return a scalar whose gradient estimates that of the KL from the model to the reference."""
    ### BEGIN SOLUTION
    log_ratios = log_probs - ref_log_probs
    return (log_ratios.detach() * log_probs).mean()
    ### END SOLUTION

# %%
check("kl_loss")

# %% [markdown]
# We shake the model's logits, so that it differs from the reference, and average your gradient exactly over all stories. Each dot is one logit. On the left, the dots should lie on the line. For comparison, the right panel has the KL with its arguments swapped, which is a different function.

# %%
if ready("kl_loss"):
    draw.slopes(experiments.expected_slopes(kl_loss, np.random.default_rng(0)), "kl_loss")

# %% [markdown]
# <details><summary>What the bug was</summary>
#
# The faulty gradient is the mean of the scores, which is 0 on average: a flat row of dots. It is the term that we dropped in section 3, and it lacks the term that matters. The repair weights each score by its log-ratio, held constant, which is just what the penalised reward does. **The gradient of an unbiased estimate need not be an unbiased estimate of the gradient.**
#
# </details>
#
# **GRPO**, group relative policy optimisation (Shao and colleagues, 2024), is widely used to train reasoning models. It takes its advantages from the *plain* rewards, divided by the group's spread. Every token gets its story's advantage, and goes through PPO's clip. And the KL goes into the loss, with a cleverer estimate (Schulman, 2020).
#
# For a token that the model drew, let $x$ be the reference's probability of it divided by the model's. Then $-\log x$ estimates the KL at that position, but it is often negative, which a KL never is. Now, the mean of $x$ is 1. (Why?) So we may add any multiple of $x - 1$ and stay unbiased. Exactly one multiple makes an estimate $k(x)$ that is never negative.

# %% [markdown]
# ### Exercise 5 · `grpo_loss` (5 points, hard, 30 minutes)
#
# Find $k(x)$. As a test, $k(2) = 0.307$. Then return GRPO's loss, a scalar to minimise.
#
# - Each real token costs $\beta\, k(x)$, and earns PPO's clipped term. That term uses the token's own ratio of new to old probability, clipped to $1 \pm$ `clip`, and its story's advantage.
# - A story's loss is cost minus earnings, averaged over its real tokens. The result is the mean over the stories.
# - `log_probs`, `old_log_probs` and `ref_log_probs` have shape `(B, T)`, with one entry for each token. `advantages` has shape `(B,)`. Gradients must reach `log_probs` only.
# - `mask` `(B, T)` is boolean, and marks at least one real token in each row. The padding holds numbers between −20 and 0.
#
# Take one story of one token, with advantage 1, and with probabilities 0.3 (new), 0.2 (old) and 0.6 (reference). With `clip = 0.2` and `beta = 0.5`, the loss is −1.047.
#
# <details><summary>Hint 1</summary>
#
# The mean of $x$ is 1 because the model's probabilities cancel, and the reference's add up to 1. To find the multiple, sketch $\log x$ and its tangent at $x = 1$. For the rest, build one `(B, T)` tensor of the tokens' losses, and deal with the mask last.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# With the ratio $\rho$, its clipped version $\bar\rho$, and the mask $m$,
#
# $$
# \begin{aligned}
# k(x) &= x - 1 - \log x, \\
# \ell_{it} &= \beta\, k(x_{it}) - \min(\rho_{it} A_i,\; \bar\rho_{it} A_i), \\
# \text{loss} &= \frac1B \sum_i \frac{\sum_t m_{it}\, \ell_{it}}{\sum_t m_{it}} .
# \end{aligned}
# $$
#
# </details>

# %%
def grpo_loss(log_probs, old_log_probs, ref_log_probs, advantages, mask, clip, beta):
    """Return GRPO's loss: a mean over stories of a mean over each story's real tokens."""
    ### BEGIN SOLUTION
    ratios = torch.exp(log_probs - old_log_probs.detach())
    weights = advantages.detach()[:, None]
    earnings = torch.minimum(ratios * weights, ratios.clamp(1 - clip, 1 + clip) * weights)
    log_x = ref_log_probs.detach() - log_probs
    losses = beta * (log_x.exp() - 1 - log_x) - earnings
    return ((losses * mask).sum(dim=1) / mask.sum(dim=1)).mean()
    ### END SOLUTION

# %%
check("grpo_loss")

# %% [markdown]
# To look at the KL term alone, we set the advantages to 0, and hand over each story as if it were a single token.
#
# **Predict.** $k$ is an unbiased estimate of $\mathrm{KL}(\pi \,\|\, \pi_\text{ref})$. In which panel will its gradient lie on the line?

# %%
if ready("grpo_loss"):
    def kl_term(log_probs, ref_log_probs):
        new, ref = log_probs[:, None], ref_log_probs[:, None]
        mask = torch.ones_like(new, dtype=torch.bool)
        return grpo_loss(new, new.detach(), ref, torch.zeros(len(new)), mask, clip=0.2, beta=1.0)

    draw.slopes(experiments.expected_slopes(kl_term, np.random.default_rng(0)), "GRPO's KL term")

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# In the right-hand one. GRPO estimates one KL and descends the *other*. The gradient of $k$ is $(1 - x)\, \nabla \log \pi$. The 1 averages to 0, and the factor $x$ turns a mean over the model into a mean over the reference:
#
# $$
# \begin{aligned}
# \mathbb{E}_\pi\big[\nabla k\big] &= -\sum_y \pi_\text{ref}(y)\, \nabla \log \pi(y) \\
# &= \nabla\, \mathrm{KL}(\pi_\text{ref} \,\|\, \pi) .
# \end{aligned}
# $$
#
# Close to the reference the two agree, since $1 - x \approx -\log x$. Further out they do not. Applied token by token, the term pulls each choice back in this way, and overlooks that a token also decides which choices come later (Tang and Munos, 2025).
#
# </details>
#
# The loop stays as it is. Here is GRPO's loss for one batch, with a switch for each of its two divisions. As in the paper's experiments, a batch serves for one update. So the old policy is the current one, and the clip has nothing to do: it matters once you reuse batches, as in notebook 13.

# %%
def token_log_probs(model, stories):
    """Return log-probabilities (B, T), by scoring each token as a sequence of its own."""
    logits = model(stories).flatten(0, 1)[:, None]
    tokens, mask = stories.tokens.view(-1, 1), stories.mask.view(-1, 1)
    return sequence_log_probs(logits, tokens, mask).view(stories.tokens.shape)

# %%
def grpo(model, reference, stories, rewards, beta, divide_by_length=True, divide_by_spread=True):
    """Return GRPO's loss for one batch of stories."""
    new, ref = token_log_probs(model, stories), token_log_probs(reference, stories)
    advantages = group_advantages(rewards.view(-1, stories.group_size), divide_by_spread)
    # The padding has no gradient here. Counting it just divides every story by the same T.
    mask = stories.mask if divide_by_length else torch.ones_like(stories.mask)
    return grpo_loss(new, new.detach(), ref, advantages.flatten(), mask, clip=0.2, beta=beta)

# %% [markdown]
# We walk from RLOO to GRPO, one change at a time: take the penalty out of the reward and put $k$ into the loss, then divide each story by its length, then divide each group by its spread. All get the same $\beta$ and the same number of stories. In case GRPO is merely slow, we also start it where RLOO finished.
#
# **Predict.** Which of the three changes move the end point? For which prompt does the spread matter more?

# %%
if ready("sequence_log_probs", "optimal_policy", "penalised_rewards", "group_advantages", "grpo_loss"):
    def run(**switches):
        return fine_tune(experiments.Storyteller(copies=6), grpo, true_rewards, 0.5, rng, **switches)

    rng = np.random.default_rng(1)
    ladder = {
        "RLOO": plain,
        "k in the loss": run(divide_by_length=False, divide_by_spread=False),
        "and ÷ length": run(divide_by_spread=False),
        "and ÷ spread: GRPO": run(),
    }
    head_start = fine_tune(copy.deepcopy(tuned), grpo, true_rewards, 0.5, rng)
    draw.distances(ladder | {"GRPO, started at π*": head_start}, best)
    draw.destinations(ladder, optima, best)

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# GRPO is not slow. It is going somewhere else: started at $\pi^*$, it walks away.
#
# - **$k$ in the loss** moves the end point. It is the estimate that does it, and not its place: your repaired `kl_loss` has the same mean gradient as the penalty. For the dragon, the runs end below the frontier, with less reward than their KL could buy. For the snail they stay near the reference, where the two KLs nearly agree.
# - **The length** changes little here, where most stories have four to seven tokens. Liu and colleagues (2025) found that it matters for long answers: a bad answer is blamed less for each token if it goes on for longer.
# - **The spread** now matters a great deal, most of all for the snail. It wipes out the scale of each prompt's rewards, while the KL term keeps its own. So GRPO cannot tell that the listener cares less about snails, and spends the same KL, about 1.9, on both prompts. That is too little for the dragon, and ten times too much for the snail. In effect, each prompt gets its own price: about $\beta$ times its spread. (The dragon's distance from $\pi^*$ hides this move. The second figure shows it.)
#
# </details>
#
# None of this makes GRPO useless. It raises the reward, and a method that ignores the reward's scale is easy to tune. But its $\beta$ is not the $\beta$ of $J$. Liu and colleagues (2025) drop both divisions, and call the result **Dr. GRPO**. Their rewards come from checking an answer, which they trust enough to drop the KL too. Can we trust ours?
#
# ## 5. Learning what the listener likes
#
# No child hands out rewards. But tell two stories, and you will hear which was better. **Reinforcement learning from human feedback** fits a *reward model* to such comparisons, and then optimises that.
#
# The **Bradley–Terry model** says how rewards turn into choices: the listener picks between two stories by a softmax of their rewards. Equal rewards give a coin toss. A lead of 1 wins 73% of the time, and a lead of 3 wins 95%. Our simulated listener chooses in exactly this way.

# %% [markdown]
# ### Exercise 6 · `bradley_terry_loss` (2 points, easy, 10 minutes)
#
# A reward model has scored the winner and the loser of each of $B$ comparisons. Derive the probability that it gives to the listener's choice. Return minus the logarithm of that probability, averaged over the pairs, as a scalar.
#
# `winner_rewards` and `loser_rewards` are float tensors of shape `(B,)`, and gradients must reach both. They may differ by up to ±1000. One pair with rewards 3 and 2 gives 0.313.
#
# <details><summary>Hint 1</summary>
#
# Divide the top and the bottom of the softmax by the winner's term. Only the difference of the rewards is left.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# With the sigmoid $\sigma(z) = 1 / (1 + e^{-z})$,
#
# $$
# \text{loss} = -\frac1B \sum_i \log \sigma\big(r_i^\text{winner} - r_i^\text{loser}\big) .
# $$
#
# `torch.nn.functional.logsigmoid` is safe for large differences.
#
# </details>

# %%
def bradley_terry_loss(winner_rewards, loser_rewards):
    """Return the mean negative log-probability of the listener's choices."""
    ### BEGIN SOLUTION
    return -torch.nn.functional.logsigmoid(winner_rewards - loser_rewards).mean()
    ### END SOLUTION

# %%
check("bradley_terry_loss")

# %% [markdown]
# From here on we keep to the dragon. Our reward model gives each token a weight, and adds them up over the story. So its **features** are a table, with a row for each story, that counts each token. We fit eight such models, each to its own 2,000 comparisons between stories from the reference.
#
# Adding a constant to all rewards changes no choice, and no $\pi^*$ either. The figures set that constant so that the learnt and the true reward have the same mean under the reference.

# %%
def train_reward_model(features, winners, losers, steps=100):
    """Return rewards (runs, stories) that fit comparisons, given as story numbers (runs, pairs)."""
    weights = torch.zeros(len(winners), features.shape[1], requires_grad=True)
    optimiser = torch.optim.Adam([weights], lr=0.1)
    for _ in range(steps):
        rewards = weights @ features.T
        won, lost = rewards.gather(1, winners), rewards.gather(1, losers)
        optimiser.zero_grad()
        bradley_terry_loss(won.flatten(), lost.flatten()).backward()
        optimiser.step()
    return weights.detach() @ features.T

# %%
if ready("bradley_terry_loss"):
    listener = experiments.Listener(runs=8, rng=np.random.default_rng(0))
    usual_stories = experiments.reference_log_probs()[0].exp()
    comparisons = listener.compare(usual_stories, pairs=2000)
    learnt = train_reward_model(experiments.token_counts(), *comparisons)
    draw.reward_fit(learnt[0])
    for name, rewards in {"learnt": learnt[0], "true": experiments.true_rewards()[0]}.items():
        print(f"The {name} reward predicts {experiments.agreement(rewards):.1%} of new choices.")

# %% [markdown]
# Apart from a stray dot, that looks like a fine reward model. The listener is fickle, so even the true reward predicts only about three choices in four, and ours is close behind.
#
# Now we optimise it, in two ways. We compute its exact $\pi^*$ for ever lower prices, so that no optimiser can be blamed. And we run your RLOO on it, at $\beta = 0.1$.
#
# **Predict.** As $\beta$ falls, what happens to the learnt reward? And to the true one?

# %%
if ready("sequence_log_probs", "optimal_policy", "penalised_rewards", "group_advantages", "bradley_terry_loss"):
    eager, rng = experiments.Storyteller(copies=6), np.random.default_rng(2)
    history = fine_tune(eager, rloo, learnt[0].expand(2, -1), 0.1, rng, updates=900)
    draw.overoptimised(learnt, experiments.optima(optimal_policy, learnt), history)
    draw.stories({"RLOO, β = 0.1": eager.policy()[0, 0]})

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# The learnt reward rises all the way. The true one peaks near $\beta = 0.4$, and then drops below that of the dull model we began with. Under RLOO the true reward also rises and falls, so stopping early would have helped too. That hill has a shape of its own, since training need not pass through the optima on the left. But the only curve that you could watch in practice says that all is well.
#
# This is **reward overoptimisation**, or reward hacking. Gao and colleagues (2023) measured the same rise and fall with large networks, where a larger reward model played the listener.
#
# </details>
#
# Something has gone very, very wrong. Did the reward model have too little data, or could it not express what the listener likes? We change one thing at a time. One control gets ten times the comparisons. Another gets the same 2,000, and a separate weight for each *number* of "very"s. A third is the true reward itself.
#
# **Predict.** Which of them keep the true reward from falling?

# %%
if ready("optimal_policy", "bradley_terry_loss"):
    more = listener.compare(usual_stories, pairs=20_000)
    models = {
        "as before": learnt,
        "ten times the data": train_reward_model(experiments.token_counts(), *more),
        "one weight per number": train_reward_model(experiments.counts_and_runs(), *comparisons),
    }
    their_optima = {name: experiments.optima(optimal_policy, each) for name, each in models.items()}
    draw.remedies(models, their_optima, ideal=optima[:, 0])

# %% [markdown]
# <details><summary>Compare with your prediction</summary>
#
# More of the same data does not help. In 98% of the reference's stories there are at most two "very"s, and there the listener likes them. One weight for the token can only draw a straight line, and the line says that five are better still. The optimiser then goes to the very place where the model is most wrong.
#
# With a weight for each number, the fall is gone, and with the true reward there never was one. So a low $\beta$ does no harm in itself. The KL penalty keeps the policy among the stories on which the reward model was tested.
#
# </details>
#
# We could mend this model because we know the truth. A real reward model has flaws that nobody has listed. So people keep the penalty, read the samples, and collect new comparisons on what the tuned model writes.

# %% [markdown]
# ### Question · Can the reward be trusted? (3 points)
#
# A colleague writes: "Our reward model predicts held-out comparisons almost as well as anything could, and its score rose throughout training. So the tuned model is better, and we should lower $\beta$. Or we could multiply all rewards by ten, which comes to the same thing under both RLOO and GRPO."
#
# Use this notebook's evidence to explain why the first sentence does not show that the model is better. Say what you would measure to find out, if you had no true reward. Then say what multiplying the rewards by ten does to the end point of RLOO and to that of GRPO, and why.

# %% [markdown] answer="trusting_the_reward"
# **Model answer.** The held-out comparisons are between stories from the reference, so they test the reward model only there. Training moves the policy to stories that were rare in the data, and it seeks out those that the model overrates. Ours predicted choices nearly as well as the true reward did, yet at a low $\beta$ its score kept rising while the true reward fell below its starting value. A rising score shows only that the optimiser works.
#
# I would ask the listener for fresh comparisons between the tuned model's stories and the reference's, at several values of $\beta$ or checkpoints, and choose by the share of wins.
#
# RLOO ends at $\pi^*$, which depends on the rewards only through $r / \beta$. So ten times the reward is the same as a tenth of $\beta$. GRPO divides the plain rewards by each group's spread, which cancels the factor, and its KL term does not involve the rewards. Its updates and its end point stay as they were.

# %% [markdown] rubric
# - `shift` (+1): The reward model was tested on the reference's stories, and the policy moves to
#   others, where it is wrong. Cites the true reward's fall, or the run of "very"s.
#   > You say where the reward model was tested, and where it is used.
# - `measure` (+1): Fresh judgements by the listener of the tuned model's own stories.
#   > Your measurement does not rest on the reward model under suspicion.
# - `rloo` (+0.5): For RLOO it equals a tenth of β, since only r/β matters.
#   > You see that only r/β decides π*.
# - `grpo` (+0.5): For GRPO nothing changes, since dividing by the spread cancels the factor.
#   > You see that the spread cancels the scale.
# - `more_data` (0): Blames too little data, or overfitting to the comparisons.
#   > Ten times the data gave the same fall.
# - `same_judge` (0): Proposes only the learnt reward, the KL, or held-out accuracy on the old data.
#   > None of those tells you whether the listener likes the new stories.

# %% [markdown]
# ## Challenge
#
# It is nearly bedtime, and the listener will judge only **200 pairs**. Find the best policy that you can, without looking at the true reward. The score is the policy's mean true reward, over 50 fixed runs. The best story is worth 5.2. **Beat 4.8.**
#
# You choose the features, the price $\beta$, and which stories are compared. `listener.compare` draws both stories of a pair from the probabilities that you give it: one row for all runs, or one for each. You may call it several times. Which comparisons would teach you the most?

# %%
if ready("optimal_policy", "bradley_terry_loss"):
    def my_policies(listener):
        """Return one policy for each run, with shape (runs, stories)."""
        ref_log_probs = experiments.reference_log_probs()[0].expand(listener.runs, -1)
        winners, losers = listener.compare(ref_log_probs.exp(), pairs=200)
        rewards = train_reward_model(experiments.token_counts(), winners, losers)
        return optimal_policy(ref_log_probs, rewards, 0.5)

    challenge(experiments.please(my_policies), to_beat=4.8, what="mean true reward")

# %% [markdown]
# ## Recap
#
# - A language model is a policy. Tokens are actions, and a story's log-probability is a sum over its real tokens.
# - Under a KL penalty, the best policy is the reference, reweighted by reward. It depends on the reward only through $r / \beta$.
# - With the penalty inside the reward, REINFORCE with a leave-one-out baseline reaches that policy, and needs no critic.
# - Differentiating an estimate of the KL need not give the KL's gradient. The plain estimate gives 0 on average, and GRPO's gives that of the swapped KL.
# - With the penalty outside the reward, dividing by the group's spread gives each prompt a price of its own.
# - A reward model is known to be good only on stories like its data. Optimise it hard, and its score can rise while the true reward falls.
#
# ## Further reading
#
# - Ziegler and colleagues, "Fine-tuning language models from human preferences" (2019), arXiv 1909.08593: a reward model, and the KL penalty inside the reward.
# - Rafailov and colleagues, "Direct preference optimization", NeurIPS 2023, arXiv 2305.18290. Its equation 4 is your $\pi^*$. Solve that for $r$, put the result into your Bradley–Terry loss, and the normalising constant cancels: the policy can be fitted to comparisons directly.
# - Ahmadian and colleagues, "Back to basics: revisiting REINFORCE style optimization for learning from human feedback in LLMs" (2024), arXiv 2402.14740, on RLOO.
# - Shao and colleagues, "DeepSeekMath" (2024), arXiv 2402.03300, which introduces GRPO.
# - Liu and colleagues, "Understanding R1-Zero-like training: a critical perspective" (2025), arXiv 2503.20783, on Dr. GRPO.
# - Schulman, ["Approximating KL divergence"](http://joschu.net/blog/kl-approx.html) (2020), a short note on estimates such as $k$.
# - Tang and Munos, "On a few pitfalls in KL divergence gradient estimation for RL" (2025), arXiv 2506.09477.
# - Gao, Schulman and Hilton, "Scaling laws for reward model overoptimization", ICML 2023, arXiv 2210.10760.
