"""Mock servers: any HTTP or HTTPS site, a package index, and a user's own proxy.

Each is a context manager that listens from the moment it is made, and records its `requests`.
"""

import base64
import contextlib
import gzip
import hashlib
import html
import http.server
import io
import json
import re
import socket
import socketserver
import ssl
import subprocess
import threading
import zipfile
from dataclasses import dataclass
from email.message import Message
from urllib.parse import quote, unquote, urlsplit

SIMPLE_JSON = "application/vnd.pypi.simple.v1+json"


def basic(login):
    """The value of an authorization header for `user:password`."""
    return "Basic " + base64.b64encode(login.encode()).decode()


@dataclass
class Request:
    method: str
    path: str
    headers: Message
    body: bytes


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        self.body = body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(Request(self.command, self.path, self.headers, body))
        self.server.answer(self)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = do_CONNECT = answer

    def reply(self, status, body=b"", **headers):
        """Sends a response. A header's name is written with `_` for `-`."""
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


class Server(socketserver.ThreadingTCPServer):
    """Serves `routes`, which maps a path to bytes or to a function of the request's handler.

    `name` is its host in `url`. With `login`, as `user:password`, it answers no one else.
    """

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, routes=(), *, address="127.0.0.1", name=None, tls=None, login=None):
        super().__init__((address, 0), _Handler)
        self.routes, self.tls, self.login = dict(routes), tls, login
        self.port = self.server_address[1]
        self.url = f"{'https' if tls else 'http'}://{name or address}:{self.port}"
        self.requests, self.connections = [], 0
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def url_with_login(self):
        return self.url.replace("://", f"://{quote(self.login, safe=':')}@")

    def answer(self, handler):
        route = self.routes.get(unquote(urlsplit(handler.path).path))
        if self.login and handler.headers["Authorization"] != basic(self.login):
            handler.reply(401, WWW_Authenticate='Basic realm="mock"')
        elif route is None:
            handler.reply(404)
        elif callable(route):
            route(handler)
        elif part := re.fullmatch(r"bytes=(\d+)-(\d+)", handler.headers.get("Range", "")):
            start, end = int(part[1]), min(int(part[2]), len(route) - 1)
            whole = f"bytes {start}-{end}/{len(route)}"
            handler.reply(206, route[start : end + 1], Content_Range=whole)
        else:
            handler.reply(200, route, Accept_Ranges="bytes", Cache_Control="max-age=3600")

    def finish_request(self, request, client_address):
        self.connections += 1
        # Clients hang up and refuse certificates on purpose.
        with contextlib.suppress(OSError):
            connection = self.tls.wrap_socket(request, server_side=True) if self.tls else request
            with connection:
                super().finish_request(connection, client_address)

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


def redirect(location):
    """A route that leads elsewhere."""
    return lambda handler: handler.reply(302, Location=location)


def stall(handler):
    """A route that never answers."""
    handler.server.closing.wait()


def cut_off(handler):
    """A route that hangs up in the middle of its body."""
    handler.reply(200, b"PK", Content_Length=1000)
    handler.close_connection = True


def wheel(name, version="1.0", *, requires=(), files=None):
    """The file name and content of a wheel, by default of one module that has `VERSION`."""
    module = name.replace("-", "_")
    info = f"{module}-{version}.dist-info"
    needs = "".join(f"Requires-Dist: {requirement}\n" for requirement in requires)
    entries = {
        **(files or {f"{module}.py": f"VERSION = {version!r}\n"}),
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    entries[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*entries, f"{info}/RECORD"])
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for path, text in entries.items():
            archive.writestr(zipfile.ZipInfo(path), text)
    return f"{module}-{version}-py3-none-any.whl", content.getvalue()


