"""Model-labelled everyday questions on other tables, not used to build the planner."""

from datetime import date

from tables.business import Maker, averaged, lines, summed, top, winners, write_csv, write_workbook

make = Maker(23)
donors = make.people(110)
gifts = make.rows(
    110,
    lambda at: {
        "receipt": f"R-{5200 + at}",
        "donor": donors[at],
        "day": make.day(2024, 730),
        "fund": make.one_of("Library, Scholarships, Roof Repair, General"),
        "method": make.one_of("Card, Cheque, Bank Transfer, PayPal"),
        "amount": make.money(10, 5000),
        "recurring": make.one_of("Yes, No, No"),
    },
)
trips = make.rows(
    150,
    lambda at: {
        "day": make.day(2025, 270),
        "vehicle": make.one_of("Sprinter, Transit, Ducato, Vivaro"),
        "driver": make.one_of("Jorge Lima, Hanna Voss, Imran Shah, Tess Doyle"),
        "destination": make.one_of("Ghent, Lille, Utrecht, Cologne, Antwerp"),
        "distance": make.randint(30, 640),
        "fuel": make.money(4, 80),
        "tolls": make.money(0, 45),
    },
)
tenants = make.people(48)
flats = make.rows(
    48,
    lambda at: {
        "unit": f"U{101 + at}",
        "building": make.one_of("Maple Court, Harbour View, Kings Yard"),
        "bedrooms": make.randint(1, 4),
        "area": make.randint(380, 1600),
        "tenant": tenants[at] if at % 6 else None,
        "rent": make.randrange(700, 3200, 5),
        "ends": make.day(2026, 700),
        "state": "Occupied" if at % 6 else "Vacant",
    },
)
people = make.people(90)
applicants = make.rows(
    90,
    lambda at: {
        "name": people[at],
        "role": make.one_of("Accountant, Data Analyst, Nurse, Receptionist"),
        "source": make.one_of("Referral, Indeed, Careers Page, Job Fair"),
        "applied": make.day(2025, 200),
        "years": make.randint(0, 18),
        "score": make.randint(350, 990) / 10,
        "stage": make.one_of("Screening, Interview, Hired, Rejected, Rejected"),
        "recruiter": make.one_of("Wanda Pike, Yusuf Demir, Colm Healy"),
    },
)
DISHES = "Lasagne, Risotto, Tiramisu, Bruschetta, Minestrone, Calzone, Panna Cotta, Gnocchi, Arancini"
dishes = make.rows(
    9,
    lambda at: {
        "dish": DISHES.split(", ")[at],
        "course": {"m": "Main", "d": "Dessert", "s": "Starter"}["mmdssmdms"[at]],
        "price": make.randrange(60, 240) / 10,
        "cost": make.money(1, 5),
        "sold": make.randint(40, 900),
        "calories": make.randrange(180, 1100, 5),
        "vegetarian": "No" if at in (0, 5, 8) else "Yes",
    },
)
repairs = make.rows(
    120,
    lambda at: {
        "job": f"WO-{300 + at}",
        "opened": make.day(2025, 330),
        "trade": make.one_of("Plumbing, Electrical, Heating, Carpentry"),
        "contractor": make.one_of("Fixwell, Brandt & Sons, Northside Services"),
        "urgency": make.one_of("Routine, Routine, Urgent, Emergency"),
        "hours": make.randint(1, 32) / 2,
        "charge": make.money(60, 2400),
    },
)


def write(folder):
    header = "Receipt No, Donor, Date Received, Fund, Payment Method, Amount, Recurring"
    write_csv(folder / "donations.csv", lines(header, gifts, amount="£{:,.2f}".format))
    header = "trip_date, vehicle, driver, destination, distance_km, fuel_litres, tolls_eur"
    comma = dict.fromkeys(("fuel", "tolls"), lambda number: f"{number:.2f}".replace(".", ","))
    write_csv(folder / "van_trips.csv", lines(header, trips, day="{:%d/%m/%Y}".format, **comma), ";")
    header = "Unit, Building, Bedrooms, Area (sq ft), Tenant, Monthly Rent, Lease End, Status"
    total = ["Total", None, None, flats.total("area"), None, flats.total("rent")]
    write_workbook(folder / "rent_roll.xlsx", {"Units": [["Rent roll"], [], *lines(header, flats), total]})
    header = "Candidate, Role, Source, Applied On, Years of Experience, Test Score, Stage, Recruiter"
    write_workbook(folder / "hiring.xlsx", {"Applicants": lines(header, applicants)})
    header = "Dish, Course, Menu Price, Food Cost, Portions Sold, Calories, Vegetarian"
    write_csv(folder / "menu.csv", lines(header, dishes, price="${:.2f}".format, cost="${:.2f}".format))
    header = "Work Order, Opened, Trade, Contractor, Urgency, Labour Hours, Charge"
    write_workbook(folder / "maintenance.xlsx", {"Repairs": lines(header, repairs)})


