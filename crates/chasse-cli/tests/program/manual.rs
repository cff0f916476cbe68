//! What the program says of itself.

use chasse::Backend;

use crate::support::Sandbox;

#[test]
fn every_flag_is_in_the_man_page_and_the_completions() {
    let sandbox = Sandbox::new();
    let man_page = sandbox.run("man").text().replace(r"\-", "-");
    let completions = sandbox.run("completions bash").text();
    assert!(man_page.contains("EXIT CODES"));
    for command in ["encrypt", "decrypt", "verify", "keygen"] {
        let help = sandbox.run(&format!("{command} --help")).text();
        let (options, examples) = help.split_once("Examples:").unwrap();
        assert!(examples.contains(&format!("chasse {command}")));
        let flags: Vec<_> = options
            .split_whitespace()
            .filter(|word| word.starts_with("--"))
            .collect();
        assert!(flags.len() > 4, "{help}");
        for flag in flags {
            for page in [&man_page, &completions] {
                assert!(page.contains(flag), "{flag} is not in {page:.40}");
            }
        }
    }
}

#[test]
fn speed_has_figures_for_every_back_end() {
    let report = Sandbox::new().run("speed").text();
    assert!(report.starts_with("CPU: "));
    assert!(report.contains(&format!("Back end: {}\n", Backend::detect())));
    for backend in Backend::available() {
        let rows = report
            .lines()
            .map(|line| line.split_whitespace().collect::<Vec<_>>());
        let rows: Vec<_> = rows
            .filter(|row| row.first() == Some(&backend.name()))
            .collect();
        assert_eq!(
            rows.iter().map(|row| row[1]).collect::<Vec<_>>(),
            ["seal", "open"]
        );
        for row in rows {
            let figures = row
                .iter()
                .filter(|cell| cell.parse().is_ok_and(f64::is_finite));
            assert_eq!(figures.count(), 6, "{row:?}");
        }
    }
}
