import pytest

from sonic_agents.integrate import hunt, menus, survey


@pytest.fixture(autouse=True)
def short_searches(request, monkeypatch):
    """The test cartridges are small, so a fifth of the usual effort is enough."""
    if not request.node.get_closest_marker("slow"):
        monkeypatch.setattr(hunt, "MOST_FRAMES", 7000)
        monkeypatch.setattr(menus, "MOST_FRAMES", 5000)
        monkeypatch.setattr(survey, "MOST_TRIES", 40)
