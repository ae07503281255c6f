//! Running an installer against a stage, in one of two executors.

use std::{
    collections::VecDeque,
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use runyard_contract::{Code, Context, Error, Installer, Result, call::Outcome};
use runyard_exec::{Executor, Launch, system};
use runyard_fs::{Access, Layout};
use runyard_state::{Lock, blocking};

use super::{
    cache::Cache,
    frame::Frame,
    request::{Needs, Request},
    stage::{self, Stage},
    tools::{BYTECODE, SeenTools, seen_in},
    tree,
    venv::{Progress, Venv},
};

const PIP_INERT: &str = include_str!("helpers/pip_inert.py");
/// How much of an installer's output an error quotes, from its end.
const QUOTED_LINES: usize = 40;
const MAX_LINE: usize = 1000;
const POLL: Duration = Duration::from_millis(100);

/// One install, which holds the sandbox's lock on packages.
pub(super) struct Job<'a> {
    pub venv: &'a Arc<Venv>,
    pub progress: Progress<'a>,
    pub request: &'a Request,
    pub installer: Installer,
    pub lock: Arc<Lock>,
}

/// Where an installer runs, with the paths that it sees there.
struct Place<'a> {
    executor: &'a Executor,
    stage: PathBuf,
    /// The shared cache, if it may be used.
    cache: Option<&'a Path>,
}

