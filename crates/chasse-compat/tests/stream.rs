//! The streams against the `chacha20` crate's.

mod common;

use chasse_compat::chacha20::cipher::{KeyIvInit, StreamCipher, StreamCipherSeek};
use chasse_compat::chacha20::{ChaCha20, ChaCha20Legacy};

common::on_both_sides! {
    use {chacha20};

    use chacha20::cipher::{Iv, StreamCipher, StreamCipherSeek};
    use chacha20::{
        ChaCha8, ChaCha12, ChaCha20, ChaCha20Legacy, Key, KeyIvInit, LegacyNonce, R8, R12, R20,
        XChaCha8, XChaCha12, XChaCha20, hchacha,
    };

    use crate::common::pattern;

    /// Each piece's output, and the position after it.
    type Transcript = Vec<(Vec<u8>, u64, Option<u32>)>;

    fn walk<S: KeyIvInit + StreamCipher + StreamCipherSeek>(start: u64) -> Transcript {
        let nonce = Iv::<S>::from_fn(|index| 0xa0 + index as u8);
        let mut stream = S::new_from_slices(&pattern(32), &nonce).unwrap();
        stream.seek(start);
        let lengths = [0, 4, 16, 4, 4, 4, 4, 16, 4, 4, 4, 4, 16, 64, 1, 1024, 63, 2049];
        let pieces = lengths.into_iter().enumerate().map(|(turn, len)| {
            let mut piece = pattern(len);
            match turn % 3 {
                0 => stream.apply_keystream(&mut piece),
                1 => stream.apply_keystream_b2b(&vec![0x55; len], &mut piece),
                _ => stream.write_keystream(&mut piece),
            }
            (piece, stream.current_pos(), stream.try_current_pos().ok())
        });
        pieces.collect()
    }

    pub fn walk_every_stream(start: u64) -> [Transcript; 7] {
        [
            walk::<ChaCha20>(start),
            walk::<ChaCha12>(start),
            walk::<ChaCha8>(start),
            walk::<XChaCha20>(start),
            walk::<XChaCha12>(start),
            walk::<XChaCha8>(start),
            walk::<ChaCha20Legacy>(start),
        ]
    }

    pub fn across_the_counters_carry(blocks_before: u64) -> [u8; 2048] {
        let mut stream = ChaCha20Legacy::new(&Key::from([1; 32]), &LegacyNonce::from([2; 8]));
        stream.seek((1u64 << 38) - 64 * blocks_before);
        let mut output = [0; 2048];
        stream.write_keystream(&mut output);
        output
    }

    pub fn subkeys(input: [u8; 16]) -> [Key; 3] {
        let key = Key::from_fn(|index| index as u8);
        [hchacha::<R8>, hchacha::<R12>, hchacha::<R20>].map(|derive| derive(&key, &input.into()))
    }
}

#[test]
fn every_stream_gives_upstreams_bytes_and_positions() {
    for start in [0, 1, 63, 64, 65, (1 << 32) - 100, (1 << 38) - 4000] {
        assert_eq!(
            ours::walk_every_stream(start),
            upstream::walk_every_stream(start),
            "from byte {start}"
        );
    }
    for blocks_before in 1..=17 {
        assert_eq!(
            ours::across_the_counters_carry(blocks_before),
            upstream::across_the_counters_carry(blocks_before)
        );
    }
}

#[test]
fn hchacha_gives_upstreams_subkeys() {
    for input in [[0; 16], [0xff; 16], *b"sixteen bytes..."] {
        assert_eq!(ours::subkeys(input), upstream::subkeys(input));
    }
}

fn at_the_last_block() -> ChaCha20 {
    let mut stream = ChaCha20::new(&Default::default(), &Default::default());
    stream.seek((1u64 << 38) - 64);
    stream
}

#[test]
fn the_last_block_is_usable_and_the_counter_never_wraps() {
    let mut stream = at_the_last_block();
    let mut buffer = [0; 65];
    assert!(stream.try_apply_keystream(&mut buffer).is_err());
    assert_eq!(buffer, [0; 65]);

    stream.apply_keystream(&mut buffer[..1]);
    assert_eq!(stream.current_pos::<u64>(), (1 << 38) - 63);
    stream.apply_keystream(&mut buffer[1..64]);
    assert_eq!(buffer[..8], 0xace4_cd09_e294_d191_u64.to_be_bytes());
    assert_eq!(stream.current_pos::<u64>(), 1 << 38);
    assert!(stream.try_write_keystream(&mut [0]).is_err());
    assert!(stream.try_seek((1u64 << 38) + 1).is_err());
    assert!(stream.try_seek(u128::MAX).is_err());
}

#[test]
#[should_panic(expected = "past the end")]
fn the_unchecked_methods_do_not_repeat_the_keystream() {
    at_the_last_block().unchecked_apply_keystream(&mut [0; 65]);
}

#[test]
fn a_position_too_large_for_its_type_is_an_error() {
    let mut stream = ChaCha20Legacy::new(&Default::default(), &Default::default());
    stream.seek((1u128 << 70) - 63);
    assert_eq!(stream.current_pos::<u128>(), (1 << 70) - 63);
    assert!(stream.try_current_pos::<u64>().is_err());
}
