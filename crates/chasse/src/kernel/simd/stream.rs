//! The bare cipher. `Backend`'s methods of the same names state the contracts.

use super::Machine;
use super::pass::{self, Blocks, Words};
use super::vector::{self, Vector};
use crate::backend::Text;
use crate::kernel::{BLOCK_LEN, Block, Input, Rounds};

#[inline(always)]
pub(crate) fn block<M: Machine>(machine: M, input: Input<'_>, rounds: Rounds, block: &mut Block) {
    let [group] =
        pass::rows::<M::Narrow, 1>(machine.cpu(), Blocks::starting_at(input, rounds), &mut ());
    *block = vector::first_block(&group);
}

#[inline(always)]
pub(crate) fn xor_keystream<M: Machine>(
    machine: M,
    mut input: Input<'_>,
    rounds: Rounds,
    mut text: Text<'_>,
    last_block: &mut Block,
) {
    let cpu = machine.cpu();
    if text.len() >= M::Wide::PASS_LEN {
        let mut words = Words::new(machine, Blocks::starting_at(input, rounds));
        input = input.skip(text.len() / M::Wide::PASS_LEN * M::Wide::LANES);
        while text.len() >= M::Wide::PASS_LEN {
            let chunk;
            (chunk, text) = text.split_at(M::Wide::PASS_LEN);
            vector::xor(cpu, chunk, &words.pass(machine, &mut ()));
            words.advance(machine);
        }
    }
    if !text.is_empty() {
        let (blocks, count) = (
            Blocks::starting_at(input, rounds),
            text.len().div_ceil(BLOCK_LEN),
        );
        with_keystream!(M, machine, blocks, count, &mut (), |keystream| {
            vector::xor_and_keep(cpu, text, keystream, last_block)
        });
    }
}
