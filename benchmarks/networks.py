"""The real networks of the benchmarks, from a folder laid out as `reports/README.md` says."""

import xai_prune as xp

MADRID = {"time_column": "ANO,MES,DIA", "hours_across": "ending", "valid_flag": "V"}
REAL = {
    "pems-bay-92": ("pems-bay/pems_bay_92sensors_full_period.csv.gz", {"missing": 0}),
    "pemsd8": ("pemsd8/pems08_flow.npz", {"start": "2016-07-01", "step": "5min"}),
    "pemsd7m": ("pemsd7m/pemsd7m_speed_34days.csv.gz", {}),
    "aqi36": ("aqi36/pm25_ground.txt", {}),
    "madrid-no2": ("madrid-air", MADRID | {"where": "MAGNITUD=8"}),
    "beijing-pm25": (
        "beijing-air",
        {"time_column": "year,month,day,hour", "value_column": "PM2.5"},
    ),
}


def real(folder, name):
    path, options = REAL[name]
    return xp.load(folder / path, **options)
