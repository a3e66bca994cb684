"""The learned graph, and its strongest links on the map."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch

from tests.helpers import analyze, network
from xai_prune.plotting.maps.frame import projected


@pytest.fixture(scope="module")
def study():
    data = network()
    data.positions[data.ids.index("road1-2")] = np.nan
    return analyze(False, data, methods="learned", epochs=1, embedding=6)


def test_a_sensor_listens_most_to_its_own_road(study):
    roads = study.adjacency().filter(like="road", axis=0)
    same = roads.index.str[:5].to_numpy()[:, None] == roads.columns.str[:5].to_numpy()
    np.testing.assert_allclose(roads.sum(axis=1), 1, rtol=1e-5)
    assert roads.where(same).sum(axis=1).min() > 0.5


def test_the_map_draws_the_strongest_links_between_located_sensors_from_their_source(study):
    axes = study.plot.adjacency(links=5, ax=Figure().subplots())
    points = projected(study.by_sensor()).get_coordinates()
    at = {tuple(point): sensor for sensor, *point in points.itertuples()}
    arrows = [each for each in axes.patches if isinstance(each, FancyArrowPatch)]
    drawn = [tuple(at[tuple(end)] for end in arrow._posA_posB) for arrow in arrows]
    graph = study.adjacency()
    pairs = [(a, b) for a in points.index for b in points.index if a != b]
    assert drawn == sorted(pairs, key=lambda pair: graph.loc[pair[1], pair[0]])[-5:]
