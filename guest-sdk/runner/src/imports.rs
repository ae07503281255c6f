//! From a missing module to the package that provides it.

const TABLE: &str = include_str!("imports.txt");

/// The module that a traceback last names as missing. It may be the cause of a later error, as when
/// pandas lacks an optional dependency.
pub fn missing(stderr: &str) -> Option<&str> {
    let (_, rest) = stderr.rsplit_once("ModuleNotFoundError: No module named '")?;
    Some(rest.split_once('\'')?.0)
}

/// The package that provides `module` or its parent. A name is never guessed: whoever registered
/// a package of that name would get to run their code.
pub fn package(module: &str) -> Option<&'static str> {
    let top = module.split('.').next()?;
    TABLE.lines().filter(|line| !line.starts_with('#')).find_map(|line| {
        let (import, package) = line.split_once(' ').unwrap_or((line, line));
        (import == top && !import.is_empty()).then_some(package)
    })
}
