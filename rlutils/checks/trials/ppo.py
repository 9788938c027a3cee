"""Trials for notebook 13: PPO's losses, its update, and the parts of its broken agents."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from rlutils.checks.trials import Answer, Arguments, Rejected
from rlutils.checks.trials.tensors import TensorTrial

MAX_STEPS = 200


class Batch(NamedTuple):
    """T steps, as tensors. In the trainer they are arrays, with a first axis for the runs."""

    observations: Any  # (T, d)
    actions: Any  # (T,) integers, or (T, A) as they were drawn
    old_log_probs: Any  # (T,), under the policy that played
    advantages: Any  # (T,), not yet standardised
    targets: Any  # (T,), for the critic


class RatioLoss(TensorTrial):
    differentiable = ("log_probs",)
    constant = ("old_log_probs", "advantages")


class Divergence(TensorTrial):
    differentiable = ("new_logits",)


class _Descent:
    """Plain gradient descent. PyTorch's own optimisers take a second to load."""

    def __init__(self, parameters: Iterable[Any], step_size: float) -> None:
        self.parameters, self.step_size, self.steps = list(parameters), step_size, 0
        self.param_groups = [{"params": self.parameters, "lr": step_size}]

    def zero_grad(self, set_to_none: bool = True) -> None:
        for parameter in self.parameters:
            parameter.grad = None

    def step(self, closure: Answer | None = None) -> Any:
        loss = closure() if closure else None
        self.steps += 1
        if self.steps > MAX_STEPS:
            raise Rejected(f"It takes over {MAX_STEPS} steps, far more than there are minibatches.")
        for parameter in self.parameters:
            if parameter.grad is not None:
                parameter.detach().sub_(self.step_size * parameter.grad)
        return loss


def _linear_agent(policy: Any, critic: Any, continuous: bool) -> Any:
    from torch import nn
    from torch.distributions import Categorical, Independent, Normal

    class LinearAgent(nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.policy, self.critic = nn.Parameter(policy.clone()), nn.Parameter(critic.clone())

        def forward(self, observations: Any) -> tuple[Any, Any]:
            outputs, values = observations @ self.policy.T, observations @ self.critic
            if not continuous:
                return Categorical(logits=outputs, validate_args=False), values
            means, log_stds = outputs.chunk(2, dim=-1)
            normal = Normal(means, log_stds.exp(), validate_args=False)
            return Independent(normal, 1, validate_args=False), values

    return LinearAgent()


def _stand_in_loss(log_probs: Any, old_log_probs: Any, advantages: Any) -> Any:
    shapes = [tuple(each.shape) for each in (log_probs, old_log_probs, advantages)]
    if len(set(shapes)) > 1 or len(shapes[0]) != 1:
        raise Rejected(
            f"`policy_loss` got the shapes {', '.join(map(str, shapes))}. "
            "Each must have one entry for each step of the minibatch."
        )
    return (log_probs - old_log_probs - advantages).square().mean() / 4


class Update(TensorTrial):
    results = ("steps of the optimiser", "change in policy", "change in critic")
    explanation = (
        "The agent is linear, with the weights `policy` and `critic`. The optimiser is plain "
        "gradient descent, and `policy_loss` is a stand-in that depends on all three arguments."
    )

    def run(self, answer: Answer, tensors: Arguments) -> Any:
        batch = Batch(*(tensors[name] for name in Batch._fields))
        policy, critic = tensors["policy"], tensors["critic"]
        agent = _linear_agent(policy, critic, continuous=batch.actions.is_floating_point())
        optimiser = _Descent(agent.parameters(), tensors["step_size"])
        orders, size = tensors["orders"], tensors["minibatch_size"]
        answer(agent, optimiser, batch, orders, size, _stand_in_loss, tensors["entropy_weight"])
        return optimiser.steps, agent.policy.detach() - policy, agent.critic.detach() - critic


class ValueLoss(TensorTrial):
    differentiable, constant = ("weights",), ("targets",)
    explanation = "The critic is one linear layer with these `weights`."

    def run(self, answer: Answer, tensors: Arguments) -> Any:
        return answer(
            lambda x: x @ tensors["weights"].T, tensors["observations"], tensors["targets"]
        )


class ActionDistribution(TensorTrial):
    differentiable, results = ("weights",), ("probabilities",)
    explanation = "The policy is one linear layer with these `weights`."

    def run(self, answer: Answer, tensors: Arguments) -> Any:
        from torch.distributions import Categorical

        result = answer(lambda x: x @ tensors["weights"].T, tensors["observations"])
        if result is not None and not isinstance(result, Categorical):
            raise Rejected(f"It returned a {type(result).__name__}, and not a `Categorical`.")
        return None if result is None else result.probs


class Reuse(TensorTrial):
    results = ("log_probs in each call", "old_log_probs in each call")
    explanation = (
        "The log-probabilities begin at `start`. Each call of `improve` adds `change` to them, "
        "provided that a gradient can flow through its `log_probs`."
    )

    def run(self, answer: Answer, tensors: Arguments) -> Any:
        import torch

        now = tensors["start"].clone().requires_grad_()
        calls: list[tuple] = []

        def improve(log_probs: Any, old_log_probs: Any) -> None:
            nonlocal now
            if len(calls) == MAX_STEPS:
                raise Rejected(f"It calls `improve` over {MAX_STEPS} times.")
            calls.append((log_probs.detach().clone(), old_log_probs.detach().clone()))
            if log_probs.requires_grad:
                now = (now.detach() + tensors["change"]).requires_grad_()

        answer(lambda: now.clone(), improve, tensors["epochs"])
        if not calls:
            raise Rejected("It never calls `improve`.")
        return [torch.stack(column) for column in zip(*calls, strict=True)]
