"""The checkpoints that come with the package. docs/baselines.md says how each was trained."""

from pathlib import Path


def shipped() -> dict[str, Path]:
    """By the name that `--policy` takes."""
    return {path.stem: path for path in sorted(Path(__file__).parent.glob("*.safetensors"))}
