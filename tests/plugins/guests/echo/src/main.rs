//! An ordinary command: it shows its arguments and variables, and copies a file or its input.

use std::{env, fs, io};

fn main() -> io::Result<()> {
    let args: Vec<_> = env::args().collect();
    eprintln!("{args:?} {:?}", env::vars().collect::<Vec<_>>());
    match args.iter().skip(1).map(String::as_str).collect::<Vec<_>>()[..] {
        ["fail"] => std::process::exit(1),
        ["panic"] => panic!("on purpose"),
        ["copy", from, to] => fs::write(to, fs::read(from)?),
        _ => io::copy(&mut io::stdin(), &mut io::stdout()).map(drop),
    }
}
