import esda
import numpy as np
import pandas as pd
import pytest
from libpysal.weights import full2W
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr

import xai_prune as xp
from xai_prune.analysis import distance
from xai_prune.analysis.geography import Neighbours, in_metres, locate
from xai_prune.analysis.moran import local_moran, moran


def layout(rng, sensors=60):
    return pd.DataFrame(rng.uniform(0, 1000, (sensors, 2)), [f"s{n:03}" for n in range(sensors)])


def smooth_field(rng, metres):
    weights = np.exp(-((cdist(metres, metres) / 250) ** 2))
    return pd.Series(weights @ rng.normal(size=len(metres)), metres.index)


def as_libpysal(neighbours):
    return full2W(neighbours.weights.toarray(), silence_warnings=True)


@pytest.mark.parametrize("seed", range(5))
def test_morans_i_and_its_normal_p_value_are_esdas(seed):
    rng = np.random.default_rng(seed)
    metres = layout(rng)
    values = pd.Series(rng.lognormal(size=60), metres.index)
    for neighbours in (Neighbours.build_knn(metres, 3), Neighbours.build_band(metres)):
        ours = moran(values, neighbours)
        theirs = esda.Moran(values.to_numpy(), as_libpysal(neighbours), permutations=0)
        assert (ours.moran_i, ours.p_normal) == pytest.approx((theirs.I, theirs.p_norm))


def test_the_check_values_on_all_of_pems_bay(real_data):
    folder = real_data / "pems-bay"
    mondays = pd.read_csv(folder / "pems_bay_325sensors_26mondays_1730.csv", index_col=0)
    data = xp.load(mondays.reset_index(drop=True), folder / "graph_sensor_locations_bay.csv")
    metres = in_metres(locate(data.ids, data.positions.tolist(), data.crs))
    band = Neighbours.build_band(metres)
    by_knn = moran(mondays.mean(), Neighbours.build_knn(metres, 2))
    by_band = moran(mondays.mean().sample(frac=1, random_state=0), band)
    assert (round(by_knn.moran_i, 5), round(by_knn.p_normal, 4)) == (-0.10562, 0.0463)
    assert (round(by_band.moran_i, 5), round(by_band.p_normal, 3)) == (0.00529, 0.785)
    assert round(band.band, 2) == 1390.41
    assert by_knn.p_value == pytest.approx(0.0463, abs=0.025)


@pytest.mark.parametrize(("longitude", "latitude"), [(10, 60), (179.9995, -17), (30, 88)])
def test_distances_are_in_metres_anywhere(longitude, latitude):
    east = (longitude + 0.001 + 180) % 360 - 180
    corners = [[longitude, latitude], [east, latitude], [longitude, latitude + 0.001], None]
    metres = in_metres(locate("abcd", corners, "EPSG:4326"))
    expected = [0, 111.3 * np.cos(np.radians(latitude)), 111.3]
    assert cdist(metres, metres)[0] == pytest.approx(expected, rel=0.01)


def test_coincident_sensors_get_the_same_neighbours_in_any_order():
    def neighbours(ids):
        points = [[5.0, 50.0] if name != "e" else [5.1, 50.0] for name in ids]
        knn = Neighbours.build_knn(in_metres(locate(ids, points, "EPSG:4326")), 2)
        return dict(enumerate(knn.weights.indices.reshape(-1, 2).tolist()))

    assert neighbours("abcde") == neighbours("dbeca")
    assert neighbours("abcde") == {0: [1, 2], 1: [0, 2], 2: [0, 1], 3: [0, 1], 4: [0, 1]}


def test_the_default_band_leaves_no_island_and_a_users_band_names_them():
    rng = np.random.default_rng(0)
    for _ in range(50):
        assert Neighbours.build_band(layout(rng)).counts.min() >= 1
    metres = pd.DataFrame([[0, 0], [10, 0], [20, 0], [30, 0], [999, 0]], list("abcde"))
    band = Neighbours.build_band(metres, 15)
    assert (band.ids, band.islands) == (list("abcd"), ("e",))
    assert np.isnan(moran(metres[0], Neighbours.build_band(metres, 1)).moran_i)


