//! Contestants that live in another process, such as Python's or Node's.
//!
//! A worker first prints one line: its libraries and their versions, separated by commas. It then
//! reads requests, a line each, until its input ends: `MESSAGES BYTES CASE...`. It does that case
//! for at least that many messages of that size, and prints the mean nanoseconds of one. The
//! first time that it meets a case, it checks the output, and exits with an error if it is wrong.

use std::cell::RefCell;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::rc::Rc;

use anyhow::{Context, Result, ensure};

use crate::environment::{in_cache, in_checkout};
use crate::field::Entrant;
use crate::load::Load;
use crate::results::Role;
use crate::session::Session;

/// A program that starts when a table first needs it, and ends when this is dropped.
#[derive(Clone)]
pub struct Worker(Rc<RefCell<(Command, Option<Process>)>>);

struct Process(Child, BufReader<ChildStdout>);

/// A contestant's name and role, its worker, and the case that the worker is asked for.
pub type Rival<'a> = (&'a str, Role, &'a Worker, &'a str);

impl Worker {
    /// It runs at the root of the checkout, with `CHASSE_CACHE` set.
    pub fn new(mut command: Command) -> Self {
        command.current_dir(in_checkout("."));
        command.env("CHASSE_CACHE", in_cache(""));
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        Self(Rc::new(RefCell::new((command, None))))
    }

    fn start(&self, session: &mut Session) -> Result<()> {
        let (command, running) = &mut *self.0.borrow_mut();
        if running.is_none() {
            let mut child = command.spawn()?;
            let output = BufReader::new(child.stdout.take().expect("it is piped"));
            let mut process = Process(child, output);
            for version in process.read_line()?.split(',') {
                session.note_version(version.trim());
            }
            *running = Some(process);
        }
        Ok(())
    }

    fn ask(&self, request: &str) -> Result<f32> {
        let running = &mut self.0.borrow_mut().1;
        let process = running.as_mut().expect("it has started");
        let input = process.0.stdin.as_mut().expect("it is piped");
        input.write_all(format!("{request}\n").as_bytes())?;
        let ns: f32 = process.read_line()?.trim().parse()?;
        ensure!(ns.is_finite() && ns > 0.0, "it took {ns} ns");
        Ok(ns)
    }
}

impl Process {
    fn read_line(&mut self) -> Result<String> {
        let mut line = String::new();
        ensure!(self.1.read_line(&mut line)? > 0, "the worker ended");
        Ok(line)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // This closes its input first.
        _ = self.0.wait();
    }
}

/// Times one table of workers' cases.
pub fn race(
    session: &mut Session,
    id: &str,
    title: &str,
    loads: &[Load],
    rivals: &[Rival],
) -> Result<()> {
    if !session.wants(id) {
        return Ok(());
    }
    let mut rivals = rivals.to_vec();
    rivals.retain(|&(name, _, worker, _)| {
        let started = session.admits(name).then(|| worker.start(session));
        if let Some(Err(error)) = &started {
            let script = format!("bench/outside/{}.sh", session.report.suite);
            session.note_missing(name, format!("{error}; run {script}"));
        }
        matches!(started, Some(Ok(())))
    });
    session.measure(id, title, loads, |load| {
        let entrant = |&(name, role, worker, case): &Rival| {
            let (worker, case) = (worker.clone(), format!("{} {case}", load.longest()));
            Entrant::self_timed(name, role, move |messages| {
                (worker.ask(&format!("{messages} {case}"))).with_context(|| case.clone())
            })
        };
        Ok(rivals.iter().map(entrant).collect())
    })
}

#[test]
fn a_worker_is_timed_and_an_absent_one_is_named() {
    let run = |session: &mut Session| {
        let mut shell = Command::new("sh");
        shell.args([
            "-c",
            "echo a 1, b 2; while read n len by; do echo $((len * by)); done",
        ]);
        let (shell, absent) = (Worker::new(shell), Worker::new(Command::new("false")));
        let rivals = [
            ("quick", Role::Ours, &shell, "2"),
            ("slow", Role::Peer, &shell, "6"),
            ("absent", Role::Peer, &absent, ""),
        ];
        race(session, "table", "", &[Load::Size(10)], &rivals)
    };
    let (name, about, options) = Default::default();
    let session = Session::run(&crate::session::Suite { name, about, run }, &options, false);
    let report = session.unwrap().report;
    assert_eq!(report.speedup("table", 10, "quick", "slow"), Some(3.0));
    assert!(report.versions.contains("b 2") && report.missing.contains_key("absent"));
}
