"""Neo4j Browser: its style, and links that open it with a query ready."""

import json
from importlib.resources import files
from string import Template
from urllib.parse import quote, urlencode

from graph.model import Kind

STYLE_FILE = files("graph") / "style.grass"

# Every expansion has a limit, so that a hub costs no more than any other vertex.
_ANY_START = """\
MATCH (:Hyperedge)-[:HAS_MEMBER]->(start:Vertex)
WITH start LIMIT 1000
WITH start ORDER BY start:User DESC, start.id LIMIT 1
"""

_AROUND = """\
OPTIONAL CALL (start) {
  MATCH (start)<-[link:HAS_MEMBER]-(edge) WITH link, edge LIMIT 5000
  WITH labels(edge) AS kind, collect(link)[..2] AS links
  UNWIND links AS link
  CALL (link) {
    MATCH path = ()<-[link]-()-[:HAS_MEMBER]->(member)
    RETURN path ORDER BY member:User OR member:Image LIMIT 3
  }
  RETURN path
  UNION
  MATCH path = (start)-[listed:RECOMMENDED]->() WHERE listed.rank <= 5 RETURN path
}
RETURN start, path"""

# From one member of a hyperedge to another. A hyperedge of over 50 says little about any two of
# them, and a Location is shown as a link to its place.
_STEP = """((a:Vertex)<-[:HAS_MEMBER]-(e)-[:HAS_MEMBER]->(b:Vertex)
      WHERE COUNT { (e)-->() } <= 50 AND (NOT e:Location OR a:GeoCluster OR b:GeoCluster))"""

# One step from the user and two from the image meet in the middle. Of the paths that end in each
# kind of hyperedge, the two shortest are kept, through the least common vertices.
_PATHS = """\
MATCH (user:User:Vertex {id: $user})
MATCH (image:Image:Vertex {id: $image})
OPTIONAL CALL (user, image) {
  CALL (user, image) {
    MATCH mine = (user)$step{0,1}(middle)
    RETURN middle, mine, null AS far, null AS last LIMIT 10000
    UNION ALL
    MATCH last = (image)$step{1}(near)
    WITH near, last LIMIT 2000
    WITH near, collect(last)[0] AS last LIMIT 100
    CALL (near) {
      MATCH far = (near)$step{0,1}(middle)
      RETURN middle, far LIMIT 100
    }
    WITH * WHERE middle <> image AND (near = middle OR NOT user IN [near, middle])
    RETURN middle, null AS mine, far, last
  }
  WITH middle, collect(mine)[0] AS mine, collect([far, last]) AS ways WHERE mine IS NOT NULL
  UNWIND [way IN ways WHERE way[0] IS NOT NULL] AS way
  WITH [mine] + way AS path, nodes(way[1])[1] AS edge, nodes(way[1])[2] AS near,
       length(mine) + length(way[0]) AS steps
  ORDER BY steps, COUNT { (near)<--() }
  WITH edge, near, collect(path)[0] AS path
  WITH labels(edge) AS kind, collect(path)[..2] AS paths
  UNWIND paths AS path
  RETURN path
}
RETURN user, image, path"""


def style() -> str:
    """The style as JSON on one line."""
    return json.dumps(json.loads(STYLE_FILE.read_text("utf-8")))


def sign_in_commands() -> str:
    """What Browser runs at sign-in, for the setting `browser.post_connect_cmd`.

    With `autoComplete`, it would add everyone's RECOMMENDED arrows to the images of a result.
    `clear` removes the printout of the style. That of `config` comes later, and stays.
    """
    return f"style {style()}; config autoComplete: false; clear"


def ready_query(user: str | None = None, image: str | None = None) -> str:
    """The paths between a user and an image, or what surrounds one of them, or any vertex."""
    if user is not None and image is not None:
        return Template(_PATHS).substitute(user=_literal(user), image=_literal(image), step=_STEP)
    for kind, id in ((Kind.USER, user), (Kind.IMAGE, image)):
        if id is not None:
            return f"MATCH (start:{kind.label}:Vertex {{id: {_literal(id)}}})\n{_AROUND}"
    return _ANY_START + _AROUND


def url(browser: str, uri: str, username: str, query: str) -> str:
    """Browser's address with the sign-in form and the editor filled in. It holds no password."""
    server = uri.replace("://", f"://{quote(username, safe='')}@", 1)
    return f"{browser}?{urlencode({'dbms': server, 'cmd': 'edit', 'arg': query}, quote_via=quote)}"


def _literal(text: str) -> str:
    """A link cannot carry parameters. Every JSON string is a Cypher string of the same text."""
    return json.dumps(text, ensure_ascii=False)