impl Job<'_> {
    /// Installs wheels in an executor of its own, where no package's code runs and which no run of
    /// the sandbox can reach. Only this may write the shared cache.
    pub async fn apart(&self) -> Result<Stage> {
        self.venv.executor.limits().admit().await?;
        let (venv, lock) = (Arc::clone(self.venv), Arc::clone(&self.lock));
        let mut settings = venv.executor.settings().clone();
        (settings.limits.max_disk, settings.require_proc) = (None, false);
        let isolation = settings.isolation;
        let reads_workspace = self.request.may_read_workspace;
        let from_index = self.request.needs == Needs::Index;
        let (stage, seen, cache, view, env) = blocking(move || {
            let home = venv.state().home();
            let stage = Stage::new(venv.state().folder(), &lock)?;
            let mut layout = Layout::new(isolation, &stage.hold()?)?;
            let env = system::lay_out(
                &mut layout,
                venv.state(),
                &venv.recipe.policy,
                &venv.recipe.system,
            )?;
            let tools = venv.tools().mount(&mut layout)?;
            let seen = layout.scratch_folder("/")?;
            prepare(&stage, &seen, &tools, &venv)?;
            let cache = from_index.then(|| Cache::open(home)).transpose()?;
            let workdir = match &cache {
                // At one path in every tier, since uv keeps paths in its cache.
                Some(Cache { folder, .. }) => {
                    layout.mount(&folder.hold()?, folder, Access::Write).map(|_| seen.clone())
                }
                None if reads_workspace => {
                    layout.mount(venv.state().workspace(), "/workspace", Access::Read)
                }
                None => Ok(seen.clone()),
            }?;
            Ok((stage, seen, cache, layout.finish(workdir)?, env))
        })
        .await?;

        let mut listed = Vec::new();
        for (flag, lines) in
            [("requirement", &self.request.listed), ("constraint", &self.request.constraints)]
        {
            if !lines.is_empty() {
                let file = format!("{flag}s.txt");
                tree::write(&stage.folder, &file, lines.join("\n"), 0o644)
                    .context(stage::SUBJECT)?;
                listed.extend([format!("--{flag}").into(), seen.join(file).into()]);
            }
        }
        let (policy, state) = (&self.venv.recipe.policy, &self.venv.recipe.state);
        let executor = Executor::start(view, env, policy, state, settings).await?;
        let cache = cache.as_ref().map(|cache| &*cache.folder);
        let place = Place { executor: &executor, stage: seen, cache };
        let installed = self.install(&place, listed, false).await;
        executor.close().await;
        installed.map(|()| stage)
    }

    /// Installs as one of the sandbox's own runs, with no shared cache.
    pub async fn within(&self, builds: bool) -> Result<Stage> {
        let (venv, lock) = (Arc::clone(self.venv), Arc::clone(&self.lock));
        let (stage, seen) = blocking(move || {
            let (scratch, view) = (venv.state().scratch(), venv.executor.view());
            let stage = Stage::new(&scratch, &lock)?;
            let seen = seen_in(view, &stage.path);
            prepare(&stage, &seen, &venv.tools().seen_in(view), &venv)?;
            Ok((stage, seen))
        })
        .await?;
        let files = self.request.files.iter();
        let listed = files.flat_map(|file| ["--requirement".into(), file.into()]).collect();
        let place = Place { executor: &self.venv.executor, stage: seen, cache: None };
        self.install(&place, listed, builds).await.map(|()| stage)
    }

    async fn install(&self, place: &Place<'_>, listed: Vec<OsString>, builds: bool) -> Result<()> {
        let mut launch = self.command(place, builds);
        launch.argv.extend(listed);
        launch.argv.push("--".into());
        launch.argv.extend(self.request.direct.iter().map(Into::into));
        let (outcome, last) = self.run(place, launch).await?;
        if outcome.exit_code != 0 {
            let told: Vec<_> = last.into_iter().chain(outcome.notices).collect();
            let head = format!("{} failed, and the venv is unchanged", self.installer);
            return Err(Error::new(Code::InstallFailed, format!("{head}:\n{}", told.join("\n"))));
        }

        // Installers compile with the venv's Python, which by now would run the new `.pth` files.
        let python = self.venv.python();
        (self.progress)("Compiling bytecode");
        let mut compile = Launch::new([&python.executable]);
        compile.argv.extend(["-I", "-S", "-c", BYTECODE].map(Into::into));
        compile.argv.push(place.stage.join(stage::VENV).join(python.site()).into());
        compile.argv.extend(place.cache.map(|cache| cache.join("bytecode").into()));
        // Packages work without bytecode, so how this ends does not matter.
        self.run(place, compile).await.map(drop)
    }

    fn command(&self, place: &Place<'_>, builds: bool) -> Launch {
        let python = place.stage.join(stage::VENV).join("bin/python");
        let mut argv: Vec<OsString> = Vec::new();
        let mut add = |words: &[&dyn AsRef<OsStr>]| {
            argv.extend(words.iter().map(|word| word.as_ref().to_owned()));
        };
        match self.installer {
            Installer::Uv => {
                let uv = self.venv.tools().seen_in(place.executor.view()).uv();
                let cache = place.cache.unwrap_or(&place.stage).join("uv");
                add(&[&uv, &"pip", &"install", &"--python", &python, &"--cache-dir", &cache]);
                // A hard link would let a run edit the cache.
                add(&[&"--no-config", &"--no-progress", &"--link-mode=copy"]);
                if !builds {
                    // uv builds an editable source whatever it is told about wheels.
                    add(&[&"--no-sources"]);
                }
                for name in self.request.names().filter(|_| self.request.upgrade) {
                    add(&[&"--upgrade-package", &name]);
                }
            }
            _ => {
                let (flag, program) = if builds { ("-m", "pip") } else { ("-c", PIP_INERT) };
                add(&[&python, &"-I", &flag, &program, &"install", &"--no-cache-dir"]);
                add(&[&"--no-compile", &"--no-input", &"--no-warn-script-location"]);
                add(&[&"--disable-pip-version-check", &"--progress-bar=off"]);
                if self.request.upgrade {
                    add(&[&"--upgrade"]);
                }
            }
        }
        if !builds {
            add(&[&"--only-binary=:all:"]);
        }
        let env = [("PIP_CONFIG_FILE", "/dev/null"), ("PIP_ROOT_USER_ACTION", "ignore")];
        let env = env.map(|(name, value)| (name.into(), value.into())).into();
        Launch { env, merge_output: true, ..Launch::new(argv) }
    }

    /// Runs a command, showing its lines as progress. Returns how it ended, and its last lines.
    async fn run(&self, place: &Place<'_>, launch: Launch) -> Result<(Outcome, VecDeque<String>)> {
        let child = place.executor.spawn(launch).await?;
        let (mut unfinished, mut last) = (String::new(), VecDeque::new());
        loop {
            let output = child.read_text(POLL).await;
            // Closing the sandbox does not reach an executor apart from it.
            self.venv.state().check_open()?;
            unfinished += &output.stdout;
            let is_all = output.done || unfinished.len() > MAX_LINE;
            let end = if is_all { unfinished.len() } else { unfinished.rfind('\n').unwrap_or(0) };
            for line in unfinished[..end].lines().filter(|line| !is_noise(line)) {
                let line = &line[..line.floor_char_boundary(MAX_LINE)];
                (self.progress)(line);
                last.push_back(line.into());
                last.drain(..last.len().saturating_sub(QUOTED_LINES));
            }
            unfinished.drain(..end);
            if output.done {
                return Ok((child.wait().await, last));
            }
        }
    }
}

fn prepare(stage: &Stage, seen: &Path, tools: &SeenTools, venv: &Venv) -> Result<()> {
    let python = venv.python();
    let frame = Frame { python, venv: seen.join(stage::VENV), pip: tools.pip(python), base: None };
    stage.prepare(&frame, &venv.folder()?)
}

/// uv names the staging venv, which would only mislead.
fn is_noise(line: &str) -> bool {
    line.trim().is_empty() || line.starts_with("Using Python ")
}
