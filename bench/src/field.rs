//! Turns checked contestants into jobs that seal or open traffic.

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::{Result, ensure};

use crate::driver::{Driver, Operation, Work};
use crate::load::Load;
use crate::results::Role;
use crate::timing::{Job, ns_each};
use crate::traffic::{Buffer, Message, Traffic};
use crate::verify::Contestant;

/// Message offsets are 32 bits, and a rotation of keys multiplies the size.
const LARGEST_BUFFER: usize = 2 << 30;

/// One contestant's job in one row of a table. It has checked its output.
pub struct Entrant {
    pub name: String,
    pub role: Role,
    pub job: Job,
    /// Times are reported for one message, however many a call handles.
    pub messages_per_call: usize,
}

impl Entrant {
    /// Each call of `work` is timed whole.
    pub fn new(name: &str, role: Role, mut work: impl FnMut() + 'static) -> Self {
        let job = move |calls| Ok(ns_each(calls, || (0..calls).for_each(|_| work())));
        Self::self_timed(name, role, job)
    }

    /// For a job with untimed parts: it makes that many calls, and returns the nanoseconds of each.
    pub fn self_timed(
        name: &str,
        role: Role,
        job: impl FnMut(usize) -> Result<f32> + 'static,
    ) -> Self {
        Self {
            name: name.into(),
            role,
            job: Box::new(job),
            messages_per_call: 1,
        }
    }

    pub fn of_messages(mut self, messages_per_call: usize) -> Self {
        self.messages_per_call = messages_per_call;
        self
    }
}

/// The memory that a table's jobs share.
type Scratch = Rc<RefCell<(Buffer, Vec<Message>)>>;

/// Contestants that do the same work.
pub struct Field {
    work: Work,
    pub contestants: Vec<Contestant>,
    scratch: Scratch,
}

impl Field {
    pub fn new(work: Work, contestants: Vec<Contestant>) -> Self {
        let scratch = Rc::new(RefCell::new((Buffer::new(0), Vec::new())));
        Self {
            work,
            contestants,
            scratch,
        }
    }

    /// Checks the contestant's output at this load.
    pub fn task(&self, contestant: &Contestant, load: Load) -> Result<Task> {
        let traffic = Traffic::new(load, self.work.pattern);
        let fits = traffic.buffer_len() <= LARGEST_BUFFER;
        ensure!(fits, "a message for each key exceeds the limit of 2 GiB");
        let keys = self.work.pattern.keys();
        contestant.verify(self.work, load)?;
        Ok(Task {
            work: self.work,
            authenticates: contestant.entry.algorithm.authenticates(),
            traffic,
            driver: (contestant.build)(&keys),
            sealer: contestant.entry.sealer.as_ref().map(|build| build(&keys)),
            scratch: self.scratch.clone(),
        })
    }

    pub fn entrants(&self, load: Load) -> Result<Vec<Entrant>> {
        let entrant = |contestant| {
            let mut task = self.task(contestant, load)?;
            let messages = task.traffic.messages_per_call();
            let job = move |calls| {
                task.prepare(calls);
                Ok(ns_each(calls, || task.run()))
            };
            let Contestant { entry, .. } = contestant;
            Ok(Entrant::self_timed(&entry.name, entry.role, job).of_messages(messages))
        };
        self.contestants.iter().map(entrant).collect()
    }
}

/// One contestant's work on one load.
pub struct Task {
    work: Work,
    authenticates: bool,
    traffic: Traffic,
    driver: Box<dyn Driver>,
    sealer: Option<Box<dyn Driver>>,
    scratch: Scratch,
}

impl Task {
    /// Lays out the messages of that many calls.
    pub fn prepare(&mut self, calls: usize) {
        let (buffer, messages) = &mut *self.scratch.borrow_mut();
        if buffer.bytes().len() < self.traffic.buffer_len() {
            *buffer = Buffer::new(self.traffic.buffer_len());
        }
        self.traffic.fill(calls, messages);
        if self.work.operation == Operation::Open && self.authenticates {
            let sealer = self.sealer.as_mut().unwrap_or(&mut self.driver);
            (self.work).seal_in_layers(&mut **sealer, buffer.bytes(), messages);
        }
    }

    pub fn run(&mut self) {
        let (buffer, messages) = &mut *self.scratch.borrow_mut();
        let (driver, flow, buffer) = (&mut self.driver, self.work.flow, buffer.bytes());
        match self.work.operation {
            Operation::Seal => driver.seal(flow, buffer, messages),
            Operation::Open => assert_eq!(driver.open(flow, buffer, messages), messages.len()),
            Operation::Reject => assert_eq!(driver.open(flow, buffer, messages), 0),
        }
    }
}
