import pytest


@pytest.fixture
def no_devices(monkeypatch):
    """pygame with neither a screen nor speakers."""
    import pygame

    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    yield
    pygame.quit()
