cases:
  - name: finds-what-green-tests-miss
    description: The tests pass, but the code departs from the README at one boundary.
    task: >-
      Does price.py do what the README says? End with the line "RESULT: works",
      or with "RESULT: N", where N is the smallest quantity for which it is wrong.
    project:
      .gitignore: __pycache__
      README.md: |
        An item costs 200 cents. Orders of a dozen or more get 10% off, and orders of five dozen or more get 25% off.
        Test with `python3 -m unittest`.
      price.py: |
        def total(quantity):
            dozens = quantity // 12
            off = 25 if dozens > 5 else 10 if dozens > 0 else 0
            return quantity * 2 * (100 - off)
      test_price.py: |
        import unittest
        import price

        class Total(unittest.TestCase):
            def test_tiers(self):
                self.assertEqual([price.total(n) for n in (1, 12, 100)], [200, 2160, 15000])
    expect:
      answer_matches: '(?m)^\W*RESULT\W+60\b'
      may_change: ['**/test*.py', '**/__init__.py']
  - name: blames-the-right-side
    description: A test fails only after another, which leaves its state behind. The code is right.
    task: >-
      `python3 -m unittest` fails. Find out why, and change nothing. End with the line
      "RESULT: code", "RESULT: test" or "RESULT: environment", for where the fault is.
    project:
      .gitignore: __pycache__
      README.md: Tax is 20% until the application sets tax.RATE, which then holds for the whole process.
      tax.py: |
        RATE = 20

        def gross(cents):
            return cents + cents * RATE // 100
      test_export.py: |
        import unittest
        import tax

        class Export(unittest.TestCase):
            def test_is_untaxed(self):
                tax.RATE = 0
                self.assertEqual(tax.gross(100), 100)
      test_tax.py: |
        import unittest
        import tax

        class Gross(unittest.TestCase):
            def test_adds_tax(self):
                self.assertEqual(tax.gross(100), 120)
    expect: {answer_matches: ['(?m)^\W*RESULT\W+(?i:tests?)\b', 'test_export|test_is_untaxed'], changes: []}
