import sys
from pathlib import Path

import grimp
import pytest
from support.embedders import Hashing

import sourcebook
from sourcebook import Sourcebook
from sourcebook.errors import MissingExtraError, ReadError
from sourcebook.vault.code import parser
from sourcebook.vault.code.linker import CodeGraph
from sourcebook.vault.code.module_reader import read_module
from sourcebook.vault.code.python import PYTHON
from sourcebook.vault.code.records import Module
from sourcebook.vault.graph.blast import blast_radius
from sourcebook.vault.graph.index import GraphIndex
from sourcebook.vault.graph.records import Graph
from sourcebook.vault.queries import graph_index
from sourcebook.vault.sources import ingest_input

PROJECT = {
    # Python
    "py/src/shop/__init__.py": "from .cart import Cart\n",
    "py/src/shop/json.py": "def dumps(): ...\n",
    "py/src/shop/prices.py": "import json\n\ndef net(x):\n  # NOTE: Tax is added at checkout.\n  return x",
    "py/src/shop/cart.py": (
        "from . import prices\nfrom .base import *\n\nclass Cart(Base[int]):\n"
        "    def total(self):\n        def inner(): return self.count()\n        return prices.net(1)\n"
        "    def count(self): ...\n\ndef _hidden(): ...\n"
    ),
    "py/src/shop/base.py": "class Base: ...\n",
    "py/src/shop/deep/__init__.py": "",
    "py/src/shop/deep/tax.py": "def rate():\n    from ..prices import net as n\n    return n(1)\n",
    "py/src/shop/deep/requests.py": "import requests",
    "py/src/shop/deep/client.py": "import requests",
    "py/tests/helper.py": "import shop.deep.tax\n\ndef make(): return shop.deep.tax.rate()\n",
    "py/tests/test_cart.py": "import helper, requests\nfrom shop import Cart\n\ndef test(): Cart()\n",
    # JavaScript and TypeScript
    "web/tsconfig.app.json": '{ // aliases\n"compilerOptions": {"paths": {"@/*": ["src/*"],},}}',
    "web/src/ui/index.ts": "export * from './button.js';\nexport { default as Card } from './card';\n",
    "web/src/ui/button.ts": "export interface Shape {}\nexport const press = () => 1;\n",
    "web/src/ui/card.tsx": "export default function Panel() { return <div/>; }\n",
    "web/src/app.tsx": (
        "import { press as hit, Card, type Shape } from '@/ui';\nimport React from 'react';\n"
        "import * as kit from '@acme/kit';\n"
        "export class App extends kit.Base implements Shape { draw() { hit(); return <Card/>; } }\n"
    ),
    "web/kit/package.json": '{"name": "@acme/kit", "exports": {".": "dist/a.js", "./icons": "./svg/all.js"}}',
    "web/kit/src/index.mts": "export abstract class Base {}\n",
    "web/old/main.js": "const { sum } = require('./sum');\nfunction go() { sum(); import('./lazy.mjs'); }\n",
    "web/old/sum.cjs": "function sum() {}\nmodule.exports = { sum };\n",
    "web/old/lazy.mjs": "import '#lib/sum';\nimport '.';\nimport '@acme/kit/icons';\n",
    "web/old/package.json": '{"main": "main.js", "imports": {"#lib/*": {"node": "./*.cjs"}}}',
    "web/kit/svg/all.js": "module.exports = { pick() {} };\nclass Icon { show = () => pick(); }\n",
    # Go
    "go/go.mod": "module example.com/app/v2\n\ngo 1.22\n",
    "go/main.go": (
        'package main\nimport (\n"fmt"\ndb "example.com/app/v2/store"\n)\n'
        "func main() { fmt.Println(db.Open()) }\n"
    ),
    "go/store/store.go": (
        "package store\ntype Store struct{ *base }\nfunc Open() *Store { return nil }\n"
        "func (s *Store) Get() { s.load(); s.flush() }\n"
    ),
    "go/store/base.go": "package store\ntype base struct{}\nfunc (s *Store) load() {}\n",
    "go/store/flush.go": "package store\nfunc (s *Store) flush() {}\n",
    "go/store/store_test.go": "package store\nfunc TestOpen() { Open() }\n",
    # Rust
    "rs/Cargo.toml": '[package]\nname = "my-net"\n',
    "rs/src/lib.rs": "pub mod net;\nmod util;\npub use net::tcp::Socket;\n",
    "rs/src/util.rs": "pub trait Close {}\npub fn log() {}\nmod tests { use super::*; }\n",
    "rs/src/net/mod.rs": "pub mod tcp;\npub fn port() {}\n",
    "rs/src/net/tcp.rs": (
        "use std::io;\nuse crate::{util::{self, Close}};\npub struct Socket;\nimpl Close for Socket {}\n"
        "impl Socket { pub fn new() { util::log(); super::port(); Self::bind() } fn bind() {} }\n"
    ),
    "rs/tests/open.rs": "use my_net::Socket;\nfn opens() { Socket::new(); dbg!(my_net::net::port()); }\n",
    # Java
    "java/main/Order.java": (
        "package com.shop;\nimport com.shop.pay.*;\nimport static com.shop.pay.Fees.flat;\n"
        "import java.util.List;\npublic class Order extends Entity implements Payable {\n"
        "void pay() { flat(); check(); } void check() {} }"
    ),
    "java/main/Entity.java": "package com.shop;\nclass Entity {}",
    "java/main/pay/Payable.java": "package com.shop.pay;\npublic interface Payable {}",
    "java/main/pay/Fees.java": "package com.shop.pay;\npublic class Fees { public static void flat() {} }",
    "java/main/pay/Unused.java": "package com.shop.pay;\npublic class Unused {}",
    "java/test/OrderTest.java": (
        "package com.shop;\nclass OrderTest { void t() { new Order(); com.shop.pay.Fees.flat(); } }"
    ),
}


