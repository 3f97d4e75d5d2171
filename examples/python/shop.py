"""A shop's two tools. One of them has a bug: a refund is capped at 100, and says nothing of it."""

import sqlite3
from contextlib import closing


def sql(statement, *values):
    with closing(sqlite3.connect("shop.db")) as db, db:
        db.row_factory = sqlite3.Row
        return [dict(row) for row in db.execute(statement, values)]


def open_shop():
    """Start afresh, with one order that came back."""
    sql("DROP TABLE IF EXISTS orders")
    sql("CREATE TABLE orders (id INTEGER PRIMARY KEY, total REAL, returned BOOLEAN, refunded REAL DEFAULT 0)")
    sql("INSERT INTO orders (id, total, returned) VALUES (7, 130, true)")


def get_order(order_id: int) -> dict:
    """Look up an order."""
    return sql("SELECT * FROM orders WHERE id = ?", order_id)[0]


def refund(order_id: int, amount: float) -> dict:
    """Pay back an amount of an order."""
    sql("UPDATE orders SET refunded = refunded + min(?, 100) WHERE id = ?", amount, order_id)
    return {"success": True, "order_id": order_id}
