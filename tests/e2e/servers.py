"""A real Prometheus with generated samples, and a gateway to put before it. Both on loopback."""

import contextlib
import http.client
import http.server
import json
import os
import pathlib
import socket
import ssl
import subprocess
import threading
import time

HOST = "127.0.0.1"

# A proxy of the user's own must not see these requests.
os.environ["no_proxy"] = HOST

# Where scripts/test unpacks prometheus and promtool.
PROGRAMS = pathlib.Path(__file__).resolve().parents[2] / "build/prometheus/usr/bin"
os.environ["PATH"] = f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}"


def free_port():
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


def exchange(port, method, path, body=None):
    with contextlib.closing(http.client.HTTPConnection(HOST, port, timeout=60)) as link:
        link.request(method, path, body, {"Content-Type": "application/x-www-form-urlencoded"})
        reply = link.getresponse()
        return reply.status, reply.read()


def running_total(rate, times):
    """A counter's samples, for `rate(time)` a second until the next of `times`."""
    total = 0
    for time_s in times:
        yield time_s, total
        total += rate(time_s) * times.step


@contextlib.contextmanager
def prometheus(folder, series, prefix="", scraped=None):
    """Serves `series`, a dict of name{labels} to (time, value) pairs, and yields its port.

    It also scrapes the URL `scraped` twice a second.
    """
    folder.mkdir()
    with open(folder / "samples.om", "w") as file:
        for name, samples in series.items():
            file.writelines(f"{name} {value:.10g} {time_s}\n" for time_s, value in samples)
        file.write("# EOF\n")
    subprocess.run(
        ["promtool", "tsdb", "create-blocks-from", "openmetrics", "--max-block-duration=10000h",
         "samples.om", "data"],
        cwd=folder, check=True, capture_output=True,
    )
    jobs = [{"job_name": "test", "scrape_interval": "500ms",
             "static_configs": [{"targets": [scraped.removeprefix("http://")]}]}] if scraped else []
    (folder / "config.yml").write_text(json.dumps({"scrape_configs": jobs}))
    port = free_port()
    with open(folder / "log", "w") as log:
        server = subprocess.Popen(
            ["prometheus", "--config.file=config.yml", "--storage.tsdb.path=data",
             "--storage.tsdb.retention.time=100y", f"--web.listen-address={HOST}:{port}",
             f"--web.route-prefix={prefix or '/'}"],
            cwd=folder, stdout=log, stderr=log,
        )
    try:
        while not is_ready(port, prefix):
            assert server.poll() is None, (folder / "log").read_text()
            time.sleep(0.1)
        yield port
    finally:
        server.kill()
        server.wait()


def is_ready(port, prefix):
    with contextlib.suppress(OSError):
        return exchange(port, "GET", prefix + "/-/ready")[0] == 200
    return False


@contextlib.contextmanager
def gateway(answer, certificate=None):
    """Yields its URL. `answer(request)` gives a status, a body and headers, or None to hang up."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, body, *headers = answer(self)
            if status is None:
                return
            with contextlib.suppress(OSError):
                self.send_response(status)
                self.send_header("Content-Length", str(len(body)))
                for header in headers:
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(body)

        do_GET = do_PUT = do_PATCH = do_DELETE = do_POST

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer((HOST, 0), Handler) as server:
        if certificate:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain(certificate)
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"{'https' if certificate else 'http'}://{HOST}:{server.server_port}"
        finally:
            server.shutdown()


def self_signed(path, name=f"IP:{HOST}"):
    """Writes a key and its certificate into one file."""
    made = subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
         "-nodes", "-keyout", "-", "-subj", "/CN=test", "-addext", f"subjectAltName={name}"],
        check=True, capture_output=True,
    )
    path.write_bytes(made.stdout)
    return path
