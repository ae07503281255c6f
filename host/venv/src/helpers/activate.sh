# This venv is always active in its sandbox. The file is here for scripts that source it.
deactivate() { :; }
