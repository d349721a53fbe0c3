"""Usage: arrays_torch.py [ROW...]. Times the work of array_rows.cpp in PyTorch on a GPU, eagerly and compiled."""

import itertools
import statistics
import sys
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

SIDE = 16384
FEATURES = 4096
EPSILON = 1e-5
WARM_UPS = 3
COUNTED = 15


def uniform(*shape: int, dtype: torch.dtype = torch.float32) -> Tensor:
    return torch.empty(shape, dtype=dtype, device="cuda").uniform_(-1, 1)


def clamped(x: Tensor, rows: int, columns: int) -> Tensor:
    """Repeats the edges of a matrix this many times on each side."""
    return functional.pad(x[None, None], (columns, columns, rows, rows), mode="replicate")[0, 0]


def transpose(x: Tensor) -> Tensor:
    return x.t().contiguous()


def column_sums(x: Tensor) -> Tensor:
    return x.sum(0)


def column_scan(x: Tensor) -> Tensor:
    return x.cumsum(0)


def summed_area(x: Tensor) -> Tensor:
    return x.cumsum(1).cumsum(0)


def jacobi_4(x: Tensor) -> Tensor:
    for _ in range(4):
        p = clamped(x, 1, 1)
        x = (x + p[1:-1, 2:] + p[1:-1, :-2] + p[2:, 1:-1] + p[:-2, 1:-1]) * 0.2
    return x


def blur(padded: Tensor, axis: int) -> Tensor:
    t = [padded.narrow(axis, k, padded.shape[axis] - 4) for k in range(5)]
    return (t[0] + t[4] + 4 * (t[1] + t[3]) + 6 * t[2]) * 0.0625


def edges(image: Tensor) -> Tensor:
    across = blur(clamped(image, 0, 2), 1)
    p = clamped(blur(clamped(across, 2, 0), 0), 1, 1)
    dx = p[1:-1, 2:] - p[1:-1, :-2]
    dy = p[2:, 1:-1] - p[:-2, 1:-1]
    return (dx * dx + dy * dy > 0.04).to(torch.uint8) * 255


CUBE = tuple(itertools.product((1, 0, -1), repeat=3))


def stencil27_wrap(x: Tensor) -> Tensor:
    total = x.roll(CUBE[0], (0, 1, 2))
    for shifts in CUBE[1:]:
        total = total + x.roll(shifts, (0, 1, 2))
    return total * (1 / 27)


def softmax(x: Tensor) -> Tensor:
    return x.softmax(1)


def layernorm(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return functional.layer_norm(x, (FEATURES,), weight, bias, EPSILON)


def rmsnorm(x: Tensor, weight: Tensor) -> Tensor:
    return functional.rms_norm(x, (FEATURES,), weight, EPSILON)


class Row(NamedTuple):
    work: Callable[..., Tensor]
    make_inputs: Callable[[], list[Tensor]]


ROWS: dict[str, Row] = {
    "transpose": Row(transpose, lambda: [uniform(SIDE, SIDE)]),
    "column_sums": Row(column_sums, lambda: [uniform(SIDE, SIDE)]),
    "column_scan": Row(column_scan, lambda: [uniform(SIDE, SIDE)]),
    "summed_area": Row(summed_area, lambda: [uniform(8192, 8000)]),
    "jacobi_4": Row(jacobi_4, lambda: [uniform(SIDE, SIDE)]),
    "edges": Row(edges, lambda: [uniform(8192, 8192)[:, :8000]]),
    "stencil27_wrap": Row(stencil27_wrap, lambda: [uniform(1024, 512, 512)]),
    "softmax_50257": Row(softmax, lambda: [uniform(SIDE * SIDE // 50257, 50257)]),
    "softmax_131072": Row(softmax, lambda: [uniform(SIDE * SIDE // 131072, 131072)]),
    "layernorm": Row(layernorm, lambda: [uniform(SIDE, FEATURES), uniform(FEATURES), uniform(FEATURES)]),
    "rmsnorm_bf16": Row(
        rmsnorm, lambda: [uniform(SIDE, FEATURES, dtype=torch.bfloat16), uniform(FEATURES, dtype=torch.bfloat16)]
    ),
}


def median_ms(work: Callable[..., Tensor], inputs: list[Tensor]) -> float:
    """Nothing waits between the runs, so Python's own time overlaps the GPU's and is not counted."""
    events = [torch.cuda.Event(enable_timing=True) for _ in range(COUNTED + 1)]
    for _ in range(WARM_UPS):
        work(*inputs)
    events[0].record()
    for event in events[1:]:
        work(*inputs)
        event.record()
    torch.cuda.synchronize()
    return float(statistics.median(start.elapsed_time(stop) for start, stop in itertools.pairwise(events)))


def print_row(name: str) -> None:
    work, make_inputs = ROWS[name]
    inputs = make_inputs()
    compiled = torch.compile(work, dynamic=False, fullgraph=True)
    compiled_ms = median_ms(compiled, inputs)
    print(f"{name:<16} eager {median_ms(work, inputs):7.3f}  torch.compile {compiled_ms:7.3f} ms", flush=True)


def main(names: list[str]) -> None:
    if unknown := [name for name in names if name not in ROWS]:
        sys.exit(f"No row is named {', '.join(unknown)}. The rows are {', '.join(ROWS)}.")
    if not torch.cuda.is_available():
        sys.exit("PyTorch finds no GPU.")
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}", flush=True)
    for name in names or ROWS:
        print_row(name)


if __name__ == "__main__":
    main(sys.argv[1:])
