"""Timing, and printing a figure beside its target."""

import math
import time

missed = []


def milliseconds(action):
    started = time.perf_counter()
    action()
    return 1000 * (time.perf_counter() - started)


def percentile(samples, share):
    ordered = sorted(samples)
    return ordered[max(0, math.ceil(share * len(ordered)) - 1)]


def report(name, value, unit, at_most=None):
    verdict = ""
    if at_most is not None:
        verdict = f"at most {at_most:g}" + ("" if value <= at_most else "  MISSED")
        if value > at_most:
            missed.append(name)
    print(f"{name:<64} {value:>9.2f} {unit:<3} {verdict}", flush=True)
