//! quinn against aioquic, which offers only ChaCha20-Poly1305.

use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4};
use std::process::Command;
use std::sync::Arc;

use quinn::crypto::rustls::{QuicClientConfig, QuicServerConfig};
use quinn::{ConnectionError, Endpoint, TransportConfig};

use crate::link::digits;
use crate::path_from_env;
use crate::peer::{PATIENCE, Peer};
use crate::setup::{ECDSA, provider};

pub const ANY_LOOPBACK_PORT: SocketAddr = SocketAddr::V4(SocketAddrV4::new(Ipv4Addr::LOCALHOST, 0));
const STREAMS: usize = 3;
const MAX_STREAM_LEN: usize = 1 << 20;

fn aioquic(role: &str) -> Command {
    let mut command = Command::new(path_from_env("AIOQUIC_PYTHON"));
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/peers/aioquic_echo.py");
    command.args([script, role]).arg(&ECDSA.certificate);
    command
}

fn patient_transport() -> Arc<TransportConfig> {
    let mut transport = TransportConfig::default();
    transport.max_idle_timeout(Some(PATIENCE.try_into().unwrap()));
    Arc::new(transport)
}

pub fn block_on<T>(test: impl Future<Output = T>) -> T {
    let mut builder = tokio::runtime::Builder::new_current_thread();
    let runtime = builder.enable_all().build().unwrap();
    let outcome = runtime.block_on(async { tokio::time::timeout(PATIENCE, test).await });
    outcome.expect("the test timed out")
}

fn assert_used_chacha(mut peer: Peer, key_update: &str) {
    peer.assert_prints("closed with code 0\n");
    peer.assert_prints("suite TLS_CHACHA20_POLY1305_SHA256\n");
    peer.assert_prints(&format!("key from {key_update}\n"));
}

#[test]
fn quinn_as_client() {
    let mut peer = Peer::start(aioquic("server").arg(&ECDSA.key));
    let address = peer.address();
    let mut tls = ECDSA.client_config(provider());
    tls.alpn_protocols = vec![b"echo".to_vec()];
    let mut config = quinn::ClientConfig::new(Arc::new(QuicClientConfig::try_from(tls).unwrap()));
    config.transport_config(patient_transport());

    block_on(async {
        let endpoint = Endpoint::client(ANY_LOOPBACK_PORT).unwrap();
        let connecting = endpoint.connect_with(config, address, "localhost");
        let connection = connecting.unwrap().await.unwrap();
        for index in 0..STREAMS {
            if index > 0 {
                connection.force_key_update();
            }
            let text = digits(100_000 + index).into_bytes();
            let (mut send, mut receive) = connection.open_bi().await.unwrap();
            send.write_all(&text).await.unwrap();
            send.finish().unwrap();
            assert!(receive.read_to_end(MAX_STREAM_LEN).await.unwrap() == text);
        }
        connection.close(0_u8.into(), b"");
        endpoint.wait_idle().await;
    });
    assert_used_chacha(peer, "remote_update");
}

#[test]
fn quinn_as_server() {
    let mut tls = ECDSA.server_config(provider());
    tls.alpn_protocols = vec![b"echo".to_vec()];
    let crypto = Arc::new(QuicServerConfig::try_from(tls).unwrap());
    let mut config = quinn::ServerConfig::with_crypto(crypto);
    config.transport_config(patient_transport());

    let mut peer = block_on(async {
        let endpoint = Endpoint::server(config, ANY_LOOPBACK_PORT).unwrap();
        let port = endpoint.local_addr().unwrap().port();
        let peer = Peer::start(aioquic("client").args([port.to_string(), STREAMS.to_string()]));
        let connection = endpoint.accept().await.unwrap().await.unwrap();
        for _ in 0..STREAMS {
            let (mut send, mut receive) = connection.accept_bi().await.unwrap();
            let text = receive.read_to_end(MAX_STREAM_LEN).await.unwrap();
            send.write_all(&text).await.unwrap();
            send.finish().unwrap();
        }
        let end = connection.closed().await;
        assert!(
            matches!(end, ConnectionError::ApplicationClosed(_)),
            "{end}"
        );
        peer
    });
    peer.assert_prints("every stream came back\n");
    assert_used_chacha(peer, "local_update");
}
