"""One ESP tunnel association in scapy, driven a line at a time. It opens no socket.

Usage: scapy_esp.py KEYMAT SPI standard|extended

    seal NUMBER IP_PACKET [IV]    answers with the ESP packet; the IV defaults to random
    open NUMBER ESP_PACKET        answers with the IP version that the next header
                                  announces (one byte), then the IP packet

Bytes are in hex. NUMBER is the whole sequence number, which scapy cannot infer.
"""

import sys

from scapy.layers.inet import IP
from scapy.layers.inet6 import IPv6
from scapy.layers.ipsec import ESP, SecurityAssociation

OUTER_HEADER = IP(src="127.0.0.1", dst="127.0.0.1")
PACKET_TYPES = {4: IP, 6: IPv6}


def answer(keymat: bytes, spi: int, extended: bool, request: str) -> bytes:
    verb, number, *fields = request.split()
    high_half, low_half = divmod(int(number), 2**32)
    association = SecurityAssociation(
        ESP,
        spi=spi,
        crypt_algo="CHACHA20-POLY1305",
        crypt_key=keymat,
        tunnel_header=OUTER_HEADER,
        esn_en=extended,
        esn=high_half,
    )
    # The constructor would replace a low half of 0.
    association.seq_num = low_half
    match verb, [bytes.fromhex(field) for field in fields]:
        case "seal", [inner, *iv]:
            packet = PACKET_TYPES[inner[0] >> 4](inner)
            return bytes(association.encrypt(packet, iv=iv[0] if iv else None)[ESP])
        case "open", [sealed]:
            packet = association.decrypt(IP(bytes(OUTER_HEADER / ESP(sealed))))
            version = {kind: version for version, kind in PACKET_TYPES.items()}
            return bytes([version[type(packet)]]) + bytes(packet)
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    match sys.argv[1:]:
        case [keymat, spi, "standard" | "extended" as numbering]:
            settings = bytes.fromhex(keymat), int(spi), numbering == "extended"
            for line in sys.stdin:
                print(answer(*settings, line).hex(), flush=True)
        case _:
            sys.exit(__doc__)
