"""Measures the frames a second of `voxelgym collect` on Sandbox, with the explorer, encoding and writing included.

Each row runs the command in `--processes` processes, as ranks. The time is that of the slowest, without its imports.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile

from voxelgym.cli.devices import hardware
from voxelgym.host.cores import usable_cores

# The flags of each row, and each process's frames on the CPU and on CUDA.
ROWS = {
    "64x64": ("", 64_000, 512_000),
    "64x64-lossless": ("--video lossless", 32_000, 512_000),
    "64x64-labels": ("--obs z_depth,segmentation", 32_000, 128_000),
    "128x128": ("--image-size 128", 16_000, 256_000),
    "640x360": ("--image-size 640x360 --max-episode-steps 400", 1_600, 28_800),
}


def collect(flags: str, frames: int, args: argparse.Namespace) -> tuple[float, float, float]:
    """Return the frames a second, the bytes of a frame, and the largest process's peak memory in MB."""
    with tempfile.TemporaryDirectory(dir=args.folder) as folder:
        command = [sys.executable, "-m", "voxelgym", "collect", "Sandbox", "--json", "--out", folder, *flags.split()]
        command += f"--frames {frames * args.processes} --device {args.device} --world-size {args.processes}".split()
        command += ["--num-threads", str(max(usable_cores() // args.processes, 1))]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        ranks = [subprocess.Popen([*command, "--rank", str(rank)], **pipes) for rank in range(args.processes)]
        results, peak = [], 0
        for process in ranks:
            log, output = process.stderr.read(), process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
            if status:
                raise SystemExit(log)
            results.append(json.loads(output))
            peak = max(peak, usage.ru_maxrss)
    total, size = (sum(result[key] for result in results) for key in ("frames", "bytes"))
    return total / max(result["seconds"] for result in results), size / total, peak / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--processes", type=int, default=1, help="ranks, which share the cores and the GPU")
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--scale", type=float, default=1.0, help="a factor on the number of frames")
    parser.add_argument("--folder", help="where the shards are written, and then deleted (default: the system's)")
    args = parser.parse_args()
    print(f"{hardware(args.device)}; {args.processes} of `voxelgym collect`")
    print(f"{'row':<16}{'frames/s':>10}{'bytes/frame':>13}{'peak MB':>9}")
    for row in args.rows:
        flags, on_cpu, on_cuda = ROWS[row]
        collect(flags, 2, args)  # any compiling happens here
        speed, size, peak = collect(
            flags, max(round((on_cpu if args.device == "cpu" else on_cuda) * args.scale), 1), args
        )
        print(f"{row:<16}{speed:>10,.0f}{size:>13,.0f}{peak:>9,.0f}", flush=True)


if __name__ == "__main__":
    main()
