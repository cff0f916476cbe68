//! Messages on standard error. Names and other foreign text can't command the terminal.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::stdio;

/// Whether the progress bar is on the last line.
pub static SHOWS_BAR: AtomicBool = AtomicBool::new(false);

/// Whether a terminal would obey `character` rather than show it.
fn is_command(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `str::escape_debug` would also mangle quotes, Windows' paths and joined emoji.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if is_command(character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped
}

pub fn clear_bar() {
    if SHOWS_BAR.swap(false, Ordering::Relaxed) {
        print("\r\x1b[K");
    }
}

pub fn print_line(line: &str) {
    clear_bar();
    print(&(escape(line) + "\n"));
}

fn print(text: &str) {
    // If standard error is gone, there is nowhere left to say so.
    let _ = stdio::write_all(&mut io::stderr().lock(), text.as_bytes());
}

pub fn notice(message: impl AsRef<str>) {
    print_line(&format!("chasse: {}", message.as_ref()));
}

#[cfg(test)]
mod tests {
    use super::escape;

    #[test]
    fn commands_are_escaped_and_text_is_kept() {
        assert_eq!(escape("a\x1b[2J\n\u{9b}"), r"a\u{1b}[2J\n\u{9b}");
        assert_eq!(escape("x\u{202e}gpj.exe"), r"x\u{202e}gpj.exe");
        assert_eq!(escape(r"C:\Grüße 日本"), r"C:\Grüße 日本");
    }
}
