"""A server on loopback that answers as Flickr's API does, quirks included."""

import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

KEY = "0123456789abcdef0123456789abcdef"
OWNERS = ["1@N00", "2@N00", "3@N00", "4@N00"]  # the last has left Flickr


@dataclass
class Flickr:
    count: int = 40  # of photos
    troubles: dict = field(default_factory=dict)  # call number -> (status, body)
    calls: list = field(default_factory=list)
    url: str = ""
    counted: float = 1  # the share of a search's photos that its `total` owns up to
    refusals: dict = field(default_factory=dict)  # a picture's path -> how often it gets a 429
    fetched: list = field(default_factory=list)

    def photo(self, number):
        return {
            "id": str(1000 + number),
            "owner": OWNERS[number % 4],
            "ownername": f"owner {number % 4}",
            "title": "=1+1",
            "description": {"_content": "The <b>Parthenon</b>"},
            "dateupload": "1302912000",
            "ispublic": 1,
            "license": "4",
            "views": str(number) if number % 2 else number,
            "tags": "athens acropolis",
            "datetaken": "2011-04-15 17:48:17",
            "datetakenunknown": "0",
            "latitude": "37.97" if number % 2 else 37.97,
            "longitude": "23.72",
            "geo_is_public": int(number != 1),
            "url_z": f"{self.url}pictures/{number}.jpg",
        }

    def search(self, query):
        first, last = int(query["min_upload_date"]), int(query["max_upload_date"])
        west, south, east, north = map(float, query.get("bbox", "-180,-90,180,90").split(","))
        is_inside = west <= 23.72 <= east and south <= 37.97 <= north
        numbers = [n for n in range(self.count)[::-1] if first <= 1.3e9 + n * 50_000 <= last]
        numbers = numbers if is_inside else []
        size = min(int(query["per_page"]), 250)
        start = (int(query["page"]) - 1) * size % 4000
        photos = [self.photo(number) for number in numbers[start : start + size]]
        total = int(len(numbers) * self.counted)
        return {"pages": -(-total // size), "total": str(total), "photo": photos}

    def answer(self, query):
        method, user = query["method"].removeprefix("flickr."), query.get("user_id")
        if query["api_key"] != KEY:
            return {"stat": "fail", "code": 100, "message": f"Invalid API Key ({query['api_key']})"}
        if user == OWNERS[3]:
            return {"stat": "fail", "code": 1, "message": "User not found"}
        match method:
            case "photos.search":
                reply = {"photos": self.search(query)}
            case "photos.licenses.getInfo":
                reply = {"licenses": {"license": [{"id": 4, "name": "CC BY 2.0"}]}}
            case "people.getInfo":
                reply = {"person": {"photos": {"count": {"_content": int(user[0]) * 100}}}}
            case "contacts.getPublicList" if user == OWNERS[2]:
                reply = {"contacts": {"page": 1, "pages": 0, "total": 0}}
            case "contacts.getPublicList":
                others = [{"nsid": other} for other in [*OWNERS[:3], "9@N00"] if other != user]
                reply = {"contacts": {"pages": "3", "contact": [others[int(query["page"]) - 1]]}}
            case "people.getPublicGroups":
                reply = {"groups": {"group": [{"nsid": "7@N00", "name": "Black &amp; white"}]}}
            case "favorites.getPublicList":
                faves = [{"id": image, "date_faved": "1329579250"} for image in ("1002", "5")]
                reply = {"photos": {"pages": 1, "photo": faves}}
        return {"stat": "ok", **reply}

    def respond(self, path):
        if path.startswith("/pictures/"):
            self.fetched.append(path)
            if self.fetched.count(path) <= self.refusals.get(path, 0):
                return 429, "<html>Too Many Requests</html>"
            return (404, "") if path.endswith("/0.jpg") else (200, path)
        query = dict(parse_qsl(urlsplit(path).query))
        self.calls.append(query)
        return self.troubles.get(len(self.calls)) or (200, json.dumps(self.answer(query)))


@contextmanager
def serving():
    flickr = Flickr()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body = flickr.respond(self.path)
            self.send_response(status)
            if status == 429 and self.path.startswith("/pictures/"):
                self.send_header("Retry-After", "3")
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        flickr.url = f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield flickr
        finally:
            server.shutdown()
