//! `chasse speed`: each back end's throughput on one core.

use std::hint::black_box;
use std::time::{Duration, Instant};

use chasse::{Backend, ChaCha20Poly1305};

use crate::error::Result;
use crate::output;

const SIZES: [(usize, &str); 6] = [
    (64, "64 B"),
    (256, "256 B"),
    (1420, "1420 B"),
    (16 << 10, "16 KiB"),
    (64 << 10, "64 KiB"),
    (1 << 20, "1 MiB"),
];
const TIME_PER_FIGURE: Duration = Duration::from_millis(40);
/// Enough work that reading the clock doesn't count.
const BYTES_PER_TIMING: usize = 128 << 10;
const NONCE: [u8; 12] = [0; 12];

pub fn run() -> Result<()> {
    let (cpu, chosen) = (cpu_name(), Backend::detect());
    print_line(format!("CPU: {cpu}\nBack end: {chosen}\n"))?;
    if cfg!(debug_assertions) {
        print_line("This is a debug build; use --release for figures that count.".into())?;
    }
    print_line("ChaCha20-Poly1305 on one core, in GB/s (the fastest of repeated timings)".into())?;
    print_row("", SIZES.map(|(_, label)| label.into()))?;
    for backend in Backend::available() {
        let cipher = ChaCha20Poly1305::with_backend(&[0; chasse::KEY_LEN], backend);
        let rates = SIZES.map(|(size, _)| measure(&cipher, size));
        for (index, direction) in ["seal", "open"].into_iter().enumerate() {
            let figures = rates.map(|rate| format!("{:.2}", rate[index]));
            print_row(&format!("{:<11}{direction}", backend.name()), figures)?;
        }
    }
    Ok(())
}

/// The rates of sealing and of opening.
fn measure(cipher: &ChaCha20Poly1305, size: usize) -> [f64; 2] {
    let (mut text, mut sealed) = (vec![1; size], vec![0; size]);
    let mut tag = [0; chasse::TAG_LEN];
    let seal = rate(size, || {
        let outcome = cipher.seal_into(&NONCE, &[], black_box(&text), black_box(&mut sealed));
        tag = outcome.expect("the sizes are within the cipher's limits");
    });
    let open = rate(size, || {
        let outcome = cipher.open_into(&NONCE, &[], black_box(&sealed), black_box(&mut text), &tag);
        outcome.expect("what was sealed opens");
    });
    [seal, open]
}

fn rate(size: usize, mut call: impl FnMut()) -> f64 {
    let calls = BYTES_PER_TIMING.div_ceil(size);
    let deadline = Instant::now() + TIME_PER_FIGURE;
    let mut fastest = Duration::MAX;
    loop {
        let start = Instant::now();
        (0..calls).for_each(|_| call());
        fastest = fastest.min(start.elapsed());
        if Instant::now() >= deadline {
            return (calls * size) as f64 / fastest.as_secs_f64() / 1e9;
        }
    }
}

fn print_row(title: &str, cells: [String; SIZES.len()]) -> Result<()> {
    print_line(format!("{title:<15}") + &cells.map(|cell| format!("{cell:>9}")).concat())
}

fn print_line(line: String) -> Result<()> {
    output::print((line + "\n").as_bytes())
}

fn cpu_name() -> String {
    let model = if cfg!(target_os = "macos") {
        let mut sysctl = std::process::Command::new("/usr/sbin/sysctl");
        let answer = sysctl
            .args(["-n", "machdep.cpu.brand_string"])
            .output()
            .ok();
        answer.and_then(|answer| String::from_utf8(answer.stdout).ok())
    } else if cfg!(windows) {
        std::env::var("PROCESSOR_IDENTIFIER").ok()
    } else {
        std::fs::read_to_string("/proc/cpuinfo")
            .ok()
            .and_then(|info| {
                let line = info.lines().find(|line| line.starts_with("model name"))?;
                Some(line.split_once(':')?.1.to_owned())
            })
    };
    let model = model.as_deref().map_or("unknown model", str::trim);
    format!(
        "{} ({})",
        crate::terminal::escape(model),
        std::env::consts::ARCH
    )
}
