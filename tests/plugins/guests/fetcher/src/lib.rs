//! An HTTP client, as a plugin and as a command.

use std::fmt::Debug;

use wasip2::{
    clocks::monotonic_clock,
    http::{
        outgoing_handler,
        types::{
            Fields, FutureIncomingResponse, IncomingResponse, Method, OutgoingBody,
            OutgoingRequest, RequestOptions, Scheme,
        },
    },
    io::{poll, streams::StreamError},
};

wit_bindgen::generate!();
export!(Fetcher);
wasip2::cli::command::export!(Fetcher);

struct Fetcher;

impl Guest for Fetcher {
    fn fetch(mut request: Request) -> Result<Response, String> {
        loop {
            let response = read(wait(start(&request)?)?)?;
            let Some(location) = response.location.clone() else { return Ok(response) };
            request.url = location;
        }
    }

    fn race(urls: Vec<String>, patience_ms: u32, then: String) -> Result<Vec<String>, String> {
        let mut open = urls.iter().map(|url| start(&get(url))).collect::<Result<Vec<_>, _>>()?;
        let mut bodies = Vec::new();
        while !open.is_empty() {
            let timer = monotonic_clock::subscribe_duration(nanoseconds(patience_ms));
            let pollables: Vec<_> = open.iter().map(|it| it.subscribe()).chain([timer]).collect();
            let ready = poll::poll(&pollables.iter().collect::<Vec<_>>());
            drop(pollables);
            match ready.into_iter().min().map(|place| place as usize) {
                Some(place) if place < open.len() => {
                    let response = wait(open.remove(place)).and_then(read);
                    bodies.push(response.map_or_else(|code| code, |response| response.start));
                }
                _ => open.clear(),
            }
            let _ = Self::fetch(get(&then));
        }
        Ok(bodies)
    }

    fn hold(url: String, count: u32) -> Result<u16, String> {
        let held: Vec<_> = (0..count).map(|_| wait(start(&get(&url))?)).collect();
        assert!(held.iter().all(Result::is_ok));
        Ok(wait(start(&get(&url))?)?.status())
    }
}

impl wasip2::exports::cli::run::Guest for Fetcher {
    fn run() -> Result<(), ()> {
        let fetched = Self::fetch(get(&wasip2::cli::environment::get_arguments()[1]));
        fetched.map(|response| println!("{}", response.start)).map_err(|code| eprintln!("{code}"))
    }
}

fn get(url: &str) -> Request {
    Request {
        url: url.into(),
        method: None,
        headers: None,
        body: None,
        repeat: None,
        connect_ms: None,
        first_byte_ms: None,
        between_bytes_ms: None,
    }
}

fn nanoseconds(milliseconds: u32) -> u64 {
    u64::from(milliseconds) * 1_000_000
}

fn shown(error: impl Debug) -> String {
    format!("{error:?}")
}

fn start(request: &Request) -> Result<FutureIncomingResponse, String> {
    let (scheme, rest) = request.url.split_once("://").ok_or("no scheme")?;
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let headers = Fields::new();
    for (name, value) in request.headers.iter().flatten() {
        headers.append(name, value.as_bytes()).map_err(shown)?;
    }
    let outgoing = OutgoingRequest::new(headers);
    let method = request.method.clone().map_or(Method::Get, Method::Other);
    outgoing.set_method(&method).map_err(|()| "bad method")?;
    outgoing.set_scheme(Some(&Scheme::Other(scheme.into()))).map_err(shown)?;
    outgoing.set_authority(Some(authority)).map_err(|()| "bad authority")?;
    outgoing.set_path_with_query(Some(if path.is_empty() { "/" } else { path })).map_err(shown)?;
    let options = RequestOptions::new();
    options.set_connect_timeout(request.connect_ms.map(nanoseconds)).map_err(shown)?;
    options.set_first_byte_timeout(request.first_byte_ms.map(nanoseconds)).map_err(shown)?;
    options.set_between_bytes_timeout(request.between_bytes_ms.map(nanoseconds)).map_err(shown)?;

    let body = outgoing.body().map_err(shown)?;
    let future = outgoing_handler::handle(outgoing, Some(options)).map_err(shown)?;
    // If the request has failed already, so do these, and the future says why.
    let _ = write(&body, request.body.as_deref().unwrap_or_default(), request.repeat.unwrap_or(1));
    let _ = OutgoingBody::finish(body, None);
    Ok(future)
}

fn write(body: &OutgoingBody, text: &str, repeat: u32) -> Result<(), StreamError> {
    let stream = body.write().expect("the stream is taken once");
    for _ in 0..repeat {
        let mut rest = text.as_bytes();
        while !rest.is_empty() {
            stream.subscribe().block();
            let (part, later) = rest.split_at(rest.len().min(stream.check_write()? as usize));
            stream.write(part)?;
            rest = later;
        }
    }
    Ok(())
}

fn wait(future: FutureIncomingResponse) -> Result<IncomingResponse, String> {
    future.subscribe().block();
    future.get().expect("it is ready").expect("it is taken once").map_err(shown)
}

fn read(incoming: IncomingResponse) -> Result<Response, String> {
    let location = incoming.headers().get("location").pop().and_then(|it| it.try_into().ok());
    let body = incoming.consume().map_err(shown)?;
    let stream = body.stream().map_err(shown)?;
    let (mut start, mut size) = (Vec::new(), 0);
    loop {
        match stream.blocking_read(1 << 20) {
            Ok(part) => {
                size += part.len() as u64;
                start.extend(part.iter().take(4096 - start.len()));
            }
            Err(StreamError::Closed) => break,
            Err(StreamError::LastOperationFailed(error)) => return Err(error.to_debug_string()),
        }
    }
    let start = String::from_utf8_lossy(&start).into();
    Ok(Response { status: incoming.status(), location, size, start })
}
