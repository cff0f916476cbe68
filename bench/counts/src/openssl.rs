//! OpenSSL's two loops, called directly: starting EVP would take millions of traced instructions.
#![allow(unsafe_code, reason = "a foreign-function boundary")]

/// More than the 248 bytes of OpenSSL 3.0's `POLY1305`.
type Context = [u64; 64];

#[link(name = "crypto", kind = "static", modifiers = "-bundle")]
unsafe extern "C" {
    fn ChaCha20_ctr32(to: *mut u8, from: *const u8, len: usize, key: &[u32; 8], row: &[u32; 4]);
    fn Poly1305_Init(context: &mut Context, key: &[u8; 32]);
    fn Poly1305_Update(context: &mut Context, data: *const u8, len: usize);
    fn Poly1305_Final(context: &mut Context, tag: &mut [u8; 16]);
}

/// A seal's work without its framing, and so a little less than a seal.
pub fn cipher_and_mac(text: &mut [u8]) {
    let (context, mac_key) = (&mut [0; 64], &mut [0; 32]);
    // SAFETY: each pointer has its length, the cipher works in place, and `context` is large enough.
    unsafe {
        for (counter, bytes) in [(0, &mut mac_key[..]), (1, &mut *text)] {
            let (len, at) = (bytes.len(), bytes.as_mut_ptr());
            ChaCha20_ctr32(at, at, len, &[7; 8], &[counter, 9, 9, 9]);
        }
        Poly1305_Init(context, mac_key);
        Poly1305_Update(context, text.as_ptr(), text.len());
        Poly1305_Final(context, &mut [0; 16]);
    }
}
