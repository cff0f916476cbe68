//! An HTTPS server on loopback whose one page names the cipher suite in use.
//!
//! docs/rustls.md shows how to make a certificate and run it.

use std::error::Error;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;
use std::{env, thread};

use chasse_rustls::RecordSizingWriter;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

const MAX_REQUEST_LEN: u64 = 16 * 1024;
const TIMEOUT: Duration = Duration::from_secs(60);

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [certificate_file, key_file, port] = &arguments[..] else {
        eprintln!("usage: server CERTIFICATE.pem KEY.pem PORT    (port 0 picks a free one)");
        return ExitCode::from(2);
    };
    if let Err(error) = serve(certificate_file, key_file, port) {
        eprintln!("server: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn serve(certificate_file: &str, key_file: &str, port: &str) -> Result<(), Box<dyn Error>> {
    let port: u16 = port.parse().map_err(|_| format!("{port} is not a port"))?;
    let chain = CertificateDer::pem_file_iter(certificate_file)
        .and_then(Iterator::collect)
        .map_err(|error| format!("{certificate_file}: {error}"))?;
    let key =
        PrivateKeyDer::from_pem_file(key_file).map_err(|error| format!("{key_file}: {error}"))?;

    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but builds quickly"
    )]
    let provider = chasse_rustls::accelerate(rustls::crypto::ring::default_provider());
    let config = ServerConfig::builder_with_provider(Arc::new(provider))
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(chain, key)?;
    let config = Arc::new(config);

    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
        .map_err(|error| format!("cannot listen on port {port}: {error}"))?;
    println!("listening on {}", listener.local_addr()?);
    loop {
        let (socket, peer) = listener.accept()?;
        let connection = ServerConnection::new(Arc::clone(&config))?;
        thread::spawn(move || {
            if let Err(error) = respond(connection, socket) {
                eprintln!("{peer}: {error}");
            }
        });
    }
}

fn respond(connection: ServerConnection, socket: TcpStream) -> io::Result<()> {
    socket.set_read_timeout(Some(TIMEOUT))?;
    socket.set_write_timeout(Some(TIMEOUT))?;
    // Nagle's algorithm would hold back the short records that are meant to arrive early.
    socket.set_nodelay(true)?;
    let mut stream = RecordSizingWriter::new(StreamOwned::new(connection, socket));

    for header in BufReader::new((&mut stream).take(MAX_REQUEST_LEN)).lines() {
        if header?.is_empty() {
            break;
        }
    }

    let suite = stream.get_ref().conn.negotiated_cipher_suite();
    let suite = suite.ok_or(io::ErrorKind::UnexpectedEof)?;
    let library = if chasse_rustls::is_accelerated(suite) {
        "chasse"
    } else {
        "ring"
    };
    let page = format!("{suite:?} from {library}\n");
    let response = format!(
        "HTTP/1.0 200 OK\r\nContent-Type: text/plain\r\nContent-Length: {}\r\n\r\n{page}",
        page.len()
    );
    stream.write_all(response.as_bytes())?;
    stream.get_mut().conn.send_close_notify();
    stream.flush()
}
