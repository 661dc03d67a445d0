"""Writes Outlook messages, as compound files."""

import struct

END, FREE = 0xFFFFFFFE, 0xFFFFFFFF


def outlook_message(properties, recipients=(), attachments=()):
    """Properties are numbers, text or bytes by id. An attachment's dict at 0x3701 is a message."""
    tree = _storage(properties, 32)
    for prefix, parts in (("__recip", recipients), ("__attach", attachments)):
        tree |= {f"{prefix}_version1.0_#{at:08X}": _storage(part, 8) for at, part in enumerate(parts)}
    return _compound_file(tree)


def _storage(properties, header):
    tree, table = {}, bytes(header)
    for key, value in properties.items():
        kind = {str: 0x1F, bytes: 0x102, dict: 0xD, int: 3, bytearray: 0x1E}[type(value)]
        table += struct.pack("<HHIQ", kind, key, 0, value if kind == 3 else 0)
        if kind != 3:
            stored = value.encode("utf-16-le") if kind == 0x1F else value
            tree[f"__substg1.0_{key:04X}{kind:04X}"] = _storage(value, 24) if kind == 0xD else stored
    return tree | {"__properties_version1.0": table}


def _compound_file(tree):
    """Every stream must be under 4 KB, since all go into the mini stream."""
    entries, small, small_links = [], bytearray(), []
    body, links = bytearray(), []

    def store(data, into, chain, size):
        first, count = len(chain), -(-len(data) // size)
        chain += [*range(first + 1, first + count), END][:count]
        into += bytes(data).ljust(count * size, b"\0")
        return first if count else END

    def add(name, node):
        entries.append(entry := {"name": name, "kind": 1, "next": FREE, "child": FREE, "at": END, "size": 0})
        if not isinstance(node, dict):
            entry.update(kind=2, at=store(node, small, small_links, 64), size=len(node))
        for inner in node if isinstance(node, dict) else ():
            index = len(entries)
            add(inner, node[inner])["next"], entry["child"] = entry["child"], index
        return entry

    def numbers(values):
        return struct.pack(f"<{len(values)}I", *values) + b"\xff" * (-len(values) * 4 % 512)

    add("Root Entry", tree).update(kind=5, at=store(small, body, links, 512), size=len(small))
    table = store(numbers(small_links), body, links, 512)
    listing = b"".join(
        struct.pack("<64sHBB", one["name"].encode("utf-16-le"), 2 * len(one["name"]) + 2, one["kind"], 1)
        + struct.pack("<3I36xIQ", FREE, one["next"], one["child"], one["at"], one["size"])
        for one in entries
    )
    directory = store(listing, body, links, 512)
    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack("<16x5H10x", 62, 3, 0xFFFE, 9, 6)
    header += struct.pack(
        "<9I", 1, directory, 0, 4096, table, -(-len(small_links) // 128), END, 0, len(links)
    )
    return header.ljust(512, b"\xff") + body + numbers([*links, 0xFFFFFFFD])
