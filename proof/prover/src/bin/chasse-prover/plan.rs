//! The cases that are proved on every back end, at the lengths where the kernels change course.
//! The [survey](crate::survey) then adds those that one binary's code calls for.

use chasse_prover::claim::Operation::{self, *};
use chasse_prover::claim::{Case, Message};

#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Usual,
    Full,
    /// One length, for each operation.
    Only(usize),
}

pub fn cases(extent: Extent) -> Vec<Case> {
    let mut plan = Plan(vec![]);
    if let Extent::Only(len) = extent {
        plan.one_length(len);
        return plan.0;
    }
    plan.whole_messages();
    plan.pieces();
    plan.ssh_packets();
    plan.streams();
    plan.header_masks();
    plan.poly1305();
    plan.sequences();
    plan.batches();
    if extent == Extent::Full {
        plan.long_messages();
        plan.sweep();
    }
    plan.0
}

/// Sealing as a TLS 1.2 record is sealed, which is the form that is proved at every length.
pub fn sealing_in_place(len: usize) -> Case {
    let mut plan = Plan(vec![]);
    plan.add(Seal, vec![message(13, len)], |case| {
        (case.is_in_place, case.skew) = (true, len as u64 % 61);
    });
    plan.0.remove(0)
}

/// A length in each block up to `blocks`, ending at a different place in each.
fn in_each_block(blocks: usize) -> impl Iterator<Item = usize> + Clone {
    (0..blocks).map(|n| 64 * n + [1, 64, 47, 16, 34, 63, 24][n % 7])
}

/// Every way to end in a partial MAC block, and in a partial vector.
const SHORT: [usize; 14] = [0, 1, 2, 3, 4, 7, 8, 9, 15, 16, 17, 32, 49, 64];

pub fn message(aad_len: usize, len: usize) -> Message {
    Message {
        aad_len,
        len,
        ..Message::default()
    }
}

struct Plan(Vec<Case>);

impl Plan {
    /// Adds a case, which `adjust` may change. What it doesn't set varies from one case to the next.
    fn add(
        &mut self,
        operation: Operation,
        messages: Vec<Message>,
        adjust: impl FnOnce(&mut Case),
    ) {
        // Counting ones gives a sequence that has no period to fall in step with a caller's loop.
        let turn = self.0.len();
        let mut case = Case {
            operation,
            nonce_len: 12,
            rounds: 20,
            is_in_place: turn.count_ones().is_multiple_of(2)
                || matches!(operation, SealBatch | OpenBatch),
            is_big_endian: turn.is_multiple_of(3),
            pieces: None,
            steady_loop: None,
            skew: turn as u64 % 61,
            messages,
        };
        adjust(&mut case);
        self.0.push(case);
    }

    /// Adds a case with one message. If it checks a tag, a second case has all the wrong tags.
    fn single(&mut self, operation: Operation, message: Message, adjust: impl FnOnce(&mut Case)) {
        self.add(operation, vec![message], adjust);
        if operation.checks_tags() {
            let mut forged = self.0[self.0.len() - 1].clone();
            forged.messages[0].is_forged = true;
            self.0.push(forged);
        }
    }

    fn one_length(&mut self, len: usize) {
        for operation in [Seal, Open, SealAttached, OpenAttached, VerifyThenOpen] {
            for is_in_place in [true, false] {
                self.single(operation, message(13, len), |case| {
                    case.is_in_place = is_in_place
                });
            }
        }
        for operation in [SealInPieces, OpenInPieces] {
            self.single(operation, message(13, len), |case| {
                case.pieces = Some([100, 1000])
            });
        }
        for operation in [Poly1305, Poly1305Verify] {
            self.single(operation, message(0, len), |_| {});
        }
        self.ssh_packet(len.max(4));
        self.any_counter(12, len);
        self.sequence(
            &Vec::from_iter((0..4).map(|number| (number, 13, len))),
            &[2],
        );
        self.batch(12, &[(13, len); 4], &[2]);
    }

