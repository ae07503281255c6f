//! Cells in a Python that stays alive between them.
//!
//! `kernel.py` runs the cells, as a confined run like any other. A `Kernel` starts it and stands for
//! it, a `Driver` task exchanges messages with it, and [`wire`] is the form of those messages.

mod driver;
mod kernel;
mod session;
mod wire;

pub use session::Interpreter;
