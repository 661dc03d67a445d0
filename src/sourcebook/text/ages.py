"""How old a snapshot is, in words."""

from datetime import UTC, datetime, timedelta

CLOCK_SKEW = timedelta(minutes=5)
"""How far another machine's clock may be ahead of this one's."""


def is_future(captured_at: str, now: datetime) -> bool:
    return datetime.fromisoformat(captured_at) > now + CLOCK_SKEW


def is_stale(captured_at: str, now: datetime, warn_days: float) -> bool:
    """Whether it is over `warn_days` whole days old. One that is dated in the future may be of any age."""
    return is_future(captured_at, now) or (now - datetime.fromisoformat(captured_at)).days > warn_days


def age_text(captured_at: str, now: datetime) -> str:
    """Describe an age, as in `captured 2026-03-01 09:30 UTC — 2 days ago`, counting calendar days."""
    captured = datetime.fromisoformat(captured_at)
    days = max(0, (now.astimezone(UTC).date() - captured.date()).days)
    age = {0: "today", 1: "1 day ago"}.get(days, f"{days} days ago")
    if is_future(captured_at, now):
        age = "dated in the future, so its age is unknown"
    return f"captured {captured:%Y-%m-%d %H:%M} UTC — {age}"


def staleness_notice(captured_at: str, now: datetime) -> str:
    return f"Snapshot {age_text(captured_at, now)}. It may be out of date: ask the live system for its state."
