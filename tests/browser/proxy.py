"""A reverse proxy on this computer, of the awkward kind: it adds a path prefix, and drops our cookie."""

import re
import socket
import threading
from contextlib import contextmanager, suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer


@contextmanager
def run_proxy(server_port, prefix):
    """Gives its port. Any path outside `prefix` is not found."""

    class Handler(StreamRequestHandler):
        def handle(self):
            head = b"".join(iter(lambda: self.rfile.readline() or b"\r\n", b"\r\n")).decode("latin-1")
            method, _, rest = head.partition(" ")
            if not rest.startswith(f"{prefix}/"):
                self.wfile.write(b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n")
                return
            rest = re.sub(r"boxscan=[\w-]+;? ?", "", rest.removeprefix(prefix))
            rest = rest.replace("Connection: keep-alive", "Connection: close")
            with socket.create_connection(("127.0.0.1", server_port)) as upstream:
                upstream.sendall(f"{method} {rest}\r\n".encode("latin-1"))
                threading.Thread(target=pipe, args=(self.rfile.read1, upstream), daemon=True).start()
                pipe(upstream.recv, self.connection)

    def pipe(read, target):
        with suppress(OSError, ValueError):
            while data := read(2**16):
                target.sendall(data)
            target.shutdown(socket.SHUT_RDWR)

    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as proxy:
        proxy.daemon_threads = True
        proxy.socket.listen(128)
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield proxy.server_address[1]
        proxy.shutdown()
