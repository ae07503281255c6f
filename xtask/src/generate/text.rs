//! Putting text together.

/// The text for each item, with `separator` between.
pub fn join<T>(
    items: impl IntoIterator<Item = T>,
    separator: &str,
    text: impl FnMut(T) -> String,
) -> String {
    items.into_iter().map(text).collect::<Vec<_>>().join(separator)
}

/// The text for each item, with nothing between.
pub fn each<T>(items: impl IntoIterator<Item = T>, text: impl FnMut(T) -> String) -> String {
    items.into_iter().map(text).collect()
}

/// `text` if the condition holds, or else nothing.
pub fn when(condition: bool, text: &str) -> &str {
    if condition { text } else { "" }
}

/// A line of `head`, and `body` indented below it in braces.
pub fn braced(head: &str, body: &str) -> String {
    format!("{head} {{\n{}}}\n", indent(body))
}

pub fn indent(text: &str) -> String {
    textwrap::indent(text, "    ")
}

pub fn first_paragraph(doc: &str) -> &str {
    doc.split("\n\n").next().unwrap_or_default()
}
