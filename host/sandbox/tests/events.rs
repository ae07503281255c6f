//! Everything that a sandbox is asked to do passes its listeners.
#![expect(clippy::disallowed_methods, reason = "tests make their own files")]

use std::{
    future::pending,
    io::{Read, Write},
    net::TcpListener,
    sync::{Arc, Mutex},
    time::Duration,
};

use runyard_fs::descriptors::{Answer, OpenOptions, Operation};
use runyard_sandbox::{
    Action, Approval, Code, Ending, Event, Listener, Observer, Options, PluginFiles, Result,
    Sandbox,
    call::{Call, Interface, Program, Reply, RunOptions},
    http::{Body, Fault, Request, Timeouts},
};
use tempfile::TempDir;
use tokio::io::AsyncReadExt;

/// Writes down what it hears, and refuses the actions whose names start with `refused`.
#[derive(Default)]
struct Witness {
    refused: Option<&'static str>,
    heard: Mutex<Vec<(u64, String, String)>>,
}

fn name(action: &Action) -> String {
    match action {
        Action::Call(call) => call.method().into(),
        Action::Connect { host, .. } => format!("Connect {host}"),
        Action::AccessFile { operation, path, .. } => format!("{operation} {path}"),
        other => format!("{other:?}").split(' ').next().unwrap().into(),
    }
}

impl Witness {
    fn refusing(prefix: &'static str) -> Arc<Self> {
        Arc::new(Self { refused: Some(prefix), ..Self::default() })
    }

    fn note(&self, event: &Event, what: &str) {
        let line = format!("{} {what}", name(&event.action));
        self.heard.lock().unwrap().push((event.id, event.sandbox.clone(), line));
    }

    fn lines(&self) -> Vec<String> {
        self.heard.lock().unwrap().iter().map(|heard| heard.2.clone()).collect()
    }

    fn has(&self, line: &str) -> bool {
        self.lines().iter().any(|heard| heard == line)
    }
}

impl Listener for Witness {
    fn started(&self, event: &Event) {
        self.note(event, "started");
    }

    fn approve<'a>(&'a self, event: &'a Event) -> Approval<'a> {
        self.note(event, "asked");
        let is_refused = self.refused.is_some_and(|prefix| name(&event.action).starts_with(prefix));
        Box::pin(async move { if is_refused { Err("not today".into()) } else { Ok(()) } })
    }

    fn ended(&self, event: &Event, ending: Ending<'_>) {
        match ending {
            Ending::Answered(Err(error)) | Ending::Finished(Err(error)) => {
                self.note(event, error.code().as_str());
            }
            Ending::Cancelled => self.note(event, "cancelled"),
            _ => self.note(event, "done"),
        }
    }
}

async fn open(options: Options) -> (Sandbox, TempDir) {
    let home = tempfile::tempdir().unwrap();
    (Sandbox::open(options.home(home.path())).await.unwrap(), home)
}

#[tokio::test]
async fn each_call_has_an_id_of_its_own_from_start_to_end() {
    let (sandbox, _home) = open(Options::new()).await;
    let witness = Arc::new(Witness::default());
    let sandbox = sandbox.with_listener(witness.clone());
    sandbox.files().write_text("a", "1").await.unwrap();
    sandbox.files().read_text("missing").await.unwrap_err();
    let steps = ["started", "asked", "done"].map(|step| format!("files.write_text {step}"));
    assert_eq!(witness.lines()[..3], steps);
    assert_eq!(witness.lines()[5], "files.read_text not-found");
    let ids: Vec<_> = witness.heard.lock().unwrap().iter().map(|heard| heard.0).collect();
    assert!(ids[..3] == [ids[0]; 3] && ids[3..] == [ids[3]; 3] && ids[0] < ids[3], "{ids:?}");
}

