//! The Python package beside its rivals. bench/outside/python.py has the cases.

use std::process::Command;

use anyhow::Result;

use crate::environment::{built, in_cache};
use crate::options::Turns;
use crate::results::Role;
use crate::session::{Session, Suite};
use crate::worker::{self, Worker};

pub const SUITE: Suite = Suite {
    name: "python",
    about: "The Python package against pyca/cryptography, asyncssh and pyrage",
    run,
};

fn run(session: &mut Session) -> Result<()> {
    session.turns = Turns::Workers;
    let mut command = Command::new(in_cache("bench-python/bin/python"));
    command.args(["-B", "bench/outside/python.py"]);
    command.env("PYTHONPATH", built("python"));
    let python = Worker::new(command);

    let messages = session.sizes([64, 1420, 16384]);
    let (packets, files) = (session.sizes([64, 1024, 32768]), session.sizes([64 << 20]));
    for (table, rival, loads) in [
        ("encrypt", "pyca", &messages),
        ("decrypt", "pyca", &messages),
        ("encrypt_many", "pyca", &messages),
        ("asyncssh-send", "asyncssh", &packets),
        ("asyncssh-receive", "asyncssh", &packets),
        ("encrypt_file", "pyrage", &files),
        ("decrypt_file", "pyrage", &files),
    ] {
        let [ours, theirs] = ["chasse", rival].map(|library| format!("{library} {table}"));
        let rivals = [
            ("chasse", Role::Ours, &python, &*ours),
            (rival, Role::Peer, &python, &*theirs),
        ];
        worker::race(session, table, table, loads, &rivals)?;
    }
    Ok(())
}
