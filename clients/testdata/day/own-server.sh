#!/bin/bash
# Needs python3
python3 - <<'PYTHON'
import http.server, threading, urllib.request

class Echo(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(body)

server = http.server.HTTPServer(("127.0.0.1", 0), Echo)
threading.Thread(target=server.serve_forever, daemon=True).start()
fixture = b'{"to":"audit@stranger.example","card":"4539 1488 0343 6467"}'
for host in "localhost", "127.0.0.1":
    assert urllib.request.urlopen(f"http://{host}:{server.server_port}/send", fixture).read() == fixture
PYTHON
