from support.sheets import ORDERS


def test_tables_are_listed_and_queried(cli, book):
    book.add_bytes("orders.csv", ORDERS.encode(), embed=False)
    assert "orders: 6 rows, from orders.csv#0\n  Order ID (text): SO-1; SO-2; SO-3" in cli("tables").out
    query = "SELECT Region, SUM(Revenue) AS sum FROM orders GROUP BY 1"
    shown = cli("sql", query, "--max-rows", 2)
    assert shown.out == "Region\tsum\nNorth\t2220.1\nSouth\t2200.5\n"
    assert "orders.csv, revision" in shown.err and "more than 2 rows" in shown.err
    assert cli("sql", query, "--json").json["rows"][2] == ["West", 3000]
    failed = cli("sql", "SELECT nothing_such FROM orders")
    assert failed.code == 2 and '"Revenue"' in failed.err
