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

lines = make.rows(
    120,
    lambda at: {
        "receipt": 5000 + at // 2,
        "day": date(2024, 1, 5) + timedelta(at // 2 * 6),
        "store": make.one_of("Leeds, York, Bath"),
        "seller": make.one_of("Ivy Chen, Max Roth, Zoe Park"),
        "item": (item := make.one_of("Espresso Machine, Grinder, Kettle")),
        "qty": make.randint(1, 6),
        "price": {"Espresso Machine": 420, "Grinder": 95.5, "Kettle": 38}[item],
        "paid": make.one_of("Yes, Yes, No"),
    },
)
projects = make.rows(
    7,
    lambda at: {
        "name": ["Apollo", "Borealis", "Cascade", "Dynamo", "Everest", "Falcon", "Gemini"][at],
        "lead": make.one_of("Nia Cole, Raj Iyer, Sam Holt"),
        "phase": ["In Progress", "Completed", "On Hold", "Not Started"][at % 4],
        "budget": make.randrange(50_000, 400_000, 1000),
        "actual": make.randrange(30_000, 420_000, 1000),
        "hours": make.randint(100, 4000),
        "deadline": make.day(2026, 500),
        "done": make.randrange(0, 101, 5),
    },
)
make = Maker(21)
invoices = make.rows(
    150,
    lambda at: {
        "number": f"INV{2400 + at}",
        "client": make.one_of("Northwind, Contoso, Fabrikam, Tailspin Toys, Blue Yonder, Litware"),
        "country": make.one_of("Germany, France, Spain, United Kingdom"),
        "issued": (issued := make.day(2023, 700)),
        "due": issued + timedelta(30),
        "amount": make.money(120, 18_000),
        "state": make.one_of("Paid, Paid, Overdue, Draft"),
    },
)
tickets = make.rows(
    180,
    lambda at: {
        "id": 7000 + at,
        "opened": make.day(2025, 270),
        "priority": make.one_of("Low, Medium, High, Critical"),
        "agent": make.one_of("Maya Lind, Tom Achebe, Yuki Sato, Carlos Vega"),
        "channel": make.one_of("Email, Phone, Chat"),
        "hours": round(make.uniform(0.5, 96), 1),
        "rating": make.randint(1, 5) if at % 7 else None,
    },
)
TOOLS = "Slack, Zoom, Figma, Notion, Datadog, Okta, Jira, Miro, Zendesk, Dropbox, Asana, Sentry"
licences = make.rows(
    12,
    lambda at: {
        "tool": TOOLS.split(", ")[at],
        "owner": make.one_of("Operations, Product, Security"),
        "seats": make.randint(5, 320),
        "cost": make.randrange(900, 64_000, 50),
        "renews": make.day(2026, 700),
        "auto": make.one_of("TRUE, FALSE"),
    },
)
campaigns = make.rows(
    8,
    lambda at: {
        "name": [
            "Spring Launch",
            "Back to School",
            "Black Friday",
            "Loyalty Push",
            "Webinar Series",
            "Retargeting",
            "Podcast Ads",
            "Winter Promo",
        ][at],
        "platform": ["Google", "LinkedIn", "Facebook"][at % 3],
        "spend": make.randrange(2_000, 40_000, 10),
        "clicks": make.randint(800, 90_000),
        "leads": make.randint(10, 900),
        "rate": round(make.uniform(0.4, 9), 1),
    },
)
shipments = make.rows(
    110,
    lambda at: {
        "carrier": make.one_of("DHL, UPS, FedEx, Maersk"),
        "destination": make.one_of("Oslo, Madrid, Warsaw, Dublin, Vienna"),
        "day": make.day(2025, 360),
        "weight": round(make.uniform(2, 2400), 1),
        "freight": make.money(15, 3200),
    },
)


def write(folder):
    header = ["Receipt No", "Date", "Store", "Sales Rep", "Product", "Quantity", "Unit Price", "Paid"]
    write_csv(folder / "shop_sales.csv", [header, *(vars(r).values() for r in lines)])
    header = [
        "Project",
        "Project Manager",
        "Phase",
        "Budget",
        "Actual Cost",
        "Hours Logged",
        "Deadline",
        "% Complete",
    ]
    write_csv(folder / "projects.csv", [header, *(vars(r).values() for r in projects)])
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
    header = ["Invoice No", "Client", "Country", "Invoice Date", "Due Date", "Amount", "Status"]
    sheet = [["Accounts receivable"], [], header, *(list(vars(r).values()) for r in invoices)]
    write_workbook(
        folder / "invoices.xlsx", {"Sheet1": [*sheet, ["Total", *[None] * 4, invoices.total("amount")]]}
    )
    header = ["ticket_id", "created", "priority", "assigned_to", "channel", "resolution_hours", "csat_score"]
    write_csv(folder / "support_tickets.csv", [header, *(vars(r).values() for r in tickets)])
    write_csv(
        folder / "subscriptions.csv",
        [["Tool", "Owner", "Seats", "Annual Cost", "Renewal Date", "Auto Renew"]]
        + [[r.tool, r.owner, r.seats, f"£{r.cost:,}", f"{r.renews:%d %b %Y}", r.auto] for r in licences],
    )
    results = [[r.name, r.platform, r.spend, r.clicks, r.leads, f"{r.rate}%"] for r in campaigns]
    header = ["Campaign", "Platform", "Ad Spend", "Clicks", "Leads", "Conversion Rate"]
    write_workbook(folder / "marketing.xlsx", {"Campaigns": [header, *results]})
    write_csv(
        folder / "shipments.csv",
        [["Carrier", "Destination", "Ship date", "Weight (kg)", "Freight cost"]]
        + [
            [
                r.carrier,
                r.destination,
                f"{r.day:%d/%m/%Y}",
                *(str(n).replace(".", ",") for n in (r.weight, r.freight)),
            ]
            for r in shipments
        ],
        ";",
    )


def revenue(rows):
    return rows.total("revenue")


def takings(rows):
    return rows.total(lambda r: r.qty * r.price)


def spent(rows):
    return rows.total("amount")


def ordered_in(year, *months):
    return orders.where(lambda r: r.day.year == year and (not months or r.day.month in months))


def billed(rows):
    return rows.total("amount")


QUESTIONS = [
    ("What is the total revenue?", revenue(orders)),
    ("total revenue for the North region", revenue(orders.where(region="North"))),
    ("How many orders are there?", len(orders)),
    ("how many orders were cancelled", len(orders.where(status="Cancelled"))),
    ("How many orders did Acme place?", len(orders.where(customer="Acme Corp"))),
    ("How much revenue came from Total Energies?", revenue(orders.where(customer="Total Energies"))),
    ("What was our revenue in March 2024?", revenue(ordered_in(2024, 3))),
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
    ("How much did we spend on expenses in total?", spent(claims)),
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
        "How much did we spend on expenses before March 15, 2025?",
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
    ("What were total sales at the Leeds store?", takings(lines.where(store="Leeds"))),
    (
        "Which sales rep sold the most kettles?",
        winners(lines.where(item="Kettle").by("seller", lambda g: g.total("qty"))),
    ),
    ("Which store made the most money?", winners(lines.by("store", takings))),
    ("How many receipts are there?", len(set(lines.values("receipt")))),
    ("How many grinders were sold in York?", lines.where(item="Grinder", store="York").total("qty")),
    ("What's the total quantity sold by Zoe?", lines.where(seller="Zoe Park").total("qty")),
    (
        "What is the best-selling product in Bath?",
        winners(lines.where(store="Bath").by("item", lambda g: g.total("qty"))),
    ),
    ("What is the unit price of a kettle?", 38),
    ("How many sales are unpaid?", len(lines.where(paid="No"))),
    ("total quantity for each store", lines.by("store", lambda g: g.total("qty"))),
    ("Who is the top salesperson by quantity?", winners(lines.by("seller", lambda g: g.total("qty")))),
    ("How many stores are there?", 3),
    ("Which stores do we have?", ["Leeds", "York", "Bath"]),
    ("How many projects are in progress?", len(projects.where(phase="In Progress"))),
    ("How many projects have not started?", len(projects.where(phase="Not Started"))),
    ("Which projects are over budget?", projects.where(lambda r: r.actual > r.budget).values("name")),
    (
        "How many projects have an actual cost greater than their budget?",
        len(projects.where(lambda r: r.actual > r.budget)),
    ),
    ("What's the total budget of all completed projects?", projects.where(phase="Completed").total("budget")),
    ("Who manages Everest?", projects[4].lead),
    ("Who is the project manager for the project with the biggest budget?", projects.best("lead", "budget")),
    ("Which project has the earliest deadline?", projects.best("name", "deadline", min)),
    (
        "What is the deadline of the project with the most hours logged?",
        projects.best("deadline", "hours")[0],
    ),
    ("How many hours have been logged on Apollo and Falcon combined?", projects[0].hours + projects[5].hours),
    ("How many projects are more than 50% complete?", len(projects.where(lambda r: r.done > 50))),
    (
        "What is the difference between budget and actual cost for Gemini?",
        abs(projects[6].budget - projects[6].actual),
    ),
    ("Could you tell me the average project budget?", projects.mean("budget")),
    ("I need the sum of all project budgets", projects.total("budget")),
    ("Add up the hours logged for Raj's projects", projects.where(lead="Raj Iyer").total("hours")),
    ("How many projects does each manager have?", projects.by("lead", len)),
    ("On average, how many hours are logged per project?", projects.mean("hours")),
    (
        "List the projects with a budget of at least $200k",
        projects.where(lambda r: r.budget >= 200_000).values("name"),
    ),
    ("Are there any projects on hold?", "yes"),
    ("Rank the projects by budget", projects.values("name")),
    ("In orders.csv, what's the max revenue?", max(orders.values("revenue"))),
    ("What do the pending orders add up to?", revenue(orders.where(status="Pending"))),
    (
        "How much did revenue change from Q1 2024 to Q2 2024?",
        revenue(ordered_in(2024, 4, 5, 6)) - revenue(ordered_in(2024, 1, 2, 3)),
    ),
    ("What's the average revenue per order in the South?", orders.where(region="South").mean("revenue")),
    (
        "Which region has the least revenue from monitors?",
        winners(orders.where(product="Monitor").by("region", revenue), min),
    ),
    ("How many orders have a status other than Shipped?", len(orders.where(lambda r: r.status != "Shipped"))),
    ("how many orders > 20 units in the north", len(orders.where(lambda r: r.units > 20, region="North"))),
    (
        "What's the total number of units ordered by Initech during 2025?",
        ordered_in(2025).where(customer="Initech").total("units"),
    ),
    (
        "What is the total revenue of the top 2 customers?",
        sum(sorted(orders.by("customer", revenue).values())[-2:]),
    ),
    ("Which customer ordered the most units?", winners(orders.by("customer", lambda g: g.total("units")))),
    ("How many customers bought webcams?", len(set(orders.where(product="Webcam").values("customer")))),
    ("What's the date of the first order?", min(orders.values("day"))),
    (
        "Who are the five highest paid employees?",
        staff.where(lambda r: r.salary >= sorted(staff.values("salary"))[-5]).values("name"),
    ),
    (
        "What's the salary of the youngest person in Support?",
        staff.where(dept="Support").best("salary", "age", min),
    ),
    ("How many engineers are there?", len(staff.where(dept="Engineering"))),
    ("How many employees are over 50?", len(staff.where(lambda r: r.age > 50))),
    (
        "How many people under 30 years old work remotely?",
        len(staff.where(lambda r: r.age < 30, remote="Yes")),
    ),
    (
        "How many employees earn above the average salary?",
        len(staff.where(lambda r: r.salary > staff.mean("salary"))),
    ),
    ("Which department is the largest?", winners(staff.by("dept", len))),
    ("What department is the highest paid employee in?", sorted(set(staff.best("dept", "salary")))),
    ("How much do we spend on salaries in Marketing?", staff.where(dept="Marketing").total("salary")),
    ("Who has been with the company the longest?", staff.best("name", "start", min)),
    (
        "Which month did we spend the most in on meals?",
        winners(claims.where(category="Meals").by(lambda r: f"{r.day:%Y-%m}", spent)),
    ),
    ("How many expenses have no approver?", len(claims.where(approver=None))),
    ("What is the average margin on kettles?", None),
    ("How many projects failed?", None),
    ("How many senior engineers are there?", None),
    ("What is the total shipping cost of the orders?", None),
    ("Which customer is the happiest?", None),
    ("How many new customers did we get in 2025?", None),
    ("How many days of leave do I get?", None),
    ("What is the maximum amount for meals?", None),
    ("What's the total amount invoiced?", billed(invoices)),
    ("How many invoices are overdue?", len(invoices.where(state="Overdue"))),
    ("total of overdue invoices", billed(invoices.where(state="Overdue"))),
    ("How much have we billed Contoso?", billed(invoices.where(client="Contoso"))),
    (
        "Which client has the most overdue invoices?",
        winners(invoices.where(state="Overdue").by("client", len)),
    ),
    ("Who are our top 2 clients by invoice amount?", top(invoices.by("client", billed), 2)),
    ("What is the average invoice amount in Spain?", invoices.where(country="Spain").mean("amount")),
    ("How many invoices were issued in 2023?", len(invoices.where(lambda r: r.issued.year == 2023))),
    (
        "How many invoices are due in June 2024?",
        len(invoices.where(lambda r: (r.due.year, r.due.month) == (2024, 6))),
    ),
    ("When is INV2417 due?", invoices[17].due),
    ("Which customer had the largest single invoice?", invoices.best("client", "amount")),
    ("Give me the total amount per country", invoices.by("country", billed)),
    (
        "How many invoices above 15,000 are still in draft?",
        len(invoices.where(lambda r: r.amount > 15_000, state="Draft")),
    ),
    ("How many invoices did we send to German clients?", len(invoices.where(country="Germany"))),
    (
        "What's the smallest invoice amount for Litware?",
        min(invoices.where(client="Litware").values("amount")),
    ),
    (
        "difference in total amount between France and Germany",
        abs(billed(invoices.where(country="France")) - billed(invoices.where(country="Germany"))),
    ),
    ("How many countries do we invoice?", 4),
    ("How many invoices are not paid?", len(invoices.where(lambda r: r.state != "Paid"))),
    ("How many invoices were disputed?", None),
    ("What is the total discount given to Fabrikam?", None),
    ("What's the total amount for Italy?", None),
    ("How many tickets are there in total?", len(tickets)),
    ("how many critical tickets", len(tickets.where(priority="Critical"))),
    (
        "How many high priority tickets came in by phone?",
        len(tickets.where(priority="High", channel="Phone")),
    ),
    ("Who has the most tickets assigned?", winners(tickets.by("agent", len))),
    ("What is the average resolution time?", tickets.mean("hours")),
    ("avg csat score for chat", tickets.where(channel="Chat").mean("rating")),
    (
        "Which channel has the lowest average CSAT?",
        winners(tickets.by("channel", lambda g: g.mean("rating")), min),
    ),
    ("How many tickets took longer than 48 hours?", len(tickets.where(lambda r: r.hours > 48))),
    ("How many tickets did Yuki handle?", len(tickets.where(agent="Yuki Sato"))),
    ("Count tickets by priority", tickets.by("priority", len)),
    ("How many tickets were created in May?", len(tickets.where(lambda r: r.opened.month == 5))),
    ("What's the priority of ticket 7033?", tickets[33].priority),
    ("How many tickets have no csat score?", len(tickets.where(rating=None))),
    ("What is the most common channel?", winners(tickets.by("channel", len))),
    ("What percent of tickets are critical?", 100 * len(tickets.where(priority="Critical")) / len(tickets)),
    ("Which ticket took the longest to resolve?", tickets.best("id", "hours")),
    ("How many tickets were escalated?", None),
    ("How many tickets were reopened by Tom?", None),
    ("How much do we pay for subscriptions per year?", licences.total("cost")),
    ("What's our most expensive tool?", licences.best("tool", "cost")),
    ("Which subscription renews first?", licences.best("tool", "renews", min)),
    ("How many seats do we have for Figma?", licences[2].seats),
    ("Which tools cost more than £30,000?", licences.where(lambda r: r.cost > 30_000).values("tool")),
    ("What is the combined annual cost of Slack and Zoom?", licences[0].cost + licences[1].cost),
    ("How many subscriptions renew before 2027?", len(licences.where(lambda r: r.renews < date(2027, 1, 1)))),
    ("Which tools does Security own?", licences.where(owner="Security").values("tool")),
    (
        "Which is cheaper, Jira or Asana?",
        licences.where(lambda r: r.tool in ("Jira", "Asana")).best("tool", "cost", min),
    ),
    ("total seats across all tools", licences.total("seats")),
    ("How many tools are on auto renew?", len(licences.where(auto="TRUE"))),
    ("How many seats are unused?", None),
    ("Which campaign generated the most leads?", campaigns.best("name", "leads")),
    ("What was the total ad spend on LinkedIn?", campaigns.where(platform="LinkedIn").total("spend")),
    ("Which campaign had the best conversion rate?", campaigns.best("name", "rate")),
    ("How many clicks did Black Friday get?", campaigns[2].clicks),
    (
        "Which platform got the most clicks overall?",
        winners(campaigns.by("platform", lambda g: g.total("clicks"))),
    ),
    ("How many campaigns had a conversion rate above 5%?", len(campaigns.where(lambda r: r.rate > 5))),
    ("average number of leads per campaign", campaigns.mean("leads")),
    ("bottom 3 campaigns by clicks", top(campaigns.by("name", lambda g: -g.total("clicks")), 3)),
    ("Which campaign had the highest ROI?", None),
    ("How many impressions did Retargeting get?", None),
    ("What is the total weight shipped?", shipments.total("weight")),
    ("How much did we spend on freight with DHL?", shipments.where(carrier="DHL").total("freight")),
    ("Which carrier do we use most often?", winners(shipments.by("carrier", len))),
    (
        "How many shipments went to Oslo or Dublin?",
        len(shipments.where(lambda r: r.destination in ("Oslo", "Dublin"))),
    ),
    ("How heavy was the heaviest shipment?", max(shipments.values("weight"))),
    ("How many shipments weighed 1000 kg or more?", len(shipments.where(lambda r: r.weight >= 1000))),
    ("average freight cost by carrier", shipments.by("carrier", lambda g: g.mean("freight"))),
    (
        "Total freight cost in the second quarter of 2025?",
        shipments.where(lambda r: r.day.month in (4, 5, 6)).total("freight"),
    ),
    ("When was the last shipment to Madrid?", max(shipments.where(destination="Madrid").values("day"))),
    ("How many shipments were damaged?", None),
]
