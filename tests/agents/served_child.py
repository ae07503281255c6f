"""Speaks to `runyard serve --` as the provider does, and prints the replies to its arguments."""

import json
import sys

mark = json.loads(input())["params"]["mark"]
for method in sys.argv[1:]:
    print(mark + json.dumps({"id": 0, "method": method}), flush=True)
    print(input())
sys.exit(7)
