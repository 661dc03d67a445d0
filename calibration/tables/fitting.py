"""Model-labelled everyday questions that guided the planner. None means that no value is right."""

from datetime import date, timedelta
from statistics import median

from tables.business import Maker, top, winners, write_csv, write_workbook

make = Maker(20)
PRICES = {"Laptop": 949.0, "Monitor": 229.5, "Keyboard": 49.9, "Docking Station": 159.0, "Webcam": 74.25}
orders = make.rows(
    240,
    lambda at: {
        "id": f"SO-{1001 + at}",
        "day": make.day(2024, 540),
        "customer": make.one_of("Acme Corp, Globex, Initech, Umbrella Ltd, Total Energies, Stark Industries"),
        "region": make.one_of("North, South, East, West"),
        "product": (product := make.choice(list(PRICES))),
        "units": (units := make.randint(1, 30)),
        "revenue": round(units * PRICES[product], 2),
        "status": make.one_of("Shipped, Shipped, Shipped, Pending, Cancelled"),
    },
)
names = make.people(60)
staff = make.rows(
    60,
    lambda at: {
        "name": names[at],
        "dept": make.one_of("Engineering, Marketing, Finance, HR, IT, Support"),
        "city": make.one_of("Berlin, London, New York, Lisbon"),
        "start": make.day(2015, 3600),
        "salary": make.randrange(42_000, 150_000, 250),
        "age": make.randint(22, 64),
        "remote": make.one_of("Yes, No"),
    },
)
claims = make.rows(
    90,
    lambda at: {
        "day": make.day(2025, 180),
        "vendor": make.one_of("Delta, Hilton, Uber, Staples, Adobe, Pret"),
        "category": make.one_of("Travel, Meals, Software, Office Supplies"),
        "amount": make.money(8, 1900) * (-1 if at % 30 == 7 else 1),
        "approver": make.one_of("Quinn, Rosa, Sven") if at % 9 else None,
    },
)
PARTS = (
    "Hex Bolt, Wing Nut, Ball Bearing, Drive Belt, Air Filter, Oil Filter, Gasket, Spark Plug, Fuse, Relay"
)
stock = make.rows(
    10,
    lambda at: {
        "item": PARTS.split(", ")[at],
        "supplier": make.one_of("Bosch, Denso, Valeo"),
        "qty": make.randint(5, 400) if at != 6 else 0,
        "cost": make.money(0.5, 60),
        "lead": make.randint(2, 45),
    },
)
budget = make.rows(
    4,
    lambda at: {
        "team": ["Platform", "Design", "Research", "Legal"][at],
        "q": [make.randrange(10_000, 90_000, 500) for _ in range(4)],
    },
)


def write(folder):
    write_csv(
        folder / "orders.csv",
        [["Order ID", "Order Date", "Customer", "Region", "Product", "Units", "Revenue", "Status"]]
        + [
            [
                r.id,
                f"{r.day:%m/%d/%Y}",
                r.customer,
                r.region,
                r.product,
                r.units,
                f"${r.revenue:,.2f}",
                r.status,
            ]
            for r in orders
        ],
    )
    header = ["Name", "Department", "Office", "Start Date", "Salary", "Age", "Remote"]
    write_workbook(folder / "staff.xlsx", {"Staff": [header, *(list(vars(r).values()) for r in staff)]})

    def euros(amount):
        text = f"{abs(amount):,.2f}".translate(str.maketrans(",.", ".,"))
        return f"({text})" if amount < 0 else text

    write_csv(
        folder / "expenses.csv",
        [
            ["Expense report, first half of 2025"],
            [],
            ["Date", "Vendor", "Category", "Amount (EUR)", "Approved by"],
        ]
        + [[f"{r.day:%d.%m.%Y}", r.vendor, r.category, euros(r.amount), r.approver] for r in claims]
        + [["Total", "", "", euros(claims.total("amount")), ""]],
        ";",
    )
    parts = [["item", "supplier", "qty_in_stock", "unit_cost", "lead_time_days"]]
    plan = [["Team", "Q1", "Q2", "Q3", "Q4"], *([r.team, *r.q] for r in budget)]
    write_csv(folder / "inventory.csv", parts + [list(vars(r).values()) for r in stock])
    write_workbook(folder / "budget.xlsx", {"Budget": plan})
    (folder / "handbook.md").write_text(
        "# Handbook\n\n## Leave\n\nEvery employee gets 27 days of paid leave a year.\n\n## Expenses\n\n"
        "The maximum amount for meals is 45 euros a day. Submit each expense within 30 days.\n"
    )


