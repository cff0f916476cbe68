"""A QUIC peer on loopback that offers ChaCha20-Poly1305 alone.

Usage: aioquic_echo.py server CERTIFICATE.pem KEY.pem
       aioquic_echo.py client CERTIFICATE.pem PORT STREAMS

The server echoes every stream. The client checks the echo of its streams and
updates its keys between them. Each reports on its connection when that ends.
"""

import asyncio
import os
import sys

from aioquic.asyncio.protocol import QuicConnectionProtocol
from aioquic.asyncio.server import QuicServer
from aioquic.quic.configuration import QuicConfiguration
from aioquic.quic.connection import QuicConnection
from aioquic.quic.events import (
    ConnectionTerminated,
    HandshakeCompleted,
    QuicEvent,
    StreamDataReceived,
)
from aioquic.quic.logger import QuicLogger
from aioquic.tls import CipherSuite

LOOPBACK = "127.0.0.1"
STREAM_LEN = 100_000


class Reporter(QuicConnectionProtocol):
    def quic_event_received(self, event: QuicEvent) -> None:
        if isinstance(event, HandshakeCompleted):
            print(f"suite {event.cipher_suite.name}", flush=True)
        elif isinstance(event, ConnectionTerminated):
            self.report_key_updates()
            print(f"closed with code {event.error_code}", flush=True)
        super().quic_event_received(event)

    def report_key_updates(self) -> None:
        logger = self.quic_connection.configuration.quic_logger
        assert logger is not None
        for trace in logger.to_dict()["traces"]:
            for entry in trace["events"]:
                if entry["name"] == "quic:key_updated":
                    print(f"key from {entry['data']['trigger']}")


class Echo(Reporter):
    def quic_event_received(self, event: QuicEvent) -> None:
        if isinstance(event, StreamDataReceived):
            self.quic_connection.send_stream_data(
                event.stream_id, event.data, event.end_stream
            )
        else:
            super().quic_event_received(event)


def chacha_only(*, is_client: bool) -> QuicConfiguration:
    return QuicConfiguration(
        is_client=is_client,
        alpn_protocols=["echo"],
        cipher_suites=[CipherSuite.CHACHA20_POLY1305_SHA256],
        server_name="localhost",
        idle_timeout=300,
        quic_logger=QuicLogger(),
    )


async def serve(certificate: str, key: str) -> None:
    configuration = chacha_only(is_client=False)
    configuration.load_cert_chain(certificate, key)
    transport, _ = await asyncio.get_running_loop().create_datagram_endpoint(
        lambda: QuicServer(configuration=configuration, create_protocol=Echo),
        local_addr=(LOOPBACK, 0),
    )
    print(f"ACCEPT {LOOPBACK}:{transport.get_extra_info('sockname')[1]}", flush=True)
    await asyncio.Event().wait()


async def check_echo(certificate: str, port: str, streams: str) -> None:
    configuration = chacha_only(is_client=True)
    configuration.load_verify_locations(certificate)
    # aioquic's own connect() would bind to every interface.
    _, peer = await asyncio.get_running_loop().create_datagram_endpoint(
        lambda: Reporter(QuicConnection(configuration=configuration)),
        local_addr=(LOOPBACK, 0),
    )
    peer.connect((LOOPBACK, int(port)))
    await peer.wait_connected()
    for index in range(int(streams)):
        if index > 0:
            peer.request_key_update()
        text = os.urandom(STREAM_LEN)
        reader, writer = await peer.create_stream()
        writer.write(text)
        writer.write_eof()
        if await reader.read() != text:
            sys.exit(f"stream {index} came back changed")
    print("every stream came back")
    peer.close()
    await peer.wait_closed()


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["server", certificate, key]:
            asyncio.run(serve(certificate, key))
        case ["client", certificate, port, streams]:
            asyncio.run(check_echo(certificate, port, streams))
        case _:
            sys.exit(__doc__)
