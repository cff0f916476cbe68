//! Instantiates the generic kernels for one back end.

/// Defines `KERNELS`, and the entry points into which the generic kernels flatten.
///
/// `$features` are enabled in each, and `$is_supported` must hold only on a CPU that has them all.
/// `$machine` is evaluated with them enabled. `$absorb` is the back end's bare Poly1305.
macro_rules! entry_points {
    (
        name: $name:literal,
        features: $features:literal,
        is_supported: $is_supported:expr,
        machine: $M:ty = $machine:expr,
        absorb: $absorb:path,
    ) => {
        pub(in crate::backend) use entry::KERNELS;

        mod entry {
            use super::*;
            use $crate::backend::Text;
            use $crate::backend::dispatch::{Fused, Kernels, Lanes};
            use $crate::kernel::job::{Job, Rejected, SmallJob};
            use $crate::kernel::mac::{Mac, MacBlock, MacKey, Sum};
            use $crate::kernel::simd::vector::Vector;
            use $crate::kernel::simd::{Machine, fused, lanes, message, stream};
            use $crate::kernel::{Block, Input, Rounds};

            const LANES: usize = <$M as Machine>::Wide::LANES;

            pub(in crate::backend) static KERNELS: Kernels = Kernels {
                name: $name,
                is_supported: $is_supported,
                block,
                xor_keystream,
                absorb,
                fused: Some(Fused {
                    seal: message::<false>,
                    open: message::<true>,
                    encrypt,
                    decrypt,
                }),
                lanes: Some(Lanes {
                    count: LANES,
                    max_len: <$M>::BATCH_MAX_LEN,
                    jobs: [seal_jobs, open_jobs],
                    small_jobs: [seal_small_jobs, open_small_jobs],
                    header_masks,
                }),
            };

            #[target_feature(enable = $features)]
            fn block(input: Input<'_>, rounds: Rounds, block: &mut Block) {
                stream::block($machine, input, rounds, block);
            }

            #[inline(never)]
            #[target_feature(enable = $features)]
            fn xor_keystream(input: Input<'_>, rounds: Rounds, text: Text<'_>, last: &mut Block) {
                stream::xor_keystream($machine, input, rounds, text, last);
            }

            #[inline(never)]
            #[target_feature(enable = $features)]
            fn absorb(sum: Sum, key: &MacKey, blocks: &[MacBlock]) -> Sum {
                $absorb($machine, sum, key, blocks)
            }

            #[target_feature(enable = $features)]
            fn message<const OPEN: bool>(
                input: Input<'_>,
                aad: &[u8],
                text: Text<'_>,
                unfinished: Option<&mut Mac>,
            ) -> u128 {
                if message::is_short::<$M>(aad, &text) {
                    return sized_message::<OPEN, true>(input, aad, text, unfinished);
                }
                sized_message::<OPEN, false>(input, aad, text, unfinished)
            }

            #[inline(never)]
            #[target_feature(enable = $features)]
            fn sized_message<const OPEN: bool, const SHORT: bool>(
                input: Input<'_>,
                aad: &[u8],
                text: Text<'_>,
                unfinished: Option<&mut Mac>,
            ) -> u128 {
                if OPEN {
                    message::open::<_, SHORT>($machine, input, aad, text, unfinished)
                } else {
                    message::seal::<_, SHORT>($machine, input, aad, text, unfinished)
                }
            }

            #[inline(never)]
            #[target_feature(enable = $features)]
            fn encrypt(
                input: Input<'_>,
                mac: &mut Mac,
                text: Text<'_>,
                encrypted: usize,
                last: &mut Block,
            ) {
                fused::encrypt($machine, input, mac, text, encrypted, last);
            }

            #[inline(never)]
            #[target_feature(enable = $features)]
            fn decrypt(
                input: Input<'_>,
                mac: &mut Mac,
                text: Text<'_>,
                hashed: usize,
                end: usize,
                last: &mut Block,
            ) {
                fused::decrypt($machine, input, mac, text, hashed, end, last);
            }

            #[target_feature(enable = $features)]
            fn seal_jobs(inputs: &[Input<'_>], jobs: &mut [Job<'_>]) -> Rejected {
                lanes::process::<_, false>($machine, inputs, jobs)
            }

            #[target_feature(enable = $features)]
            fn open_jobs(inputs: &[Input<'_>], jobs: &mut [Job<'_>]) -> Rejected {
                lanes::process::<_, true>($machine, inputs, jobs)
            }

            #[target_feature(enable = $features)]
            fn seal_small_jobs(inputs: &[Input<'_>], jobs: &mut [SmallJob<'_>]) -> Rejected {
                lanes::abreast::process::<_, false, LANES>($machine, inputs, jobs)
            }

            #[target_feature(enable = $features)]
            fn open_small_jobs(inputs: &[Input<'_>], jobs: &mut [SmallJob<'_>]) -> Rejected {
                lanes::abreast::process::<_, true, LANES>($machine, inputs, jobs)
            }

            #[target_feature(enable = $features)]
            fn header_masks(inputs: &[Input<'_>], masks: &mut [[u8; 5]]) {
                lanes::header_masks($machine, inputs, masks);
            }
        }
    };
}

/// Runs an intrinsic in a method of a vector type, whose existence proves the CPU's features.
/// It is for operations on registers alone: those that touch memory argue their own bounds.
macro_rules! on_registers {
    ($operation:expr) => {{
        // SAFETY: the caller holds a vector or a token, and these are made only where the CPU is
        // known to have the features.
        unsafe { $operation }
    }};
}
