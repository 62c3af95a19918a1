"""Checks that psycopg can run, before any module that imports it is loaded."""

from __future__ import annotations

from agent_guidance import GuidanceError


def require_driver() -> None:
    """Raise `STORE_UNAVAILABLE` where psycopg came without libpq, as on Windows on ARM."""
    try:
        import psycopg  # noqa: F401
    except ImportError as error:
        raise GuidanceError(
            "STORE_UNAVAILABLE",
            "The postgres store needs libpq, PostgreSQL's client library, and psycopg found none. "
            "Install PostgreSQL's client programs, and put their folder on PATH.",
        ) from error
