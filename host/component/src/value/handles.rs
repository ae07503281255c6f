//! The resources of an instance that its callers hold.

use std::collections::{HashMap, HashSet};

use wasmtime::component::{ResourceAny, ResourceTableError};
use wit_parser::TypeId;

/// Each resource by its number, with its type.
pub struct Handles {
    held: HashMap<u64, (ResourceAny, TypeId)>,
    /// A fresh instance goes on from its predecessor's, so that an old handle finds nothing.
    pub last: u64,
    /// The resources of the host that the instance owns.
    pub objects: HashSet<u32>,
    limit: usize,
}

impl Handles {
    /// A table for at most `limit` handles.
    pub fn new(limit: usize) -> Self {
        Self { held: HashMap::new(), last: 0, objects: HashSet::new(), limit }
    }

    pub(super) fn add(
        &mut self,
        resource: ResourceAny,
        ty: TypeId,
    ) -> Result<u64, ResourceTableError> {
        if self.held.len() >= self.limit {
            return Err(ResourceTableError::Full);
        }
        self.last += 1;
        self.held.insert(self.last, (resource, ty));
        Ok(self.last)
    }

    /// The resource behind a handle, with its type.
    pub fn get(&self, number: u64) -> Option<(ResourceAny, TypeId)> {
        self.held.get(&number).copied()
    }

    /// Forgets a handle, and returns its resource.
    pub fn remove(&mut self, number: u64) -> Option<ResourceAny> {
        self.held.remove(&number).map(|(resource, _)| resource)
    }
}
