"""Host copies (mirrors) of worlds that are on a GPU, so that the views can read and edit them from Python."""

from collections.abc import Callable

from voxelgym.backends.cpu import CpuBackend
from voxelgym.batch.memory import WorldMemory
from voxelgym.batch.snapshot import WorldImage
from voxelgym.signals import defer_interrupts
from voxelgym.tasks.env_config import EnvConfig


class HostMirrors(dict[int, tuple[WorldMemory, WorldImage]]):
    """By world index: the memory of each mirror, and the state that it was copied from."""

    def mirror_of(self, device_memory: WorldMemory, index: int, config_of: Callable[[int], EnvConfig]) -> WorldMemory:
        """Return host memory whose only world mirrors this one. It is downloaded on first use."""
        if index not in self:
            image = device_memory.export(index)
            mirror = WorldMemory(CpuBackend(1), [config_of(index)], 1, device_memory.lengths["players"], 0, 0)
            mirror.load(0, image)
            self[index] = mirror, image
        return self[index][0]

    @defer_interrupts
    def upload(self, device_memory: WorldMemory) -> None:
        """Copy the mirrors that have changed back to the device, and discard them all."""
        for index, (mirror, original) in self.items():
            if (image := mirror.export(0)) != original:
                device_memory.load(index, image)
        self.clear()
