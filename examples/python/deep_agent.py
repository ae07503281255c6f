"""A deep agent whose files and shell are a local sandbox. Give it a model's name and a task."""

import sys

from deepagents import create_deep_agent
from langchain_core.language_models import BaseChatModel
from runyard.deepagents import RunyardSandbox


def solve(model: str | BaseChatModel, task: str) -> str:
    with RunyardSandbox("work") as backend:
        agent = create_deep_agent(model, backend=backend, system_prompt=backend.instructions)
        state = agent.invoke({"messages": [{"role": "user", "content": task}]})
        return str(state["messages"][-1].text)


if __name__ == "__main__":
    print(solve(*sys.argv[1:]))