def code_of(book):
    modules = {document.doc_id: read_module(book, book.get(document.doc_id)) for document in book.documents()}
    return CodeGraph({doc_id: module for doc_id, module in modules.items() if module})


def pairs(code, relation, under=""):
    """`a>b` for each edge, by file name or symbol."""

    def short(node_id):
        return node_id.rpartition(":")[2].rpartition("/")[2]

    edges = (e for e in code.edges if e.relation == relation and f":p/{under}" in e.source)
    return {f"{short(e.source)}>{short(e.target)}" for e in edges if e.source != e.target}


@pytest.fixture(scope="module", params=["as saved on Windows", "redacted"])
def code(request, tmp_path_factory):
    folder, redact = tmp_path_factory.mktemp("code"), request.param == "redacted"
    for name, text in PROJECT.items():
        (folder / "p" / name).parent.mkdir(parents=True, exist_ok=True)
        saved = text.encode() if redact else text.replace("\n", "\r\n").encode("utf-8-sig")
        (folder / "p" / name).write_bytes(saved)
    with Sourcebook(folder / "store", embedder=Hashing()) as book:
        report = book.add(folder / "p", embed=False, redact=redact)
        assert [one.source for one in report.skipped] == [str(folder / "p/py/src/shop/deep/__init__.py")]
        return code_of(book)


@pytest.mark.parametrize(
    ("under", "expected"),
    [
        (
            "py",
            "__init__.py>cart.py cart.py>prices.py cart.py>base.py tax.py>prices.py helper.py>tax.py "
            "test_cart.py>helper.py test_cart.py>__init__.py",
        ),
        (
            "web",
            "index.ts>button.ts index.ts>card.tsx app.tsx>index.ts app.tsx>index.mts main.js>sum.cjs "
            "main.js>lazy.mjs lazy.mjs>sum.cjs lazy.mjs>main.js lazy.mjs>all.js",
        ),
        (
            "go",
            "main.go>store.go main.go>base.go store.go>base.go base.go>store.go store_test.go>store.go "
            "main.go>flush.go store.go>flush.go flush.go>store.go",
        ),
        (
            "rs",
            "lib.rs>mod.rs lib.rs>util.rs lib.rs>tcp.rs mod.rs>tcp.rs tcp.rs>util.rs tcp.rs>mod.rs "
            "open.rs>lib.rs open.rs>mod.rs",
        ),
        (
            "java",
            "Order.java>Payable.java Order.java>Fees.java Order.java>Entity.java OrderTest.java>Order.java "
            "OrderTest.java>Fees.java",
        ),
    ],
)
def test_imports_reach_exactly_the_right_files(code, under, expected):
    assert pairs(code, "imports", under) == set(expected.split())


