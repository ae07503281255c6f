//! The files and links that make a folder a venv, and that name its place.

use std::{
    io,
    path::{Path, PathBuf},
};

use cap_std::fs::Dir;

use super::{base, change, digest::digest, python::BasePython, scripts, tree};

const CONFIG: &str = "pyvenv.cfg";
/// Puts the shared pip on the path, after any that the venv has of its own.
const PIP_PATH: &str = "_runyard_pip.pth";

/// A venv's Python, and where runs see the things that the venv refers to.
pub(super) struct Frame<'a> {
    pub python: &'a BasePython,
    pub venv: PathBuf,
    /// The folder that holds the shared pip.
    pub pip: PathBuf,
    pub base: Option<PathBuf>,
}

/// Takes out of a staging venv all that is not a package's.
pub(super) fn strip(venv: &Dir, python: &BasePython) -> io::Result<()> {
    // uv leaves `.lock`. A wheel's data files could take any of these names.
    for name in [CONFIG, "lib64", ".lock", change::FOLDER, base::LINK] {
        tree::remove(venv, name)?;
    }
    let bin = tree::make_folder(venv, "bin")?;
    python_names(python).into_iter().try_for_each(|name| tree::remove(&bin, name))?;
    tree::remove(&tree::make_folder(venv, python.site())?, PIP_PATH)
}

fn python_names(python: &BasePython) -> [&str; 3] {
    ["python", "python3", &python.series]
}

impl Frame<'_> {
    /// Writes the least that makes a folder a venv with pip.
    pub fn write(&self, venv: &Dir) -> io::Result<()> {
        let bin = tree::make_folder(venv, "bin")?;
        for name in python_names(self.python) {
            tree::link(&bin, name, &self.python.executable)?;
        }
        if self.python.lib64 {
            tree::link(venv, "lib64", "lib")?;
        }
        let site = tree::make_folder(venv, self.python.site())?;
        tree::write(&site, PIP_PATH, self.pip.as_os_str().as_encoded_bytes(), 0o644)?;
        // Last, since it stands for all the rest being right.
        tree::write(venv, CONFIG, self.config(), 0o644)
    }

    /// Whether a venv is already as [`Frame::mend`] would leave it.
    pub fn fits(&self, venv: &Dir) -> bool {
        let config = self.config();
        tree::read(venv, CONFIG, config.len() as u64 + 1).is_ok_and(|it| it == config.as_bytes())
            && venv.read_link_contents("bin/python").is_ok_and(|it| it == self.python.executable)
            && tree::has(venv, "bin/pip")
            && tree::has(venv, self.python.site().join(PIP_PATH))
    }

    /// Makes or mends the venv's links, its scripts and `pyvenv.cfg`.
    pub fn mend(&self, venv: &Dir) -> io::Result<()> {
        let bin = tree::make_folder(venv, "bin")?;
        // Such as `python3.11`, after a move to 3.12.
        for name in tree::names(&bin)? {
            if name.as_encoded_bytes().starts_with(b"python3.")
                && bin.read_link_contents(&name).is_ok()
            {
                bin.remove_file(name)?;
            }
        }
        scripts::point_at(&bin, &self.venv)?;
        let pip = scripts::header(&self.venv) + include_str!("helpers/pip_script.py");
        tree::write(&bin, "pip", pip, 0o755)?;
        tree::link(&bin, "pip3", "pip")?;
        if !tree::has(&bin, "activate") {
            tree::write(&bin, "activate", include_str!("helpers/activate.sh"), 0o644)?;
        }
        if let Some(base) = &self.base
            && venv.read_link_contents(base::LINK).is_ok()
        {
            tree::link(venv, base::LINK, base)?;
        }
        self.write(venv)
    }

    fn config(&self) -> String {
        let BasePython { executable, version, .. } = self.python;
        // Any change of place must change this text, which is how a moved venv is noticed.
        let places = [Some(&self.venv), Some(&self.pip), self.base.as_ref()].into_iter().flatten();
        format!(
            "home = {}\ninclude-system-site-packages = false\nversion = {version}\n\
             executable = {}\nrunyard = {}\n",
            executable.parent().unwrap_or(Path::new("/")).display(),
            executable.display(),
            digest(places.map(|place| place.as_os_str().as_encoded_bytes()))
        )
    }
}
