//! The fuzz target's checks, on seeded input. This also keeps the reader fit to be included by path.

mod check;
#[path = "../../src/error.rs"]
mod error;
#[expect(dead_code)]
#[path = "../../src/format/mod.rs"]
mod format;
#[path = "../../src/terminal.rs"]
mod terminal;

#[test]
fn edited_files_give_their_text_or_an_error() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        let mut recipe = vec![0; 2 + 4 * random.usize(..3)];
        random.fill(&mut recipe);
        check::file_reader(&recipe);
    }
}
