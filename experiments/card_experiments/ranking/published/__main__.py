"""Publish a ranking: python -m card_experiments.ranking.published FOLDER/ranking.json"""

import json
import sys
from pathlib import Path

from card_experiments.ranking.published import publish

publish(json.loads(Path(sys.argv[1]).read_bytes()))
