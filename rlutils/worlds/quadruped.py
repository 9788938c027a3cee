"""A simulated robot dog that trots with the twelve-parameter gait of Kohl & Stone (2004).

Each foot follows a half-ellipse, its locus: backwards along the ground, then forwards through the
air. Diagonal feet move together, half a period from the other pair. The robot, its parameter
values and its speeds are our own, not the AIBO's.

A pose is MuJoCo's `qpos`: the body's x, y and z (0 to 2), the w, x, y and z of its quaternion
(3 to 6), and the twelve joint angles.
"""

from functools import cache
from pathlib import Path
from typing import Any

import gymnasium
import mujoco
import mujoco.rollout
import numpy as np
from numpy.typing import ArrayLike, NDArray

from rlutils.errors import CourseError
from rlutils.worlds.compiling import THREADS
from rlutils.worlds.mujoco_library import stop_profiling

Array = NDArray[np.float64]

MODEL_FILE = Path(__file__).with_suffix(".xml")

# name: (starting value, perturbation size, lowest, highest)
_PARAMETERS = {
    "front locus height (mm)": (20, 2, 0, 50),
    "front locus x (mm)": (0, 3, -50, 50),
    "front locus y (mm)": (10, 3, -25, 50),
    "rear locus height (mm)": (20, 2, 0, 50),
    "rear locus x (mm)": (0, 3, -50, 50),
    "rear locus y (mm)": (10, 3, -25, 50),
    "locus length (mm)": (40, 3, 0, 140),
    "locus skew (degrees)": (0, 1, -30, 30),
    "front body height (mm)": (110, 2, 70, 135),
    "rear body height (mm)": (110, 2, 70, 135),
    "time per locus (s)": (0.7, 0.02, 0.25, 1.5),
    "share of time on the ground": (0.6, 0.02, 0.3, 0.9),
}
PARAMETER_NAMES = tuple(_PARAMETERS)
_COLUMNS = np.array(list(_PARAMETERS.values())).T
_COLUMNS.flags.writeable = False
START_GAIT, EPSILON, LOWEST, HIGHEST = _COLUMNS

TRIAL_SECONDS = 3.0
WARM_UP_SECONDS = 0.5
BONE_LENGTH = 70.0  # mm, thigh and shin alike
SERVO_ERROR = 0.01  # rad: the standard deviation of each servo's zero point, drawn once a trial
FALLEN_TILT = np.radians(45)
FALLEN_HEIGHT = 0.04  # m
_TRIALS_AT_ONCE = 256  # bounds the memory that trajectories take

# Legs are in the model's order: front left, front right, rear left, rear right.
_IS_FRONT = np.array([True, True, False, False])
_LEFTWARDS = np.array([1, -1, 1, -1])
_PHASE = np.array([0, 0.5, 0.5, 0])


@cache
def model() -> mujoco.MjModel:
    """The robot's MuJoCo model."""
    stop_profiling()
    return mujoco.MjModel.from_xml_path(str(MODEL_FILE))


def walking_speeds(gaits: ArrayLike, seed: int | np.random.Generator = 0) -> Array:
    """Time one walk of each gait (B, 12), on all cores, and return the speeds (B,) in mm/s.

    Speed is progress straight ahead after the warm-up, over the time allowed. A robot that falls
    gets no further. Every trial has its own small servo errors, so the score is noisy. A parameter
    beyond `LOWEST` or `HIGHEST` acts as that limit.
    """
    gaits = _checked(gaits)
    rng = np.random.default_rng(seed)
    speeds = np.empty(len(gaits))
    for first in range(0, len(gaits), _TRIALS_AT_ONCE):
        batch = slice(first, first + _TRIALS_AT_ONCE)
        speeds[batch] = speeds_of(walk(gaits[batch], rng))
    return speeds


def walk(gaits: ArrayLike, seed: int | np.random.Generator = 0) -> Array:
    """Simulate one trial of each gait (B, 12), and return MuJoCo's `qpos` (B, steps, 19).

    A robot that falls keeps the pose in which it fell.
    """
    gaits = _checked(gaits).clip(LOWEST, HIGHEST)
    robot = model()
    steps = round(TRIAL_SECONDS / robot.opt.timestep)
    angles = joint_angles(foot_positions(gaits, np.arange(steps) * robot.opt.timestep))
    errors = np.random.default_rng(seed).normal(0, SERVO_ERROR, (len(gaits), 1, robot.nu))
    # A full state is the time, then qpos, then qvel.
    starts = np.zeros((len(gaits), 1 + robot.nq + robot.nv))
    starts[:, 1 : 1 + robot.nq] = _standing(angles[:, 0])
    workspaces = [mujoco.MjData(robot) for _ in range(min(len(gaits), THREADS))]
    states, _ = mujoco.rollout.rollout(robot, workspaces, starts, angles + errors, chunk_size=1)
    poses = states[..., 1 : 1 + robot.nq]
    for trial, fallen in zip(poses, has_fallen(poses), strict=True):
        if fallen.any():
            trial[fallen.argmax() :] = trial[fallen.argmax()]
    return poses


