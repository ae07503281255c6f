"""A LineRun program with its import line changed. Give it a URL, and any hosts to allow."""

import sys

from runyard.linerun import Code_Runner

url, *allow = sys.argv[1:]

runner = Code_Runner(Path="./my_sandbox", Venv_Path="./my_venv", allow=allow)
runner.Add_Module("requests")
runner.Write_File("fetch.py", f"import requests\nprint(requests.get({url!r}).status_code)\n")
print("Status:", runner.Run_Code("fetch.py"))
