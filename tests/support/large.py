"""Tables of any length."""


def orders(first, last):
    rows = (
        f"ORD-{n},2024-01-{n % 28 + 1:02},buyer{n}@example.com,{n * 37 % 900}.50,paid on delivery"
        for n in range(first, last)
    )
    return "\n".join(["order,date,email,amount,note", *rows]).encode()
