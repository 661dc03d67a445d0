"""More model-labelled questions that guided the planner, on other tables."""

from datetime import date, timedelta

from tables.business import Maker, averaged, lines, summed, top, winners, write_csv, write_workbook

make = Maker(22)
NIGHTLY = {"Single": 85, "Double": 120, "Suite": 260}
guests = make.people(130)
bookings = make.rows(
    130,
    lambda at: {
        "ref": f"BK{3100 + at}",
        "guest": guests[at],
        "room": (room := make.choice(list(NIGHTLY))),
        "arrives": make.day(2025, 360),
        "nights": (nights := make.randint(1, 9)),
        "channel": make.one_of("Direct, Expedia, Airbnb, Agency"),
        "total": nights * NIGHTLY[room] + make.randrange(0, 90),
        "state": make.one_of("Confirmed, Confirmed, Confirmed, Cancelled, No-show"),
    },
)
runs = make.rows(
    160,
    lambda at: {
        "day": make.day(2025, 180),
        "line": make.one_of("Press, Lathe, Welder"),
        "shift": make.one_of("Morning, Evening, Night"),
        "operator": make.one_of("Ola Berg, Tariq Aziz, Mei Wong, Luis Prado"),
        "made": make.randint(200, 1400),
        "defects": make.randint(0, 40),
        "downtime": make.randint(0, 120),
    },
)
claims = make.rows(
    100,
    lambda at: {
        "id": f"CL-{700 + at}",
        "kind": make.one_of("Auto, Home, Travel, Health"),
        "adjuster": make.one_of("Ruth Adler, Kofi Mensah, Sara Quist"),
        "filed": make.day(2024, 700),
        "claimed": (claimed := make.money(150, 24_000)),
        "payout": round(claimed * make.uniform(0.4, 1), 2) if at % 4 else None,
        "outcome": "Approved" if at % 4 else make.one_of("Denied, Under Review"),
    },
)
TITLES = "Excel Basics, First Aid, Negotiation, Forklift, Public Speaking, Data Privacy, Leadership, Coaching"
courses = make.rows(
    8,
    lambda at: {
        "title": TITLES.split(", ")[at],
        "trainer": ["Vera Kuhn", "Paul Osei", "Nina Ferro"][at % 3],
        "format": ["Online", "Classroom"][at % 2],
        "starts": date(2026, 1, 12) + timedelta(make.randrange(200)),
        "fee": make.randrange(90, 900, 5),
        "enrolled": make.randint(4, 40),
        "capacity": make.randrange(40, 61, 5),
        "rating": round(make.uniform(3, 5), 2),
    },
)
assets = make.rows(
    70,
    lambda at: {
        "tag": f"AT-{1000 + at}",
        "device": make.one_of("Laptop, Monitor, Phone, Printer"),
        "brand": make.one_of("Dell, Apple, Lenovo, HP"),
        "site": make.one_of("Leeds, Porto, Tallinn"),
        "bought": make.day(2020, 1900),
        "price": make.money(110, 2900),
        "encrypted": make.one_of("Yes, Yes, No"),
    },
)
bills = make.rows(
    24,
    lambda at: {
        "month": date(2024 + at // 12, at % 12 + 1, 1),
        "power": make.randint(9000, 21_000),
        "water": make.randint(60, 240),
        "cost": make.money(1800, 5200),
    },
)


def write(folder):
    header = "Booking Ref, Guest, Room Type, Check-in, Nights, Channel, Total Paid, Status"
    write_csv(folder / "hotel_bookings.csv", lines(header, bookings, total="${:,.2f}".format))
    header = "date, machine, shift, operator, units_produced, defects, downtime_minutes"
    write_csv(folder / "production_log.csv", lines(header, runs))
    header = "Claim ID, Policy Type, Adjuster, Date Filed, Amount Claimed, Payout, Outcome"
    write_workbook(folder / "insurance.xlsx", {"Claims": [["Claims register"], [], *lines(header, claims)]})
    header = "Course, Trainer, Format, Start Date, Fee, Enrolled, Capacity, Rating"
    write_workbook(folder / "training.xlsx", {"Courses": lines(header, courses)})
    header = "Asset Tag, Device, Brand, Site, Purchase Date, Purchase Price (EUR), Encrypted"
    written = {"bought": "{:%d.%m.%Y}".format, "price": lambda price: f"{price:.2f}".replace(".", ",")}
    write_csv(folder / "it_assets.csv", lines(header, assets, **written), ";")
    header = "Month, Electricity (kWh), Water (m3), Utility Cost"
    write_csv(folder / "utilities.csv", lines(header, bills, month="{:%b %Y}".format, cost="£{:,.2f}".format))


def billed_in(year, *months):
    return bills.where(lambda r: r.month.year == year and (not months or r.month.month in months))


QUESTIONS = [
    ("how many bookings do we have", len(bookings)),
    ("How many bookings were cancelled?", len(bookings.where(state="Cancelled"))),
    ("no-shows count", len(bookings.where(state="No-show"))),
    ("Total paid for suite bookings, please.", bookings.where(room="Suite").total("total")),
    ("whats the avg number of nights per booking", bookings.mean("nights")),
    ("Which channel gives us the most bookings?", winners(bookings.by("channel", len))),
    ("How much money did we get through Expedia?", bookings.where(channel="Expedia").total("total")),
    ("bookings by room type", bookings.by("room", len)),
    ("Which guest paid the most?", bookings.best("guest", "total")),
    (f"When does {guests[12]} check in?", bookings[12].arrives),
    ("what room type is BK3150", bookings[50].room),
    ("How many guests stayed more than 7 nights?", len(bookings.where(lambda r: r.nights > 7))),
    ("Number of check-ins in August 2025", len(bookings.where(lambda r: r.arrives.month == 8))),
    ("What share of bookings came from Airbnb?", 100 * len(bookings.where(channel="Airbnb")) / 130),
    ("total nights booked direct", bookings.where(channel="Direct").total("nights")),
    ("Could you count the confirmed double bookings?", len(bookings.where(room="Double", state="Confirmed"))),
    ("What's the longest stay in nights?", max(bookings.values("nights"))),
    ("HOW MANY BOOKINGS OVER $1000", len(bookings.where(lambda r: r.total > 1000))),
    ("Which room type earned the least in total?", winners(bookings.by("room", summed("total")), min)),
    ("How many bookings included breakfast?", None),
    ("How many guests came from Japan?", None),
    ("What is our average commission on bookings?", None),
    ("How many units did we produce in total?", runs.total("made")),
    ("total defects on the night shift", runs.where(shift="Night").total("defects")),
    ("Which machine had the most downtime?", winners(runs.by("line", summed("downtime")))),
    ("which operator produced the most units", winners(runs.by("operator", summed("made")))),
    ("Who has the fewest defects?", winners(runs.by("operator", summed("defects")), min)),
    ("Average downtime for the lathe?", runs.where(line="Lathe").mean("downtime")),
    ("units produced by shift", runs.by("shift", summed("made"))),
    (
        "How many defects did Mei have in March?",
        runs.where(lambda r: r.day.month == 3, operator="Mei Wong").total("defects"),
    ),
    ("how many minutes of downtime in Q2", runs.where(lambda r: r.day.month > 3).total("downtime")),
    ("How many operators are there?", 4),
    (
        "I'd like the total units produced on the press in January 2025.",
        runs.where(lambda r: r.day.month == 1, line="Press").total("made"),
    ),
    ("how many times was downtime above 100 minutes", len(runs.where(lambda r: r.downtime > 100))),
    ("max defects", max(runs.values("defects"))),
    (
        "Difference in units produced between the morning and evening shift?",
        abs(runs.where(shift="Morning").total("made") - runs.where(shift="Evening").total("made")),
    ),
    ("Which shift has the highest average defects?", winners(runs.by("shift", averaged("defects")))),
    (
        "Which month did we produce the most units?",
        winners(runs.by(lambda r: f"{r.day:%Y-%m}", summed("made"))),
    ),
    (
        "what's the defect rate for the welder in percent",
        100 * runs.where(line="Welder").total("defects") / runs.where(line="Welder").total("made"),
    ),
    ("How many accidents happened on the night shift?", None),
    ("How many units were scrapped?", None),
    ("How many claims are there?", len(claims)),
    ("how many claims got denied", len(claims.where(outcome="Denied"))),
    ("What is the total payout?", claims.total("payout")),
    ("Total amount claimed for auto", claims.where(kind="Auto").total("claimed")),
    ("avg payout on home claims", claims.where(kind="Home").mean("payout")),
    ("Which adjuster handles the most claims?", winners(claims.by("adjuster", len))),
    ("Who is the adjuster for CL-742?", claims[42].adjuster),
    ("How many claims were filed in 2024?", len(claims.where(lambda r: r.filed.year == 2024))),
    ("What was the highest payout?", max(claims.values("payout"))),
    ("Which claim had the largest amount claimed?", claims.best("id", "claimed")),
    (
        "How many of Kofi's claims are still under review?",
        len(claims.where(adjuster="Kofi Mensah", outcome="Under Review")),
    ),
    ("pls give me claims per policy type", claims.by("kind", len)),
    ("What percentage of claims are approved?", 75),
    (
        "How much did we pay out on travel claims in 2025?",
        claims.where(lambda r: r.filed.year == 2025, kind="Travel").total("payout"),
    ),
    ("number of claims with payout > 10k", len(claims.where(lambda r: (r.payout or 0) > 10_000))),
    ("When was the latest claim filed?", max(claims.values("filed"))),
    ("How many claims have no payout?", 25),
    ("Which policy type has the highest total payout?", winners(claims.by("kind", summed("payout")))),
    ("top 3 claims by amount claimed", top(claims.by("id", summed("claimed")), 3)),
    ("How many claims were fraudulent?", None),
    ("What is the total premium for health policies?", None),
    ("How many courses do we offer?", 8),
    ("What's the fee for First Aid?", courses[1].fee),
    ("cheapest course?", courses.best("title", "fee", min)),
    ("Which course has the best rating?", courses.best("title", "rating")),
    ("Who teaches Negotiation?", courses[2].trainer),
    ("How many people are enrolled in total?", courses.total("enrolled")),
    ("which courses are online", courses.where(format="Online").values("title")),
    ("When does Leadership start?", courses[6].starts),
    ("How many courses does Vera run?", 3),
    ("average fee of the classroom courses", courses.where(format="Classroom").mean("fee")),
    ("Which course starts first?", courses.best("title", "starts", min)),
    ("List courses with a fee under 500", courses.where(lambda r: r.fee < 500).values("title")),
    ("Is Coaching more expensive than Data Privacy?", "yes" if courses[7].fee > courses[5].fee else "no"),
    ("Which trainer has the highest average rating?", winners(courses.by("trainer", averaged("rating")))),
    ("total capacity of online courses", courses.where(format="Online").total("capacity")),
    ("How many seats are left in Excel Basics?", courses[0].capacity - courses[0].enrolled),
    ("How many people passed First Aid?", None),
    ("How many laptops do we have?", len(assets.where(device="Laptop"))),
    ("how many dell monitors", len(assets.where(device="Monitor", brand="Dell"))),
    ("What's the total purchase price of all assets?", assets.total("price")),
    ("How much did we spend on Apple devices?", assets.where(brand="Apple").total("price")),
    ("How many devices are not encrypted?", len(assets.where(encrypted="No"))),
    ("Which site has the most assets?", winners(assets.by("site", len))),
    ("assets per site", assets.by("site", len)),
    ("Average price of a phone", assets.where(device="Phone").mean("price")),
    ("How many assets were bought before 2022?", len(assets.where(lambda r: r.bought.year < 2022))),
    ("Where is AT-1033?", assets[33].site),
    ("which asset is the oldest", assets.best("tag", "bought", min)),
    ("Most common brand?", winners(assets.by("brand", len))),
    (
        "unencrypted laptops in Porto - how many?",
        len(assets.where(encrypted="No", device="Laptop", site="Porto")),
    ),
    ("How many assets cost more than €2,000?", len(assets.where(lambda r: r.price > 2000))),
    ("Which printer was the most expensive?", assets.where(device="Printer").best("tag", "price")),
    ("How many devices are in Tallinn?", len(assets.where(site="Tallinn"))),
    ("How many laptops are out of warranty?", None),
    ("How many tablets do we own?", None),
    ("What was the total utility cost in 2025?", billed_in(2025).total("cost")),
    ("How much electricity did we use in 2024?", billed_in(2024).total("power")),
    ("which month had the highest utility cost", [f"{one:%b %Y}" for one in bills.best("month", "cost")]),
    ("water in March 2025", bills[14].water),
    ("Average monthly electricity?", bills.mean("power")),
    ("How many months had a utility cost above £4,000?", len(bills.where(lambda r: r.cost > 4000))),
    ("utility cost Q4 2024", billed_in(2024, 10, 11, 12).total("cost")),
    (
        "How did the utility cost change from 2024 to 2025?",
        billed_in(2025).total("cost") - billed_in(2024).total("cost"),
    ),
    ("lowest water usage", min(bills.values("water"))),
    ("How much gas did we use in 2025?", None),
]
