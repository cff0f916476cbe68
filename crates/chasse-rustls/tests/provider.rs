//! What `accelerate` changes in a provider, and what it leaves.

#![expect(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but builds quickly"
)]

use std::ptr;

use chasse_rustls::{accelerate, is_accelerated};
use rustls::crypto::cipher::{
    AeadKey, Iv, MessageDecrypter, MessageEncrypter, Tls13AeadAlgorithm, UnsupportedOperationError,
};
use rustls::crypto::{CipherSuiteCommon, CryptoProvider, ring};
use rustls::{CipherSuite, ConnectionTrafficSecrets, SupportedCipherSuite, Tls13CipherSuite};

fn provider_of(cipher_suites: Vec<SupportedCipherSuite>) -> CryptoProvider {
    CryptoProvider {
        cipher_suites,
        ..ring::default_provider()
    }
}

fn is_chacha(suite: &SupportedCipherSuite) -> bool {
    format!("{suite:?}").contains("CHACHA20")
}

fn ids(provider: &CryptoProvider) -> Vec<CipherSuite> {
    let suites = provider.cipher_suites.iter();
    suites.map(SupportedCipherSuite::suite).collect()
}

#[test]
fn every_chacha_suite_and_no_other_is_swapped() {
    let suites = accelerate(ring::default_provider()).cipher_suites;
    assert_eq!(suites.len(), ring::DEFAULT_CIPHER_SUITES.len());
    for suite in suites {
        assert_eq!(is_accelerated(suite), is_chacha(&suite), "{suite:?}");
    }
}

#[test]
fn a_provider_without_chacha_gains_none() {
    let mut provider = ring::default_provider();
    provider.cipher_suites.retain(|suite| !is_chacha(suite));
    assert_eq!(ids(&accelerate(provider.clone())), ids(&provider));
}

/// interop/rustls/guide.sh checks both orders, on emulated CPUs.
#[test]
#[cfg(target_arch = "x86_64")]
fn chacha_leads_only_without_aes_instructions() {
    let mut expected = ring::default_provider();
    if !(is_x86_feature_detected!("aes") && is_x86_feature_detected!("pclmulqdq")) {
        let (chacha, rest): (Vec<_>, _) = expected.cipher_suites.into_iter().partition(is_chacha);
        expected.cipher_suites = [chacha, rest].concat();
    }
    assert_eq!(ids(&accelerate(ring::default_provider())), ids(&expected));
}

#[test]
fn repeated_calls_reuse_one_suite() {
    let base = provider_of(vec![ring::cipher_suite::TLS13_CHACHA20_POLY1305_SHA256]);
    let address = |provider: CryptoProvider| provider.cipher_suites[0].tls13().map(ptr::from_ref);
    let first = accelerate(base.clone());
    assert_eq!(address(accelerate(base)), address(first.clone()));
    assert_eq!(address(accelerate(first.clone())), address(first));
}

struct UnusableCipher;

impl Tls13AeadAlgorithm for UnusableCipher {
    fn encrypter(&self, _: AeadKey, _: Iv) -> Box<dyn MessageEncrypter> {
        panic!("the provider's own cipher was used")
    }

    fn decrypter(&self, _: AeadKey, _: Iv) -> Box<dyn MessageDecrypter> {
        panic!("the provider's own cipher was used")
    }

    fn key_len(&self) -> usize {
        0
    }

    fn extract_keys(
        &self,
        _: AeadKey,
        _: Iv,
    ) -> Result<ConnectionTrafficSecrets, UnsupportedOperationError> {
        Err(UnsupportedOperationError)
    }
}

#[test]
fn a_custom_suite_loses_its_cipher_and_keeps_its_policy() {
    let stock = ring::cipher_suite::TLS13_CHACHA20_POLY1305_SHA256;
    let base = stock.tls13().unwrap();
    let custom: &Tls13CipherSuite = Box::leak(Box::new(Tls13CipherSuite {
        common: CipherSuiteCommon {
            confidentiality_limit: 1000,
            ..base.common
        },
        hkdf_provider: base.hkdf_provider,
        aead_alg: &UnusableCipher,
        quic: None,
    }));
    let suites = accelerate(provider_of(vec![stock, custom.into()])).cipher_suites;
    let [from_stock, from_custom] = [0, 1].map(|i| suites[i].tls13().unwrap());

    let encrypter = from_custom
        .aead_alg
        .encrypter([1; 32].into(), Iv::default());
    assert_eq!(encrypter.encrypted_payload_len(0), 17);
    assert_eq!(from_custom.common.confidentiality_limit, 1000);
    assert!(from_custom.quic.is_none());
    assert!(!ptr::addr_eq(from_stock.quic.unwrap(), base.quic.unwrap()));
}

#[test]
#[cfg(feature = "draft-suites")]
fn draft_suites_come_last_once_and_only_on_request() {
    use chasse_rustls::draft;

    let standard = accelerate(ring::default_provider());
    let with_draft = draft::add_suites(standard.clone());
    let expected = [ids(&standard), vec![0xcc14.into(), 0xcc13.into()]].concat();
    assert_eq!(ids(&with_draft), expected);
    assert_eq!(ids(&draft::add_suites(accelerate(with_draft))), expected);

    let rsa = ring::cipher_suite::TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256;
    let rsa_only = draft::add_suites(provider_of(vec![rsa]));
    assert_eq!(ids(&rsa_only), [rsa.suite(), draft::ECDHE_RSA]);
}