def speeds_of(poses: Array) -> Array:
    """The scores (B,), in mm/s, of trials (B, steps, 19) from `walk`."""
    warm = round(poses.shape[1] * WARM_UP_SECONDS / TRIAL_SECONDS) - 1
    metres = poses[:, -1, 0] - poses[:, warm, 0]
    return 1000 * metres / (TRIAL_SECONDS - WARM_UP_SECONDS)


def has_fallen(poses: Array) -> NDArray[np.bool_]:
    """Whether each pose (..., 19) has tipped over or sunk to the floor."""
    cos_tilt = 1 - 2 * (poses[..., 4] ** 2 + poses[..., 5] ** 2)
    return (cos_tilt < np.cos(FALLEN_TILT)) | (poses[..., 2] < FALLEN_HEIGHT)


def foot_positions(gaits: Array, times: Array) -> Array:
    """Where each foot should be (B, T, 4, 3): mm forwards, leftwards and upwards of its hip."""
    columns = gaits.T[:, :, None, None]
    lift, forwards, outwards = np.where(_IS_FRONT, columns[0:3], columns[3:6])
    length, skew, front_height, rear_height, period, ground_share = columns[6:]

    phase = (times[:, None] / period + _PHASE) % 1
    arc = np.pi * np.maximum(phase - ground_share, 0) / (1 - ground_share)
    along = np.where(phase < ground_share, 1 - 2 * phase / ground_share, -np.cos(arc))
    # The loci grow from a standstill, so that the robot does not start with a jolt.
    growth = np.minimum(times / WARM_UP_SECONDS, 1)[:, None]
    along = along * growth * length / 2
    # Turning the front and rear loci opposite ways steers the robot.
    heading = np.radians(np.where(_IS_FRONT, skew, -skew))
    x = forwards + along * np.cos(heading)
    y = outwards * _LEFTWARDS + along * np.sin(heading)
    z = growth * lift * np.sin(arc) - np.where(_IS_FRONT, front_height, rear_height)
    return np.stack([x, y, z], axis=-1)


def joint_angles(feet: Array) -> Array:
    """Inverse kinematics: flap, swing and knee angles (..., 12) that reach `feet` (..., 4, 3).

    A leg points straight at a place that is out of reach.
    """
    x, y, z = np.moveaxis(feet, -1, 0)
    drop = np.hypot(y, z)
    half_bend = np.arccos(np.minimum(np.hypot(x, drop) / (2 * BONE_LENGTH), 1))
    angles = [np.arctan2(y, -z), half_bend - np.arctan2(x, drop), -2 * half_bend]
    return np.stack(angles, axis=-1).reshape(*feet.shape[:-2], 12)


class QuadrupedGaitEnv(gymnasium.Env):
    """Gait search as an episode of one step, with nothing to observe.

    The action is a gait, scaled so that -1 is `LOWEST`, 0 is `START_GAIT` and 1 is `HIGHEST`. The
    reward is its speed in mm/s.
    """

    def __init__(self) -> None:
        self.observation_space = gymnasium.spaces.Discrete(1)
        self.action_space = gymnasium.spaces.Box(-1, 1, START_GAIT.shape)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        return 0, {}

    def step(self, action: Array) -> tuple[int, float, bool, bool, dict[str, Any]]:
        action = _checked([action])
        gaits = START_GAIT + action * np.where(
            action > 0, HIGHEST - START_GAIT, START_GAIT - LOWEST
        )
        return 0, float(walking_speeds(gaits, self.np_random)[0]), True, False, {}


def _standing(angles: Array) -> Array:
    """The poses (B, 19) with these joint angles in which all four feet touch the floor."""
    robot = model()
    data = mujoco.MjData(robot)
    front, rear = robot.geom("front_left_foot"), robot.geom("rear_left_foot")
    poses = np.zeros((len(angles), robot.nq))
    for pose, pose_angles in zip(poses, angles, strict=True):
        pose[3], pose[7:] = 1, pose_angles
        data.qpos = pose
        mujoco.mj_kinematics(robot, data)
        (front_x, _, front_z), (rear_x, _, rear_z) = data.geom_xpos[[front.id, rear.id]]
        pitch = np.arctan2(front_z - rear_z, front_x - rear_x)
        pose[2] = front.size[0] + front_x * np.sin(pitch) - front_z * np.cos(pitch)
        pose[3], pose[5] = np.cos(pitch / 2), np.sin(pitch / 2)
    return poses


def _checked(gaits: ArrayLike) -> Array:
    try:
        gaits = np.asarray(gaits, dtype=float)
    except (TypeError, ValueError):
        raise CourseError("Gaits must be an array of numbers, of shape (B, 12).") from None
    if gaits.ndim != 2 or gaits.shape[1] != len(PARAMETER_NAMES) or not len(gaits):
        raise CourseError(
            f"Gaits must have shape (B, 12), one gait a row, but have shape {gaits.shape}. "
            "For a single gait, pass [gait]."
        )
    if not np.isfinite(gaits).all():
        raise CourseError("A gait holds NaN or infinity. Did a step divide by zero?")
    return gaits
