//! Configurations as the two earlier forms of `install` left them. They are stored data: they keep
//! working, and `uninstall` removes their lines. These tests need the `openssl` program.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

const FORMS: [&str; 2] = [
    include_str!("first-form.cnf"),
    include_str!("second-form.cnf"),
];
const COMMAND: &str = env!("CARGO_BIN_EXE_chasse-openssl");

/// A folder with `openssl.cnf`, and today's module where the old lines say.
struct Host(TempDir);

impl Host {
    fn new(text: &str) -> Self {
        let host = Self(TempDir::new().unwrap());
        let folder = host.0.path();
        fs::set_permissions(folder, Permissions::from_mode(0o755)).unwrap();
        let module = std::env::current_exe().unwrap();
        let module = module.with_file_name("libchasse_openssl.so");
        fs::copy(module, host.path("chasse.so")).unwrap();
        let text = text.replace("/usr/lib/ossl-modules", folder.to_str().unwrap());
        fs::write(host.path("openssl.cnf"), text).unwrap();
        host.set_mode(0o644);
        host
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn set_mode(&self, mode: u32) {
        fs::set_permissions(self.path("openssl.cnf"), Permissions::from_mode(mode)).unwrap();
    }

    fn output(&self, command: &[&str]) -> String {
        let output = Command::new(command[0])
            .args(&command[1..])
            .env("OPENSSL_CONF", self.path("openssl.cnf"))
            .env("OPENSSL_MODULES", self.path("no modules"))
            .output()
            .unwrap_or_else(|error| panic!("cannot run {}: {error}", command[0]));
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// The one TLS 1.3 suite that the fixtures' policy allows.
    fn assert_policy_holds(&self, wrapper: &[&str]) {
        let suites = self.output(&[wrapper, &["openssl", "ciphers", "-s", "-tls1_3"]].concat());
        assert_eq!(suites, "TLS_CHACHA20_POLY1305_SHA256\n");
    }
}

/// Deletes the private configurations that `run` derived from this folder's.
impl Drop for Host {
    fn drop(&mut self) {
        let ours = format!("{}/", self.0.path().display());
        for place in ["/run", "/tmp"] {
            let folder = format!("{place}/chasse-openssl-{}", nix::unistd::geteuid());
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                if fs::read_to_string(entry.path()).is_ok_and(|text| text.contains(&ours)) {
                    fs::remove_file(entry.path()).unwrap();
                }
            }
        }
    }
}

#[test]
fn programs_keep_the_provider_and_the_policy_with_and_without_run() {
    let key = format!("hexkey:{}", "5a".repeat(32));
    let mac = ["openssl", "mac", "-macopt", &key, "POLY1305"];
    for form in FORMS {
        for wrapper in [&[][..], &[COMMAND, "run", "--"]] {
            for mode in [0o644, 0o600] {
                let setting = "[chasse_provider]\nusage_log = /usr/lib/ossl-modules/log\n";
                let host = Host::new(&[form, setting].concat());
                host.set_mode(mode);
                fs::write(host.path("log"), "").unwrap();
                host.assert_policy_holds(wrapper);
                let command = [wrapper, &mac[..4], &["-in", COMMAND], &mac[4..]].concat();
                host.output(&command);
                let log = fs::read_to_string(host.path("log")).unwrap();
                assert_eq!(log.matches("POLY1305").count(), 1, "{log}");
            }
        }
    }
}

#[test]
fn run_restores_a_setting_that_the_old_lines_override() {
    let overriding = "default::openssl_conf = chasse_init  # added by chasse-openssl\n";
    let host = Host::new(&[FORMS[1], overriding].concat());
    host.assert_policy_holds(&[COMMAND, "run", "--"]);
    let report = host.output(&[COMMAND, "check", "--no-speed"]);
    assert!(report.contains("uninstall removes them"), "{report}");
}

#[test]
fn uninstall_leaves_exactly_the_operators_file() {
    let theirs = "\
        openssl_conf = init\nconfig_diagnostics = 1\n\
        [init]\nalg_section = algorithms\nssl_conf = ssl\n\
        [algorithms]\ndefault_properties = ?fips=yes\n\
        [ssl]\nsystem_default = policy\n\
        [policy]\nMinProtocol = TLSv1.3\nCiphersuites = TLS_CHACHA20_POLY1305_SHA256\n";
    let edits: [fn(&str) -> String; 3] = [
        |text| text.into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")),
        |text| format!("{text}[a later edit that OpenSSL rejects\n"),
    ];
    for form in FORMS {
        for edit in edits {
            let host = Host::new(&edit(form));
            let (link, real) = (host.path("openssl.cnf"), host.path("real.cnf"));
            host.set_mode(0o640);
            fs::rename(&link, &real).unwrap();
            symlink(&real, &link).unwrap();

            host.output(&[COMMAND, "uninstall"]);
            assert_eq!(fs::read_to_string(&real).unwrap(), edit(theirs));
            assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
            assert!(link.is_symlink());
            assert_eq!(host.0.path().read_dir().unwrap().count(), 2);
            assert!(
                host.output(&[COMMAND, "uninstall"])
                    .contains("nothing changed")
            );
        }
    }
}
