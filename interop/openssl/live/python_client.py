"""Usage: python_client.py CERTIFICATE PORT LINES. Talks to `openssl s_server -rev`."""

import socket
import ssl
import sys

certificate, port, lines = sys.argv[1:]
with (
    socket.create_connection(("127.0.0.1", int(port))) as connection,
    ssl.create_default_context(cafile=certificate).wrap_socket(
        connection, server_hostname="127.0.0.1"
    ) as tls,
    tls.makefile("rb") as replies,
):
    for number in range(int(lines)):
        line = b"%09d," % number * 1000
        tls.sendall(line + b"\n")
        assert replies.readline() == line[::-1] + b"\n"
    print(tls.cipher())
