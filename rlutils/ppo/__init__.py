"""PPO's parts: one agent for the notebook's own loop, and a trainer for many seeds at once."""

from rlutils.ppo.agent import Agent, Player
from rlutils.ppo.batches import Batch
from rlutils.ppo.settings import ZOO_CARTPOLE, Settings
from rlutils.ppo.training import History, train

__all__ = ["ZOO_CARTPOLE", "Agent", "Batch", "History", "Player", "Settings", "train"]
