"""Questions whose words all fit a table, in a reading that gives the wrong value."""

import pytest

from sourcebook import Sourcebook

SHEETS = {
    "grants.csv": "Grantee,Requested,Awarded\nRiver Trust,$40,$32\nCode Club,$15,$12\nBee Haven,$6,$4",
    "donations.csv": "Donor,Amount\nAna,$40\nBen,$15\nCleo,$6",
    "wine.csv": "Wine,Country,Bottles,Price per bottle\nRioja,Spain,2,€18\nCava,Spain,10,€8\nAsti,Italy,1,€9",
    "jobs.csv": "Client,Date,Charged\nOak School,2025-06-02,£80\nBell Hotel,2025-06-20,£120",
    "vans.csv": "Reg,Driver,MOT due\nAB12 CDE,Tom,2026-03-04\nFG34 HIJ,Priya,2026-01-19",
    "staff.csv": "Name,Hired\nAna,2001-03-04\nBen,2019-01-19",
    "players.csv": "Name,Signed,Date of birth\nAna,2001-03-04,1985-01-02\nBen,2019-01-19,1970-05-06",
    "debian.csv": "Version,Codename,Release\n1.1,Buzz,1996-06-17\n2.1,Slink,1999-03-09\n3,Woody,2002-07-19",
    "builds.csv": "Firmware,Codename,Release\n11,Buzz,1996-06-17\n21,Slink,1999-03-09\n30,Woody,2002-07-19",
    "overheads.csv": "Item,Jan,Feb,Mar,Total\nRent,12,12,15,39\nFuel,4,3,5,12\nTools,1,7,0,8",
    "campaigns.csv": "Campaign,Conversion rate,Profit\nSpring,4.2%,$310\nSchool,1.1%,($65)\nWinter,2%,$20",
    "hours.csv": "Employee,Project,Hours\nAna,Apollo,3\nAna,Zephyr,4\nBen,Apollo,5\nCleo,Zephyr,1",
    "bank.csv": "Date,Payee,Amount,Balance\n2025-03-01,Acme,$900,$900\n2025-03-09,Rent,-$700,$200\n"
    "2025-04-02,Shop,-$50,$150",
    "team.csv": "Name,Role,Manager,Salary,NPS\nAna,Analyst,Ben,50,9\nBen,Analyst,Cleo,70,2\n"
    "Cleo,Lead,Dan,90,8\nEva,Analyst,Ben,55,3",
    "cup.csv": "Team,Won\n"
    + "\n".join(f"{name},{len(name)}" for name in ["Ayr", "Bury", "Leeds", "Oxford", "Reading", "Barnsley"]),
    "bugs.csv": 'Bug,Tags\nB1,urgent\nB2,"billing, urgent"\nB3,billing\nB4,billing',
    "courses.csv": "Course,Trainer,Start date,Seats\nWelding,Vera Kuhn,2025-03-01,5\n"
    "Forklift,Paul Osei,2025-04-01,8\nFirst Aid,Vera Kuhn,2026-01-05,4",
    "gifts.csv": "Donor,Fund,Amount\nAna,Roof Repair,$40\nBen,Library,$15\nCleo,Library,$6",
    "orders.csv": "Customer,Service,Amount\nAcme,Audit,$40\nGlobex,Audit,$15\nAcme,Training,$6",
    "card.csv": "Merchant,Category,Amount\nShell,Fuel,$40\nAral,Fuel,$15\nIbis,Hotels,$6",
    "march.csv": "Day,Category,Amount\n2025-03-01,Fuel,$40\n2025-03-02,Fuel,$15\n2025-03-03,Hotels,$6",
    "hiring.csv": "Candidate,Recruiter,Test score,Stage\nAna Ruiz,Wanda Pike,70,Hired\n"
    "Ben Okoro,Colm Healy,90,Rejected\nCleo Park,Wanda Pike,50,Hired",
    "rent_roll.csv": "Unit,Building,Monthly rent\nU1,Maple Court,900\nU2,Maple Court,700\nU3,Kings Yard,500",
    "league.md": "A side needs seven players for its matches.\n\n"
    "| Team | Played | Lost |\n|---|---|---|\n| Rovers | 10 | 1 |\n| Albion | 10 | 8 |\n| United | 9 | 6 |",
}


