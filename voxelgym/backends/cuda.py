"""The CUDA backend of the Gymnasium envs: it stores worlds in torch tensors, and launches on torch's stream."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from voxelgym.backends.base import Tensor
from voxelgym.backends.cuda_toolkit import check_driver, check_gpu, require_for_cuda

torch = require_for_cuda("torch")

from voxelgym.backends.cuda_driver import CAPTURING, DriverBackend  # noqa: E402 (a missing torch is named first)

_LARGE_COPY = 1 << 21  # bytes


class CudaBackend(DriverBackend):
    """Runs worlds on the GPU with this index, or on torch's current one if `index` is None."""

    def __init__(self, index: Any) -> None:
        if not torch.cuda.is_available():
            check_driver(torch.version.cuda)
            reason = (
                "no GPU or driver was found"
                if torch.version.cuda
                else f"torch {torch.__version__} was built without it"
            )
            raise RuntimeError(f'CUDA is not available: {reason}. Use device="cpu", or see `voxelgym doctor`.')
        index = torch.cuda.current_device() if index is None else index
        if index >= torch.cuda.device_count():
            raise ValueError(
                f"There is no device cuda:{index}: this machine has {torch.cuda.device_count()}, from cuda:0."
            )
        capability = torch.cuda.get_device_capability(index)
        check_gpu(f"cuda:{index}", capability)
        check_driver(torch.version.cuda)
        super().__init__(index, capability)

    def _current_stream(self) -> int:
        return torch.cuda.current_stream(self._index).cuda_stream

    def zeros(self, shape: Sequence[int], dtype: DTypeLike) -> Tensor:
        with torch.inference_mode(False):  # or later writes, made outside that mode, would be refused
            return torch.zeros(tuple(shape), dtype=getattr(torch, np.dtype(dtype).name), device=self.device)

    def free_memory(self) -> float:
        cached = torch.cuda.memory_reserved(self._index) - torch.cuda.memory_allocated(self._index)
        return torch.cuda.mem_get_info(self._index)[0] + cached

    def is_capturing(self) -> bool:
        return torch.cuda.is_current_stream_capturing()

    def release_memory(self) -> None:
        with CAPTURING:
            torch.cuda.empty_cache()

    def address(self, tensor: Tensor) -> int:
        return tensor.data_ptr()

    def assign(self, tensor: Tensor, values: Any) -> None:
        tensor.copy_(values if torch.is_tensor(values) else torch.from_numpy(np.array(values)))

    def copy(self, tensor: Tensor) -> Tensor:
        return tensor.clone()

    def copies(self, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """Return a copy of each tensor. The small ones share one launch, which costs more than the copying."""
        small = {name: tensor for name, tensor in tensors.items() if 0 < tensor.nbytes < _LARGE_COPY}
        result = {name: torch.empty_like(one) if name in small else one.clone() for name, one in tensors.items()}
        if small:
            torch._foreach_copy_(*([part[name].view(torch.uint8) for name in small] for part in (result, small)))
        return result

    def to_numpy(self, tensor: Tensor) -> np.ndarray:
        return tensor.cpu().numpy()

    def flatten(self, tensors: Sequence[Tensor]) -> Tensor:
        return torch.cat([tensor.flatten(1).float() for tensor in tensors], dim=1)

    def holds(self, value: Any) -> bool:
        return torch.is_tensor(value) and value.is_cuda

    def send(self, array: np.ndarray) -> Tensor:
        pinned = torch.empty(array.shape, dtype=getattr(torch, array.dtype.name), pin_memory=True)
        pinned.numpy()[...] = array
        return pinned.to(self.device, non_blocking=True)

    def argsort(self, tensor: Tensor) -> Tensor:
        return torch.argsort(tensor.contiguous(), stable=True)
