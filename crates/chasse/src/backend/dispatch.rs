//! What a back end provides, and the safe calls into it.
//!
//! The entry points are `unsafe` only because they need CPU features. A `Backend` is made only
//! from a table whose `is_supported` held, which is the safety argument for every call here.

use super::{Backend, Text, portable};
use crate::kernel::job::{Job, Rejected, SmallJob};
use crate::kernel::mac::{Mac, MacBlock, MacKey, Sum};
use crate::kernel::{BLOCK_LEN, Block, Input, Rounds, header_mask, serial};
use crate::secret::Secret;

pub(super) struct Kernels {
    pub name: &'static str,
    pub is_supported: fn() -> bool,
    pub block: unsafe fn(Input<'_>, Rounds, &mut Block),
    pub xor_keystream: unsafe fn(Input<'_>, Rounds, Text<'_>, &mut Block),
    pub absorb: unsafe fn(Sum, &MacKey, &[MacBlock]) -> Sum,
    /// Without these, the cipher and the MAC run one after the other.
    pub fused: Option<Fused>,
    /// Without these, a batch runs packet by packet.
    pub lanes: Option<Lanes>,
}

#[cfg_attr(not(vector_kernels), allow(dead_code))]
pub(super) struct Fused {
    pub seal: unsafe fn(Input<'_>, &[u8], Text<'_>, Option<&mut Mac>) -> u128,
    pub open: unsafe fn(Input<'_>, &[u8], Text<'_>, Option<&mut Mac>) -> u128,
    pub encrypt: unsafe fn(Input<'_>, &mut Mac, Text<'_>, usize, &mut Block),
    pub decrypt: unsafe fn(Input<'_>, &mut Mac, Text<'_>, usize, usize, &mut Block),
}

#[cfg_attr(not(vector_kernels), allow(dead_code))]
pub(super) struct Lanes {
    /// Blocks in one pass: a power of two.
    pub count: usize,
    /// A longer packet fills the lanes well enough alone.
    pub max_len: usize,
    /// These two hold a kernel for sealing, then one for opening.
    pub jobs: [RunJobs; 2],
    pub small_jobs: [RunSmallJobs; 2],
    pub header_masks: unsafe fn(&[Input<'_>], &mut [[u8; 5]]),
}

type RunJobs = unsafe fn(&[Input<'_>], &mut [Job<'_>]) -> Rejected;
type RunSmallJobs = unsafe fn(&[Input<'_>], &mut [SmallJob<'_>]) -> Rejected;

impl Backend {
    /// Where there is only one back end, naming it lets the linker drop what a program doesn't call.
    #[inline(always)]
    fn kernels(self) -> &'static Kernels {
        if super::REGISTRY.len() == 1 {
            &portable::KERNELS
        } else {
            self.0
        }
    }

    /// Computes one block of keystream.
    #[inline(always)]
    pub(crate) fn block(self, input: Input<'_>, rounds: Rounds, block: &mut Block) {
        // SAFETY: `self` proves the CPU's features.
        unsafe { (self.kernels().block)(input, rounds, block) }
    }

    /// XORs `text` with the keystream from `input` on. If that uses only part of its last block,
    /// the block is left in `last_block`.
    #[inline(always)]
    pub(crate) fn xor_keystream(
        self,
        input: Input<'_>,
        rounds: Rounds,
        text: Text<'_>,
        last_block: &mut Block,
    ) {
        // SAFETY: `self` proves the CPU's features.
        unsafe { (self.kernels().xor_keystream)(input, rounds, text, last_block) }
    }

    /// `xor_keystream` for ChaCha20, when nothing follows.
    #[inline(always)]
    pub(crate) fn xor_blocks(self, input: Input<'_>, text: Text<'_>) {
        self.xor_keystream(input, Rounds::TWENTY, text, &mut Secret([0; BLOCK_LEN]));
    }

    #[inline(always)]
    pub(crate) fn absorb(self, sum: Sum, key: &MacKey, blocks: &[MacBlock]) -> Sum {
        // SAFETY: `self` proves the CPU's features.
        unsafe { (self.kernels().absorb)(sum, key, blocks) }
    }

    #[inline(always)]
    pub(crate) fn is_fused(self) -> bool {
        self.kernels().fused.is_some()
    }

    /// Encrypts a whole RFC 8439 message, whose block 0 is `input`, and returns its tag.
    ///
    /// If more text may follow, `unfinished` receives the MAC as it is after the last whole block,
    /// and the result means nothing.
    #[inline(always)]
    pub(crate) fn seal(
        self,
        input: Input<'_>,
        aad: &[u8],
        text: Text<'_>,
        unfinished: Option<&mut Mac>,
    ) -> u128 {
        match &self.kernels().fused {
            // SAFETY: `self` proves the CPU's features.
            Some(fused) => unsafe { (fused.seal)(input, aad, text, unfinished) },
            None => serial::seal(self, input, aad, text, unfinished),
        }
    }

    /// Decrypts a whole RFC 8439 message, and returns the tag that it should have come with.
    /// `unfinished` is as for `seal`.
    #[inline(always)]
    pub(crate) fn open(
        self,
        input: Input<'_>,
        aad: &[u8],
        text: Text<'_>,
        unfinished: Option<&mut Mac>,
    ) -> u128 {
        match &self.kernels().fused {
            // SAFETY: `self` proves the CPU's features.
            Some(fused) => unsafe { (fused.open)(input, aad, text, unfinished) },
            None => serial::open(self, input, aad, text, unfinished),
        }
    }

    /// Encrypts `text[encrypted..]` as `xor_keystream` would, and absorbs every whole MAC block of
    /// the output, from its start.
    #[inline(always)]
    pub(crate) fn encrypt(
        self,
        input: Input<'_>,
        mac: &mut Mac,
        text: Text<'_>,
        encrypted: usize,
        last_block: &mut Block,
    ) {
        match &self.kernels().fused {
            // SAFETY: `self` proves the CPU's features.
            Some(fused) => unsafe { (fused.encrypt)(input, mac, text, encrypted, last_block) },
            None => serial::encrypt(self, input, mac, text, encrypted, last_block),
        }
    }

    /// Absorbs every whole MAC block of the input from `hashed` on, and decrypts `text[..end]` as
    /// `xor_keystream` would.
    #[inline(always)]
    pub(crate) fn decrypt(
        self,
        input: Input<'_>,
        mac: &mut Mac,
        text: Text<'_>,
        hashed: usize,
        end: usize,
        last_block: &mut Block,
    ) {
        match &self.kernels().fused {
            // SAFETY: `self` proves the CPU's features.
            Some(fused) => unsafe { (fused.decrypt)(input, mac, text, hashed, end, last_block) },
            None => serial::decrypt(self, input, mac, text, hashed, end, last_block),
        }
    }

    /// Whether a packet with this much text belongs in a shared pass.
    #[inline(always)]
    pub(crate) fn shares_lanes(self, len: usize) -> bool {
        self.kernels()
            .lanes
            .as_ref()
            .is_some_and(|lanes| len <= lanes.max_len)
    }

    /// Whether packets of these lengths are faster in shared passes than one by one.
    #[inline(always)]
    pub(crate) fn lanes_pay<const OPEN: bool>(self, lens: impl Iterator<Item = usize>) -> bool {
        let Some(lanes) = &self.kernels().lanes else {
            return false;
        };
        let (mut packets, mut blocks) = (0, 0);
        for len in lens.filter(|&len| len <= lanes.max_len).take(4) {
            packets += 1;
            blocks += 1 + len.div_ceil(BLOCK_LEN);
        }
        // Opening alone already hides the whole MAC, so long packets gain nothing from company.
        if OPEN && blocks > 2 * packets * lanes.count {
            return false;
        }
        // The first pass has no MAC to hide and the last MAC no pass to hide in, which a few
        // packets make up for only if they are short.
        packets > 3 || packets == 3 && blocks <= lanes.count
    }

    /// How many of `small` packets, among `total`, should run as `SmallJob`s: whole groups, and a
    /// last one that is nearly full.
    #[inline(always)]
    pub(crate) fn small_share(self, small: usize, total: usize) -> usize {
        let Some(Lanes { count, .. }) = self.kernels().lanes else {
            return 0;
        };
        let share = small.min((small + count / 8) & !(count - 1));
        // One group has no pass to hide its MACs in. Among many long packets, the small ones'
        // passes are better spent on the long ones' MACs.
        if share > count && 4 * share > 3 * total {
            share
        } else {
            0
        }
    }

    /// Seals or opens jobs for which `shares_lanes` holds. `inputs` has the block 0 of each.
    /// The rejected ones are left as they were.
    #[inline(always)]
    pub(crate) fn run_jobs<const OPEN: bool>(
        self,
        inputs: &[Input<'_>],
        jobs: &mut [Job<'_>],
    ) -> Rejected {
        // SAFETY: `self` proves the CPU's features.
        unsafe { self.lanes().jobs[usize::from(OPEN)](inputs, jobs) }
    }

    /// As `run_jobs`.
    #[inline(always)]
    pub(crate) fn run_small_jobs<const OPEN: bool>(
        self,
        inputs: &[Input<'_>],
        jobs: &mut [SmallJob<'_>],
    ) -> Rejected {
        // SAFETY: `self` proves the CPU's features.
        unsafe { self.lanes().small_jobs[usize::from(OPEN)](inputs, jobs) }
    }

    #[inline(always)]
    fn lanes(self) -> &'static Lanes {
        self.kernels()
            .lanes
            .as_ref()
            .expect("only a back end with lanes shares them")
    }

    /// Writes the start of each input's ChaCha20 block to `masks`, which is as long.
    pub(crate) fn header_masks(self, inputs: &[Input<'_>], masks: &mut [[u8; 5]]) {
        match &self.kernels().lanes {
            // SAFETY: `self` proves the CPU's features.
            Some(lanes) if inputs.len() > 2 => unsafe { (lanes.header_masks)(inputs, masks) },
            _ => {
                let mut block = Secret::ZERO;
                for (&input, mask) in inputs.iter().zip(masks) {
                    self.block(input, Rounds::TWENTY, &mut block);
                    *mask = header_mask(&block);
                }
            }
        }
    }
}
