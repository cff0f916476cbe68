//! Poly1305 against the `poly1305` crate's.

mod common;

common::on_both_sides! {
    use {poly1305};

    use poly1305::universal_hash::common::BlockSizeUser;
    use poly1305::universal_hash::{KeyInit, ParBlocks, UhfBackend, UhfClosure, UniversalHash};
    use poly1305::universal_hash::consts::U16;
    use poly1305::{BLOCK_SIZE, Block, KEY_SIZE, Key, Poly1305, Tag};

    struct Feed<'a>(&'a [Block]);

    impl BlockSizeUser for Feed<'_> {
        type BlockSize = U16;
    }

    impl UhfClosure for Feed<'_> {
        fn call<B: UhfBackend<BlockSize = U16>>(self, backend: &mut B) {
            let (groups, rest) = ParBlocks::<B>::slice_as_chunks(self.0);
            groups.iter().for_each(|group| backend.proc_par_blocks(group));
            rest.iter().for_each(|block| backend.proc_block(block));
        }
    }

    pub fn tags(message: &[u8]) -> [Tag; 3] {
        let fresh = Poly1305::new(&Key::from([0xd7; KEY_SIZE]));

        let mut padded = fresh.clone();
        padded.update_padded(message);
        padded.update(&[Block::from([1; BLOCK_SIZE])]);
        let tag = padded.clone().finalize();
        assert!(padded.clone().verify(&tag).is_ok());
        assert!(padded.verify(&Tag::default()).is_err());

        let mut fed = fresh.clone();
        fed.update_with_backend(Feed(Block::slice_as_chunks(message).0));
        [tag, fed.finalize(), fresh.compute_unpadded(message)]
    }
}

#[test]
fn every_way_in_gives_upstreams_tag() {
    for len in (0..=130).chain([1023, 1024, 1025, 3000]) {
        let message = common::pattern(len);
        assert_eq!(
            ours::tags(&message),
            upstream::tags(&message),
            "{len} bytes"
        );
    }
}

#[test]
fn the_carries_that_random_input_never_reaches() {
    use chasse_compat::poly1305::{Poly1305, universal_hash::KeyInit};

    let tag = |key: [u8; 32], len| Poly1305::new(&key.into()).compute_unpadded(&vec![0xff; len]);
    let mut r_is_two = [0; 32];
    r_is_two[0] = 2;
    assert_eq!(tag(r_is_two, 16), 3_u128.to_le_bytes());
    let expected = 0x25d4926a53bb480da228ec61e0a31a38_u128;
    assert_eq!(tag([0xff; 32], 1024), expected.to_be_bytes());
}
