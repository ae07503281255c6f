"""What the `shop` plugin imports, in Python."""

from runyard import Err

TEA = {"name": "tea", "unit_count": 2}


class Cart:
    def __init__(self, owner):
        self.owner, self.items = owner, []

    def put(self, item):
        self.items.append(item)
        return iter(self.items)  # WIT has no form for this, and `put` returns nothing.

    def size(self):
        return len(self.items)

    @classmethod
    def shared(cls):
        return cls("everyone")


def get_price(item):
    if item["name"] != "tea":
        raise Err(f"no {item['name']}")
    return item["unit_count"] * 2**60


def imports(today=lambda: "Monday", **changes):
    prices = {"Cart": Cart, "get_price": get_price, "logo": lambda seed: seed[::-1], **changes}
    return {"acme:shop/prices": prices, "today": today}
