//! What the provider saves a real server: one nginx worker's CPU time for a request, under wrk.

use std::process::Command;

use anyhow::Result;

use crate::load::{KIB, MIB};
use crate::options::Turns;
use crate::results::Role;
use crate::session::{Session, Suite};
use crate::worker::{self, Worker};

pub const SUITE: Suite = Suite {
    name: "nginx",
    about: "nginx with the provider, without it, and with AES-GCM",
    run,
};

fn run(session: &mut Session) -> Result<()> {
    session.turns = Turns::Runs;
    let mut command = Command::new("python3");
    command.args(["-B", "interop/openssl/live/nginx_speed.py"]);
    let servers = Worker::new(command);
    let rivals = [
        ("chasse", Role::Ours),
        ("built-in", Role::Peer),
        ("AES-128-GCM", Role::Aside),
    ];
    let rivals = rivals.map(|(name, role)| (name, role, &servers, name));
    let pages = session.sizes([KIB, 16 * KIB, MIB]);
    worker::race(
        session,
        "request",
        "CPU time for a request",
        &pages,
        &rivals,
    )
}
