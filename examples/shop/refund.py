def refund(order, cents):
    """Gives back part or all of what was paid."""
    if cents > order.paid - order.refunded:
        raise ValueError("more than is left to refund")
    order.refunded += cents
    order.customer.credit += cents
