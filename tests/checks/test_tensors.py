"""Checks of PyTorch answers. The two specifications here are worked examples for authors."""

import subprocess
import sys

import pytest
import torch
from torch import nn

from autograder.definitions import load_answer
from autograder.proving.proof import prove
from autograder.recorder import fresh_recording
from autograder.specification import Case, Edge, Exercise, specifications
from rlutils.checks import explaining
from rlutils.checks.causes import BROADCAST, BROKEN_GRAPH, FLIPPED_SIGN, IN_PLACE, MISSING_DETACH
from rlutils.checks.comparing import DEFAULT_TOLERANCE
from rlutils.checks.judging import judge_here
from rlutils.checks.recordings import load_recording
from rlutils.checks.trials.policy_networks import PolicyGradientLoss
from rlutils.checks.trials.tensors import NetworkTrial

# PyTorch and NumPy warn of several of the mistakes below.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::DeprecationWarning")
IMPORTS = "import torch; from torch import nn"


def exercise(trial, solution):
    """Stands for `@exercise(trial)`, which would look for the solution in a master."""

    def specify(cases):
        made = Exercise(cases.__name__, "00_none", cases, trial, DEFAULT_TOLERANCE, draws=2)
        made.reference_sources, made.faulty = [IMPORTS, solution], None
        return made

    return specify


@exercise(
    PolicyGradientLoss,
    "def loss(log_probs, advantages):\n    return -(log_probs * advantages.detach()).mean()",
)
def loss(rng):
    for label, steps in [("three steps", 3), ("five steps", 5), ("a batch", 20)]:
        yield Case(label, log_probs=-rng.uniform(0.1, 3, steps), advantages=rng.normal(1, 3, steps))
    yield Edge("one step", log_probs=-rng.uniform(0.1, 3, 1), advantages=rng.normal(1, 3, 1))


@loss.slips
def _(slip, log_probs, advantages):
    """
    a sum in place of the mean: Divide by T.
    probabilities for their logarithms: Use `log_probs` as they are.
    """
    weights = advantages if slip(MISSING_DETACH) else advantages.detach()
    weights = weights[:, None] if slip(BROADCAST) else weights
    log_probs = log_probs.exp() if slip("probabilities for their logarithms") else log_probs
    terms = slip.show("each step's term", log_probs * weights)
    total = terms.sum() if slip("a sum in place of the mean") else terms.mean()
    return slip.choose(-total, (FLIPPED_SIGN, total), (BROKEN_GRAPH, -total.item()))


@loss.variant
def _(log_probs, advantages):
    return -torch.dot(log_probs, advantages.detach()) / len(log_probs)


@exercise(
    NetworkTrial,
    "def network(d, h):\n    return nn.Sequential(nn.Linear(d, h), nn.Tanh(), nn.Linear(h, 2))",
)
def network(rng):
    for label, (d, h) in {"small": (2, 3), "larger": (4, rng.integers(5, 9))}.items():
        yield Case(label, d=d, h=h, inputs=rng.normal(size=(3, d)))


@network.slips
def _(slip, d, h):
    """
    no activation: Two linear layers in a row are one linear layer.
    """
    middle = nn.Identity() if slip("no activation") else nn.Tanh()
    return nn.Sequential(nn.Linear(d, h), middle, nn.Linear(h, 2))


@network.variant
def _(d, h):
    class HeadFirst(nn.Module):
        def __init__(self):
            super().__init__()
            self.head, self.body = nn.Linear(h, 2), nn.Linear(d, h)

        def forward(self, x):
            return self.head(self.body(x).tanh())

    return HeadFirst().double()


def verdict(body):
    answer = load_answer("loss", [IMPORTS, f"def loss(lp, adv):\n    {body}"])
    return judge_here(fresh_recording(loss), answer)


@pytest.mark.parametrize("example", [loss, network], ids=lambda example: example.name)
def test_the_worked_examples_are_proven(example):
    proof = prove(example, secrets=[1, 2], mutant_secrets=[3])
    assert proof.faults == []
    assert proof.mutants >= 3


def test_the_recorded_gradients_are_the_closed_form():
    for case in fresh_recording(loss).cases:
        advantages, facts = case.arguments["advantages"], case.accepted[0]
        assert facts["log_probs.grad"] == pytest.approx(-advantages / len(advantages), rel=1e-6)
        assert not facts["advantages.grad"].any()


@pytest.mark.parametrize(
    "body",
    [
        "return -(lp.double() @ adv.detach()) / len(lp)",
        "return -(lp.float() @ adv.detach()) / len(lp)",
        "return -lp @ torch.from_numpy(adv.detach().numpy().astype(float)) / len(lp)",
        "return -sum(p * a.item() for p, a in zip(lp, adv)) / len(lp)",
        "return -(lp[:, None] * torch.tensor(adv.tolist())).diagonal().mean()",
    ],
)
def test_other_habits_pass(body):
    assert verdict(body).passed


