//! Shared by the tests that compare a module with the crate that it replaces.

/// Compiles one program twice: in `upstream` against the replaced crates, and
/// in `ours` against this one. One `use` line is the only difference.
macro_rules! on_both_sides {
    (use {$($krate:ident),*}; $($item:item)*) => {
        mod upstream {
            $($item)*
        }
        mod ours {
            $(use chasse_compat::$krate;)*
            $($item)*
        }
    };
}
pub(crate) use on_both_sides;

/// Bytes with no short period.
pub fn pattern(len: usize) -> Vec<u8> {
    (0..len).map(|index| (index % 251) as u8).collect()
}
