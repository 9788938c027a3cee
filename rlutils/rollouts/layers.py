"""A network's forward pass. It is compiled once, when first needed, and called by its address.

Inlined, its vector loops would be compiled again for each world, even to play a linear policy.
"""

import math
from functools import cache
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from rlutils.rollouts.policies import Actor
from rlutils.worlds.compiling import c_function, inlined

_FLOATS, _INTEGERS = types.CPointer(types.float64), types.CPointer(types.int64)
_SIGNATURE = types.void(_FLOATS, _INTEGERS, types.int64, types.int64, _FLOATS)


@inlined
def _affine(weights: np.ndarray, inputs: np.ndarray, units: np.ndarray) -> None:
    """`weights` holds Wᵀ and then b. Units are summed side by side, each in its inputs' order."""
    fan, width = len(inputs), len(units)
    for h in range(width):
        units[h] = 0.0
    # Four inputs at a time, so that each sum is loaded and stored a quarter as often.
    for i in range(0, fan - 3, 4):
        w0, w1 = weights[i * width :], weights[(i + 1) * width :]
        w2, w3 = weights[(i + 2) * width :], weights[(i + 3) * width :]
        x0, x1, x2, x3 = inputs[i], inputs[i + 1], inputs[i + 2], inputs[i + 3]
        for h in range(width):
            units[h] = units[h] + w0[h] * x0 + w1[h] * x1 + w2[h] * x2 + w3[h] * x3
    # The inputs that are left, and then the bias, whose input is 1.
    for i in range(fan - fan % 4, fan + 1):
        row, x = weights[i * width :], inputs[i] if i < fan else 1.0
        for h in range(width):
            units[h] += row[h] * x


def _forward(weights: Any, widths: Any, layers: int, relu: int, work: Any) -> None:
    """`work` holds the inputs, and receives the outputs and then each hidden layer."""
    # Where a layer's weights begin, and in `work`, where its inputs and the unused part begin.
    first, source, free = 0, 0, widths[0] + widths[layers]
    for layer in range(layers):
        fan, width, last = widths[layer], widths[layer + 1], layer == layers - 1
        stop, target = first + (fan + 1) * width, widths[0] if last else free
        scratch = numba.carray(work, free if last else free + width)
        units = scratch[target : target + width]
        _affine(numba.carray(weights, stop)[first:], scratch[source : source + fan], units)
        if not last:
            for h in range(width):
                # The second is tanh, but quicker.
                units[h] = max(units[h], 0.0) if relu else 1 - 2 / (math.exp(2 * units[h]) + 1)
        first, source, free = stop, target, free + width


@cache
def _compiled_forward() -> Any:
    return c_function(_forward, _SIGNATURE)


def forward_address(actor: Actor) -> int:
    """Where this process keeps the forward pass, or 0 for a linear policy, which needs none."""
    return _compiled_forward().address if len(actor.widths) > 2 else 0


def _call_forward(
    _: Any, address: Any, weights: Any, widths: Any, layers: Any, relu: Any, work: Any
) -> Any:
    """Call `_forward` at `address`. Each array is given as its `.ctypes.data`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        wanted = [context.get_value_type(kind) for kind in _SIGNATURE.args]
        function = builder.inttoptr(
            arguments[0], ir.FunctionType(ir.VoidType(), wanted).as_pointer()
        )
        values = [
            builder.inttoptr(value, kind) if isinstance(kind, ir.PointerType) else value
            for value, kind in zip(arguments[1:], wanted, strict=True)
        ]
        builder.call(function, values)

    pointer, number = types.uintp, types.int64
    return types.void(number, pointer, pointer, number, number, pointer), emit


call_forward: Any = intrinsic(_call_forward)