def revenue(rows):
    return rows.total("revenue")


def spent(rows):
    return rows.total("amount")


def ordered_in(year, *months):
    return orders.where(lambda r: r.day.year == year and (not months or r.day.month in months))


QUESTIONS = [
    ("What is the total revenue?", revenue(orders)),
    ("total revenue for the North region", revenue(orders.where(region="North"))),
    ("How many orders are there?", len(orders)),
    ("how many orders were cancelled", len(orders.where(status="Cancelled"))),
    ("How many orders did Acme place?", len(orders.where(customer="Acme Corp"))),
    ("How much revenue came from Total Energies?", revenue(orders.where(customer="Total Energies"))),
    ("What were our sales in March 2024?", revenue(ordered_in(2024, 3))),
    ("Revenue in Q1 2025?", revenue(ordered_in(2025, 1, 2, 3))),
    ("Which region had the highest revenue?", winners(orders.by("region", revenue))),
    ("Who is our biggest customer by revenue?", winners(orders.by("customer", revenue))),
    ("top 3 customers by revenue", top(orders.by("customer", revenue), 3)),
    ("Which customer placed the most orders?", winners(orders.by("customer", len))),
    ("What's the average order value?", orders.mean("revenue")),
    ("How many laptops did we sell?", orders.where(product="Laptop").total("units")),
    (
        "How many units of Monitor were sold in the West?",
        orders.where(product="Monitor", region="West").total("units"),
    ),
    ("Show me revenue by region", orders.by("region", revenue)),
    ("number of orders per status", orders.by("status", len)),
    ("How many different customers do we have?", len(set(orders.values("customer")))),
    ("How many orders were over $10,000?", len(orders.where(lambda r: r.revenue > 10_000))),
    ("How many orders had at least 25 units?", len(orders.where(lambda r: r.units >= 25))),
    ("What is the status of order SO-1042?", orders.where(id="SO-1042").values("status")),
    ("Total revenue excluding cancelled orders", revenue(orders.where(lambda r: r.status != "Cancelled"))),
    (
        "How much more revenue did the East make than the South?",
        revenue(orders.where(region="East")) - revenue(orders.where(region="South")),
    ),
    ("Which product sold the fewest units?", winners(orders.by("product", lambda g: g.total("units")), min)),
    ("What percentage of orders are pending?", 100 * len(orders.where(status="Pending")) / len(orders)),
    (
        "Which month had the highest revenue in 2024?",
        winners(ordered_in(2024).by(lambda r: f"{r.day:%Y-%m}", revenue)),
    ),
    ("How many orders were placed between 1 June 2024 and 31 August 2024?", len(ordered_in(2024, 6, 7, 8))),
    ("When was the most recent order from Globex?", max(orders.where(customer="Globex").values("day"))),
    ("What was the largest order?", max(orders.values("revenue"))),
    (
        "sum of revenue for webcams and keyboards",
        revenue(orders.where(lambda r: r.product in ("Webcam", "Keyboard"))),
    ),
    (
        "Did Globex or Initech bring in more revenue?",
        winners(orders.where(lambda r: r.customer in ("Globex", "Initech")).by("customer", revenue)),
    ),
    (
        "Which customers have more than 42 orders?",
        [k for k, n in orders.by("customer", len).items() if n > 42],
    ),
    ("What is the total profit?", None),
    ("How many orders were returned?", None),
    ("What is the total revenue from Wayne Enterprises?", None),
    ("How many orders were delivered late?", None),
    ("What will revenue be in 2031?", None),
    ("How many employees do we have?", len(staff)),
    ("How many people work in Engineering?", len(staff.where(dept="Engineering"))),
    ("headcount by department", staff.by("dept", len)),
    ("What's the average salary in IT?", staff.where(dept="IT").mean("salary")),
    ("Who earns the most?", staff.best("name", "salary")),
    ("Who is the lowest paid person in Finance?", staff.where(dept="Finance").best("name", "salary", min)),
    ("What is the median salary?", median(staff.values("salary"))),
    (
        "Which department has the highest average salary?",
        winners(staff.by("dept", lambda g: g.mean("salary"))),
    ),
    ("How many employees make more than 100k?", len(staff.where(lambda r: r.salary > 100_000))),
    ("how many staff joined after 2020", len(staff.where(lambda r: r.start.year > 2020))),
    ("Who was hired most recently?", staff.best("name", "start")),
    ("Who is the oldest employee?", staff.best("name", "age")),
    ("How many employees are remote?", len(staff.where(remote="Yes"))),
    ("How many employees in London are not remote?", len(staff.where(city="London", remote="No"))),
    (f"What is {staff[5].name}'s salary?", staff[5].salary),
    (f"When did {staff[9].name} start?", staff[9].start),
    (f"How old is {staff[11].name}?", staff[11].age),
    ("List everyone in HR", staff.where(dept="HR").values("name")),
    ("What is the total payroll for the Berlin office?", staff.where(city="Berlin").total("salary")),
    ("Which office has the fewest employees?", winners(staff.by("city", len), min)),
    (
        "What's the difference between the highest and lowest salary?",
        max(staff.values("salary")) - min(staff.values("salary")),
    ),
    ("What is the second highest salary?", sorted(set(staff.values("salary")))[-2]),
    ("How many employees are aged between 30 and 40?", len(staff.where(lambda r: 30 <= r.age <= 40))),
    ("average age of marketing staff", staff.where(dept="Marketing").mean("age")),
    ("What is the average bonus?", None),
    ("How many women work in Support?", None),
    ("How many employees resigned in 2022?", None),
    ("How many managers are in Lisbon?", None),
    ("How much did we spend in total?", spent(claims)),
    ("How much did we spend on travel?", spent(claims.where(category="Travel"))),
    ("What are the total expenses for February?", spent(claims.where(lambda r: r.day.month == 2))),
    ("Which vendor did we spend the most with?", winners(claims.by("vendor", spent))),
    ("What was the biggest single expense?", max(claims.values("amount"))),
    ("Break down spending by category", claims.by("category", spent)),
    ("How many expenses did Rosa approve?", len(claims.where(approver="Rosa"))),
    (
        "How much have we paid Hilton since April 2025?",
        spent(claims.where(lambda r: r.day >= date(2025, 4, 1), vendor="Hilton")),
    ),
    ("What's the average meal expense?", claims.where(category="Meals").mean("amount")),
    ("How many expenses are under €100?", len(claims.where(lambda r: r.amount < 100))),
    (
        "What share of spending went to software?",
        100 * spent(claims.where(category="Software")) / spent(claims),
    ),
    (
        "How much did we spend before March 15, 2025?",
        spent(claims.where(lambda r: r.day <= date(2025, 3, 15) - timedelta(1))),
    ),
    ("How much VAT did we pay?", None),
    ("What's the cheapest item?", stock.best("item", "cost", min)),
    ("Which item has the longest lead time?", stock.best("item", "lead")),
    ("How many spark plugs are in stock?", stock.where(item="Spark Plug").total("qty")),
    ("What is the total value of the inventory?", stock.total(lambda r: r.qty * r.cost)),
    ("Which items have fewer than 150 in stock?", stock.where(lambda r: r.qty < 150).values("item")),
    ("Who supplies the drive belt?", stock.where(item="Drive Belt").values("supplier")),
    ("How much does a gasket cost?", stock.where(item="Gasket").total("cost")),
    ("What are the 3 most expensive items?", top(stock.by("item", lambda g: g.total("cost")), 3)),
    ("average lead time for Bosch", stock.where(supplier="Bosch").mean("lead")),
    ("Which items are out of stock?", ["Gasket"]),
    ("What is the total Q3 budget?", budget.total(lambda r: r.q[2])),
    ("What is the total budget for Design?", sum(budget[1].q)),
    ("Which team has the largest budget in Q2?", winners(budget.by("team", lambda g: g[0].q[1]))),
    ("How many days of leave do I get?", None),
    ("What is the maximum amount for meals?", None),
]
