"""Runs the guide in docs/serving.md as a shell would."""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.service_faults import beside
from tests.hyperlens.test_docs import blocks

# A person takes longer to read on than the first compaction takes.
READING = """
for _ in $(seq 300); do
  curl -s -H "$AUTH" $URL/metrics | grep -q '^hyperlens_overlay_writes 0' && break
  sleep 0.2
done
"""


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_guide_leads_from_nothing_to_a_feed(home, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    start, add, *ask = (text for language, text in blocks("serving.md") if language == "sh")
    guide = "".join([start, add, READING, *ask])
    (tmp_path / ".curlrc").write_text('fail\nnoproxy = "*"\nwrite-out = "\\n"\n')
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-ec", "trap 'kill $!; wait' EXIT\n" + guide.replace("8000", port)],
        cwd=tmp_path,
        env=os.environ | beside(home) | {"PATH": path, "CURL_HOME": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    health, added, trending, _, first, second = map(json.loads, done.stdout.splitlines())
    assert (health, added["created"]["image"]) == ({"status": "ok"}, 4)
    assert (trending["method"], trending["results"][0]["id"]) == ("trending", "3")
    assert first["method"] == "blend" and first["results"][0]["why"]["text"]
    assert len({"1", first["results"][0]["id"], second["results"][0]["id"]}) == 3
