"""Refusing a job that the machine cannot hold, before it takes any memory."""

import os

from sim.core.errors import InputError


def _machine_memory() -> float:
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") if hasattr(os, "sysconf") else 16e9


def require_memory(needed: float, who: str, when: str = "") -> None:
    if needed > (room := _machine_memory() / 2):
        raise InputError(
            f"{who} would need {needed / 1e9:,.1f} GB{when}, "
            f"and may use {room / 1e9:,.1f} GB, half of this machine's memory"
        )
