"""Lets heat spread through a plate until it settles: a stencil and a reduction in one loop."""

import numpy as np

import loopsmith


@loopsmith.kernel
def relax(t: loopsmith.Value) -> tuple[loopsmith.Value, loopsmith.Reduction]:
    mean = (t.at(-1, 0) + t.at(1, 0) + t.at(0, -1) + t.at(0, 1)) / 4
    return mean, abs(mean - t).max()


plate = np.zeros((65, 65), np.float32)
plate[0] = 100
after = plate.copy()
change = np.array(np.inf, np.float32)
steps = 0
while change > 1e-4:
    relax(plate, out=(after[1:-1, 1:-1], change))
    plate, after = after, plate
    steps += 1

# One of four like edges is hot, so the centre tends to a quarter of its temperature.
print(f"after {steps} steps the centre is at {plate[32, 32]:.0f} degrees")