#[tokio::test]
async fn a_refused_call_does_nothing_and_its_caller_reads_why() {
    let (sandbox, _home) = open(Options::new()).await;
    let guarded = sandbox.with_listener(Witness::refusing("files.write"));
    let error = guarded.files().write_text("a", "1").await.unwrap_err();
    assert_eq!((error.code(), error.message()), (Code::Denied, "not today"));
    assert_eq!(guarded.files().read_text("a").await.unwrap_err().code(), Code::NotFound);
    sandbox.files().write_text("a", "1").await.unwrap();
}

#[tokio::test]
async fn nobody_is_asked_about_what_is_not_granted() {
    let (sandbox, _home) = open(Options::new().deny([Interface::Files])).await;
    let witness = Arc::new(Witness::default());
    sandbox.with_listener(witness.clone()).files().read_text("a").await.unwrap_err();
    assert_eq!(witness.lines(), ["files.read_text started", "files.read_text denied"]);
}

#[tokio::test]
async fn a_call_that_is_dropped_ends_as_cancelled() {
    struct Undecided;
    impl Listener for Undecided {
        fn approve<'a>(&'a self, _: &'a Event) -> Approval<'a> {
            Box::pin(pending())
        }
    }
    let (sandbox, _home) = open(Options::new()).await;
    let witness = Arc::new(Witness::default());
    let sandbox = sandbox.with_listener(witness.clone()).with_listener(Arc::new(Undecided));
    tokio::time::timeout(Duration::ZERO, sandbox.files().read_text("a")).await.unwrap_err();
    assert!(witness.has("files.read_text cancelled"));
}

#[tokio::test]
async fn a_fork_inherits_listeners_and_denials_but_no_observer() {
    #[derive(Default)]
    struct Counter(Mutex<u32>);
    impl Observer for Counter {
        fn answered(&self, _: &Call, _: &Result<Reply>) {
            *self.0.lock().unwrap() += 1;
        }
    }
    let (sandbox, _home) = open(Options::new()).await;
    let (witness, counter) = (Witness::refusing("files.write"), Arc::new(Counter::default()));
    let parent = sandbox.with_listener(witness.clone()).with_observer(counter.clone());
    let parent = parent.denying([Interface::Packages]);
    let fork = parent.fork(Options::new().deny([Interface::Model])).await.unwrap();
    assert_eq!(fork.files().write_text("a", "1").await.unwrap_err().code(), Code::Denied);
    assert_eq!(witness.heard.lock().unwrap().last().unwrap().1, fork.info().id);
    assert_eq!(fork.packages().list().await.unwrap_err().code(), Code::Denied);
    assert!(witness.has("Fork done"));
    assert_eq!(*counter.0.lock().unwrap(), 0);
    parent.files().read_text("a").await.unwrap_err();
    assert_eq!(*counter.0.lock().unwrap(), 1);
}

#[tokio::test]
async fn the_hosts_own_acts_can_be_refused() {
    let (sandbox, home) = open(Options::new()).await;
    let (other, _other_home) = open(Options::new()).await;
    let id = sandbox.snapshots().take("first").await.unwrap().id;
    let theirs = other.snapshots().take("theirs").await.unwrap().id;
    let archive = home.path().join("saved.tar");
    for (handle, expected) in
        [(sandbox.with_listener(Witness::refusing("")), false), (sandbox, true)]
    {
        let outcomes = [
            handle.export_snapshot(&id, &archive).await.is_ok(),
            handle.import_snapshot(&archive).await.is_ok(),
            handle.copy_snapshot(&other, &theirs).await.is_ok(),
            handle.apply_changes(&id, &id).await.is_ok(),
            handle.fork(Options::new()).await.is_ok(),
            handle.fork_snapshot(&id, Options::new()).await.is_ok(),
            archive.exists(),
        ];
        assert_eq!(outcomes, [expected; 7]);
    }
}

