//! Pieces of Python source. ruff lays out the rest.

use textwrap::{Options, WordSplitter};

use crate::generate::{
    contract::Type,
    text::{indent, join},
};

/// Leaves room for the indentation of a method and for the quotes.
const DOC_WIDTH: usize = 88;

pub fn docstring(doc: &str) -> String {
    let layout = Options::new(DOC_WIDTH).word_splitter(WordSplitter::NoHyphenation);
    let text = join(doc.split("\n\n"), "\n\n", |paragraph| {
        textwrap::fill(&paragraph.replace('\n', " "), &layout)
    });
    let text = text.replace('\\', "\\\\");
    let last_line_end = if text.contains('\n') || text.len() > DOC_WIDTH - 2 { "\n" } else { "" };
    format!("\"\"\"{text}{last_line_end}\"\"\"\n")
}

/// A class or a function.
pub fn block(head: &str, doc: &str, body: &str) -> String {
    format!("{head}:\n{}", indent(&(docstring(doc) + body)))
}

/// An attribute with its docstring.
pub fn documented(line: &str, doc: &str) -> String {
    format!("{line}\n{}", docstring(doc))
}

/// The default of a dataclass's field, for any type without a name.
pub fn empty_default(ty: &Type) -> &'static str {
    match ty {
        Type::Bool => "False",
        Type::U32 | Type::U64 | Type::S32 | Type::S64 => "0",
        Type::F64 => "0.0",
        Type::String => "\"\"",
        Type::Bytes => "b\"\"",
        Type::Pair => "(\"\", \"\")",
        Type::List(_) => "field(default_factory=builtins.list)",
        Type::Unit | Type::Error | Type::Option(_) | Type::Named(_) => "None",
    }
}

pub fn literal<'a>(cases: impl IntoIterator<Item = &'a String>) -> String {
    format!("Literal[{}]", join(cases, ", ", |case| format!("{case:?}")))
}
