"""Prophet and MSTL on one long series. Run by the peers' interpreter, with a JSON job on standard input."""

import json
import logging
import sys
import time

import pandas as pd


def prophet(frame, horizon, seasons):
    from prophet import Prophet

    logging.getLogger("cmdstanpy").disabled = True
    began = time.perf_counter()
    model = Prophet(uncertainty_samples=0).fit(frame.iloc[:-horizon])
    seconds = time.perf_counter() - began
    return model.predict(frame.iloc[-horizon:][["ds"]])["yhat"].tolist(), seconds


def mstl(frame, horizon, seasons):
    from statsforecast.models import MSTL

    began = time.perf_counter()
    forecast = MSTL(season_length=seasons).forecast(frame["y"].to_numpy(float)[:-horizon], horizon)
    return forecast["mean"].tolist(), time.perf_counter() - began


if __name__ == "__main__":
    job = json.load(sys.stdin)
    rows = pd.DataFrame({"ds": pd.to_datetime(job["ds"]), "y": job["y"]})
    method = {"Prophet": prophet, "MSTL": mstl}[job["method"]]
    print(json.dumps([method(rows.iloc[:end], job["horizon"], job["seasons"]) for end in job["ends"]]))
