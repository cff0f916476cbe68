//! What ESP and WireGuard share: the two halves of a session, and packets of the form
//! `header(16) ‖ text ‖ tag`, sealed and opened singly or in batches.
//!
//! A half keeps its key in one place, a `chasse::sequence`. Single calls go through that, since it
//! computes the next packets' keystream ahead. Batches fill their lanes from other packets instead,
//! and borrow its plain cipher. The sequence is in a `RefCell`, which is never borrowed while the
//! caller's code runs.

mod groups;
mod inbound;
mod outbound;
mod packet;

pub(crate) use inbound::{Format, Inbound, header_of, open, open_batch};
pub(crate) use outbound::{Outbound, Outgoing, seal_batch};
pub(crate) use packet::{Envelope, HEADER_LEN, Header, MAX_TEXT_LEN, field};
