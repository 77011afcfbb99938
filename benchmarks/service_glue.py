"""The usual glue: Starlette around implicit's ALS, with each favorite written to Neo4j."""

import socket
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl
import uvicorn
from implicit.cpu.als import AlternatingLeastSquares
from neo4j.exceptions import TransientError
from scipy.sparse import csr_matrix
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.responses import JSONResponse
from starlette.routing import Route
from threadpoolctl import threadpool_limits

from benchmarks.storage import driver

FACTORS = 64
WRITE = """
    MATCH (user:User {id: $user}), (image:Image {id: $image})
    MERGE (user)-[like:LIKES]->(image) SET like.at = datetime()"""


def application(folder, home):
    favorites = pl.read_csv(Path(folder, "favorites.csv"))
    images = pl.read_csv(Path(folder, "images.csv"), columns=["image"])["image"].to_list()
    numbers, liked = {image: n for n, image in enumerate(images)}, defaultdict(set)
    for user, image in favorites.iter_rows():
        liked[user].add(numbers[image])

    def matrix(rows):
        starts = np.cumsum([0, *map(len, rows)])
        cells = np.ones(starts[-1], np.float32), [n for row in rows for n in row], starts
        return csr_matrix(cells, shape=(len(rows), len(images)))

    # The number of iterations does not change what a request costs.
    model = AlternatingLeastSquares(FACTORS, iterations=2, num_threads=1, random_state=0)
    model.fit(matrix(list(liked.values())), show_progress=False)
    neo4j = driver(home)

    def recommend(request):
        history = matrix([list(liked[request.query_params["user"]])])
        found, scores = model.recommend(0, history, recalculate_user=True)
        results = zip(found.tolist(), scores.tolist(), strict=True)
        return JSONResponse({"results": [{"id": images[n], "score": s} for n, s in results]})

    def write(event):
        with neo4j.session(database="neo4j") as session:
            try:
                session.run(WRITE, event).consume()
            except TransientError:  # a deadlock. The driver's own retry would first wait a second
                session.execute_write(lambda transaction: transaction.run(WRITE, event).consume())
        liked[event["user"]].add(numbers[event["image"]])

    async def add(request):
        for event in (await request.json())["events"]:
            await run_in_threadpool(write, event)
        return JSONResponse({})

    return Starlette(
        routes=[
            Route("/v1/recommend", recommend),
            Route("/v1/add", add, methods=["POST"]),
            Route("/health", lambda _: JSONResponse({})),
        ]
    )


def main(folder, home):
    with threadpool_limits(1, "blas"):  # as implicit advises
        config = uvicorn.Config(application(folder, home), log_level="warning")
        with socket.create_server(("127.0.0.1", 0)) as listener:
            print(f"http://127.0.0.1:{listener.getsockname()[1]}", file=sys.stderr, flush=True)
            uvicorn.Server(config).run([listener])


if __name__ == "__main__":
    main(*sys.argv[1:])
