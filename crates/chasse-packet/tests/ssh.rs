//! SSH's framing, limits and sequence numbers.

use chasse::Poly1305;
use chasse::hazmat::ChaCha20Legacy;
use chasse_packet::Error;
use chasse_packet::ssh::{self, Receiver, Sender, Sequence};

fn key(seed: u8) -> [u8; ssh::KEY_LEN] {
    std::array::from_fn(|i| seed + (i / 32) as u8)
}

fn seal(sender: &mut Sender, payload: &[u8]) -> Vec<u8> {
    let mut buffer = [&[9; ssh::HEADER_LEN], payload, &[9; ssh::MAX_TRAILER_LEN]].concat();
    sender.seal(&mut buffer, payload.len()).unwrap().to_vec()
}

/// An authentic packet under `key(1)` and sequence number 0, whatever it says.
fn packet_claiming(length: u32, body: &[u8]) -> Vec<u8> {
    let mut length = length.to_be_bytes();
    ChaCha20Legacy::new(&[2; 32], &[0; 8])
        .apply_keystream(&mut length)
        .unwrap();
    let mut blocks = [&[0; 64], body].concat();
    ChaCha20Legacy::new(&[1; 32], &[0; 8])
        .apply_keystream(&mut blocks)
        .unwrap();
    let text = [&length, &blocks[64..]].concat();
    [
        &text[..],
        &Poly1305::mac(blocks.first_chunk().unwrap(), &text),
    ]
    .concat()
}

fn refusal(receiver: &mut Receiver, packet: &[u8]) -> Error {
    let (mut copy, number) = (packet.to_vec(), receiver.sequence_number());
    let error = receiver.open(&mut copy).unwrap_err();
    assert_eq!(
        (&copy[..], receiver.sequence_number()),
        (packet, number),
        "{error:?}"
    );
    error
}

#[test]
fn padding_is_4_to_11_zeros() {
    for (len, padding_len) in [(0, 7), (3, 4), (4, 11), (11, 4)] {
        let body = [vec![padding_len], vec![5; len], vec![0; padding_len.into()]].concat();
        let packet = seal(&mut Sender::new(&key(1), 0), &vec![5; len]);
        assert_eq!(packet, packet_claiming(body.len() as u32, &body));
    }
}

#[test]
fn a_stream_is_read_as_it_arrives() {
    let (mut sender, mut receiver) = (Sender::new(&key(1), 3), Receiver::new(&key(1), 3));
    let mut stream: Vec<u8> = (0..200)
        .flat_map(|len| seal(&mut sender, &vec![len as u8; len]))
        .collect();
    let mut rest = &mut stream[..];
    for len in 0..200 {
        assert_eq!(receiver.packet_len(&rest[..3]), Err(Error::TooShort));
        let packet_len = receiver.packet_len(&rest[..4]).unwrap();
        for arrived in 0..packet_len {
            assert_eq!(refusal(&mut receiver, &rest[..arrived]), Error::TooShort);
        }
        let opened = receiver.open(rest).unwrap();
        assert_eq!(opened.payload, vec![len as u8; len]);
        assert_eq!(opened.sequence_number, 3 + len as u32);
        rest = &mut rest[packet_len..];
    }
    assert!(rest.is_empty());
}

#[test]
fn the_length_is_bounded_before_the_rest_arrives() {
    let mut receiver = Receiver::new(&key(1), 0);
    for (length, expected) in [
        (0, Err(Error::BadHeader)),
        (7, Err(Error::BadHeader)),
        (8, Ok(28)),
        (12, Err(Error::BadHeader)),
        (262_144, Ok(ssh::MAX_PACKET_LEN)),
        (262_152, Err(Error::TooLong)),
        (u32::MAX, Err(Error::TooLong)),
    ] {
        assert_eq!(
            receiver.packet_len(&packet_claiming(length, &[])[..4]),
            expected,
            "{length}"
        );
    }
}

#[test]
fn sealing_keeps_to_the_limits_and_a_refusal_changes_nothing() {
    let mut sender = Sender::new(&key(1), 0);
    let mut buffer = vec![5; ssh::MAX_PACKET_LEN + 8];
    assert_eq!(sender.seal(&mut buffer, 262_140), Err(Error::TooLong));
    assert_eq!(sender.seal(&mut buffer, usize::MAX), Err(Error::TooLong));
    assert_eq!(
        sender.seal(&mut buffer[..27], 0),
        Err(Error::BufferTooSmall)
    );
    assert!(buffer.iter().all(|&byte| byte == 5));

    let packet = sender.seal(&mut buffer, 262_139).unwrap();
    assert_eq!(packet.len(), ssh::MAX_PACKET_LEN);
    assert!(*Receiver::new(&key(1), 0).open(packet).unwrap().payload == *vec![5; 262_139]);
}

#[test]
fn damaged_reordered_and_replayed_packets_change_nothing() {
    let (mut sender, mut receiver) = (Sender::new(&key(1), 0), Receiver::new(&key(1), 0));
    let (first, mut second) = (seal(&mut sender, b"first"), seal(&mut sender, b"second"));
    for bit in 0..first.len() * 8 {
        let mut damaged = first.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        let error = refusal(&mut receiver, &damaged);
        assert!(
            bit < 32 || error == Error::Authentication,
            "bit {bit}: {error:?}"
        );
    }
    assert_eq!(refusal(&mut receiver, &second), Error::TooLong);
    assert_eq!(receiver.open(&mut first.clone()).unwrap().payload, b"first");
    assert_eq!(refusal(&mut receiver, &first), Error::TooLong);
    assert_eq!(receiver.open(&mut second).unwrap().payload, b"second");
}

