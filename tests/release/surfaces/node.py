"""What the npm package exports at run time. `typescript.py` holds its types."""

import json

from release.facts import about
from release.projects import node_project, run


def observe(host):
    project, _ = node_project(host.folder.parent)
    facts = set()
    for module in "runyard", "runyard/schema":
        script = f"console.log(JSON.stringify(Object.keys(await import({json.dumps(module)}))))"
        names = json.loads(run(project, "node", "--input-type=module", "--eval", script))
        facts |= about(module, [f"exports {name}" for name in names])
    return facts
