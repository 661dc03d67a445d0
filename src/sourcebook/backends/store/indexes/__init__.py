"""Disposable accelerators that follow the change log. They propose candidates, and never decide a score."""