@pytest.mark.parametrize(
    ("body", "names"),
    [
        ("return -(lp * adv).mean()", [MISSING_DETACH]),
        ("return -(lp.detach() * adv).mean()", [MISSING_DETACH, BROKEN_GRAPH]),
        ("return -(lp * adv).mean().detach()", [BROKEN_GRAPH]),
        ("return -(lp * adv).sum().item() / 7", [BROKEN_GRAPH]),
        ("return -np.mean(lp.numpy() * adv.numpy())", [BROKEN_GRAPH]),
        ("return -np.dot(lp, adv) / len(lp)", [BROKEN_GRAPH]),
        ("return -torch.tensor([p * a for p, a in zip(lp, adv)]).mean()", [BROKEN_GRAPH]),
        ("return -torch.tensor(lp * adv, requires_grad=True).mean()", [BROKEN_GRAPH]),
        ("return -((lp + lp.detach()) / 2 * adv.detach()).mean()", [BROKEN_GRAPH]),
        ("return (lp * adv.detach()).mean()", [FLIPPED_SIGN]),
        ("return (lp * adv).mean()", [FLIPPED_SIGN, MISSING_DETACH]),
        ("return -(lp.view(-1, 1) * adv.detach()).mean()", [BROADCAST]),
        ("return (lp[:, None] * adv).mean()", [BROADCAST, FLIPPED_SIGN, MISSING_DETACH]),
        ("return -(lp * adv).sum()", ["a sum in place of the mean", MISSING_DETACH]),
        ("lp *= adv.detach(); return -lp.mean()", [IN_PLACE]),
        ("return -(lp * adv.detach_()).mean()", [IN_PLACE]),
        ("return torch.tensor(0.0)", []),
        ("return -(lp * adv.detach()).mean() + 1", []),
    ],
)
def test_mistakes_are_named_and_no_others(body, names):
    found = verdict(body)
    assert not found.passed
    assert [cause.name for cause in found.diagnosis.causes] == names
    assert "expected" in explaining.as_html(found)


@pytest.mark.parametrize(
    ("body", "says"),
    [
        ("-(lp * adv.detach()).mean()", "Is a `return` missing?"),
        ("return -lp * adv.detach()", "should have shape ()"),
        ("return F.nll_loss(lp)", "It has not been imported"),
        ("x = (lp * adv).mean(); x.backward(); return x", "uses a graph up"),
        ("return max(lp, adv)", "`torch.where`"),
    ],
)
def test_other_failures_are_described(body, says):
    assert says in explaining.as_text(verdict(body))


def test_a_check_neither_minds_nor_changes_the_state_of_pytorch():
    before = torch.get_rng_state()
    with torch.no_grad():
        assert verdict("torch.rand(3); return -(lp * adv.detach()).mean()").passed
    assert torch.equal(before, torch.get_rng_state())


def test_layers_that_no_optimiser_would_find_are_pointed_out():
    class InAList(nn.Module):
        def __init__(self, d, h):
            super().__init__()
            self.layers = [nn.Linear(d, h), nn.Linear(h, 2)]

        def forward(self, x):
            return self.layers[1](self.layers[0](x).tanh())

    assert "`nn.ModuleList`" in explaining.as_text(judge_here(fresh_recording(network), InAList))


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


def test_the_stand_in_optimiser_takes_a_closure_as_pytorchs_do():
    update = specifications("13_ppo")["ppo_update"]
    lines = ["optimiser.zero_grad()", "loss.backward()", "torch.nn.utils.clip_grad_norm_"]
    source = update.solution.replace(lines[0], f"def closure():\n{16 * ' '}{lines[0]}")
    for line in lines[1:]:
        source = source.replace(line, f"    {line}")
    source = source.replace("optimiser.step()", "optimiser.step(closure)")
    assert "def closure" in source and "step(closure)" in source
    answer = load_answer(update.name, [IMPORTS, source])
    assert judge_here(load_recording(update.name), answer).passed


def test_numpy_notebooks_never_import_pytorch():
    done = python(
        "import importlib, pkgutil, sys\n"
        "from rlutils.checks import trials\n"
        "from harness.notebooks import lost, marks, solved\n"
        "for each in pkgutil.iter_modules(trials.__path__):\n"
        "    importlib.import_module(f'rlutils.checks.trials.{each.name}')\n"
        "print(lost(marks(solved(), trusted=True)), 'torch' in sys.modules)"
    )
    assert done.stdout == "{} False\n", done.stderr


def test_without_pytorch_there_is_a_message_and_no_verdict(tmp_path):
    (tmp_path / "loss.json").write_bytes(fresh_recording(loss).dumps())
    done = python(
        "import sys; sys.modules['torch'] = None\n"
        "from rlutils.checks.judging import Recording, judge_here\n"
        f"judge_here(Recording.loads(open({str(tmp_path / 'loss.json')!r}, 'rb').read()), min)"
    )
    assert "CourseError: This notebook needs PyTorch" in done.stderr
