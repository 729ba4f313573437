import pytest
from distributed import Client, LocalCluster


@pytest.fixture(scope="module")
def address():
    """Of a scheduler with two worker processes."""
    with LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster:
        yield cluster.scheduler_address


@pytest.fixture
def client(address):
    with Client(address) as client:
        yield client
