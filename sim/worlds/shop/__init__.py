"""The `shop` world."""

from sim.worlds.shop.world import Shop

__all__ = ["Shop"]
