//! The provider through EVP, on the libcrypto that `CHASSE_LIBCRYPTO` names or else the system's.

mod differential;
mod faults;
