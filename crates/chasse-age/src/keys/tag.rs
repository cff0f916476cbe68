//! Tagged recipients, for keys in hardware. Only a plugin opens their stanzas.
//!
//! The `age` crate writes a later version of these stanzas, which age 1.3's plugins pass over.

use age_core::primitives::hpke_seal;
use age_core::secrecy::ExposeSecret;
use hmac::Mac;
use hpke::kem::{DhP256HkdfSha256, MlKem768P256};
use hpke::{Deserializable, Kem, Serializable};
use p256::elliptic_curve::sec1::ToSec1Point;
use rand::rand_core::UnwrapErr;
use rand::rngs::SysRng;
use sha2::{Digest, Sha256};

use crate::format::header::hmac;
use crate::format::stanza::{self, FileKey, Stanza};

const COMPRESSED_POINT_LEN: usize = 33;
const ML_KEM_KEY_LEN: usize = 1184;

pub struct Tagged<K: Kem> {
    stanza_type: &'static str,
    key: K::PublicKey,
    /// The P-256 point, as the recipient encodes it.
    point: Vec<u8>,
}

pub type Classic = Tagged<DhP256HkdfSha256>;
pub type Hybrid = Tagged<MlKem768P256>;

pub fn classic(bytes: &[u8]) -> Option<Classic> {
    let point = p256::PublicKey::from_sec1_bytes(bytes).ok();
    let point = point.filter(|_| bytes.len() == COMPRESSED_POINT_LEN)?;
    Some(Tagged {
        stanza_type: "p256tag",
        key: Deserializable::from_bytes(point.to_sec1_point(false).as_bytes()).ok()?,
        point: bytes.into(),
    })
}

pub fn hybrid(bytes: &[u8]) -> Option<Hybrid> {
    Some(Tagged {
        stanza_type: "mlkem768p256tag",
        key: Deserializable::from_bytes(bytes).ok()?,
        point: bytes.get(ML_KEM_KEY_LEN..)?.into(),
    })
}

impl<K: Kem> Tagged<K> {
    pub fn wrap(&self, file_key: &FileKey) -> Stanza {
        let label = format!("age-encryption.org/{}", self.stanza_type).into_bytes();
        let (share, body) = hpke_seal::<K, _>(
            &self.key,
            &label,
            file_key.expose_secret(),
            &mut UnwrapErr(SysRng),
        );
        let share = share.to_bytes();
        // HKDF-Extract. It lets a device know its own stanza without asking for a touch.
        let tag = hmac(&label)
            .chain_update(&share)
            .chain_update(&Sha256::digest(&self.point)[..4]);
        Stanza {
            tag: self.stanza_type.into(),
            args: vec![
                stanza::encode(&tag.finalize().into_bytes()[..4]),
                stanza::encode(&share),
            ],
            body,
        }
    }
}