@pytest.fixture(scope="module")
def sheets(tmp_path_factory):
    with Sourcebook(tmp_path_factory.mktemp("sheets")) as opened:
        for name, text in SHEETS.items():
            opened.add_bytes(name, text.encode(), embed=False)
        yield opened


@pytest.mark.parametrize(
    ("sheet", "question", "value"),
    [
        ("grants.csv", "What is the total amount of the grants?", None),
        ("grants.csv", "What are the total grants?", None),
        ("grants.csv", "What is the total number of grants?", 3),
        ("donations.csv", "What is the total amount of donations?", 61),
        ("wine.csv", "What is the cheapest wine from Portugal?", None),
        ("wine.csv", "what is the cheapest wine from portugal", None),
        ("wine.csv", "What is the total value of the wine?", 125),
        ("jobs.csv", "What was the rent in June?", None),
        ("vans.csv", "Which driver is the oldest?", None),
        ("staff.csv", "Who is the oldest?", None),
        ("players.csv", "Who is the oldest?", "Ben"),
        ("debian.csv", "How many versions were released before 2000?", 2),
        ("builds.csv", "How many firmwares were released before 2000?", None),
        ("wine.csv", "Which wines cost less than €9?", "Cava"),
        ("overheads.csv", "Which month had the highest overheads?", None),
        ("overheads.csv", "What is the average monthly fuel?", None),
        ("overheads.csv", "What is the average rent?", None),
        ("campaigns.csv", "What is the overall conversion rate?", None),
        ("campaigns.csv", "How many campaigns did not make a profit?", 1),
        ("vans.csv", "Which van's MOT is due next?", None),
        ("hours.csv", "Who didn't work on Apollo?", None),
        ("hours.csv", "How many days did Ana work?", None),
        ("hours.csv", "Which project took the most time?", "Apollo"),
        ("bank.csv", "What was the total balance in March?", None),
        ("bank.csv", "When was the balance highest?", "2025-03-01"),
        ("bank.csv", "How much did we spend?", None),
        ("team.csv", "Who is Ben's manager?", "Cleo"),
        ("team.csv", "Which role has the highest NPS?", None),
        ("team.csv", "highest paid analyst", "Ben"),
        ("bugs.csv", "How many bugs are urgent?", 2),
        ("debian.csv", "Which version came after 2.1?", "3"),
        ("league.md", "Which team has the fewest losses?", "Rovers"),
        ("courses.csv", "How many courses have 5+ seats?", 2),
        ("courses.csv", "How many courses does Vera run?", 2),
        ("courses.csv", "How many courses did Vera cancel?", None),
        ("courses.csv", "Who teaches Forklift?", "Paul Osei"),
        ("gifts.csv", "How much of the library fund has been spent?", None),
        ("gifts.csv", "What is the total charge for roof repair?", None),
        ("gifts.csv", "How much did Ben pay?", 15),
        ("orders.csv", "How much did we spend?", None),
        ("orders.csv", "How much did we spend on audits?", None),
        ("orders.csv", "What are our total costs?", None),
        ("orders.csv", "How much did Acme spend?", 46),
        ("orders.csv", "How much did we charge Acme?", 46),
        ("orders.csv", "What do we charge for an audit?", None),
        ("orders.csv", "What do we charge for training?", 6),
        ("card.csv", "How much did we spend on fuel?", 55),
        ("card.csv", "What is the total revenue?", None),
        ("march.csv", "How much did we spend on fuel?", 55),
        ("donations.csv", "What is the smallest donation amount?", 6),
        ("hiring.csv", "How many people did we hire?", 2),
        ("hiring.csv", "Who has the highest test score?", "Ben Okoro"),
        ("rent_roll.csv", "What is the lowest rent at Maple Court?", 700),
        ("card.csv", "spending on fuel", 55),
    ],
)
def test_the_value_is_right_or_withheld(sheets, sheet, question, value):
    answer = sheets.ask(question, doc_id=sheet)
    assert (answer.value, answer.status == "answered") == (value, value is not None)


def test_a_paragraph_above_a_table_does_not_name_its_rows(sheets):
    assert sheets.ask("How many matches are there?", doc_id="league.md").value is None


@pytest.mark.parametrize(
    ("sheet", "question"), [("cup.csv", "Who won the cup?"), ("debian.csv", "Which version followed Slink?")]
)
def test_rows_that_the_question_does_not_pick_are_no_answer(sheets, sheet, question):
    assert sheets.ask(question, doc_id=sheet).status == "uncertain"
