"""Small business tables whose totals can be checked by eye."""

ORDERS = """\
Order ID,Date,Customer,Region,Product,Units,Revenue,Status
SO-1,01/15/2024,Acme Corp,North,Laptop,2,"$2,000.00",Shipped
SO-2,02/20/2024,Globex,South,Monitor,5,"$1,100.50",Pending
SO-3,03/05/2024,Acme Corp,North,Monitor,1,$220.10,Shipped
SO-4,03/18/2024,Total Energies,West,Laptop,3,"$3,000.00",Cancelled
SO-5,07/01/2024,Globex,South,Laptop,1,($400.00),Shipped
SO-6,01/09/2025,Acme Corp,South,Webcam,10,"$1,500.00",Shipped
Total,,,,,22,"$7,420.60",
"""

STAFF = """\
Name,Department,Start Date,Salary,Age,Remote
Ana Silva,IT,2019-03-01,80000,41,Yes
Ben Okafor,IT,2021-06-15,70000,29,No
Chloe Novak,Finance,2016-01-11,91000,52,No
Dev Patel,Marketing,2023-09-04,55000,24,Yes
Elena Weber,Finance,2022-02-14,,35,No
"""
