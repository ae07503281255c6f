//! Uses WASI, or goes to a limit, as its task says: a word, and maybe a number.

use std::hint::black_box;

use runyard_guest::{bindings::runyard::sandbox::process::RunOptions, files, log};
use wasip2::{
    cli::{environment, exit, stdin, stdout},
    clocks::{monotonic_clock, wall_clock},
    filesystem::preopens,
    random::{insecure, insecure_seed, random},
    sockets::{
        instance_network::instance_network,
        network::{IpAddressFamily, IpSocketAddress, Ipv4SocketAddress},
        tcp_create_socket::create_tcp_socket,
    },
};

runyard_guest::agent!(run);

fn run(task: &str) -> Result<String, String> {
    let (word, number) = task.split_once(' ').unwrap_or((task, "0"));
    let number: usize = number.parse().map_err(|_| format!("{number} is no number"))?;
    match word {
        "spin" => loop {
            black_box(());
        },
        "sleep" => monotonic_clock::subscribe_duration(number as u64 * 1_000_000).block(),
        "allocate" => drop(black_box(vec![1u8; number << 20])),
        "handles" => drop(Vec::from_iter((0..number).map(|_| RunOptions::new()))),
        "park" => drop(Vec::from_iter((0..number).map(|_| parked()))),
        "park-and-drop" => (0..number).for_each(|_| drop(parked())),
        "print" => (0..number).for_each(|line| print(&format!("line {line}\n"))),
        "escape" => {
            print("\x1b]0;printed\x07\n");
            log::info("\x1b]0;logged\x07")?;
        }
        "mingle" => return mingle(),
        "panic" => {
            print("last words\n");
            panic!("on purpose")
        }
        "exit" => exit::exit(Ok(())),
        "ambient" => return Ok(ambient()),
        "connect" => return connect(number as u16).map_err(|error| error.name().into()),
        "read" => (0..number).try_for_each(|_| files::read_text("small").map(drop))?,
        "readings" => return readings(),
        _ => return Err(format!("cannot {task}")),
    }
    Ok("done".into())
}

fn print(text: &str) {
    stdout::get_stdout().blocking_write_and_flush(text.as_bytes()).expect("stdout takes all");
}

/// Options that hold a mebibyte.
fn parked() -> RunOptions {
    let options = RunOptions::new();
    options.set_input(&vec![0; 1 << 20]);
    options
}

/// Prints what looks like a request, and a line without its end, around real calls.
fn mingle() -> Result<String, String> {
    print(r#"{"jsonrpc":"2.0","id":0,"method":"files.create","params":{"path":"x","content":""}}"#);
    print("\nbefore \x1e");
    files::write_text("real", "call")?;
    print("after\n");
    Ok(files::read_text("real")?.content)
}

fn ambient() -> String {
    let (variables, arguments) = (environment::get_environment(), environment::get_arguments());
    let folders = preopens::get_directories().len();
    let input = stdin::get_stdin().blocking_read(100).unwrap_or_default();
    format!("variables {variables:?} arguments {arguments:?} folders {folders} input {input:?}")
}

fn connect(port: u16) -> Result<String, wasip2::sockets::network::ErrorCode> {
    let socket = create_tcp_socket(IpAddressFamily::Ipv4)?;
    let address = IpSocketAddress::Ipv4(Ipv4SocketAddress { port, address: (127, 0, 0, 1) });
    socket.start_connect(&instance_network(), address)?;
    socket.subscribe().block();
    socket.finish_connect().map(|_| "connected".into())
}

fn readings() -> Result<String, String> {
    let clocks = (wall_clock::now(), monotonic_clock::now());
    let secure = (random::get_random_u64(), random::get_random_bytes(8));
    let insecure = (insecure::get_insecure_random_u64(), insecure::get_insecure_random_bytes(8));
    let readings =
        format!("{clocks:?} {secure:?} {insecure:?} {:?}", insecure_seed::insecure_seed());
    log::info(&readings)?;
    Ok(readings)
}
