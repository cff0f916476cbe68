//! Questions put to the user on the terminal itself, so that standard input stays free for data.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};

use age::secrecy::SecretString;

use crate::error::one_line;
use crate::terminal;

const KEYBOARD: &str = if cfg!(windows) { "CONIN$" } else { "/dev/tty" };
const SCREEN: &str = if cfg!(windows) { "CONOUT$" } else { "/dev/tty" };

pub fn hidden(question: &str) -> io::Result<SecretString> {
    rpassword::prompt_password(terminal::escape(question) + " ").map(SecretString::from)
}

/// Shows `text` to the person at the terminal, and never to a log.
pub fn show(text: &str) -> io::Result<()> {
    let mut screen = File::options().write(true).open(SCREEN)?;
    screen.write_all(text.as_bytes())
}

fn visible(question: &str) -> io::Result<String> {
    show(&(terminal::escape(question) + " "))?;
    let mut answer = String::new();
    match BufReader::new(File::open(KEYBOARD)?).read_line(&mut answer)? {
        0 => Err(io::ErrorKind::UnexpectedEof.into()),
        _ => Ok(answer.trim_end_matches(['\r', '\n']).to_owned()),
    }
}

/// Relays a plugin's messages and questions.
#[derive(Clone)]
pub struct PluginPrompts;

impl age::Callbacks for PluginPrompts {
    fn display_message(&self, message: &str) {
        terminal::notice(format!("plugin: {}", one_line(message)));
    }

    fn confirm(&self, message: &str, yes: &str, no: Option<&str>) -> Option<bool> {
        let Some(no) = no else {
            return visible(&format!("{message} [Enter: {yes}]"))
                .ok()
                .map(|_| true);
        };
        loop {
            match visible(&format!("{message} [1: {yes}, 2: {no}]"))
                .ok()?
                .trim()
            {
                "1" => return Some(true),
                "2" => return Some(false),
                _ => {}
            }
        }
    }

    fn request_public_string(&self, description: &str) -> Option<String> {
        visible(description).ok()
    }

    fn request_passphrase(&self, description: &str) -> Option<SecretString> {
        hidden(description).ok()
    }
}
