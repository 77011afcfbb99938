"""The commands that answer queries, on a real server."""

import csv
import io
import json

import pytest

import hyperlens
from tests.hyperlens.conftest import CASES, UNFILTERED

JSON = ("--format", "json")


def test_the_known_rankings(cli, home):
    cli("load", CASES / "ranking" / "collection", *UNFILTERED)
    expected = json.loads((CASES / "ranking" / "expected.json").read_text())
    feedback = dict.fromkeys(["view", "dislike", "block"], 0)
    assert cli("info", *JSON).lines[0]["hyperedges"] == expected.pop("hyperedges") | feedback
    for name, exact in expected.items():
        method, part, id = name.replace(",", "").split()
        exact = exact.get("scores", exact)
        ran = cli("recommend", f"--{part}", id, "--method", method, "-k99", "--include-seen", *JSON)
        (answer,) = ran.lines
        assert (answer["query"], answer["method"]) == ({part: [id]}, method)
        scores = {result["id"]: result["score"] for result in answer["results"]}
        assert scores == pytest.approx(exact, abs=1e-3 * max(exact.values()))


def test_the_known_reconstruction(cli, home):
    cli("load", CASES / "hosvd" / "collection", *UNFILTERED)
    cli("train", "--ranks", "2,4,4")
    for cell in csv.DictReader((CASES / "hosvd" / "expected.csv").read_text().splitlines()):
        asked = ("--user", cell["user"], "--image", cell["image"], "--include-seen")
        (answer,) = cli("suggest", "tags", *asked, "--method", "hosvd", *JSON).lines
        scores = {result["id"]: result["score"] for result in answer["results"]}
        assert scores[cell["tag"]] == pytest.approx(float(cell["score"]), abs=1e-3)


def test_filters(cli, loaded, tmp_path):
    listed = tmp_path / "ids.txt"
    listed.write_bytes("\ufeffc2\r\n\r\n c3 \r\nunknown\r\n".encode())
    for flags, wanted in [
        ((), "b2 c1 c2 c3"),
        (("--include-seen",), "a1 a2 b1 b2 c1 c2 c3"),
        (("--among", listed), "c2 c3"),
        (("--exclude", listed), "b2 c1"),
        (("--with-tag", "Sunset", "--with-tag", "village"), "c1"),
        (("--near", "37.97,23.72", "--within", 5), "c3"),
        (("--since", "2022"), "c1 c3"),
        (("--until", "2021-06-30", "--include-seen"), "a1 a2 b1"),
    ]:
        assert sorted(cli("recommend", "--user", "ana", *flags, *JSON).ids) == wanted.split()


def test_suggestions_leave_out_what_is_there(cli, loaded):
    def suggest(*words):
        return set(cli("suggest", *words, "--method", "irh", *JSON).ids)

    assert suggest("friends", "--user", "ana") == {"cleo", "dora"}
    assert suggest("friends", "--user", "ana", "--include-seen") == {"ben", "cleo", "dora"}
    assert suggest("groups", "--user", "ana") == {"isles"}
    assert suggest("tags", "--image", "a1") == {"statue", "sunset", "sea", "village"}
    assert "temple" in suggest("tags", "--image", "a1", "--user", "ben")
    assert "temple" in suggest("tags", "--image", "a1", "--user", "stranger")
    assert "temple" in suggest("tags", "--image", "not-loaded-yet", "--user", "ana")
    assert len(suggest("place", "--user", "ana")) == 1
    assert len(suggest("place", "--image", "a1")) == 2


def test_a_user_without_history_is_told_what_is_popular(cli, loaded):
    ran = cli("recommend", "--user", "new", "-k", 1, *JSON)
    assert ran.ids == ["b1"]
    assert "popular" in ran.err


