import pytest

from sourcebook.readers import read


def shown(text, kind):
    """Each block's line and text, or for a table its caption, header and rows with their lines."""
    return [
        (block.text, block.header, *((row.location.line, *row.cells) for row in block.rows))
        if block.rows
        else (block.location.line, block.text)
        for block in read(text.encode(), kind).blocks
        if block.text or block.rows
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('!!! tip "Save"\n\n    Do it **now**.\n\nAfter.', [(3, "Tip: Save: Do it now."), (5, "After.")]),
        ('=== "Linux"\n\n    ```\n    apt\n    ```', [(1, "Linux:"), (4, "apt")]),
        (":::danger[Stop]\nIt burns.\n:::\nAfter.", [(2, "Danger: Stop: It burns."), (4, "After.")]),
        ("```{note}\n:class: wide\nSee {ref}`Fees <fees>`.\n```", [(3, "Note: See Fees.")]),
        ("```{shell-demo}\n$ make\n$ rm *.o *.a\n```", [(2, "$ make\n$ rm *.o *.a")]),
        (
            "```{list-table} T\n:header-rows: 1\n\n* - A\n  - B\n* - 1\n  - 2\n```",
            [("T", ("A", "B"), (6, "1", "2"))],
        ),
        (
            '{{% tab name="macOS" %}}\nSee [this]({{< ref "a.md" >}}).\n{{% /tab %}}',
            [(2, "macOS: See [this](a.md).")],
        ),
        (
            '{% hint style="info" %}\nHi.\n{% endhint %}\n{% comment %}\nOld\n\nfee\n{% endcomment %}',
            [(2, "Info: Hi.")],
        ),
        ("```\n!!! note\n:::tip\n<Tabs>\n```", [(2, "!!! note\n:::tip\n<Tabs>")]),
        ("##\u00a0Fees", [(1, "Fees")]),
        (
            "~~Ten~~ <del>6</del> 10<sup>3</sup> `a<b` <Host>",
            [(1, "~~Ten [struck out]~~ ~~6 [struck out]~~ 10^3 `a<b` <Host>")],
        ),
        (
            "[Form][f] [![ok](b.svg)](https://ci.example)\n\n[f]: https://example.org/f",
            [(1, "[Form](https://example.org/f) ok")],
        ),
    ],
)
def test_markdown(text, expected):
    assert shown(text, "md") == expected


def test_mdx():
    page = """import Tabs from '@theme/Tabs';

{/* It was

60. */}
<Tabs groupId="os">
    <TabItem value="win" label="Windows" default>
        Use **winget**.
    </TabItem>
</Tabs>

<Plan
  title="Team" seats={20} className="wide"
/>

<Note>Pay first.</Note>
"""
    expected = [(8, "Windows: Use winget."), (12, "Team (seats: 20)"), (16, "Note: Pay first.")]
    assert shown(page, "mdx") == shown(page, "md") == expected


def test_restructured_text():
    page = """Backups
=======

.. |tool| replace:: Keeper
.. _wiki: https://example.org/wiki
.. They were kept for 60 days.

Run |tool| with ``--all``: see the wiki_, :ref:`Restoring <restore>` and :func:`~keeper.save`.

.. code-block:: sh
   :linenos:

   keeper save

.. versionchanged:: 2.0
   |tool| follows links.

.. class:: Store(path)

   .. warning:: Lock it.

.. list-table:: Plans
   :header-rows: 1

   * - Plan
     - Days
   * - Basic
     - 7
"""
    assert shown(page, "rst") == [
        (1, "Backups"),
        (8, "Run Keeper with `--all`: see the [wiki](https://example.org/wiki), Restoring and `save`."),
        (13, "keeper save"),
        (16, "Changed in version 2.0: Keeper follows links."),
        (18, "Store(path)"),
        (20, "Warning: Lock it."),
        ("Plans", ("Plan", "Days"), (27, "Basic", "7")),
    ]


@pytest.mark.parametrize(
    ("kind", "page"),
    [
        ("rst", ".. include:: {}"),
        ("rst", ".. csv-table:: Fees\n   :file: {}"),
        ("rst", ".. raw:: html\n   :file: {}"),
        ("adoc", "include::{}[]"),
    ],
)
def test_included_files_are_not_opened(tmp_path, kind, page):
    (file := tmp_path / "other.txt").write_text("classified")
    found = str(shown(page.format(file), kind))
    assert "classified" not in found
    assert "other.txt" in found


def test_a_broken_table_keeps_its_text():
    assert "Cold 1234567" in str(shown("===  ===\nCold 1234567\n===  ===\n", "rst"))


def test_asciidoc():
    page = """= Depot
:site: https://example.org

// The fee was 60.
////
Then 70.
////
Pay [.line-through]#40# *55*; see {site}/fees[the list] and `a_b_c`.

NOTE: Pay first.

.Rates
[%header,cols="2,1,1"]
|===
|Zone |Day |Night
.2+|North |4 |5
|6 |7
|===

. Stop it
+
----
// kept
----
. Start it

--force::
  Overwrite.
"""
    assert shown(page, "adoc") == [
        (1, "Depot"),
        (8, "Pay ~~40 [struck out]~~ 55; see [the list](https://example.org/fees) and `a_b_c`."),
        (10, "Note: Pay first."),
        ("Rates", ("Zone", "Day", "Night"), (16, "North", "4", "5"), (17, "North", "6", "7")),
        (20, "1. Stop it"),
        (23, "// kept"),
        (25, "2. Start it"),
        (27, "--force"),
        (28, "Overwrite."),
    ]


def test_a_role_that_the_author_defines_strikes_out():
    text = ".. role:: old\n   :class: strike\n\nPay :old:`40` 55."
    assert shown(text, "rst") == [(4, "Pay ~~40 [struck out]~~ 55.")]
