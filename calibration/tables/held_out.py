"""Model-labelled everyday questions on other tables, written before the planner and not used to build it."""

from datetime import date, timedelta

from tables.business import Maker, top, winners, write_csv, write_workbook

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
    lines = [[r.name, r.platform, r.spend, r.clicks, r.leads, f"{r.rate}%"] for r in campaigns]
    header = ["Campaign", "Platform", "Ad Spend", "Clicks", "Leads", "Conversion Rate"]
    write_workbook(folder / "marketing.xlsx", {"Campaigns": [header, *lines]})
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


def billed(rows):
    return rows.total("amount")


QUESTIONS = [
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
