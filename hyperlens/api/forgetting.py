"""`forget`: removes users and images from the graph, and then from the home's files."""

from collections.abc import Callable, Sequence

from graph.errors import InputError
from hyperlens.api.workspace import Workspace
from hyperlens.output.text import counted
from loaders.flickr.migration import migrate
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
        going = without(snapshot, users, images)
    except InputError:  # an unknown id: this offers the nearest that may be shown
        question = Question(tuple(users), image=tuple(images))
        resolve(workspace.version(snapshot).state, Task.IMAGES, question)
        raise
    named = ", ".join([*(f"user {id}" for id in users), *(f"image {id}" for id in images)])
    if confirm and not confirm(f"Forgetting {named} removes for good: {counted(going.removed)}."):
        raise InputError("Nothing was forgotten. Confirm, or give `confirm=`.")
    migrate(workspace.store)
    workspace.purger.expect()
    workspace.store.update(lambda stored: settled(without(stored, users, images).snapshot))
    workspace.after_forgetting()
    workspace.purger.purge()
    return dict(going.removed)
