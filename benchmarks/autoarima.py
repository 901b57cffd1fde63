"""Run by the peers' interpreter. Prints AutoARIMA's CPU seconds for each line of [values, horizon]."""

import json
import sys
import time

import numpy as np
from statsforecast.models import AutoARIMA

for line in sys.stdin:
    values, horizon = json.loads(line)
    began = time.process_time()
    AutoARIMA(season_length=12).forecast(np.array(values, float), horizon, level=[95])
    print(time.process_time() - began, flush=True)
