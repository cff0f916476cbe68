//! The timed loops. They are compiled once for each cipher, so no dynamic call is timed.

use std::hint::black_box;
use std::rc::Rc;

use crate::cipher::{Cipher, Closures, Key, Tag};
use crate::traffic::Message;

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

pub trait Driver {
    /// Seals each message in `buffer` and stores its tag.
    fn seal(&mut self, flow: Flow, buffer: &mut [u8], messages: &mut [Message]);
    /// Returns how many messages were accepted.
    fn open(&mut self, flow: Flow, buffer: &mut [u8], messages: &[Message]) -> usize;
}

/// Builds a driver that uses the given keys in rotation. Their number is a power of two.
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
        let key_mask = self.0.len() - 1;
        let mut visit = |message: M, dependency: u64, rekey: bool| {
            let (number, range) = (message.as_ref().number, message.as_ref().range());
            let cipher = &mut self.0[number as usize & key_mask];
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
        self.each(
            flow,
            buffer,
            messages.iter_mut(),
            |cipher, number, text, message| {
                message.tag = cipher.seal(number, text);
                message.tag[0] ^ text.last().unwrap_or(&0)
            },
        );
    }

    fn open(&mut self, flow: Flow, buffer: &mut [u8], messages: &[Message]) -> usize {
        let mut accepted = 0;
        self.each(
            flow,
            buffer,
            messages.iter(),
            |cipher, number, text, message| {
                accepted += usize::from(cipher.open(number, text, &message.tag));
                *text.last().unwrap_or(&0)
            },
        );
        accepted
    }
}
