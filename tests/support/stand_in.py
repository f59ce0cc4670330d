"""A stand-in for an OpenAI-compatible server, on loopback."""

import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(content, **message):
    content = content if isinstance(content, str | None) else json.dumps(content)
    return 200, {}, {"choices": [{"message": {"content": content, **message}}]}


def by_keyword(answer, _request):
    points = int("moon" in answer.lower())
    return completion(
        {"quotes": ["the MOON", "never written"], "points": points, "confidence": 0.9}
    )


class StandIn(ThreadingHTTPServer):
    """`reply(answer, request)` gives the status, headers and body."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.reply, self.requests, self.times, self.keys = by_keyword, [], [], set()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        super().__exit__(*error)

    @property
    def answers(self):
        return [_answer_in(request) for request in self.requests]


def _answer_in(request):
    return json.loads(request["messages"][-1]["content"]).get("answer")


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.times.append(time.monotonic())
        self.server.keys.add(self.headers["Authorization"])
        status, headers, body = self.server.reply(_answer_in(request), request)
        with suppress(OSError):
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            for part in [json.dumps(body).encode()] if isinstance(body, dict) else body:
                self.wfile.write(part)

    def log_message(self, *_arguments):
        pass
