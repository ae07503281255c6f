"""Each surface is a function of a test's `Host` that observes the present build as a user would."""

from release.surfaces import cli, cli_json, mcp, node, python, rpc

SURFACES = {
    "cli": cli.observe,
    "cli-json": cli_json.observe,
    "rpc-calls": rpc.observe_calls,
    "rpc-parameters": rpc.observe_parameters,
    "rpc-host": rpc.observe_host_methods,
    "mcp": mcp.observe,
    "python": python.observe_package,
    "python-guest": python.observe_guest,
    "node": node.observe,
}
