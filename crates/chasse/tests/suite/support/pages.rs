//! Memory that faults when a call strays from its buffers. Sanitizers can't see inside `asm!`;
//! the processor can.
#![allow(unsafe_code, reason = "pages come from the operating system")]

use region::{Allocation, Protection};

#[derive(Clone, Copy, Debug)]
pub enum Edge {
    Start,
    End,
}

/// A usable page between two that can't be touched.
pub struct Fenced(Allocation);

impl Fenced {
    pub fn new() -> Self {
        let page = region::page::size();
        let mut pages = region::alloc(3 * page, Protection::NONE).unwrap();
        let middle = pages.as_mut_ptr::<u8>().wrapping_add(page);
        // SAFETY: the page lies in our new mapping, to which nothing else refers.
        unsafe { region::protect(middle, page, Protection::READ_WRITE) }.unwrap();
        Self(pages)
    }

    /// A copy of `bytes` that touches the guard page at `edge`.
    pub fn place(&mut self, edge: Edge, bytes: &[u8]) -> &mut [u8] {
        let page = region::page::size();
        let middle = self.0.as_mut_ptr::<u8>().wrapping_add(page);
        // SAFETY: `new` made this page writable, the system zeroed it, and `self` stays borrowed.
        let usable = unsafe { std::slice::from_raw_parts_mut(middle, page) };
        let placed = match edge {
            Edge::Start => &mut usable[..bytes.len()],
            Edge::End => &mut usable[page - bytes.len()..],
        };
        placed.copy_from_slice(bytes);
        placed
    }

    pub fn place_array<const LEN: usize>(&mut self, edge: Edge, bytes: &[u8; LEN]) -> &[u8; LEN] {
        self.place(edge, bytes).first_chunk().unwrap()
    }
}

/// Zeros that take address space but no memory, and fault when written.
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
pub struct Unwritable(Allocation, usize);

#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
impl Unwritable {
    pub fn new(len: usize) -> Self {
        Self(region::alloc(len, Protection::READ).unwrap(), len)
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the mapping is ours, zeroed and at least this long. A write ends the process
        // with a fault, which is the failure that the caller is looking for.
        unsafe { std::slice::from_raw_parts_mut(self.0.as_mut_ptr(), self.1) }
    }
}

#[test]
fn the_byte_beyond_a_placed_buffer_is_inaccessible() {
    let protection = |address: *const u8| region::query(address).unwrap().protection();
    let mut page = Fenced::new();
    let first = page.place(Edge::Start, &[1, 2, 3]).as_ptr();
    assert_eq!(protection(first), Protection::READ_WRITE);
    assert_eq!(protection(first.wrapping_sub(1)), Protection::NONE);
    let end = page.place(Edge::End, &[1, 2, 3]).as_ptr_range().end;
    assert_eq!(protection(end.wrapping_sub(1)), Protection::READ_WRITE);
    assert_eq!(protection(end), Protection::NONE);
}
