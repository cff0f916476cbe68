//! TLS 1.3 records, sealed and opened in place with the calls that libssl makes for each.

use std::ffi::CStr;

use chasse::TAG_LEN;
use chasse_libcrypto::{Cipher, CipherContext, Data, Direction, Libcrypto, Refused};

/// Property queries.
pub const PREFERRED: &CStr = c"";
pub const BUILT_IN: &CStr = c"provider=default";

/// A short message, one TCP segment and a full record.
pub const RECORD_LENS: [usize; 3] = [64, 1420, 16_384];

const KEY: [u8; 32] = [0x42; 32];
const IV: [u8; 16] = [0x24; 16];

/// Under one IV, sealing or opening twice restores the text. So two records, each the other's
/// plaintext, can be processed in place for ever, with valid tags and no copying.
pub struct Records {
    sealer: CipherContext,
    opener: CipherContext,
    header: [u8; 5],
    text: Vec<u8>,
    /// Of the other record, then of `text`.
    tags: [[u8; TAG_LEN]; 2],
}

impl Records {
    pub fn new(
        library: Libcrypto,
        cipher: Cipher,
        query: &CStr,
        len: usize,
    ) -> Result<Self, Refused> {
        let context = |direction| {
            let mut context = CipherContext::new(library, cipher, query)?;
            context.init(direction, Some(&KEY), None).map(|()| context)
        };
        let [high, low] = ((len + TAG_LEN) as u16).to_be_bytes();
        let mut records = Self {
            sealer: context(Direction::Encrypt)?,
            opener: context(Direction::Decrypt)?,
            header: [0x17, 3, 3, high, low],
            text: (0..len).map(|index| index as u8).collect(),
            tags: Default::default(),
        };
        records.seal_two().map(|()| records)
    }

    /// The tags cover the ciphertext.
    pub fn sealed_alike(&self, other: &Self) -> bool {
        self.tags == other.tags && self.text == other.text
    }

    pub fn seal_two(&mut self) -> Result<(), Refused> {
        for tag in &mut self.tags {
            self.sealer.init(Direction::Encrypt, None, Some(&IV))?;
            process(&mut self.sealer, &self.header, &mut self.text)?;
            self.sealer.get_tag(tag)?;
        }
        Ok(())
    }

    pub fn open_two(&mut self) -> Result<(), Refused> {
        for tag in self.tags.iter().rev() {
            self.opener.init(Direction::Decrypt, None, Some(&IV))?;
            self.opener.set_tag(tag)?;
            process(&mut self.opener, &self.header, &mut self.text)?;
        }
        Ok(())
    }
}

fn process(context: &mut CipherContext, header: &[u8], text: &mut [u8]) -> Result<(), Refused> {
    context.update(Data::Associated(header))?;
    context.update(Data::InPlace(text))?;
    context.finish().map(drop)
}