#[test]
fn bad_padding_changes_nothing() {
    let mut receiver = Receiver::new(&key(1), 0);
    for padding_len in [0, 3, 8, 255] {
        assert_eq!(
            refusal(&mut receiver, &packet_claiming(8, &[padding_len; 8])),
            Error::BadPadding
        );
    }
    assert_eq!(
        receiver
            .open(&mut packet_claiming(264, &[255; 264]))
            .unwrap()
            .payload,
        [255; 8]
    );
}

#[test]
fn a_new_key_continues_or_resets_the_sequence() {
    for (sequence, expected) in [(Sequence::Continue, 4), (Sequence::Reset, 0)] {
        let (mut sender, mut receiver) = (Sender::new(&key(1), 3), Receiver::new(&key(1), 3));
        receiver.open(&mut seal(&mut sender, b"NEWKEYS")).unwrap();
        let stale = seal(&mut Sender::new(&key(1), 4), b"stale");
        receiver.packet_len(&stale).unwrap();
        sender.rekey(&key(5), sequence).unwrap();
        receiver.rekey(&key(5), sequence).unwrap();
        assert_eq!(receiver.packet_len(&stale), Err(Error::TooLong));

        assert_eq!(sender.remaining(), 1 << 32);
        let mut packet = seal(&mut sender, b"next");
        assert_eq!(packet, seal(&mut Sender::new(&key(5), expected), b"next"));
        assert_eq!(
            receiver.open(&mut packet).unwrap().sequence_number,
            expected
        );
    }
}

#[test]
fn a_reset_under_the_old_key_is_refused() {
    let mut sender = Sender::new(&key(1), 3);
    for reused in [key(1), [1; 64], [2; 64]] {
        assert_eq!(
            sender.rekey(&reused, Sequence::Reset),
            Err(Error::KeyReused)
        );
        assert_eq!(
            Receiver::new(&key(1), 3).rekey(&reused, Sequence::Reset),
            Err(Error::KeyReused)
        );
    }
    assert_eq!(sender.sequence_number(), 3);
}

#[test]
fn sequence_numbers_wrap_but_never_repeat() {
    let mut sender = Sender::new(&key(1), u32::MAX);
    let mut receiver = Receiver::new(&key(1), u32::MAX);
    let mut worker = sender.reserve(1).unwrap();
    let mut second = seal(&mut sender, b"");
    let mut first = std::thread::spawn(move || seal(&mut worker, b""))
        .join()
        .unwrap();
    assert_eq!(second, seal(&mut Sender::new(&key(1), 0), b""));
    assert_eq!(receiver.open(&mut first).unwrap().sequence_number, u32::MAX);
    assert_eq!(receiver.open(&mut second).unwrap().sequence_number, 0);

    sender.reserve((1 << 32) - 3).unwrap();
    seal(&mut sender, b"the last");
    assert_eq!(sender.sequence_number(), u32::MAX);
    assert_eq!(sender.seal(&mut [0; 28], 0), Err(Error::Exhausted));
}

#[test]
fn debug_shows_no_key() {
    let shown = format!(
        "{:?} {:?}",
        Sender::new(&key(167), 0),
        Receiver::new(&key(167), 0)
    );
    assert!(
        shown.contains("remaining") && !shown.contains("167") && !shown.contains("168"),
        "{shown}"
    );
}

#[test]
fn the_longest_trailer_is_the_stated_one() {
    let added = |len| seal(&mut Sender::new(&key(1), 0), &vec![5; len]).len() - len;
    assert_eq!(
        (0..16).map(added).max(),
        Some(ssh::HEADER_LEN + ssh::MAX_TRAILER_LEN)
    );
}

#[test]
fn a_reserved_range_never_shares_a_new_key() {
    for sequence in [Sequence::Continue, Sequence::Reset] {
        let mut sender = Sender::new(&key(1), 0);
        let mut worker = sender.reserve(2).unwrap();
        let mut helper = worker.reserve(1).unwrap();
        sender.rekey(&key(5), sequence).unwrap();
        for (range, number) in [(&mut helper, 0), (&mut worker, 1)] {
            assert_eq!(range.rekey(&key(5), sequence), Err(Error::ReservedRange));
            let under_old_key = seal(&mut Sender::new(&key(1), number), b"");
            assert_eq!(seal(range, b""), under_old_key);
            assert_eq!(range.rekey(&key(5), sequence), Err(Error::ReservedRange));
            assert_eq!(range.seal(&mut [0; 28], 0), Err(Error::Exhausted));
        }
    }
}

#[test]
fn the_cipher_alone_gives_the_same_packets() {
    let (cipher, clear) = (ssh::Cipher::new(&key(1)), *b"\0\0\0\x03abc");
    let mut packet = clear;
    let tag = cipher.seal(0, &mut packet).unwrap();
    assert_eq!([&packet[..], &tag].concat(), packet_claiming(3, b"abc"));
    assert_eq!(
        cipher.open(1, &mut packet, &tag),
        Err(Error::Authentication)
    );
    cipher.open(0, &mut packet, &tag).unwrap();
    cipher.crypt_length(0, packet.first_chunk_mut().unwrap());
    assert_eq!(packet, clear);
    assert_eq!(cipher.seal(0, &mut [0; 3]), Err(Error::TooShort));
    assert_eq!(cipher.open(0, &mut [0; 3], &tag), Err(Error::TooShort));
}
