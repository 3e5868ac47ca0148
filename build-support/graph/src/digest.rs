//! Digests for names that are stored, which must not change with the version of Rust.

use std::hash::Hasher;

use fnv::FnvHasher;

/// The digest of a list of texts.
pub fn digest(parts: impl IntoIterator<Item: AsRef<[u8]>>) -> u64 {
    let mut hasher = FnvHasher::default();
    for part in parts {
        hasher.write(&(part.as_ref().len() as u64).to_le_bytes());
        hasher.write(part.as_ref());
    }
    hasher.finish()
}

#[test]
fn a_digest_is_fixed_and_tells_parts_apart() {
    // FNV-1a of no bytes, and of eight zeros.
    assert_eq!(digest([""; 0]), 0xcbf2_9ce4_8422_2325);
    assert_eq!(digest([""]), 0xa8c7_f832_281a_39c5);
    assert_ne!(digest(["ab", "c"]), digest(["a", "bc"]));
}
