import json
import statistics
from pathlib import Path

print(statistics.median(json.loads(Path("amounts.json").read_text())))
