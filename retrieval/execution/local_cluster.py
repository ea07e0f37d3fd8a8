"""Dask workers on this machine, which take work from this process alone."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from kgnli.io.extras import needing_extra

_LOOPBACK = "127.0.0.1"
_CONFIG = {
    # Dask would hold every worker to one thread, and leave those settings in this process's environment.
    "distributed.nanny.pre-spawn-environ": {},
    "distributed.worker.profile.enabled": False,
    "distributed.worker.multiprocessing-method": "spawn",  # CUDA does not survive a fork.
    # The HTTP ports cannot be closed, and ask for no credentials.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}


@contextmanager
def local_cluster(workers: int, gpus: Sequence[str] = ()) -> Iterator[Any]:
    """Every user of a machine can reach loopback, so clients need the cluster's temporary `security`.

    The workers take the `gpus` in turn.
    """
    with needing_extra("cluster"):
        import cryptography  # noqa: F401 (Dask makes the credentials with it)
        import dask
        from dask.system import CPU_COUNT
        from distributed import LocalCluster, Nanny

    threads = os.environ.get("OMP_NUM_THREADS") or str(max(1, CPU_COUNT // workers))

    class OnOneGpu(Nanny):  # type: ignore[misc]
        def __init__(self, *arguments: Any, name: int, **options: Any) -> None:
            env = {"OMP_NUM_THREADS": threads}
            if gpus:
                env["CUDA_VISIBLE_DEVICES"] = gpus[name % len(gpus)]
            super().__init__(*arguments, name=name, env=env, **options | {"dashboard": False})

    with (
        dask.config.set(_CONFIG),
        LocalCluster(
            worker_class=OnOneGpu,
            n_workers=workers,
            threads_per_worker=1,
            security=True,
            host=_LOOPBACK,
            dashboard_address=f"{_LOOPBACK}:0",
            worker_dashboard_address=f"{_LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False},
            memory_limit=0,  # Dask would count the mapped vectors, which the workers share, against each.
            silence_logs=logging.ERROR,
        ) as cluster,
    ):
        yield cluster
