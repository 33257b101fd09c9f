"""Measures speed against the number of worlds, and where a step's time goes; or draws results that were saved.

python benchmarks/scaling.py --device cuda > gpu.json
python benchmarks/scaling.py --draw cpu.json gpu.json --out docs/images/scaling.png
"""

import argparse
import json
from collections import Counter
from pathlib import Path
from typing import Any

from voxelgym.cli.charts import save_figure
from voxelgym.cli.devices import hardware
from voxelgym.cli.timing import BenchCase, measure, profile

WORLDS = {  # the last but one is the usual batch, which is the one that is profiled
    "cpu": {"voxels": (1, 4, 16, 64, 256, 1024), "pixels": (1, 16, 64, 256, 512)},
    "cuda": {"voxels": (64, 256, 1024, 4096, 16_384, 65_536), "pixels": (64, 256, 1024, 4096, 16_384)},
}
PARTS = {  # the first kernel of each part of a step; the kernels after it belong to the same part
    "prefetch_worlds": "Actions and block updates",
    "open_steps": "Actions and block updates",
    "expose_entities": "Entities",
    "close_ticks": "Spawns, paths, rewards and craters",
    "restart_worlds": "Resets",
    "list_needs": "Terrain",
    "sense_voxels": "Sensors",
    "trace_sight_lines": "Sensors",
    "sense_entities": "Sensors",
    "sense_readings": "Sensors",
    "flood_light": "Camera",
}


def shares(seconds: dict[str, float]) -> dict[str, float]:
    """Turn each kernel's seconds, in launch order, into each part's fraction of the step."""
    totals: dict[str, float] = Counter()
    part = ""
    for kernel, taken in seconds.items():
        part = PARTS.get(kernel, part)
        totals[part] += taken / sum(seconds.values())
    return dict(totals)


def run(device: str, seconds: float) -> dict[str, Any]:
    """Measure the speed at each batch size, and profile the usual one, for voxels and for pixels."""
    result: dict[str, Any] = {"device": device, "hardware": hardware(device), "rows": [], "shares": {}}
    for obs, sizes in WORLDS[device].items():
        cases = [
            BenchCase(obs, "random", device, size, 1, seconds=seconds, steps=250 * (device != "cpu")) for size in sizes
        ]
        result["rows"] += map(measure, cases)
        result["shares"][obs] = shares(profile(cases[-2]))
    return result


def draw(results: list[dict[str, Any]], out: Path) -> None:
    """Plot steps a second against the number of worlds, from results of `run`, to the file `out`."""
    from matplotlib.figure import Figure

    figure = Figure((7, 4), layout="constrained")
    axes = figure.subplots()
    for colour, result in enumerate(results):
        for obs, style in (("voxels", "o-"), ("pixels", "s--")):
            points = [(row["num_envs"], row["steps_per_second"]) for row in result["rows"] if row["obs"] == obs]
            where = "one CPU core" if result["device"] == "cpu" else result["hardware"].partition(";")[0]
            axes.loglog(*zip(*points, strict=True), style, color=f"C{colour}", label=f"{obs}, {where}")
    axes.set(xlabel="Worlds", ylabel="Steps a second")
    axes.grid(alpha=0.3)
    axes.legend(fontsize=8)
    save_figure(figure, out, dpi=100)


def main() -> None:
    """Measure and print JSON, or with --draw plot saved results."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--device", choices=WORLDS, default="cpu")
    parser.add_argument("--seconds", type=float, default=1.0, help="least time for each figure")
    parser.add_argument("--draw", type=Path, nargs="+", metavar="JSON")
    parser.add_argument("--out", type=Path, default=Path("scaling.png"))
    args = parser.parse_args()
    if args.draw:
        draw([json.loads(path.read_text()) for path in args.draw], args.out)
    else:
        print(json.dumps(run(args.device, args.seconds), indent=2))


if __name__ == "__main__":
    main()