    fn whole_messages(&mut self) {
        let lens = SHORT
            .into_iter()
            .chain(in_each_block(33))
            .chain([1420, 2496, 3100, 4000]);
        for (turn, len) in lens.enumerate() {
            let aad_len = [13, 0, 16, 5, 35][turn % 5];
            for operation in [Seal, Open] {
                self.single(operation, message(aad_len, len), |_| {});
            }
        }
        for operation in [Seal, Open] {
            for (aad_len, len) in [1, 2, 3, 4, 8, 9]
                .into_iter()
                .flat_map(|it| [(it, 20), (it, 100), (it, 400)])
            {
                self.single(operation, message(aad_len, len), |_| {});
            }
            for (aad_len, len) in [(230, 0), (530, 70), (1100, 600)] {
                self.single(operation, message(aad_len, len), |_| {});
            }
        }
        for nonce_len in [8, 12, 24] {
            for operation in [Seal, Open, SealAttached, OpenAttached, VerifyThenOpen] {
                for (aad_len, len) in [(0, 0), (13, 50), (70, 300), (8, 1100)] {
                    self.single(operation, message(aad_len, len), |case| {
                        case.nonce_len = nonce_len
                    });
                }
            }
            self.single(VerifyThenOpen, message(13, 2100), |case| {
                case.nonce_len = nonce_len
            });
        }
    }

    fn pieces(&mut self) {
        let shapes = [
            (0, 0, [1, 1]),
            (13, 40, [1, 3]),
            (70, 150, [5, 17]),
            (13, 700, [64, 100]),
            (0, 1300, [300, 500]),
            (16, 1700, [1100, 600]),
            (13, 3900, [100, 3800]),
            (13, 1088, [64, 512]),
            (13, 2200, [64, 1024]),
        ];
        for operation in [SealInPieces, OpenInPieces] {
            for (aad_len, len, pieces) in shapes {
                self.single(operation, message(aad_len, len), |case| {
                    case.pieces = Some(pieces)
                });
            }
            for nonce_len in [8, 24] {
                self.single(operation, message(13, 700), |case| {
                    (case.nonce_len, case.pieces) = (nonce_len, Some([70, 200]));
                });
            }
        }
    }

    fn ssh_packets(&mut self) {
        for body_len in [0, 8]
            .into_iter()
            .chain(in_each_block(13))
            .chain([1424, 2600])
        {
            self.ssh_packet(4 + body_len);
        }
    }

    /// `len` includes the length field. One case has every sequence number.
    fn ssh_packet(&mut self, len: usize) {
        for operation in [SealSsh, OpenSsh] {
            let message = Message {
                unknown_bits: u32::MAX.into(),
                ..message(0, len)
            };
            self.single(operation, message, |case| case.nonce_len = 8);
        }
    }

    fn streams(&mut self) {
        for (turn, len) in in_each_block(18).chain([2100]).enumerate() {
            let message = Message {
                number: 7 * turn as u64,
                offset: [0, 0, 5][turn % 3],
                ..message(0, len)
            };
            self.single(Stream, message, |_| {});
        }
        for (rounds, nonce_len) in [8, 12, 20]
            .into_iter()
            .flat_map(|it| [(it, 8), (it, 12), (it, 24)])
        {
            // The 32-bit counter ends at its last block, and the others carry past it.
            let number = u64::from(u32::MAX) - if nonce_len == 12 { 9 } else { 4 };
            for pieces in [None, Some([30, 200])] {
                self.single(
                    Stream,
                    Message {
                        number,
                        ..message(0, 640)
                    },
                    |case| {
                        (case.rounds, case.nonce_len, case.pieces) = (rounds, nonce_len, pieces);
                    },
                );
            }
        }
        self.any_counter(12, 130);
    }

    /// Streams of `len` bytes from every 32-bit counter that leaves room for them.
    ///
    /// The code branches on whether the counter wraps, so each case has to settle that. A counter
    /// that is far from the end begins with some ones and a zero, and the rest of it is unknown.
    /// Each of the last few counters is a case of its own.
    fn any_counter(&mut self, nonce_len: usize, len: usize) {
        let blocks = len.div_ceil(64).max(1) as u64;
        let near = blocks.next_power_of_two();
        let far = (near.ilog2()..32).map(|zero| ((1 << 32) - (2 << zero), (1 << zero) - 1));
        let last = ((1 << 32) - near..=(1 << 32) - blocks).map(|number| (number, 0));
        for (number, unknown_bits) in far.chain(last) {
            let message = Message {
                number,
                unknown_bits,
                ..message(0, len)
            };
            self.single(Stream, message, |case| case.nonce_len = nonce_len);
        }
    }