@pytest.mark.parametrize(("longitude", "latitude"), [(-93, 44), (45, 0.1)])
def test_a_wrong_sign_does_not_set_the_band(longitude, latitude):
    rng = np.random.default_rng(0)
    sites = pd.DataFrame(rng.uniform(0, 0.2, (12, 2)), columns=["longitude", "latitude"])
    sites = (sites + np.array([longitude, latitude])).assign(sensor=list("abcdefghijkl"))
    errors = pd.DataFrame([sites["latitude"].tolist()], columns=sites["sensor"])

    def by_band(sites):
        ids = list(sites["sensor"])
        masks = xp.Masks({0: ["b"]}, errors[ids], sensors=ids, coords=sites)
        return masks.moran().set_index("weights").loc["distance", "moran_i"]

    without = by_band(sites[1:])
    sites.loc[0, "longitude"] *= -1
    assert by_band(sites) == pytest.approx(without)
    assert without > 0.2


def test_undefined_input_gives_no_p_value():
    metres = layout(np.random.default_rng(0))
    knn = Neighbours.build_knn(metres, 2)
    for values in (metres[0] * 0 + 3.3, metres[0].mask(metres.index == "s007")):
        assert np.isnan(moran(values, knn)).all()
        assert set(local_moran(values, knn)["cluster"]) == {"none"}


def test_moran_holds_its_false_positive_rate_and_finds_a_planted_pattern():
    rng = np.random.default_rng(0)
    metres = layout(rng)
    state = np.random.get_state()[1].copy()
    for neighbours in (Neighbours.build_knn(metres, 2), Neighbours.build_band(metres)):
        nulls = [pd.Series(rng.lognormal(size=60), metres.index) for _ in range(600)]
        assert 0.025 < np.mean([moran(each, neighbours).p_value <= 0.05 for each in nulls]) < 0.075
        assert moran(smooth_field(rng, metres), neighbours).p_value == 0.002
    np.testing.assert_array_equal(np.random.get_state()[1], state)


def test_local_moran_holds_its_false_discovery_rate_and_finds_a_hot_spot():
    rng = np.random.default_rng(0)
    metres = layout(rng)
    knn = Neighbours.build_knn(metres, 4)
    nulls = [pd.Series(rng.normal(size=60), metres.index) for _ in range(100)]
    assert np.mean([(local_moran(each, knn)["cluster"] != "none").any() for each in nulls]) <= 0.1
    hot = metres.index[np.argsort(cdist(metres, [[500, 500]])[:, 0])[:8]]
    values = nulls[0] + 6 * metres.index.isin(hot)
    table = local_moran(values, knn)
    found = table.index[table["cluster"] == "high-high"]
    assert len(found) >= 4
    touched = knn.weights @ metres.index.isin(hot) > 0
    assert set(found) <= set(metres.index[touched])
    with np.errstate(all="ignore"):
        theirs = esda.Moran_Local(values.to_numpy(), as_libpysal(knn), permutations=0)
    np.testing.assert_allclose(table["local_i"], theirs.Is)


def test_the_distance_test_respects_spatial_dependence(monkeypatch):
    monkeypatch.setattr(distance, "PERMUTATIONS", 99)
    rng, p_values = np.random.default_rng(0), []
    for _ in range(200):
        metres = layout(rng)
        selected = pd.Series(rng.permutation(60) < 5, metres.index)
        skill = smooth_field(rng, metres)
        p_values.append(distance.skill_against_distance(skill, selected, metres).p_value)
    assert 0.005 < np.mean(np.array(p_values) <= 0.05) < 0.08
    skill[:] = rng.normal(0, 30, 60) - cdist(metres, metres[selected]).min(axis=1)
    planted = distance.skill_against_distance(skill, selected, metres)
    nearest = cdist(metres[~selected], metres[selected]).min(axis=1)
    assert planted.rho == pytest.approx(spearmanr(skill[~selected], nearest).statistic)
    assert planted.rho < -0.8
    assert planted.p_value <= 0.05