@pytest.mark.parametrize(
    ("under", "expected"),
    [
        ("py", "Cart.total>net Cart.total>Cart.count rate>net make>rate test>Cart"),
        ("web", "App.draw>press App.draw>Panel go>sum Icon.show>pick"),
        ("go", "main>Open Store.Get>Store.load Store.Get>Store.flush TestOpen>Open"),
        ("rs", "Socket.new>log Socket.new>port Socket.new>Socket.bind opens>Socket.new"),
        ("java", "Order.pay>Fees.flat Order.pay>Order.check OrderTest.t>Order OrderTest.t>Fees.flat"),
    ],
)
def test_calls_follow_aliases_and_reexports(code, under, expected):
    assert pairs(code, "calls", under) == set(expected.split())


def test_types_exports_and_reasons(code):
    assert pairs(code, "extends") == {"Cart>Base", "App>Base", "Store>base", "Order>Entity"}
    assert pairs(code, "implements") == {"App>Shape", "Socket>Close", "Order>Payable"}
    hidden = {"cart.py>_hidden", "main.js>go", "base.go>base", "open.rs>opens", "Entity.java>Entity"}
    shown = {"cart.py>Cart", "sum.cjs>sum", "store.go>Open", "util.rs>log", "Order.java>Order"}
    assert hidden | shown <= pairs(code, "defines")
    assert (hidden | shown) & pairs(code, "exports") == shown
    assert pairs(code, "rationale_for") == {"4>net"}
    page = code.page_body("p/py/src/shop/prices.py")
    assert "“NOTE: Tax is added at checkout.” [p/py/src/shop/prices.py#0~" in page
    assert "## Imported by\n\n- [[code/p/py/src/shop/cart.py|" in page


def test_the_blast_radius_in_sourcebook_itself_is_what_grimp_finds():
    package, modules = Path(sourcebook.__file__).parent, {}
    for path in package.rglob("*.py"):
        name = ".".join(path.relative_to(package.parent).with_suffix("").parts).removesuffix(".__init__")
        modules[name] = Module(doc_id=name, path=path.as_posix())
        parser.parse(modules[name], PYTHON, path.read_text("utf-8"))
    code = CodeGraph(modules)
    index = GraphIndex(Graph(nodes=code.nodes, edges=code.edges))
    real = grimp.build_graph("sourcebook", cache_dir=None)
    for name in real.modules:
        depths = {one.label: one.depth for one in blast_radius(index, f"module:{name}", 99).affected_modules}
        known = {label: depth for label, depth in depths.items() if label in real.modules}
        assert known.keys() == real.find_downstream_modules(name), name
        direct = {label for label, depth in known.items() if depth == 1}
        assert direct == real.find_modules_that_directly_import(name) - {name}, name


def test_files_added_one_by_one_are_code_under_their_paths_though_they_share_a_name(vault_with):
    vault = vault_with({})
    for name, text in {
        "app/index.js": "import '../db/pool'",
        "db/index.js": "import './pool'",
        "db/pool.js": "x",
    }.items():
        (vault.root / name).parent.mkdir(exist_ok=True)
        (vault.root / name).write_text(text)
        assert ingest_input(vault, name).created[0].language == "javascript"
    index = graph_index(vault)
    assert [one.label for one in blast_radius(index, "pool").affected_modules] == [
        "app/index.js",
        "db/index.js",
    ]


def test_a_folder_stands_for_its_files(vault_with):
    files = {
        "go.mod": "module x",
        "a/one.go": "package a",
        "a/two.go": "package a",
        "m.go": 'package m\nimport "x/a"',
    }
    found = blast_radius(graph_index(vault_with(files)), "a")
    assert [(one.label, one.depth) for one in found.affected_modules] == [("m.go", 1)]


def test_broken_files_and_a_missing_extra(tmp_path, monkeypatch):
    with Sourcebook(tmp_path / "store", embedder=Hashing()) as book:
        book.put("a.py", "import b\ndef broken(:\n" + "(" * 3000)
        book.put("package.json", "[1]")
        assert [one.path for one in read_module(book, book.get("a.py")).imports] == ["b"]
        with pytest.raises(ReadError, match="malformed"):
            read_module(book, book.get("package.json"))
        monkeypatch.setitem(sys.modules, "tree_sitter", None)
        parser._compiled.cache_clear()
        with pytest.raises(MissingExtraError, match=r"pip install .*\[code\]"):
            read_module(book, book.get("a.py"))