#[tokio::test]
async fn the_proxys_decisions_are_heard_and_can_be_overruled() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    std::thread::spawn(move || {
        let mut client = server.accept().unwrap().0;
        assert!(client.read(&mut [0; 4096]).unwrap() > 0);
        client.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nhi").unwrap();
    });
    let (sandbox, _home) =
        open(Options::new().allow([format!("host.runyard.internal:{port}")])).await;
    let fetch = async |place: &str| {
        let source =
            format!("import urllib.request as r; print(r.urlopen('http://{place}').read())");
        sandbox.process().run(Program::Source(source), RunOptions::new()).await.unwrap()
    };
    let allowed = format!("host.runyard.internal:{port}");

    let witness = Witness::refusing("");
    let listening = sandbox.with_listener(witness.clone());
    assert_eq!(fetch(&allowed).await.notices, ["not today"]);
    assert_eq!(fetch("index.runyard.internal/id/six/").await.notices, ["not today"]);
    assert!(witness.has("Download denied"));
    fetch("refused.test").await;
    assert!(
        witness.has("Connect refused.test denied") && !witness.has("Connect refused.test asked")
    );
    drop(listening);

    let witness = Arc::new(Witness::default());
    let _listening = sandbox.with_listener(witness.clone());
    assert_eq!(fetch(&allowed).await.stdout, "b'hi'\n");
    assert!(witness.has("Connect host.runyard.internal done"));
}

#[tokio::test]
async fn a_plugins_requests_are_heard_and_end_with_the_sandbox() {
    let server = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let place = format!("host.runyard.internal:{}", server.local_addr().unwrap().port());
    let (sandbox, _home) = open(Options::new().allow([place.clone()])).await;
    let fetch = async || {
        let mut request = Request::new(Body::default());
        *request.uri_mut() = format!("http://{place}/").parse().unwrap();
        sandbox.http().send(request, Timeouts::default(), &|_| {}).await.unwrap_err()
    };

    let listening = sandbox.with_listener(Witness::refusing("Connect"));
    let refusal = fetch().await;
    assert_eq!((refusal.fault, refusal.message.as_str()), (Fault::Denied, "not today"));
    drop(listening);

    let witness = Arc::new(Witness::default());
    let _listening = sandbox.with_listener(witness.clone());
    let close_unanswered = async {
        let mut client = server.accept().await.unwrap().0;
        assert!(client.read(&mut [0; 4096]).await.unwrap() > 0);
        sandbox.close().await;
        client.read(&mut [0; 4096]).await.unwrap()
    };
    let (ended, bytes_left) = tokio::join!(fetch(), close_unanswered);
    assert_eq!((ended.fault, bytes_left), (Fault::Denied, 0));
    assert!(witness.has("Connect host.runyard.internal done"));
    assert_eq!(fetch().await.message, ended.message);
}

#[tokio::test]
async fn a_plugins_use_of_a_path_can_be_refused_and_ends_with_the_sandbox() {
    let (sandbox, _home) = open(Options::new()).await;
    let witness = Witness::refusing("open secret");
    let guarded = sandbox.with_listener(witness.clone());
    let (reader, writer) = (PluginFiles::new(&guarded, false), PluginFiles::new(&guarded, true));
    let options = OpenOptions { write: true, create: true, ..OpenOptions::default() };
    let create = |path: &str| Operation::Open { path: path.into(), options };

    reader.perform(&create("a")).await.unwrap_err();
    assert_eq!(writer.perform(&create("secret")).await.unwrap_err().error.message(), "not today");
    let Ok(Answer::File(file)) = writer.perform(&create("a")).await else { panic!("not opened") };
    let append = Operation::Append { file, data: vec![b'x'].into() };
    writer.perform(&append).await.unwrap();
    let heard = [
        ["open a started", "open a denied"].as_slice(),
        &["open secret started", "open secret asked", "open secret denied"],
        &["open a started", "open a asked", "open a done"],
    ];
    assert_eq!(witness.lines(), heard.concat());
    assert_eq!(sandbox.files().list(".").await.unwrap().len(), 1);

    sandbox.close().await;
    for operation in [append, create("b")] {
        assert_eq!(writer.perform(&operation).await.unwrap_err().error.code(), Code::Closed);
    }
}
