//! A way around a sequence's guard, for a caller that has its own.

/// The key inside a [`sequence`](crate::sequence)'s sender or receiver, so that a protocol's session
/// need not keep a second copy.
///
/// A sender refuses to repeat a number, but it doesn't know what is sealed in these ways. **The
/// caller must never use one number twice.**
pub trait SequenceKey {
    /// Always [`ChaCha20Poly1305`](crate::ChaCha20Poly1305).
    type Cipher;

    /// The plain cipher, and the nonce of the message with this number.
    fn cipher_and_nonce(&self, number: u64) -> (&Self::Cipher, [u8; 12]);

    /// A new value with the same key and nonces, which has seen no message.
    #[must_use]
    fn with_same_key(&self) -> Self;

    /// Changes the key and the IV where they stand, so that no copy is left on the stack. A sender
    /// still refuses the numbers that it refused before.
    fn replace_key(&mut self, key: &[u8; 32], iv: &[u8; 12]);
}