class Index(Server):
    """A package index at `url + "/simple/"`, whose files are on `files` or else on itself.

    Its pages are HTML, or with `form="json"` gzipped JSON. With `metadata` it offers PEP 658 files.
    """

    def __init__(self, *, files=None, form="html", metadata=False, max_age=0, **server):
        super().__init__(**server)
        self.files, self.form, self.metadata, self.max_age = files or self, form, metadata, max_age
        self.projects = {}

    def add(self, name, version="1.0", **options):
        """Publishes a `wheel`, and returns its path on the server of files."""
        return self.publish(name, *wheel(name, version, **options))

    def publish(self, project, filename, content):
        path = f"/files/{filename}"
        self.files.routes[path] = content
        entry = {
            "filename": filename,
            "url": (f"../..{path}" if self.files is self else self.files.url + path) + "?sig=a&b=c",
            "hashes": {"sha256": hashlib.sha256(content).hexdigest()},
            "core-metadata": self.metadata and filename.endswith(".whl"),
        }
        if entry["core-metadata"]:
            archive = zipfile.ZipFile(io.BytesIO(content))
            name = next(name for name in archive.namelist() if name.endswith("/METADATA"))
            self.files.routes[f"{path}.metadata"] = archive.read(name)
        entries = self.projects.setdefault(project, [])
        entries.append(entry)
        self.routes[f"/simple/{project}/"] = lambda handler: self._page(handler, project, entries)
        return path

    def _page(self, handler, project, entries):
        caching = {"Cache_Control": f"max-age={self.max_age}"}
        if self.form == "json":
            page = json.dumps({"meta": {"api-version": "1.0"}, "name": project, "files": entries})
            body = gzip.compress(page.encode())
            handler.reply(200, body, Content_Type=SIMPLE_JSON, Content_Encoding="gzip", **caching)
            return
        links = [
            f'<a href="{html.escape(entry["url"])}#sha256={entry["hashes"]["sha256"]}"'
            + (' data-core-metadata="true"' if entry["core-metadata"] else "")
            + f">{entry['filename']}</a>"
            for entry in entries
        ]
        handler.reply(200, "\n".join(links).encode(), Content_Type="text/html", **caching)


class Proxy(Server):
    """A user's own HTTP proxy. It reaches only `servers`, each by its `url`."""

    def __init__(self, *servers, **server):
        super().__init__(**server)
        self.servers = {urlsplit(known.url).netloc: known for known in servers}

    def answer(self, handler):
        tunnel = handler.command == "CONNECT"
        target = urlsplit(f"//{handler.path}" if tunnel else handler.path)
        if self.login and handler.headers["Proxy-Authorization"] != basic(self.login):
            handler.reply(407, Proxy_Authenticate='Basic realm="mock"')
        elif target.netloc not in self.servers:
            handler.reply(502)
        elif not tunnel:
            self.servers[target.netloc].answer(handler)
        else:
            with socket.create_connection(self.servers[target.netloc].server_address) as onward:
                handler.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
                back = threading.Thread(
                    target=_pour, args=(onward, handler.connection), daemon=True
                )
                back.start()
                _pour(handler.connection, onward)
                back.join()
            handler.close_connection = True


def _pour(source, sink):
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)


class Authority:
    """A certificate authority in `folder`, whose own certificate is `path`."""

    def __init__(self, folder):
        self.folder = folder
        self.path = self._make("authority", "-addext", "keyUsage=keyCertSign")

    def issue(self, name):
        """A file with a certificate for `name` and its key."""
        signer = ["-CA", self.path, "-CAkey", self.path.with_suffix(".key")]
        leaf = ["-addext", "basicConstraints=CA:FALSE", "-addext", f"subjectAltName=DNS:{name}"]
        path = self._make(name, *signer, *leaf)
        path.write_text(path.read_text() + path.with_suffix(".key").read_text())
        return path

    def tls(self, name, *, check_clients=False):
        """The `tls` argument for a server called `name`."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.issue(name))
        if check_clients:
            context.verify_mode = ssl.CERT_REQUIRED
            context.load_verify_locations(self.path)
        return context

    def _make(self, name, *arguments):
        path = self.folder / f"{name}.pem"
        command = ["openssl", "req", "-x509", "-nodes", "-days", "2", "-subj", f"/CN={name}"]
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
        outputs = ["-out", path, "-keyout", path.with_suffix(".key")]
        subprocess.run([*command, *key, *outputs, *arguments], check=True, capture_output=True)
        return path
