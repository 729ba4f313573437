"""What a method lacks on a GPU is refused by name, and never run on the CPU unasked."""

from unbend.core.devices import CPU, CUDA
from unbend.core.errors import InputError
from unbend.methods.catalogue import METHODS, Gpu, method_of
from unbend.methods.settings import Settings
from unbend.neighbors.search import require_gpu_metric


def require_gpu_support(settings: Settings) -> Gpu:
    method, values = method_of(settings), settings.as_dict()
    if (gpu := method.gpu) is None:
        able = dict.fromkeys(other.estimator for other in METHODS.values() if other.gpu)
        raise InputError(
            f"{method.estimator} does not run on ", CUDA, f"; {', '.join(able)} do. Set ", CPU, "."
        )
    for name, value in values.items():
        is_lacking = isinstance(value, str) and gpu.lacks.get(name) == value
        if is_lacking or (name in gpu.takes and value not in gpu.takes[name]):
            fault = f"{method.estimator} with {name}={value!r} does not run on "
            raise InputError(fault, CUDA, f". Change {name}, or set ", CPU, ".")
    if gpu.searches and "metric" in values:
        require_gpu_metric(values["metric"], values["metric_params"])
    return gpu
