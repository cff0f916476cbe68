//! Turns contestants and loads into a timed table.

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::{Result, ensure};

use crate::contestants::{Contestant, Entry};
use crate::driver::{Driver, Flow};
use crate::load::Load;
use crate::session::{Entrant, Session};
use crate::timing::Job;
use crate::traffic::{self, Buffer, Message, Traffic};
use crate::verify::Verifier;

/// Message offsets are 32 bits, and a rotation of keys multiplies the size.
const LARGEST_BUFFER: usize = 2 << 30;

#[derive(Clone, Copy, PartialEq)]
pub enum Operation {
    Seal,
    Open,
    /// Opening messages whose tags are wrong.
    Reject,
}

impl Operation {
    pub const SEAL_AND_OPEN: [(Self, &str); 2] = [(Self::Seal, "seal"), (Self::Open, "open")];

    pub fn with_flow(self, flow: Flow) -> Work {
        Work {
            flow,
            ..self.into()
        }
    }
}

/// What every contestant in a table does.
#[derive(Clone, Copy)]
pub struct Work {
    pub operation: Operation,
    pub flow: Flow,
    /// How many keys are in rotation: a power of two.
    pub keys: usize,
}

impl From<Operation> for Work {
    fn from(operation: Operation) -> Self {
        Self {
            operation,
            flow: Flow::Independent,
            keys: 1,
        }
    }
}

impl Session<'_> {
    /// Checks the contestants' output at each load, then times them.
    pub fn race(
        &mut self,
        id: &str,
        title: &str,
        work: impl Into<Work>,
        loads: &[Load],
        entries: &[Entry],
    ) -> Result<()> {
        self.mixed_race(id, title, loads, &[(work.into(), entries)])
    }

    /// Readies an entry that `--only` admits, and records its version or why it is missing.
    pub fn enlist(&mut self, entry: &Entry, work: Work) -> Option<(Contestant, Verifier)> {
        if !self.admits(&entry.name) {
            return None;
        }
        let ready = entry
            .contestant()
            .and_then(|contestant| Ok((Verifier::new(&contestant, work)?, contestant)));
        let (verifier, contestant) = ready
            .map_err(|reason| self.note_missing(&entry.name, reason))
            .ok()?;
        self.note_version(contestant.library, &contestant.version);
        Some((contestant, verifier))
    }

    /// A race whose contestants do different work, such as opening and rejecting.
    pub fn mixed_race(
        &mut self,
        id: &str,
        title: &str,
        loads: &[Load],
        groups: &[(Work, &[Entry])],
    ) -> Result<()> {
        if !self.wants(id) {
            return Ok(());
        }
        let mut fields: Vec<_> = groups
            .iter()
            .map(|&(work, entries)| Field::new(self, work, entries))
            .collect();
        self.measure(id, title, loads, |load| {
            let mut entrants = Vec::new();
            for field in &mut fields {
                entrants.extend(field.entrants(load)?);
            }
            Ok(entrants)
        })
    }
}

/// The contestants of one table, keyed and sharing one buffer.
pub struct Field {
    work: Work,
    runners: Vec<Runner>,
    scratch: Rc<RefCell<Scratch>>,
    is_timed: bool,
}

struct Runner {
    contestant: Contestant,
    driver: Rc<RefCell<Box<dyn Driver>>>,
    verifier: Verifier,
}

struct Scratch {
    buffer: Buffer,
    messages: Vec<Message>,
}

impl Field {
    pub fn new(session: &mut Session, work: Work, entries: &[Entry]) -> Self {
        let mut runners = Vec::new();
        for (contestant, verifier) in entries
            .iter()
            .filter_map(|entry| session.enlist(entry, work))
        {
            let driver = Rc::new(RefCell::new((contestant.build)(&traffic::keys(work.keys))));
            runners.push(Runner {
                contestant,
                driver,
                verifier,
            });
        }
        let scratch = Rc::new(RefCell::new(Scratch {
            buffer: Buffer::new(0),
            messages: Vec::new(),
        }));
        Self {
            work,
            runners,
            scratch,
            is_timed: !session.options.check,
        }
    }

    /// One checked job for each contestant.
    pub fn entrants(&mut self, load: Load) -> Result<Vec<Entrant>> {
        let traffic = || Traffic::new(load, self.work.keys);
        let needed = traffic().buffer_len();
        ensure!(
            needed <= LARGEST_BUFFER,
            "{} such messages exceed the limit of 2 GiB",
            self.work.keys
        );
        // Growing the buffer now keeps page faults out of the timings.
        if self.is_timed {
            self.scratch.borrow_mut().reserve(needed);
        }

        let mut entrants = Vec::new();
        for Runner {
            contestant,
            driver,
            verifier,
        } in &mut self.runners
        {
            verifier.verify(&mut **driver.borrow_mut(), load)?;
            let job = CipherJob {
                work: self.work,
                authenticates: contestant.algorithm.authenticates(),
                traffic: traffic(),
                driver: driver.clone(),
                scratch: self.scratch.clone(),
            };
            let messages_per_call = job.traffic.messages_per_call();
            entrants.push(Entrant {
                messages_per_call,
                ..Entrant::new(&contestant.name, contestant.role, job)
            });
        }
        Ok(entrants)
    }
}

impl Scratch {
    fn reserve(&mut self, len: usize) {
        if self.buffer.bytes().len() < len {
            self.buffer = Buffer::new(len);
        }
    }
}

struct CipherJob {
    work: Work,
    authenticates: bool,
    traffic: Traffic,
    driver: Rc<RefCell<Box<dyn Driver>>>,
    scratch: Rc<RefCell<Scratch>>,
}

impl Job for CipherJob {
    fn prepare(&mut self, calls: usize) {
        let scratch = &mut *self.scratch.borrow_mut();
        scratch.reserve(self.traffic.buffer_len());
        self.traffic.fill(calls, &mut scratch.messages);
        if self.work.operation == Operation::Open && self.authenticates {
            let driver = &mut **self.driver.borrow_mut();
            seal_in_layers(
                driver,
                self.work,
                scratch.buffer.bytes(),
                &mut scratch.messages,
            );
        }
    }

    fn run(&mut self, _: usize) {
        let Scratch { buffer, messages } = &mut *self.scratch.borrow_mut();
        let (mut driver, flow) = (self.driver.borrow_mut(), self.work.flow);
        match self.work.operation {
            Operation::Seal => driver.seal(flow, buffer.bytes(), messages),
            Operation::Open => {
                assert_eq!(driver.open(flow, buffer.bytes(), messages), messages.len())
            }
            Operation::Reject => assert_eq!(driver.open(flow, buffer.bytes(), messages), 0),
        }
    }
}

/// Seals the last message first. Where messages share memory, opening one then uncovers the
/// next one's ciphertext, so every open succeeds in place and no copy is timed with it.
pub fn seal_in_layers(
    driver: &mut dyn Driver,
    work: Work,
    buffer: &mut [u8],
    messages: &mut [Message],
) {
    for rotation in messages.rchunks_mut(work.keys) {
        driver.seal(work.flow, buffer, rotation);
    }
}
