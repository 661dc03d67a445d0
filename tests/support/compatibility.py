"""Compares what an earlier release gave with what this one gives."""


def losses(old, new, where=""):
    """Each place where `new` lacks or has changed something of `old`. A mapping may gain keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            if key in new:
                yield from losses(value, new[key], f"{where}/{key}")
            else:
                yield f"{where}/{key} is gone"
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from losses(*pair, f"{where}/{index}")
    elif old != new:
        yield f"{where} was {old!r} and is {new!r}"
