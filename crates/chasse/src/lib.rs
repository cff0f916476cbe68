//! ChaCha20-Poly1305.
#![no_std]
