"""As much of the Hugging Face hub as loading needs, on loopback."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

NAME = "owner/tiny"


class MockHub(ThreadingHTTPServer):
    """One model, whose `main` is the last commit. A fault applies to the paths that hold it."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.commits, self.downloads = {}, []
        self.stalls = self.fails = None
        self.closing = threading.Event()

    def commit(self, files):
        self.main = hashlib.sha1(repr(files).encode()).hexdigest()
        self.commits[self.main] = {name: text.encode() for name, text in files.items()}
        return self.main


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, self.path.partition("?")[0]
        if hub.stalls and hub.stalls in path:
            hub.closing.wait()
        elif hub.fails and hub.fails in path and self.command == "GET":
            self._send(403)
        elif path.startswith(f"/api/models/{NAME}"):
            self._describe(path.partition("/revision/")[2] or "main")
        elif path.startswith(f"/{NAME}/resolve/"):
            self._send_file(*path.split("/", 5)[4:])
        else:
            self._send(404, {"X-Error-Code": "RepoNotFound"})

    do_HEAD = do_GET

    def _commit(self, revision):
        return self.server.main if revision == "main" else revision

    def _describe(self, revision):
        if (commit := self._commit(revision)) not in self.server.commits:
            self._send(404, {"X-Error-Code": "RevisionNotFound"})
            return
        files = [{"rfilename": name} for name in self.server.commits[commit]]
        self._send(200, body=json.dumps({"id": NAME, "sha": commit, "siblings": files}).encode())

    def _send_file(self, revision, name):
        commit = self._commit(revision)
        body = self.server.commits[commit][name]
        if self.command == "GET":
            self.server.downloads.append(name)
        self._send(200, {"X-Repo-Commit": commit, "ETag": hashlib.sha1(body).hexdigest()}, body)

    def _send(self, status, headers=(), body=b""):
        self.send_response(status)
        for name, value in (dict(headers) | {"Content-Length": len(body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass
