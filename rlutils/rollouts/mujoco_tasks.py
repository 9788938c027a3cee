"""The backend for Gymnasium's Swimmer, Hopper and HalfCheetah: its models, in a compiled loop.

The state is MuJoCo's `qpos` followed by its `qvel`.
"""

import math
import sys
import threading
from functools import cache
from typing import Any, NamedTuple

import gymnasium
import mujoco
import numpy as np

from rlutils.rollouts.job import Job, Tape
from rlutils.rollouts.loop import Chunk, episode_kernel, run_kernel
from rlutils.rollouts.policies import Actor
from rlutils.worlds import mujoco_library as library
from rlutils.worlds.compiling import inlined, short_loops
from rlutils.worlds.streams import normal, uniform

# An overestimate, so that threads take full-length episodes one at a time and finish together.
SECONDS_PER_STEP = 1e-4


class Rules(NamedTuple):
    """Gymnasium's default settings."""

    control_cost: float
    reset_noise: float
    normal_velocity_noise: bool = False
    observed_speed_limit: float = math.inf
    alive_bonus: float = 0.0
    can_fall: bool = False


TASKS = {
    "Swimmer-v5": Rules(control_cost=1e-4, reset_noise=0.1),
    "Hopper-v5": Rules(
        control_cost=1e-3,
        reset_noise=5e-3,
        observed_speed_limit=10.0,
        alive_bonus=1.0,
        can_fall=True,
    ),
    "HalfCheetah-v5": Rules(control_cost=0.1, reset_noise=0.1, normal_velocity_noise=True),
}
HOPPER_MIN_HEIGHT, HOPPER_MAX_ANGLE, HOPPER_MAX_STATE = 0.7, 0.2, 100.0


class Simulator(NamedTuple):
    """One thread's simulation: addresses for MuJoCo, and views of the memory that it works on."""

    rules: Rules
    frame_skip: int
    step_seconds: float
    model: int
    data: int
    qpos: np.ndarray
    qvel: np.ndarray
    ctrl: np.ndarray


@inlined
def _read_state(simulator: Simulator, state: np.ndarray) -> None:
    short_loops()
    positions = len(simulator.qpos)
    for i in range(len(state)):
        state[i] = simulator.qpos[i] if i < positions else simulator.qvel[i - positions]


@inlined
def reset(simulator: Simulator, state: np.ndarray, key: int) -> None:
    short_loops()
    rules, qpos, qvel = simulator.rules, simulator.qpos, simulator.qvel
    library.mj_resetData(simulator.model, simulator.data)
    for i in range(len(qpos)):
        qpos[i] += rules.reset_noise * (2 * uniform(key, i) - 1)
    for i in range(len(qvel)):
        index = len(qpos) + i
        draw = normal(key, index) if rules.normal_velocity_noise else 2 * uniform(key, index) - 1
        qvel[i] = rules.reset_noise * draw
    library.mj_forward(simulator.model, simulator.data)
    _read_state(simulator, state)


@inlined
def observe(simulator: Simulator, state: np.ndarray, observation: np.ndarray) -> None:
    """The state without its first coordinates, which say where on the floor the robot is."""
    short_loops()
    hidden, limit = len(state) - len(observation), simulator.rules.observed_speed_limit
    for i in range(hidden, len(state)):
        is_speed = i >= len(simulator.qpos)
        observation[i - hidden] = min(limit, max(-limit, state[i])) if is_speed else state[i]


@inlined
def _hopper_is_healthy(state: np.ndarray) -> bool:
    short_loops()
    healthy = state[1] > HOPPER_MIN_HEIGHT and abs(state[2]) < HOPPER_MAX_ANGLE
    for i in range(2, len(state)):
        healthy = healthy and abs(state[i]) < HOPPER_MAX_STATE
    return healthy


@inlined
def step(
    simulator: Simulator, state: np.ndarray, action: np.ndarray, key: int, t: int
) -> tuple[float, bool]:
    short_loops()
    rules, effort = simulator.rules, 0.0
    for i in range(len(action)):
        simulator.ctrl[i] = min(1.0, max(-1.0, action[i]))
        effort += simulator.ctrl[i] * simulator.ctrl[i]
    for _ in range(simulator.frame_skip):
        library.mj_step(simulator.model, simulator.data)
    velocity = (simulator.qpos[0] - state[0]) / simulator.step_seconds
    _read_state(simulator, state)
    fallen = rules.can_fall and not _hopper_is_healthy(state)
    return velocity + (0.0 if fallen else rules.alive_bonus) - rules.control_cost * effort, fallen


@cache
def gymnasium_env(world: str) -> Any:
    """Gymnasium's own environment, for its `model`, `frame_skip` and `dt`. It is never stepped."""
    library.stop_profiling()
    return gymnasium.make(world).unwrapped


class _Simulators(threading.local):
    """Each thread keeps a simulator for each world, with the `MjData` that owns its memory."""

    def __init__(self) -> None:
        self._kept: dict[str, tuple[Simulator, mujoco.MjData]] = {}

    def of(self, world: str) -> Simulator:
        if world not in self._kept:
            env = gymnasium_env(world)
            data = mujoco.MjData(env.model)
            memory = env.model._address, data._address, data.qpos, data.qvel, data.ctrl
            self._kept[world] = Simulator(TASKS[world], env.frame_skip, env.dt, *memory), data
        return self._kept[world][0]


_simulators = _Simulators()


def run(job: Job) -> Tape:
    world = str(job.world)
    model, play = gymnasium_env(world).model, episode_kernel(sys.modules[__name__])

    def play_chunk(tables: tuple, actor: Actor, chunk: Chunk, tape: Tape) -> None:
        play(_simulators.of(world), actor, chunk, tape)

    return run_kernel(job, play_chunk, (), model.nq + model.nv, job.horizon * SECONDS_PER_STEP)
