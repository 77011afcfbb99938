"""Makes jars.lock. Run `python -m graph.server.lock` after changing a version here."""

from jgo.maven import MavenContext

from graph.server.jars import LOCK, Jar, cache, checksum, repository

SERVER = "org.neo4j:neo4j:5.26.30"
BROWSER = "org.neo4j.client:neo4j-browser:5.24.0"


def resolve(*coordinates: str) -> list[Jar]:
    """Download these artifacts and all that they need at run time."""
    maven = MavenContext(repo_cache=cache(), remote_repos={"central": repository()})
    asked, needed = maven.resolver.resolve([maven.create_dependency(c) for c in coordinates])
    needed = [d for d in needed if d.scope in ("compile", "runtime") and d.type == "jar"]
    return [
        Jar(
            ":".join(filter(None, [d.groupId, d.artifactId, d.version, d.classifier])),
            checksum(d.artifact.resolve().read_bytes()),
        )
        for d in [*asked, *needed]
    ]


if __name__ == "__main__":
    jars = [*resolve(SERVER), resolve(BROWSER)[0]]
    LOCK.write_text("".join(f"{jar.coordinates} {jar.sha256}\n" for jar in jars), "utf-8")
