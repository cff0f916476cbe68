//! SSH's data types (RFC 4251, section 5).

pub fn string(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let bytes = bytes.as_ref();
    [&uint32(bytes.len()), bytes].concat()
}

pub fn uint32(number: usize) -> Vec<u8> {
    u32::try_from(number).unwrap().to_be_bytes().to_vec()
}

/// A non-negative big-endian number, without leading zeros unless its top bit is set.
pub fn mpint(bytes: &[u8]) -> Vec<u8> {
    let digits = &bytes[bytes.iter().take_while(|&&byte| byte == 0).count()..];
    let sign = vec![0; usize::from(digits[0] >> 7)];
    string([&sign, digits].concat())
}

/// The string that `fields` start with.
pub fn first_string(fields: &[u8]) -> &[u8] {
    let (len, rest) = fields.split_first_chunk().unwrap();
    &rest[..u32::from_be_bytes(*len) as usize]
}
