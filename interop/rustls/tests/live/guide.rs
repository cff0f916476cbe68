//! The recipes in docs/rustls.md, against stock clients.
#![deny(warnings)]

use quinn::crypto::rustls::QuicClientConfig;
use rustls::client::{ClientSessionMemoryCache, Resumption};
use tokio::io::AsyncReadExt;

use crate::aioquic::{ANY_LOOPBACK_PORT, block_on};
use crate::setup::{ECDSA, stock_provider};

include!(concat!(env!("OUT_DIR"), "/guide.rs"));

fn follow<T>(
    recipe: fn(CryptoProvider, Vec<CertificateDer<'static>>, PrivateKeyDer<'static>) -> T,
) -> T {
    recipe(
        stock_provider(),
        vec![ECDSA.certificate_der()],
        ECDSA.key_der(),
    )
}

#[test]
fn a_default_client_gets_chasse_once_it_is_preferred() {
    for (config, expected) in [
        (follow(server_config), "on chasse: false"),
        (follow(chacha_server_config), "on chasse: true"),
    ] {
        let acceptor = tokio_rustls::TlsAcceptor::from(Arc::new(config.unwrap()));
        let client = Arc::new(ECDSA.client_config(stock_provider()));
        let mut greeting = String::new();
        block_on(async {
            let listener = tokio::net::TcpListener::bind(ANY_LOOPBACK_PORT).await?;
            let socket = TcpStream::connect(listener.local_addr()?).await?;
            tokio::spawn(async move { greet(&acceptor, listener.accept().await?.0).await });
            let connector = tokio_rustls::TlsConnector::from(client);
            let name = "localhost".try_into().unwrap();
            let mut stream = connector.connect(name, socket).await?;
            stream.read_to_string(&mut greeting).await
        })
        .unwrap();
        assert_eq!(greeting, expected);
    }
}

#[test]
fn the_quinn_server_gives_a_default_client_chasse() {
    let store = Arc::new(ClientSessionMemoryCache::new(256));
    let mut client = ECDSA.client_config(stock_provider());
    client.resumption = Resumption::store(store.clone());
    let client = quinn::ClientConfig::new(Arc::new(QuicClientConfig::try_from(client).unwrap()));
    let suite = block_on(async {
        let config = follow(quic_server_config).unwrap();
        let endpoint = quinn::Endpoint::server(config, ANY_LOOPBACK_PORT).unwrap();
        let address = endpoint.local_addr().unwrap();
        let _outgoing = endpoint.connect_with(client, address, "localhost").unwrap();
        let _incoming = endpoint.accept().await.unwrap().await.unwrap();
        loop {
            match last_suite(&*store, "localhost") {
                Some(suite) => break suite,
                None => tokio::task::yield_now().await,
            }
        }
    });
    assert_eq!(suite, rustls::CipherSuite::TLS13_CHACHA20_POLY1305_SHA256);
}