    fn header_masks(&mut self) {
        for count in [1, 2, 3, 5, 8, 11, 16, 35] {
            self.add(HeaderMasks, vec![message(0, 5); count], |case| {
                case.nonce_len = 16
            });
        }
    }

    fn poly1305(&mut self) {
        for len in SHORT.into_iter().chain([224, 300, 512, 700, 1100, 2100]) {
            self.single(Poly1305, message(0, len), |_| {});
        }
        for (len, pieces) in [
            (0, None),
            (70, None),
            (700, None),
            (100, Some([1, 7])),
            (1300, Some([5, 600])),
        ] {
            for operation in [Poly1305, Poly1305Verify] {
                self.single(operation, message(0, len), |case| case.pieces = pieces);
            }
        }
    }

    /// Seals and opens messages given by number and lengths. Those at `forged` are wrong when opened.
    fn sequence(&mut self, shapes: &[(u64, usize, usize)], forged: &[usize]) {
        let numbered = |&(number, aad_len, len)| Message {
            number,
            ..message(aad_len, len)
        };
        self.both_ways(
            [SealSequence, OpenSequence],
            12,
            shapes.iter().map(numbered).collect(),
            forged,
        );
    }

    /// The same for a batch.
    fn batch(&mut self, nonce_len: usize, shapes: &[(usize, usize)], forged: &[usize]) {
        let messages = shapes.iter().map(|&(aad_len, len)| message(aad_len, len));
        self.both_ways(
            [SealBatch, OpenBatch],
            nonce_len,
            messages.collect(),
            forged,
        );
    }

    fn both_ways(
        &mut self,
        [seal, open]: [Operation; 2],
        nonce_len: usize,
        mut messages: Vec<Message>,
        forged: &[usize],
    ) {
        // A sender refuses numbers that don't rise.
        if seal == SealBatch || messages.is_sorted_by(|a, b| a.number < b.number) {
            self.add(seal, messages.clone(), |case| case.nonce_len = nonce_len);
        }
        for &index in forged {
            messages[index].is_forged = true;
        }
        self.add(open, messages, |case| case.nonce_len = nonce_len);
    }

    fn sequences(&mut self) {
        let run = |first: u64, lens: &[usize]| {
            Vec::from_iter((first..).zip(lens).map(|(number, &len)| (number, 13, len)))
        };
        self.sequence(&run(0, &[40; 12]), &[5]);
        self.sequence(&run(u64::from(u32::MAX) - 2, &[100; 8]), &[]);
        self.sequence(&run(0, &[300; 5]), &[3]);
        self.sequence(&run(0, &[1200; 3]), &[1]);
        self.sequence(&run(9, &[0, 64, 64, 500, 17, 17, 1420, 130, 130]), &[7]);
        // Messages are lost, and then they come late or twice.
        self.sequence(
            &[0, 1, 2, 4, 5, 9, 100, 101].map(|number| (number, 0, 50)),
            &[],
        );
        self.sequence(
            &[0, 1, 2, 4, 3, 5, 5, 1, 2, 3].map(|number| (number, 5, 50)),
            &[6],
        );
    }

    fn batches(&mut self) {
        self.batch(12, &[(13, 50); 2], &[1]);
        self.batch(12, &[(13, 40); 33], &[0, 9]);
        self.batch(12, &[(0, 100); 9], &[8]);
        self.batch(12, &[(13, 300); 4], &[]);
        self.batch(
            12,
            &[(0, 0), (13, 700), (35, 64), (5, 1200), (16, 17), (13, 130)],
            &[1, 3],
        );
        self.batch(24, &[(13, 70); 4], &[2]);
        self.batch(8, &[(13, 70); 3], &[0]);
    }

    fn long_messages(&mut self) {
        for operation in [Seal, Open] {
            for len in [4096, 8200, 16384, 32 * 1024 + 1, 42_000] {
                self.single(operation, message(13, len), |_| {});
            }
        }
    }

    fn sweep(&mut self) {
        for len in 0..=2048 {
            for operation in [Seal, Open] {
                self.single(operation, message(13, len), |case| case.is_in_place = true);
            }
        }
    }
}
