//! Arguments that may be given in a handier type than the call holds.

use std::path::{Path, PathBuf};

use super::Bytes;

/// A value that serves as an argument of type `T`, as `&str` does for `String`.
pub trait Argument<T> {
    /// The argument itself.
    fn into_argument(self) -> T;
}

impl<T> Argument<T> for T {
    fn into_argument(self) -> T {
        self
    }
}

macro_rules! arguments {
    ($($from:ty => $to:ty, |$value:ident| $convert:expr;)*) => {$(
        impl Argument<$to> for $from {
            fn into_argument(self) -> $to {
                let $value = self;
                $convert
            }
        }
    )*};
}

arguments! {
    &str => String, |text| text.into();
    &String => String, |text| text.clone();
    &str => Option<String>, |text| Some(text.into());
    &str => PathBuf, |text| text.into();
    &Path => PathBuf, |path| path.into();
    &PathBuf => PathBuf, |path| path.clone();
    &str => Bytes, |text| Bytes(text.into());
    &[u8] => Bytes, |bytes| Bytes(bytes.into());
    Vec<u8> => Bytes, |bytes| Bytes(bytes);
}

impl<T, A: Argument<T>, const N: usize> Argument<Vec<T>> for [A; N] {
    fn into_argument(self) -> Vec<T> {
        self.into_iter().map(A::into_argument).collect()
    }
}