QUESTIONS = [
    ("how many donations have we had so far", len(gifts)),
    ("How much was donated to the library fund?", gifts.where(fund="Library").total("amount")),
    ("total donations 2025", gifts.where(lambda r: r.day.year == 2025).total("amount")),
    ("whats the average donation amount", gifts.mean("amount")),
    ("Who was our biggest donor?", gifts.best("donor", "amount")),
    ("Which fund attracted the most money?", winners(gifts.by("fund", summed("amount")))),
    ("how many donations arrived by cheque", len(gifts.where(method="Cheque"))),
    ("Quick one: how many donations are recurring?", len(gifts.where(recurring="Yes"))),
    ("break down the amount by payment method", gifts.by("method", summed("amount"))),
    (f"How much did {donors[31]} donate?", gifts[31].amount),
    ("number of donations above £2,500", len(gifts.where(lambda r: r.amount > 2500))),
    ("Which fund did R-5244 go to?", gifts[44].fund),
    ("smallest donation amount?", min(gifts.values("amount"))),
    ("What % of donations were made via PayPal?", 100 * len(gifts.where(method="PayPal")) / 110),
    (
        "hey, can you sum up the amount for scholarships in 2024? thx",
        gifts.where(lambda r: r.day.year == 2024, fund="Scholarships").total("amount"),
    ),
    ("top 5 donors by amount", top(gifts.by("donor", summed("amount")), 5)),
    ("Most popular payment method", winners(gifts.by("method", len))),
    ("How many donations were anonymous?", None),
    ("How much of the library fund has been spent?", None),
    ("How many trips were logged?", len(trips)),
    ("total distance driven by Hanna", trips.where(driver="Hanna Voss").total("distance")),
    ("Which driver covered the most km?", winners(trips.by("driver", summed("distance")))),
    ("How much fuel did the Sprinter burn?", trips.where(vehicle="Sprinter").total("fuel")),
    ("how many trips to Lille", len(trips.where(destination="Lille"))),
    ("What did we pay in tolls in June?", trips.where(lambda r: r.day.month == 6).total("tolls")),
    ("avg distance per trip", trips.mean("distance")),
    ("Which destination do we visit most often?", winners(trips.by("destination", len))),
    ("tolls per vehicle", trips.by("vehicle", summed("tolls"))),
    ("How many trips were longer than 500 km?", len(trips.where(lambda r: r.distance > 500))),
    (
        "When did Imran last drive to Ghent?",
        max(trips.where(driver="Imran Shah", destination="Ghent").values("day")),
    ),
    ("How many different drivers do we employ?", 4),
    (
        "how many trips did Tess take with the Ducato",
        len(trips.where(driver="Tess Doyle", vehicle="Ducato")),
    ),
    ("which vehicle consumed the least fuel overall", winners(trips.by("vehicle", summed("fuel")), min)),
    ("Total distance excluding Cologne", trips.where(lambda r: r.destination != "Cologne").total("distance")),
    (
        "I need the fuel total for Q1 2025 for my report",
        trips.where(lambda r: r.day.month < 4).total("fuel"),
    ),
    ("How many trips were delayed?", None),
    ("How many trips went to Paris?", None),
    ("How many units are vacant?", 8),
    ("What's the total monthly rent?", flats.total("rent")),
    ("How much rent does Harbour View bring in?", flats.where(building="Harbour View").total("rent")),
    ("Who lives in U117?", flats[16].tenant),
    ("average rent for 2 bedroom units", flats.where(bedrooms=2).mean("rent")),
    ("Which unit has the largest area?", flats.best("unit", "area")),
    ("how many leases end in 2026", len(flats.where(lambda r: r.ends.year == 2026))),
    ("Which building contains the most units?", winners(flats.by("building", len))),
    (f"When does {tenants[8]}'s lease end?", flats[8].ends),
    ("list the vacant units", flats.where(state="Vacant").values("unit")),
    ("units with at least 3 bedrooms, how many", len(flats.where(lambda r: r.bedrooms >= 3))),
    (
        "What is the lowest rent we charge at Maple Court?",
        min(flats.where(building="Maple Court").values("rent")),
    ),
    ("avg rent by building", flats.by("building", averaged("rent"))),
    ("How many units rent for between 1000 and 2000?", len(flats.where(lambda r: 1000 <= r.rent <= 2000))),
    (
        "Just wondering how many occupied units Kings Yard has",
        len(flats.where(building="Kings Yard", state="Occupied")),
    ),
    ("total sq ft", flats.total("area")),
    ("How many tenants are behind on rent?", None),
    ("How many units allow pets?", None),
    ("How many candidates applied?", 90),
    ("how many people did we hire", len(applicants.where(stage="Hired"))),
    ("How many applicants for the nurse role?", len(applicants.where(role="Nurse"))),
    ("Which source yields the most candidates?", winners(applicants.by("source", len))),
    ("Who achieved the highest test score?", applicants.best("name", "score")),
    ("average test score of data analysts", applicants.where(role="Data Analyst").mean("score")),
    ("How many candidates is Wanda looking after?", len(applicants.where(recruiter="Wanda Pike"))),
    ("candidates by stage", applicants.by("stage", len)),
    (
        "How many candidates have 10+ years of experience?",
        len(applicants.where(lambda r: r.years >= 10)),
    ),
    (f"What stage is {people[20]} at?", applicants[20].stage),
    ("How many referrals ended up rejected?", len(applicants.where(source="Referral", stage="Rejected"))),
    ("how many applied in March 2025", len(applicants.where(lambda r: r.applied.month == 3))),
    (
        "What proportion of candidates reached us through Indeed, in percent?",
        100 * len(applicants.where(source="Indeed")) / 90,
    ),
    ("Which role has the lowest average test score?", winners(applicants.by("role", averaged("score")), min)),
    ("How many candidates scored below 50?", len(applicants.where(lambda r: r.score < 50))),
    ("remind me who the recruiter for " + people[5] + " is", applicants[5].recruiter),
    ("How many candidates withdrew?", None),
    ("How many female candidates were hired?", None),
    ("How many dishes are on the menu?", 9),
    ("What's our best selling dish?", dishes.best("dish", "sold")),
    ("price of the risotto", dishes[1].price),
    ("How many calories does the Calzone contain?", dishes[5].calories),
    ("Which dishes are vegetarian?", dishes.where(vegetarian="Yes").values("dish")),
    ("how many desserts do we serve", 2),
    ("Total portions sold for mains", dishes.where(course="Main").total("sold")),
    ("Which starter has the fewest calories?", dishes.where(course="Starter").best("dish", "calories", min)),
    ("What is the average food cost?", dishes.mean("cost")),
    ("Which dish has the highest menu price?", dishes.best("dish", "price")),
    ("Did we sell more Lasagne or Gnocchi?", "Lasagne" if dishes[0].sold > dishes[7].sold else "Gnocchi"),
    ("difference in calories between tiramisu and panna cotta", abs(dishes[2].calories - dishes[6].calories)),
    ("dishes under 600 calories", dishes.where(lambda r: r.calories < 600).values("dish")),
    ("portions sold by course pls", dishes.by("course", summed("sold"))),
    ("How many dishes are gluten free?", None),
    ("How many work orders were raised in total?", 120),
    ("How much has Fixwell charged us?", repairs.where(contractor="Fixwell").total("charge")),
    ("how many emergency repairs", len(repairs.where(urgency="Emergency"))),
    ("Which trade takes up the most labour hours?", winners(repairs.by("trade", summed("hours")))),
    ("Average charge for a plumbing job?", repairs.where(trade="Plumbing").mean("charge")),
    ("Which contractor carried out WO-377?", repairs[77].contractor),
    ("What was the most expensive work order?", repairs.best("job", "charge")),
    (
        "total hours on heating repairs since 1 July 2025",
        repairs.where(lambda r: r.opened >= date(2025, 7, 1), trade="Heating").total("hours"),
    ),
    ("Which contractor completed the fewest work orders?", winners(repairs.by("contractor", len), min)),
    ("How many repairs needed more than 8 hours?", len(repairs.where(lambda r: r.hours > 8))),
    ("how many repairs weren't routine", len(repairs.where(lambda r: r.urgency != "Routine"))),
    ("charges by contractor", repairs.by("contractor", summed("charge"))),
    (
        "How many urgent electrical jobs did Brandt & Sons do?",
        len(repairs.where(urgency="Urgent", trade="Electrical", contractor="Brandt & Sons")),
    ),
    (
        "In which month were the most work orders opened?",
        winners(repairs.by(lambda r: f"{r.opened:%Y-%m}", len)),
    ),
    ("How many work orders had to be redone?", None),
    ("What is the total charge for roofing?", None),
]
