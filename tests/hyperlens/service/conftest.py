"""One real service for this folder's tests, on a small generated collection."""

import pytest

import hyperlens
from benchmarks import generated
from benchmarks.service_clients import TOKEN, serving
from tests.conftest import empty

SIZE = generated.Size(images=300, users=60, tags=60, taggings=1500)
NEXT_TOKEN, READ_TOKEN = "the-next-token", "a-token-for-reading"


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def event(user, type, image, **more):
    return {"user": user, "type": type, "image": image, **more}


@pytest.fixture(scope="package")
def collection(running_home, tmp_path_factory):
    """The service's collection, opened plainly, so that it always reads what Neo4j holds."""
    folder = tmp_path_factory.mktemp("tables")
    generated.write(folder, SIZE)
    (folder / "more-images.csv").write_text("image,path,tags\nfiled,secret-folder/a.jpg,rare\n")
    empty(running_home)
    with hyperlens.open(running_home.path) as collection:
        collection.load(folder)
        collection.rank(k=7)
        yield collection


@pytest.fixture(scope="package")
def service(collection):
    tokens = {"HYPERLENS_API_TOKEN": f"{TOKEN}, {NEXT_TOKEN}", "HYPERLENS_READ_TOKEN": READ_TOKEN}
    with serving(collection.home.path, **tokens) as service:
        yield service
    assert service.process.returncode == 0
