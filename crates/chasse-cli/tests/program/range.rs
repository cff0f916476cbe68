//! `decrypt --range`.

use crate::support::{CHUNK, SEALED_CHUNK, Sandbox, exit, payload_offset, sample};

#[test]
fn every_slice_matches_the_text_from_a_file_a_pipe_or_armor() {
    let sandbox = Sandbox::new();
    for len in [0, 2 * CHUNK, 2 * CHUNK + 7] {
        let text = sample(len);
        let file = sandbox.seal(&text);
        sandbox.write("file", &file);
        sandbox.write("armor", sandbox.pipe("encrypt -i key -a", &text).succeeds());
        let bounds = [0, CHUNK - 1, CHUNK, len, len + CHUNK];
        for (start, end) in bounds
            .iter()
            .flat_map(|&start| bounds.map(|end| (start, end)))
        {
            if start <= end.min(len) {
                let decrypt = format!("decrypt -i key --range {start}..{end}");
                let slice = &text[start..end.min(len)];
                sandbox.run(&format!("{decrypt} file")).prints(slice);
                sandbox.run(&format!("{decrypt} armor")).prints(slice);
                sandbox.pipe(&decrypt, &file).prints(slice);
            }
        }
    }
}

#[test]
fn only_the_chunks_of_the_slice_are_needed() {
    let sandbox = Sandbox::new();
    let text = sample(60 * CHUNK);
    let mut file = sandbox.seal(&text);
    let payload = payload_offset(&file);
    file[payload..payload + 16 * SEALED_CHUNK].fill(1);
    file[payload + 48 * SEALED_CHUNK..].fill(1);
    sandbox.write("file", file);
    sandbox
        .run("decrypt -i key file --range 1M+2M")
        .prints(&text[1 << 20..3 << 20]);
    for range in ["1048575+1", "3M+1"] {
        let outcome = sandbox.run(&format!("decrypt -i key file --range {range}"));
        assert!(
            outcome
                .fails(exit::DAMAGED, "fails authentication")
                .is_empty()
        );
    }
}

#[test]
fn a_start_past_the_end_is_told_from_a_cut_file() {
    let sandbox = Sandbox::new();
    let file = sandbox.seal(&sample(2 * CHUNK));
    sandbox.write("file", &file);
    sandbox.write("cut", &file[..file.len() - SEALED_CHUNK]);
    for start in ["131073", "1T", "18446744073709551615"] {
        let decrypt = format!("decrypt -i key -o out --range {start}..");
        sandbox
            .run(&format!("{decrypt} file"))
            .fails(exit::USAGE, "it holds 131072 bytes");
        sandbox
            .run(&format!("{decrypt} cut"))
            .fails(exit::DAMAGED, "cut short");
    }
    assert_eq!(sandbox.names(), ["cut", "file", "key"]);
}
