"""`forget`: removes users and images from the graph, and then from the home's files."""

from collections.abc import Callable, Sequence

from graph.errors import InputError
from graph.snapshot import Snapshot
from hyperlens.api.workspace import Workspace
from hyperlens.output.text import counted
from loaders.flickr.migration import migrate
from loaders.forget import Forgetting, check_known, finish_forgetting
from loaders.forget import forget as without
from loaders.visibility import settled
from ranking.data.query import Task
from ranking.lists.questions import Question, resolve


def forget(
    workspace: Workspace,
    users: Sequence[str],
    images: Sequence[str],
    confirm: Callable[[str], bool] | None,
) -> dict[str, int]:
    if not (users or images):
        raise InputError("Say what to forget: give `user=` or `image=`.")
    snapshot = workspace.snapshot()
    try:
        check_known(snapshot, users, images)
    except InputError:  # this offers the nearest id that may be shown
        question = Question(tuple(users), image=tuple(images))
        resolve(workspace.version(snapshot).state, Task.IMAGES, question)
        raise
    last: tuple[str, Forgetting] | None = None

    def outcome(before: Snapshot) -> Forgetting:
        """It takes seconds, so it is worked out again only if the collection has changed."""
        nonlocal last
        if last is None or last[0] != before.fingerprint:
            last = before.fingerprint, without(before, users, images)
        return last[1]

    if confirm:
        named = ", ".join([*(f"user {id}" for id in users), *(f"image {id}" for id in images)])
        going = counted(outcome(snapshot).removed)
        if not confirm(f"Forgetting {named} removes for good: {going}."):
            raise InputError("Nothing was forgotten. Confirm, or give `confirm=`.")
    migrate(workspace.store)
    workspace.purger.expect()
    # Another `forget` may have been killed meanwhile.
    workspace.store.update(
        lambda now: settled(finish_forgetting(outcome(now).snapshot).snapshot), reads_vectors=False
    )
    workspace.after_forgetting()
    assert last is not None
    workspace.purger.purge(last[1].snapshot.forgotten)
    return dict(last[1].removed)
