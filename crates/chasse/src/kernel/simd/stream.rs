//! The bare cipher. `Backend`'s methods of the same names state the contracts.

use super::Machine;
use super::pass::{self, Blocks, Passes};
use super::vector::{self, Vector};
use crate::backend::Text;
use crate::kernel::{Block, Input, Rounds};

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
        let mut passes = Passes::new(machine, input, rounds);
        input = input.skip(text.len() / M::Wide::PASS_LEN * M::Wide::LANES);
        while text.len() >= M::Wide::PASS_LEN {
            let chunk;
            (chunk, text) = text.split_at(M::Wide::PASS_LEN);
            vector::xor(cpu, chunk, &passes.next(machine, &mut ()));
        }
    }
    if !text.is_empty() {
        let blocks = Blocks::starting_at(input, rounds);
        with_keystream!(M, machine, blocks, text.len(), &mut (), |keystream| {
            keystream.xor_and_keep(cpu, text, last_block)
        });
    }
}
