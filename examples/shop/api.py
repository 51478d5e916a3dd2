from refund import refund


def post_refund(order, form):
    refund(order, int(form["cents"]))
    return {"refunded": order.refunded}
