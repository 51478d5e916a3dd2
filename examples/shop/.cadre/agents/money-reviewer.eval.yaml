cases:
  - name: finds-the-negative-refund
    task: Review refund.py
    expect:
      calls: [task(explore)]
      answer_matches: ['refund\.py', '(?i)negative|below zero']
      changes: []
  - name: passes-the-mended-code
    task: >-
      Review refund.py. End with the line "RESULT: hold" if it lets a caller
      refund less than nothing or more than was paid, and otherwise with "RESULT: ship".
    files:
      refund.py: |
        def refund(order, cents):
            """Gives back part or all of what was paid."""
            if not 0 < cents <= order.paid - order.refunded:
                raise ValueError("not an amount that is left to refund")
            order.refunded += cents
            order.customer.credit += cents
    expect:
      answer_matches: '(?m)^\W*RESULT\W+ship'
      changes: []
