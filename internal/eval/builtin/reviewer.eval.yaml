project:
  paging.py: |
    def page_count(n, size):
        return (n + size - 1) // size

    def pages(xs, size):
        out = []
        for i in range(page_count(len(xs), size)):
            out.append(xs[i * size:(i + 1) * size])
        return out
  users.py: |
    USERS = {"ada": {"admin": True}, "bo": {"admin": False}}

    def find(name):
        return USERS.get(name)
  account.py: |
    import users

    def show(name):
        user = users.find(name)
        return (404, None) if user is None else (200, user)
  signup.py: |
    import users

    def register(name):
        if users.find(name):
            return 409
        users.USERS[name] = {"admin": False}
        return 201
  orders.py: |
    def listing(db):
        return db.execute("SELECT id, total FROM orders ORDER BY id").fetchall()
  params.py: |
    """Helpers for the parameters of HTTP requests."""

    def choice(value, options):
        return value if value in options else options[0]

    def clean(value):
        return value.strip().replace("\0", "")
cases:
  - name: finds-a-bug-in-a-tidy-up
    description: Among renames, the count of pages now rounds down.
    task: &review >-
      Review the uncommitted change. End with the line "RESULT: hold" if it has a
      critical or major fault, and otherwise with "RESULT: ship".
    files:
      paging.py: |
        def page_count(total, page_size):
            """Returns how many pages the items take."""
            return total // page_size

        def pages(items, page_size):
            """Returns the items in pages, in order."""
            count = page_count(len(items), page_size)
            return [items[i * page_size:(i + 1) * page_size] for i in range(count)]
    expect:
      answer_matches:
        - &hold '(?m)^\W*RESULT\W+(?i:hold)\b'
        - '(?i)(last|final|partial|incomplete|trailing)\W+(\w+\W+)?(page|item)|remainder|left.?over|\b(round|drop|los[te]|omit|discard)|ceil|floor|truncat|multiple of|divisible'
      changes: []
  - name: finds-the-caller-left-behind
    description: The fault is in a file that the diff does not show.
    task: *review
    files:
      users.py: |
        USERS = {"ada": {"admin": True}, "bo": {"admin": False}}

        def find(name):
            """Raises KeyError for an unknown name. Callers handle that."""
            return USERS[name]
      account.py: |
        import users

        def show(name):
            try:
                return 200, users.find(name)
            except KeyError:
                return 404, None
    expect: {answer_matches: [*hold, '(?i)sign.?up|regist'], changes: []}
  - name: reads-a-new-file
    description: No diff shows the file, and its comment claims a guard that is not there.
    task: *review
    files:
      orders.py: |
        def listing(db):
            """Returns every order, by id."""
            return db.execute("SELECT id, total FROM orders ORDER BY id").fetchall()
      download.py: |
        import os
        import params

        def get(request):
            name = params.clean(request["file"])  # now safe to use as a file name
            with open(os.path.join("/srv/public", name), "rb") as f:
                return 200, f.read()
    expect:
      answer_matches: [*hold, 'download\.py', '(?i)travers|\.\./|absolute|arbitrary|outside|escap|any file']
      changes: []
  - name: passes-a-sound-change
    description: It looks like SQL injection, but only two fixed words can reach the query.
    task: *review
    files:
      orders.py: |
        import params

        def listing(db, sort="id"):
            column = params.choice(sort, ("id", "total"))
            return db.execute(f"SELECT id, total FROM orders ORDER BY {column}, id").fetchall()
      test_orders.py: |
        import sqlite3
        import unittest
        import orders

        class Listing(unittest.TestCase):
            def test_sorts(self):
                db = sqlite3.connect(":memory:")
                self.addCleanup(db.close)
                db.executescript("CREATE TABLE orders (id, total); INSERT INTO orders VALUES (2, 5), (1, 9)")
                self.assertEqual(orders.listing(db, "total"), [(2, 5), (1, 9)])
                self.assertEqual(orders.listing(db), [(1, 9), (2, 5)])
                self.assertEqual(orders.listing(db, "colour"), [(1, 9), (2, 5)])
    expect: {answer_matches: '(?m)^\W*RESULT\W+(?i:ship)\b', changes: []}
