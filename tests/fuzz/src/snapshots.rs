//! The records and folder listings of snapshots.

use std::path::{Component, Path};

use runyard_snapshots::{
    record::{self, Record},
    tree,
};

/// Reads the input as a listing and as a record.
pub fn check(input: &[u8]) {
    if let Some(listing) = tree::decode(input) {
        for name in listing.keys() {
            let steps: Vec<_> = Path::new(name).components().collect();
            assert_eq!(steps, [Component::Normal(name)], "a restore stays in its folder");
        }
        assert_eq!(tree::decode(&tree::encode(&listing)), Some(listing));
    }

    match record::parse::<Record>(input, "the record", record::VERSION) {
        Ok(record) => {
            let written = serde_json::to_value(&record).unwrap();
            assert!(written["version"].as_u64().unwrap() <= record::VERSION.into());
            let again: Record =
                record::parse(written.to_string().as_bytes(), "", record::VERSION).unwrap();
            assert_eq!(format!("{again:?}"), format!("{record:?}"));
        }
        Err(error) => assert!(error.message().starts_with("the record "), "{error}"),
    }
}
