//! The mount table that both the jail and the file tools go by.

use std::path::PathBuf;

use runyard_jail::Mount;

/// Which file each sandbox path means.
#[derive(Debug, Clone)]
pub struct View {
    /// Parents before children, starting with the scratch space at `/`. The deepest mount that holds
    /// a path decides. A folder above a mount is a folder, whatever the disk has there, and like the
    /// mount point it cannot be moved or removed.
    pub mounts: Vec<Mount>,
    /// The working folder of runs, where relative paths start.
    pub workdir: PathBuf,
    /// Paths that the file tools may not write or create, though no mount covers them.
    pub protected: Vec<PathBuf>,
    /// Paths that mean something else to each run, which the file tools refuse: `/proc` and `/dev`.
    pub reserved: Vec<PathBuf>,
    /// The mounts that the host can undo by replacing a file, in their order.
    pub guards: Vec<runyard_jail::Guard>,
    /// The host's paths for mounts. The first that fits a path decides.
    pub(super) aliases: Vec<Alias>,
}

/// A path of the scratch space that stands for a mount, as a link would.
#[derive(Debug, Clone)]
pub(super) struct Alias {
    pub host: PathBuf,
    pub path: PathBuf,
}
