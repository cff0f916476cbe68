//! The Python package beside pyca/cryptography. bench/outside/python.py has the cases.

use std::process::Command;

use anyhow::Result;

use crate::environment::{built, in_cache};
use crate::options::Turns;
use crate::results::Role;
use crate::session::{Session, Suite};
use crate::worker::{self, Worker};

pub const SUITE: Suite = Suite {
    name: "python",
    about: "The Python package against pyca/cryptography",
    run,
};

fn run(session: &mut Session) -> Result<()> {
    session.turns = Turns::Workers;
    let mut command = Command::new(in_cache("bench-python/bin/python"));
    command.args(["-B", "bench/outside/python.py"]);
    command.env("PYTHONPATH", built("python"));
    let python = Worker::new(command);

    let loads = session.sizes([64, 1420, 16384]);
    for method in ["encrypt", "decrypt", "encrypt_many"] {
        let [ours, theirs] = ["chasse", "pyca"].map(|library| format!("{library} {method}"));
        let rivals = [
            ("chasse", Role::Ours, &python, &*ours),
            ("pyca", Role::Peer, &python, &*theirs),
        ];
        worker::race(session, method, method, &loads, &rivals)?;
    }
    Ok(())
}
