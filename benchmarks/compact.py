"""The compact model beside the whole one, at the paper's sizes: python -m benchmarks.compact"""

import xai_prune as xp

# The cost of a forecast does not depend on the weights' values, so one step of training will do.
BRIEF = {"preset": "paper", "epochs": 1, "epoch_steps": 1, "seeds": 1, "methods": "random"}


def main():
    for sensors in (170, 325):
        data = xp.simulate(roads=1, followers=sensors - 2, side_streets=1, days=1)
        cost = xp.analyze(data, False, quiet=True, prune=[75, 90, 95], compact=True, **BRIEF).cost()
        cost["times_faster"] = cost["batch_ms"][0] / cost["batch_ms"]
        cost["memory_saved"] = 1 - cost["memory_mb"] / cost["memory_mb"][0]
        print(cost.round(3).to_string(index=False), flush=True)


if __name__ == "__main__":
    main()
