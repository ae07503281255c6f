//! Which operations change nothing.

use super::Call;

impl Call {
    /// Whether the call only looks or asks: it runs no code and changes no file, so making it twice
    /// does no harm. Asking the model is such a call, though it has a price.
    pub fn is_read_only(&self) -> bool {
        // A new operation counts as a change until it is listed.
        matches!(
            self,
            Self::FilesWorkdir { .. }
                | Self::FilesStat { .. }
                | Self::FilesReadText { .. }
                | Self::FilesReadBytes { .. }
                | Self::FilesReadRange { .. }
                | Self::FilesReadPage { .. }
                | Self::FilesList { .. }
                | Self::FilesListEntries { .. }
                | Self::FilesFind { .. }
                | Self::FilesGlob { .. }
                | Self::FilesGrep { .. }
                | Self::FilesDownload { .. }
                | Self::PackagesList { .. }
                | Self::ProcessReadText { .. }
                | Self::ProcessReadBytes { .. }
                | Self::ProcessWait { .. }
                | Self::SnapshotsList { .. }
                | Self::SnapshotsDiff { .. }
                | Self::ModelChat { .. }
                | Self::ModelRespond { .. }
                | Self::ModelStart { .. }
                | Self::ModelRead { .. }
                | Self::ModelWait { .. }
                | Self::ModelCancel { .. }
                | Self::LogInfo { .. }
                | Self::ToolsList { .. }
                | Self::UserCheck { .. }
                | Self::UserAsk { .. }
        )
    }
}
