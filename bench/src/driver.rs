//! The timed loops. They are compiled once for each cipher, so no dynamic call is timed.

use std::hint::black_box;
use std::rc::Rc;

use crate::cipher::{Cipher, Closures, Key, Tag};
use crate::traffic::{Message, Pattern};

#[derive(Clone, Copy, PartialEq)]
pub enum Operation {
    Seal,
    Open,
    /// Opening messages whose tags are wrong.
    Reject,
}

/// How one message follows another.
#[derive(Clone, Copy, PartialEq)]
pub enum Flow {
    /// Throughput: the CPU may overlap messages.
    Independent,
    /// Latency: each nonce waits for the output of the message before.
    Chained,
    /// Every message sets up a key of its own.
    FreshKeys,
}

/// What every contestant in a table does.
#[derive(Clone, Copy)]
pub struct Work {
    pub operation: Operation,
    pub flow: Flow,
    pub pattern: Pattern,
}

pub const SEAL: Work = Work::of(Operation::Seal);
pub const OPEN: Work = Work::of(Operation::Open);
pub const REJECT: Work = Work::of(Operation::Reject);
pub const SEAL_AND_OPEN: [(Work, &str); 2] = [(SEAL, "seal"), (OPEN, "open")];

impl Work {
    const fn of(operation: Operation) -> Self {
        Self {
            operation,
            flow: Flow::Independent,
            pattern: Pattern::InTurn(1),
        }
    }

    pub fn with(self, flow: Flow) -> Self {
        Self { flow, ..self }
    }

    pub fn on(self, pattern: Pattern) -> Self {
        Self { pattern, ..self }
    }

    /// Seals the last message first. Where messages share memory, opening one then uncovers the
    /// next one's ciphertext, so every open succeeds in place and no copy is timed with it.
    pub fn seal_in_layers(self, by: &mut dyn Driver, buffer: &mut [u8], messages: &mut [Message]) {
        for layer in messages.rchunks_mut(self.pattern.abreast()) {
            by.seal(self.flow, buffer, layer);
        }
    }
}

pub trait Driver {
    /// Seals each message in `buffer` and stores its tag.
    fn seal(&mut self, flow: Flow, buffer: &mut [u8], messages: &mut [Message]);
    /// Returns how many messages were accepted.
    fn open(&mut self, flow: Flow, buffer: &mut [u8], messages: &[Message]) -> usize;
}

/// Builds a driver for the given keys.
pub type Builder = Rc<dyn Fn(&[Key]) -> Box<dyn Driver>>;

pub fn cipher<C: Cipher>(new: impl Fn(&Key) -> C + 'static) -> Builder {
    Rc::new(move |keys| Box::new(OneByOne(keys.iter().map(&new).collect())))
}

pub fn aead<State: 'static>(
    new: impl Fn(&Key) -> State + Copy + 'static,
    seal: impl Fn(&State, u64, &mut [u8]) -> Tag + Copy + 'static,
    open: impl Fn(&State, u64, &mut [u8], &Tag) -> bool + Copy + 'static,
) -> Builder {
    cipher(move |key| Closures {
        state: new(key),
        new,
        seal,
        open,
    })
}

/// For stream ciphers whose API takes the key with every message.
pub fn stream(apply: impl Fn(&Key, u64, &mut [u8]) + Copy + 'static) -> Builder {
    aead(
        |key| *key,
        move |key, number, text| {
            apply(key, number, text);
            Tag::default()
        },
        move |key, number, text, _| {
            apply(key, number, text);
            true
        },
    )
}

/// For one-time MACs, which set up their key with every message.
pub fn mac(mac: impl Fn(&Key, &[u8]) -> Tag + Copy + 'static) -> Builder {
    aead(
        |key| *key,
        move |key, _, text| mac(key, text),
        move |key, _, text, tag| mac(key, text) == *tag,
    )
}

struct OneByOne<C>(Vec<C>);

impl<C: Cipher> OneByOne<C> {
    /// Calls `step` on each message with the flow's key and number. `step` returns a byte
    /// of its output, for the next message to depend on.
    #[inline(always)]
    fn each<M: AsRef<Message>>(
        &mut self,
        flow: Flow,
        buffer: &mut [u8],
        messages: impl Iterator<Item = M>,
        mut step: impl FnMut(&mut C, u64, &mut [u8], M) -> u8,
    ) {
        let mut visit = |message: M, dependency: u64, rekey: bool| {
            let (number, range) = (message.as_ref().number, message.as_ref().range());
            let cipher = &mut self.0[message.as_ref().key as usize];
            if rekey {
                cipher.set_key(black_box(&[number as u8; 32]));
            }
            step(cipher, number ^ dependency, &mut buffer[range], message)
        };
        if flow == Flow::Chained {
            let zero = black_box(0);
            messages.fold(0, |output, message| {
                visit(message, u64::from(output) & zero, false)
            });
        } else {
            for message in messages {
                visit(message, 0, flow == Flow::FreshKeys);
            }
        }
    }
}

impl<C: Cipher> Driver for OneByOne<C> {
    fn seal(&mut self, flow: Flow, buffer: &mut [u8], messages: &mut [Message]) {
        let messages = messages.iter_mut();
        self.each(flow, buffer, messages, |cipher, number, text, message| {
            message.tag = cipher.seal(number, text);
            message.tag[0] ^ text.last().unwrap_or(&0)
        });
    }

    fn open(&mut self, flow: Flow, buffer: &mut [u8], messages: &[Message]) -> usize {
        let (messages, mut accepted) = (messages.iter(), 0);
        self.each(flow, buffer, messages, |cipher, number, text, message| {
            accepted += usize::from(cipher.open(number, text, &message.tag));
            *text.last().unwrap_or(&0)
        });
        accepted
    }
}
