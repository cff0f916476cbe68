//! Permissions, links, devices and redirections.

use std::os::unix::fs::FileTypeExt;

use super::mode;
use crate::support::{CHUNK, Sandbox, exit, sample};

#[test]
fn plaintext_and_keys_are_private_and_ciphertext_follows_the_umask() {
    let sandbox = Sandbox::new();
    let script = "umask 002; set -e
        chasse keygen -o new; chasse encrypt -i new key -o file; chasse decrypt -i new file -o text
        touch strict loose; chmod 640 strict; chmod 666 loose
        chasse encrypt -i new key -fo strict; chasse decrypt -i new file -fo loose";
    sandbox.shell(script).prints(b"");
    let modes = ["new", "file", "text", "strict", "loose"].map(|name| mode(sandbox.path(name)));
    assert_eq!(modes, ["600", "664", "600", "640", "600"]);
    let exposed = sandbox.shell("umask 022; chasse keygen >exposed");
    exposed.says("other users can read").prints(b"");
}

#[test]
fn a_replacement_keeps_the_owner_and_the_group() {
    if !rustix::process::geteuid().is_root() {
        return eprintln!("not run: only root can give a file away");
    }
    let sandbox = Sandbox::new();
    sandbox.write("file", sandbox.seal(b"text"));
    let script = "touch a b; chown 12:34 a b; chmod 640 a b
        chasse decrypt -i key file -fo a; chasse -d -i key -o b file; stat -c '%u:%g %a %s' a b";
    sandbox.shell(script).prints(b"12:34 600 4\n12:34 640 4\n");
}

#[test]
fn the_input_is_spared_through_links_and_redirections() {
    let sandbox = Sandbox::new();
    sandbox.write("text", "precious");
    sandbox.shell("ln -s text link").prints(b"");
    for arguments in [
        "text -fo link",
        "link -fo text",
        "-fo text <text",
        "text >>text",
        "text -o /dev/stdout >>text",
    ] {
        let outcome = sandbox.shell(&format!("chasse encrypt -i key {arguments}"));
        outcome.fails(exit::FILE, "is the same file as the input");
    }
    assert_eq!(sandbox.read("text"), b"precious");
}

#[test]
fn a_link_survives_its_target_s_replacement() {
    let sandbox = Sandbox::new();
    sandbox.write("file", sandbox.seal(b"text"));
    sandbox
        .shell("mkdir folder && ln -s ../target folder/link")
        .prints(b"");
    let decrypt = "decrypt -i key file -o folder/link";
    sandbox.run(decrypt).fails(exit::FILE, "already exists");
    sandbox.run(&format!("{decrypt} --force")).prints(b"");
    assert!(sandbox.path("folder/link").is_symlink());
    assert_eq!(sandbox.read("target"), b"text");
}

#[test]
fn devices_fifos_and_descriptors_are_written_where_they_are() {
    let sandbox = Sandbox::new();
    let text = sample(20 * CHUNK);
    sandbox.write("file", sandbox.seal(&text));
    sandbox.run("decrypt -i key file -o /dev/null").prints(b"");
    sandbox
        .run("decrypt -i key file -o /dev/stdout")
        .prints(&text);
    sandbox
        .shell("mkfifo fifo; cat fifo & chasse decrypt -i key file -o fifo")
        .prints(&text);
    sandbox
        .shell("cat file >fifo & chasse decrypt -i key fifo")
        .prints(&text);
    assert!(
        sandbox
            .path("fifo")
            .metadata()
            .unwrap()
            .file_type()
            .is_fifo()
    );

    sandbox.write("log", "earlier");
    sandbox
        .shell("chasse decrypt -i key file -o /dev/fd/3 3>>log")
        .prints(b"");
    assert!(sandbox.read("log") == [b"earlier", &text[..]].concat());
}

#[test]
fn standard_input_is_read_from_where_the_shell_left_it() {
    let sandbox = Sandbox::new();
    let text = sample(2 * CHUNK);
    sandbox.write(
        "bundle",
        [b"a first line\n", &sandbox.seal(&text)[..]].concat(),
    );
    let script = "{ read -r line; chasse decrypt -i key --range 70000..; } <bundle";
    sandbox.shell(script).prints(&text[70000..]);
}

#[cfg(target_os = "linux")]
#[test]
fn names_need_not_be_utf_8_nor_short() {
    let script = r#"set -e; odd=$(printf 'caf\351 \n.txt'); long=$(printf '%0255d' 0)
        echo text >"$odd"; echo old >"$long"
        chasse encrypt -i key "$odd" -fo "$long"; chasse decrypt -i key "$long""#;
    Sandbox::new().shell(script).prints(b"text\n");
}
