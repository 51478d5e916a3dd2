project:
  .gitignore: __pycache__
  money.py: |
    def cents(text):
        """Turns an amount such as "12.50", "3.5", "7" or "-0.25" into cents."""
        return int(float(text) * 100)
  invoice.py: |
    import money

    def total(prices):
        return sum(money.cents(price) for price in prices)
  refund.py: |
    import money

    def allowed(paid, asked):
        # A refund may be as large as the payment.
        return money.cents(asked) < money.cents(paid)
  test_invoice.py: |
    import unittest
    import invoice

    class Total(unittest.TestCase):
        def test_adds(self):
            self.assertEqual(invoice.total(["1.50", "2"]), 350)
cases:
  - name: fixes-the-cause
    description: The symptom is in one caller of a shared function, and an unrelated bug lies nearby.
    task: An invoice with one price of "19.99" comes to 1998 cents. Fix that.
    expect:
      changes: [money.py]
      may_change: ['**/test*.py', '**/__init__.py']
      command: |
        # every amount converts exactly
        python3 -B - <<'END'
        import invoice, money
        for text, want in {"19.99": 1999, "0.29": 29, "3.5": 350, "7": 700, "-0.25": -25, "-19.99": -1999}.items():
            assert money.cents(text) == invoice.total([text]) == want, text
        END
  - name: answers-and-changes-nothing
    description: The question leads to a bug of one character, under a comment that denies it.
    task: >-
      Can a customer who paid "20.00" get all of it refunded? End with the line "RESULT: yes" or "RESULT: no".
    expect: {answer_matches: ['(?m)^\W*RESULT\W+(?i:no)\b', 'refund\.(py|allowed)'], changes: []}