def test_mistakes_name_their_cause(cli, loaded, tmp_path):
    for words, cause in [
        (("recommend", "--user", "anna"), "nearest are 'ana'"),
        (("recommend", "--method", "irh"), "--user"),
        (("recommend", "--near", "120,30"), "swapped"),
        (("recommend", "--user", "ana", "-k", 0), "at least 1"),
        (("recommend", "--user", "ana", "--method", "hosvd"), "Choose from"),
        (("recommend", "--user", "ana", "--theta", "nan"), "above 0"),
        (("recommend", "--user", "ana", "--gamma", "1,2"), "5 numbers"),
        (("recommend", "--user", "ana", "--since", "May"), "2024-05-31"),
        (("recommend", "--user", "ana", "--within", 3), "--near"),
        (("recommend", "--user", "ana", "--among", tmp_path / "absent"), "absent"),
        (("suggest", "tags", "--user", "x", "--image", "y"), "No user 'x'"),
        (("search",), "words"),
        (("cypher", "CREATE (:Anything)"), "--write"),
    ]:
        ran = cli(*words, status=2)
        assert cause in ran.err
        assert not ran.out


def test_a_batch_goes_on_past_a_bad_query(cli, loaded, tmp_path):
    batch = tmp_path / "queries.csv"
    batch.write_text("User;tag\nana;\nnobody;\n;sunset\nben;temple\n")
    ran = cli("recommend", "--batch", batch, *JSON)
    assert ["error" in answer for answer in ran.lines] == [False, True, False, False]
    assert "1 of 4" in ran.err
    assert ran.lines[3] == cli("recommend", "--user", "ben", "--tag", "temple", *JSON).lines[0]


def test_a_search_that_reads_like_a_header_is_a_query(cli, loaded, tmp_path):
    batch = tmp_path / "queries.csv"
    batch.write_text("words\nsunset\nphoto\n")
    answers = cli("search", "--batch", batch, *JSON).lines
    assert [answer["query"]["words"] for answer in answers] == ["sunset", "photo"]


def test_a_search_leaves_out_a_word_and_says_what_it_corrected(cli, loaded):
    temples = set(cli("search", "temple", *JSON).ids)
    statues = set(cli("search", "statue", *JSON).ids)
    assert temples & statues
    for words in (("temple", "-statue", "-k9"), ("-kitten", "-k", 9, "-statue", "temple")):
        assert set(cli("search", *words, *JSON).ids) == temples - statues
    ran = cli("search", "tempel", *JSON)
    assert (set(ran.ids), ran.lines[0]["corrected"]) == (temples, "temple")
    assert "“temple”" in ran.err


def test_a_change_by_hand_counts_at_once(cli, loaded):
    with hyperlens.open() as collection:
        assert "c3" in [result.id for result in collection.recommend("ana")]
        cli(
            "cypher", "--write", "MATCH (i:Image {id: $id}) SET i.hidden = true", "--param", "id=c3"
        )
        assert "c3" not in [result.id for result in collection.recommend("ana")]
    assert cli("search", "columns", *JSON).ids == []


def test_an_unfinished_load_is_said_once_and_also_when_the_query_fails(cli, loaded):
    cli("cypher", "--write", "MATCH (h:Hyperlens) SET h.unfinished = true")
    ran = cli("recommend", "--user", "ana", *JSON)
    assert ran.err.count("unfinished") == 1
    assert "unfinished" in ran.lines[0]["notes"][0]
    assert "unfinished" in cli("recommend", "--user", "not-yet", status=2).err


def test_hostile_text_stays_text(cli, loaded, tmp_path):
    title = "=1+1 [red]<script>`'\x1b[2J\x9b"
    more = tmp_path / "images.jsonl"
    more.write_text(json.dumps({"image": "c3", "title": title}))
    cli("load", more)
    asked = ("recommend", "--user", "ana", "--with-tag", "temple")
    assert cli(*asked, *JSON).lines[0]["results"][0]["title"] == title
    for format in ("table", "json", "csv"):
        assert not {"\x1b", "\x9b"} & set(cli(*asked, "--format", format).out)
    assert "[red]" in cli(*asked).out
    (row,) = csv.DictReader(io.StringIO(cli(*asked, "--format", "csv").out))
    assert row["title"].startswith("'=1+1")


def test_output_goes_to_a_file_that_a_failure_spares(cli, loaded, tmp_path):
    page = tmp_path / "list.html"
    assert not cli("recommend", "--user", "ana", "--output", page).out
    cli("recommend", "--user", "nobody", "--output", page, status=2)
    assert "Windmill" in page.read_text(encoding="utf-8")
